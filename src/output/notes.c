/* The lines that start with "# ". base/text.h has the rules that they keep. */
#include "internal.h"

#include "trial/straggler.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

/* ---- The launch ---- */

static void note_launch(FILE *stream, const struct setup_record *setup)
{
    struct text threads = {""};
    if (setup->min_threads < setup->max_threads)
        text_append(&threads, "%d to ", setup->min_threads);
    text_append(&threads, "%d thread%s", setup->max_threads, plural(setup->max_threads));
    note_printf(stream, "launch: %d host%s, %d rank%s x %s", setup->host_count,
                plural(setup->host_count), setup->ranks, plural(setup->ranks), threads.text);
}

static void note_hosts(FILE *stream, const struct setup_record *setup)
{
    for (int i = 0; i < min64(setup->host_count, MAX_HOSTS_NAMED); i++) {
        const struct host_record *host = &setup->hosts[i];
        const char *model = host->summary.cpu_model;
        note_printf(stream, "host %s: %s, %d core%s, %s, %d rank%s", host->name,
                    *model ? model : "unknown processor", host->summary.cores,
                    plural(host->summary.cores), bytes_text((double)host->memory_bytes).text,
                    host->ranks, plural(host->ranks));
    }
    if (setup->host_count > MAX_HOSTS_NAMED)
        note_printf(stream, "and %d more; --json lists every host",
                    setup->host_count - MAX_HOSTS_NAMED);
}

static void note_cpus(FILE *stream, const struct setup_record *setup)
{
    const struct host_record *host = &setup->hosts[0];
    struct text cpus = {""};
    for (int64_t rank = 0; rank < min64(host->ranks, MAX_RANKS_NAMED); rank++)
        text_append(&cpus, " [%s]", setup->first_host_cpus + rank * NAME_SIZE);
    note_printf(stream, "CPUs of each rank on %s:%s%s", host->name, cpus.text,
                host->ranks > MAX_RANKS_NAMED ? " ..." : "");
}

void print_setup_notes(FILE *stream, const struct setup_record *setup)
{
    note_launch(stream, setup);
    note_hosts(stream, setup);
    note_cpus(stream, setup);
    if (*setup->placement_note)
        note_printf(stream, "placement: %s", setup->placement_note);
    if (setup->blas_file)
        note_printf(stream, "BLAS: %s, from %s", setup->blas ? setup->blas : "version unknown",
                    setup->blas_file);
    if (setup->backend_choice && *setup->backend_choice)
        note_printf(stream, "back end: %s", setup->backend_choice);
    note_ceiling(stream, &setup->ceiling);
    if (setup->gpus)
        note_gpus(stream, setup);
}

/* ---- A trial that ran ---- */

/* Lists each kernel that any rank ran, without repeats. */
static struct text kernel_names(const struct trial_record *record)
{
    enum { MAX_KERNELS = 16 };
    const char *seen[MAX_KERNELS];
    int kernels = 0;
    struct text names = {""};
    for (int rank = 0; rank < record->rank_count && kernels < MAX_KERNELS; rank++) {
        const char *kernel = seen[kernels] = record->ranks[rank].kernel;
        int first = 0;
        while (strcmp(seen[first], kernel) != 0)
            first++;
        if (first == kernels)
            text_append(&names, "%s%s", kernels++ > 0 ? " and " : "", *kernel ? kernel : "unknown");
    }
    return names;
}

static void note_speed(FILE *stream, const struct trial_record *record)
{
    double share = record->gflops / record->peak_gflops;
    const char *limit =
        record->spec.backend == BACKEND_CUDA ? "sustained cuBLAS DGEMM rate" : "measured peak";
    struct text peak = {""};
    if (isfinite(share))
        text_append(&peak, "%.1f%% of the %s of %.1f GFLOP/s", 100 * share, limit,
                    record->peak_gflops);
    else
        text_append(&peak, "share of the %s unknown", limit);
    note_printf(stream, "back end %s, kernel %s: %s", backend_names[record->spec.backend],
                kernel_names(record).text, peak.text);
}

