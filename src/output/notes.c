/* The notes on a launch, a fault and a dry run. base/text.h has the rules that notes keep. */
#include "isa/output.h"
#include "output.h"

#include <inttypes.h>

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

static void note_gpus(FILE *stream, const struct setup_record *setup)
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
    if (setup->gpu_paths && *setup->gpu_paths)
        note_printf(stream, "GPU paths: %s", setup->gpu_paths);
}

/* ---- What the guard or the watchdog found ---- */

void print_fault(FILE *stream, const struct fault *fault)
{
    struct text line = {""};
    for (int i = 0; i < min64(fault->culprit_count, MAX_HOSTS_NAMED); i++) {
        text_append(&line, "%s host %s", i > 0 ? "," : "", fault->culprits[i].host);
        if (fault->culprits[i].rank >= 0)
            text_append(&line, " (rank %d)", fault->culprits[i].rank);
    }
    if (fault->culprit_count > MAX_HOSTS_NAMED)
        text_append(&line, " and others");
    if (fault->culprit_count == 0)
        text_append(&line, " host unknown");
    if (*fault->phase)
        text_append(&line, ", phase %s", fault->phase);
    if (fault->step >= 0)
        text_append(&line, ", step %" PRId64, fault->step);
    error_printf(stream, "%s:%s: %s", fault_is_wrong_result(fault) ? "guard" : "watchdog",
                 line.text, fault->detail.text);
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
    note_printf(stream, "trial %" PRId64 ": %s%s: %s per rank at most, %s in total%s", number,
                problem_label(spec).text, level_label(spec).text,
                bytes_text(memory.rank_bytes).text, bytes_text(memory.total_bytes).text,
                gpu_need(memory).text);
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
