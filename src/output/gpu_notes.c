/* The notes on a launch's GPUs, and on how each fared in a trial. */
#include "internal.h"

#include <inttypes.h>
#include <math.h>

void note_gpus(FILE *stream, const struct setup_record *setup)
{
    for (int rank = 0; rank < min64(setup->ranks, MAX_RANKS_NAMED); rank++) {
        const struct gpu_use *use = &setup->gpus[rank];
        note_printf(stream, "GPU of rank %d on %s: %s, %s, PCI %s, %s", rank, use->host,
                    use->identity.name, bytes_text((double)use->identity.memory_bytes).text,
                    use->identity.pci, use->identity.uuid);
    }
    if (setup->ranks > MAX_RANKS_NAMED)
        note_printf(stream, "and %d more; --json lists every GPU", setup->ranks - MAX_RANKS_NAMED);
    note_printf(stream, "%s", setup->cuda);
}

static struct text readings_line(const struct gpu_record *gpu)
{
    static const struct {
        enum gpu_reading reading;
        const char *before, *after;
    } parts[] = {{GPU_MHZ, "", " MHz"},
                 {GPU_LOWEST_MHZ, " (lowest ", ")"},
                 {GPU_WATTS, ", ", " W"},
                 {GPU_WATTS_LIMIT, " of ", ""},
                 {GPU_CELSIUS, ", ", " C"},
                 {GPU_PCIE_GENERATION, ", PCIe ", ""},
                 {GPU_PCIE_LANES, " x", ""},
                 {GPU_PCIE_BEST_GENERATION, " of ", ""},
                 {GPU_PCIE_BEST_LANES, " x", ""},
                 {GPU_ECC_CORRECTED, ", ECC errors ", " corrected"},
                 {GPU_ECC_UNCORRECTED, " and ", " not"}};
    struct text line = {""};
    bool any_known = false;
    for (int64_t i = 0; i < COUNT_OF(parts); i++) {
        double value = gpu->readings[parts[i].reading];
        any_known |= isfinite(value);
        if (isfinite(value))
            text_append(&line, "%s%.0f%s", parts[i].before, value, parts[i].after);
        else
            text_append(&line, "%s?%s", parts[i].before, parts[i].after);
    }
    return any_known ? line : (struct text){"sensors unknown"};
}

static void note_readings(FILE *stream, int rank, const struct gpu_record *gpu)
{
    struct text line = readings_line(gpu);
    const char *separator = ", clock held down by ";
    for (int bit = 0; gpu->throttles > 0 && bit < THROTTLE_COUNT; bit++) {
        if (gpu->throttles >> bit & 1) {
            text_append(&line, "%s%s", separator, throttle_names[bit]);
            separator = " and ";
        }
    }
    note_printf(stream, "GPU of rank %d: %s", rank, line.text);
}

static void note_times(FILE *stream, const struct rank_record *rank)
{
    const struct gpu_times *times = &rank->gpu.times;
    struct text line = {""};
    for (int part = 0; part < PART_COUNT; part++)
        if (times->seconds[part] > 0)
            text_append(&line, "%s %.3f (%.3f), ", gpu_part_names[part], times->seconds[part],
                        times->exposed_seconds[part]);
    if (isnan(rank->seconds[PHASE_WAIT]))
        note_printf(stream, "GPU time of rank %d: unknown", rank->rank);
    else
        note_printf(stream, "GPU time of rank %d in seconds (and exposed): %sidle %.3f", rank->rank,
                    line.text, rank->seconds[PHASE_WAIT]);
}

/* Work that overlaps the update still takes multiprocessors from it, so the update's rate is shown
 * beside that of DGEMM alone. */
static void note_dgemm(FILE *stream, const struct rank_record *rank)
{
    const struct gpu_record *gpu = &rank->gpu;
    struct text more = {""};
    if (isfinite(gpu->dgemm_nb_gflops))
        text_append(&more, ", and %.1f with k = NB", gpu->dgemm_nb_gflops);
    if (isfinite(rank->update_gflops))
        text_append(&more, "; the update ran at %.1f", rank->update_gflops);
    if (isfinite(gpu->dgemm_after_gflops))
        note_printf(stream, "DGEMM of rank %d straight after the solve: %.1f GFLOP/s%s", rank->rank,
                    gpu->dgemm_after_gflops, more.text);
}

struct text gpu_settings_line(const struct gpu_method *method)
{
    struct text line = {""};
    for (int i = 0; i < GPU_SETTING_COUNT; i++)
        text_append(&line, "%s%s=%" PRId64, i > 0 ? "," : "", gpu_setting_rows[i].name,
                    method->settings[i]);
    return line;
}

void note_gpu_trial(FILE *stream, const struct trial_record *record)
{
    note_printf(stream, "GPU panel: %s; settings: %s", gpu_panel_names[record->spec.gpu.panel],
                gpu_settings_line(&record->spec.gpu).text);
    for (int rank = 0; rank < min64(record->rank_count, MAX_RANKS_NAMED); rank++) {
        note_readings(stream, rank, &record->ranks[rank].gpu);
        note_times(stream, &record->ranks[rank]);
        note_dgemm(stream, &record->ranks[rank]);
    }
}