static void note_phases(FILE *stream, const struct trial_record *record)
{
    struct text phases = {""};
    for (int phase = 0; phase < (record->spec.guard ? PHASE_COUNT : PHASE_GUARD); phase++) {
        double seconds = 0;
        for (int rank = 0; rank < record->rank_count; rank++)
            seconds += record->ranks[rank].seconds[phase];
        text_append(&phases, "%s %s %.3f", phase > 0 ? "," : "", phase_names[phase],
                    seconds / record->rank_count);
    }
    note_printf(stream, "seconds by phase, mean of the ranks:%s", phases.text);
}

static void note_straggler(FILE *stream, const struct trial_record *record)
{
    struct straggler straggler = straggler_of(record);
    if (straggler.rank < 0)
        return;
    const struct rank_record *rank = &record->ranks[straggler.rank];
    struct text others = {""};
    if (straggler.count > 1)
        text_append(&others, "; it is the slowest of %d such ranks", straggler.count);
    note_printf(stream,
                "rank %d on %s holds the others back: it updates at %.1f GFLOP/s against their "
                "%.1f, and waits %.1f s against their %.1f%s",
                rank->rank, rank->host, rank->update_gflops, straggler.usual_gflops,
                rank->seconds[PHASE_WAIT], straggler.usual_wait_seconds, others.text);
}

static void note_transport(FILE *stream, const struct trial_record *record)
{
    struct text way =
        text_printf("%s", record->shm == SHM_AUTO ? "unknown" : shm_names[record->shm]);
    if (record->shm_isa != ISA_UNKNOWN)
        text_append(&way, ", copying with %s", isa_names[record->shm_isa]);
    if (record->shm != SHM_NONE)
        note_printf(stream, "between ranks of a host: %s", way.text);
}

void print_trial_notes(FILE *stream, const struct trial_record *record)
{
    if (*record->reason.text)
        note_printf(stream, "%s", record->reason.text);
    note_speed(stream, record);
    note_transport(stream, record);
    note_phases(stream, record);
    note_straggler(stream, record);
    note_monitoring(stream, record);
    if (record->spec.backend == BACKEND_CUDA)
        note_gpu_trial(stream, record);
}

/* ---- A dry run ---- */

void print_planned_output(FILE *stream, const struct sweep *sweep)
{
    if (sweep->device == OUTPUT_FILE)
        note_printf(stream, "output: the file %s", sweep->output_file);
    else
        note_printf(stream, "output: standard %s",
                    sweep->device == OUTPUT_STDOUT ? "output" : "error");
}

static struct text gpu_need(struct trial_memory memory)
{
    struct text line = {""};
    if (memory.gpu_bytes > 0)
        text_append(&line, ", and %s per GPU", bytes_text(memory.gpu_bytes).text);
    return line;
}

void print_planned_trial(FILE *stream, int64_t number, const struct trial_spec *spec,
                         struct trial_memory memory)
{
    struct text level = {""};
    if (spec->ceiling != NO_CEILING)
        text_append(&level, " isa=%s", isa_names[spec->ceiling]);
    if (spec->shm != SHM_AUTO)
        text_append(&level, " shm=%s", shm_names[spec->shm]);
    if (spec->shm == SHM_WINDOW && spec->shm_isa != ISA_UNKNOWN)
        text_append(&level, " shm-isa=%s", isa_names[spec->shm_isa]);
    /* The code goes without its W, or the line would be taken for a result. */
    note_printf(stream,
                "trial %" PRId64 ": %s variant=%s backend=%s%s: %s per rank at most, %s in total%s",
                number, trial_label(spec).text, &variant_code(&spec->variant).text[1],
                backend_names[spec->backend], level.text, bytes_text(memory.rank_bytes).text,
                bytes_text(memory.total_bytes).text, gpu_need(memory).text);
}

void print_planned_total(FILE *stream, int64_t trials, int64_t max_ranks, struct trial_memory max)
{
    note_printf(stream,
                "dry run: %" PRId64 " trial%s, needing %" PRId64
                " rank%s and at most %s per rank, %s in total%s",
                trials, plural(trials), max_ranks, plural(max_ranks),
                bytes_text(max.rank_bytes).text, bytes_text(max.total_bytes).text,
                gpu_need(max).text);
}
