/* The lines that start with "# ". report.h has the rules that they keep. */
#include "internal.h"

#include "trial/laggard.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

/* ---- Lines ---- */

void line_add(struct line *line, const char *format, ...)
{
    size_t used = strlen(line->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line->text + used, sizeof line->text - used, format, arguments);
    va_end(arguments);
}

void line_add_figure(struct line *line, int width, int decimals, double value)
{
    if (isfinite(value))
        line_add(line, " %*.*f", width, decimals, value);
    else
        line_add(line, " %*s", width, "-");
}

void report_note(FILE *stream, const char *format, ...)
{
    struct line line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.text, sizeof line.text, format, arguments);
    va_end(arguments);

    for (char *character = line.text; *character; character++)
        if (iscntrl((unsigned char)*character))
            *character = '?';
    fprintf(stream, "# %s\n", line.text);
}

void report_warning(FILE *stream, const struct error *warning)
{
    report_note(stream, "warning: %s", warning->text);
}

void report_error(FILE *stream, const struct error *error)
{
    report_note(stream, "error: %s", error->text);
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* ---- The launch ---- */

static void note_launch(FILE *stream, const struct setup_record *setup)
{
    struct line threads = {""};
    if (setup->fewest_threads < setup->most_threads)
        line_add(&threads, "%d to ", setup->fewest_threads);
    line_add(&threads, "%d thread%s", setup->most_threads, plural(setup->most_threads));
    report_note(stream, "launch: %d host%s, %d rank%s x %s", setup->host_count,
                plural(setup->host_count), setup->ranks, plural(setup->ranks), threads.text);
}

static void note_hosts(FILE *stream, const struct setup_record *setup)
{
    for (int i = 0; i < smaller(setup->host_count, MOST_HOSTS_NAMED); i++) {
        const struct host_record *host = &setup->hosts[i];
        const char *model = host->summary.cpu_model;
        report_note(stream, "host %s: %s, %d core%s, %s, %d rank%s", host->name,
                    *model ? model : "unknown processor", host->summary.cores,
                    plural(host->summary.cores), bytes_text((double)host->memory_bytes).text,
                    host->ranks, plural(host->ranks));
    }
    if (setup->host_count > MOST_HOSTS_NAMED)
        report_note(stream, "and %d more; --json lists every host",
                    setup->host_count - MOST_HOSTS_NAMED);
}

static void note_cpus(FILE *stream, const struct setup_record *setup)
{
    const struct host_record *host = &setup->hosts[0];
    struct line cpus = {""};
    for (int64_t rank = 0; rank < smaller(host->ranks, MOST_RANKS_NAMED); rank++)
        line_add(&cpus, " [%s]", setup->first_host_cpus + rank * NAME_SIZE);
    report_note(stream, "CPUs of each rank on %s:%s%s", host->name, cpus.text,
                host->ranks > MOST_RANKS_NAMED ? " ..." : "");
}

void report_setup_notes(FILE *stream, const struct setup_record *setup)
{
    note_launch(stream, setup);
    note_hosts(stream, setup);
    note_cpus(stream, setup);
    if (*setup->placement_note)
        report_note(stream, "placement: %s", setup->placement_note);
    if (setup->blas_file)
        report_note(stream, "BLAS: %s, from %s", setup->blas ? setup->blas : "version unknown",
                    setup->blas_file);
    if (setup->backend_choice && *setup->backend_choice)
        report_note(stream, "back end: %s", setup->backend_choice);
    note_ceiling(stream, &setup->ceiling);
    if (setup->gpus)
        note_gpus(stream, setup);
}

/* ---- A trial that ran ---- */

/* Each kernel that some rank ran, once. */
static struct line kernel_names(const struct trial_record *record)
{
    enum { MOST_KERNELS = 16 };
    const char *seen[MOST_KERNELS];
    int kernels = 0;
    struct line names = {""};
    for (int rank = 0; rank < record->rank_count && kernels < MOST_KERNELS; rank++) {
        const char *kernel = seen[kernels] = record->ranks[rank].kernel;
        int first = 0;
        while (strcmp(seen[first], kernel) != 0)
            first++;
        if (first == kernels)
            line_add(&names, "%s%s", kernels++ > 0 ? " and " : "", *kernel ? kernel : "unknown");
    }
    return names;
}

static void note_speed(FILE *stream, const struct trial_record *record)
{
    double share = record->gflops / record->peak_gflops;
    const char *limit =
        record->spec.backend == BACKEND_CUDA ? "sustained cuBLAS DGEMM rate" : "measured peak";
    struct line peak = {""};
    if (isfinite(share))
        line_add(&peak, "%.1f%% of the %s of %.1f GFLOP/s", 100 * share, limit,
                 record->peak_gflops);
    else
        line_add(&peak, "share of the %s unknown", limit);
    report_note(stream, "back end %s, kernel %s: %s", backend_names[record->spec.backend],
                kernel_names(record).text, peak.text);
}

static void note_phases(FILE *stream, const struct trial_record *record)
{
    struct line phases = {""};
    for (int phase = 0; phase < (record->spec.guard ? PHASE_COUNT : PHASE_GUARD); phase++) {
        double seconds = 0;
        for (int rank = 0; rank < record->rank_count; rank++)
            seconds += record->ranks[rank].seconds[phase];
        line_add(&phases, "%s %s %.3f", phase > 0 ? "," : "", phase_names[phase],
                 seconds / record->rank_count);
    }
    report_note(stream, "seconds by phase, mean of the ranks:%s", phases.text);
}

static void note_laggard(FILE *stream, const struct trial_record *record)
{
    struct laggard laggard = laggard_of(record);
    if (laggard.rank < 0)
        return;
    const struct rank_record *rank = &record->ranks[laggard.rank];
    struct line others = {""};
    if (laggard.count > 1)
        line_add(&others, "; it is the slowest of %d such ranks", laggard.count);
    report_note(stream,
                "rank %d on %s holds the others back: it updates at %.1f GFLOP/s against their "
                "%.1f, and waits %.1f s against their %.1f%s",
                rank->rank, rank->host, rank->update_gflops, laggard.usual_gflops,
                rank->seconds[PHASE_WAIT], laggard.usual_wait_seconds, others.text);
}

static void note_transport(FILE *stream, const struct trial_record *record)
{
    struct line way = {""};
    line_add(&way, "%s", record->shm == SHM_AUTO ? "unknown" : shm_names[record->shm]);
    if (record->shm_isa != ISA_UNKNOWN)
        line_add(&way, ", copying with %s", isa_names[record->shm_isa]);
    if (record->shm != SHM_NONE)
        report_note(stream, "between ranks of a host: %s", way.text);
}

void report_trial_notes(FILE *stream, const struct trial_record *record)
{
    if (*record->reason.text)
        report_note(stream, "%s", record->reason.text);
    note_speed(stream, record);
    note_transport(stream, record);
    note_phases(stream, record);
    note_laggard(stream, record);
    note_monitoring(stream, record);
    if (record->spec.backend == BACKEND_CUDA)
        note_gpu_trial(stream, record);
}

/* ---- A dry run ---- */

void report_planned_output(FILE *stream, const struct sweep *sweep)
{
    if (sweep->device == OUTPUT_FILE)
        report_note(stream, "output: the file %s", sweep->output_file);
    else
        report_note(stream, "output: standard %s",
                    sweep->device == OUTPUT_STDOUT ? "output" : "error");
}

static struct line gpu_need(struct trial_memory memory)
{
    struct line line = {""};
    if (memory.gpu_bytes > 0)
        line_add(&line, ", and %s per GPU", bytes_text(memory.gpu_bytes).text);
    return line;
}

void report_planned_trial(FILE *stream, int64_t number, const struct trial_spec *spec,
                          struct trial_memory memory)
{
    struct line level = {""};
    if (spec->ceiling != NO_CEILING)
        line_add(&level, " isa=%s", isa_names[spec->ceiling]);
    if (spec->shm != SHM_AUTO)
        line_add(&level, " shm=%s", shm_names[spec->shm]);
    if (spec->shm == SHM_WINDOW && spec->shm_isa != ISA_UNKNOWN)
        line_add(&level, " shm-isa=%s", isa_names[spec->shm_isa]);
    /* The code goes without its W, or the line would be taken for a result. */
    report_note(stream,
                "trial %" PRId64 ": %s variant=%s backend=%s%s: %s per rank at most, %s in total%s",
                number, trial_label(spec).text, &variant_code(&spec->variant).text[1],
                backend_names[spec->backend], level.text, bytes_text(memory.rank_bytes).text,
                bytes_text(memory.total_bytes).text, gpu_need(memory).text);
}

void report_planned_total(FILE *stream, int64_t trials, int64_t most_ranks,
                          struct trial_memory most)
{
    report_note(stream,
                "dry run: %" PRId64 " trial%s, needing %" PRId64
                " rank%s and at most %s per rank, %s in total%s",
                trials, plural(trials), most_ranks, plural(most_ranks),
                bytes_text(most.rank_bytes).text, bytes_text(most.total_bytes).text,
                gpu_need(most).text);
}
