/* The table that ends a sweep over both the CPUs and the GPUs. */
#include "internal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The fastest trial of one size on one side that gave no wrong result. */
struct contender {
    bool ran;
    struct trial_spec spec;
    double seconds;
    enum isa isa;
    int64_t threads; /* of all its ranks */
};

struct speedup_row {
    int64_t n;
    struct contender cpu, gpu;
};

static struct speedup_row *row_for(struct speedups *table, int64_t n)
{
    for (int64_t i = 0; i < table->count; i++)
        if (table->rows[i].n == n)
            return &table->rows[i];
    if (!table->rows)
        table->rows = allocate(table->max_sizes, sizeof *table->rows);
    table->rows[table->count].n = n;
    return &table->rows[table->count++];
}

void speedups_add(struct speedups *table, const struct trial_record *record)
{
    struct speedup_row *row = row_for(table, record->spec.n);
    bool on_gpu = record->spec.backend == BACKEND_CUDA;
    struct contender *best = on_gpu ? &row->gpu : &row->cpu;
    *(on_gpu ? &table->tried_gpu : &table->tried_cpu) = true;
    if ((record->status != TRIAL_PASSED && record->status != TRIAL_UNCHECKED) ||
        (best->ran && best->seconds <= record->seconds))
        return;
    *best = (struct contender){true, record->spec, record->seconds, record->isa, 0};
    for (int rank = 0; rank < record->rank_count; rank++)
        best->threads += record->ranks[rank].threads;
}

static double seconds_of(const struct contender *side)
{
    return side->ran && side->spec.n > 0 ? side->seconds : NAN;
}

static void write_row(FILE *stream, const struct speedup_row *row)
{
    const struct contender *sides[] = {&row->cpu, &row->gpu};
    struct text line = {""};
    for (int64_t i = 0; i < COUNT_OF(sides); i++) {
        text_append_figure(&line, 12, 4, seconds_of(sides[i]));
        text_append_figure(&line, 10, 1, 1e-9 * linpack_flops(row->n) / seconds_of(sides[i]));
    }
    text_append_figure(&line, 9, 2, seconds_of(&row->cpu) / seconds_of(&row->gpu));
    note_printf(stream, "%9" PRId64 "%s", row->n, line.text);
}

static struct text baseline_of(const struct speedups *table, const struct contender *cpu)
{
    bool all_cores = cpu->threads >= table->cores && !table->crowded;
    bool best_kernel = cpu->isa == ISA_UNKNOWN || cpu->isa >= table->best_isa;

    struct text line = {""};
    text_append(&line, "%s, %" PRId64 " thread%s ", backend_names[cpu->spec.backend], cpu->threads,
                plural(cpu->threads));
    text_append(&line, "%s %" PRId64 " core%s, ",
                all_cores        ? "on all"
                : table->crowded ? "sharing some of"
                                 : "for",
                table->cores, plural(table->cores));
    if (cpu->isa == ISA_UNKNOWN)
        text_append(&line, "the library's own choice of kernel");
    else if (best_kernel)
        text_append(&line, "its best kernel (%s)", isa_names[cpu->isa]);
    else
        text_append(&line, "kernel %s in place of %s", isa_names[cpu->isa],
                    isa_names[table->best_isa]);
    if (!all_cores || !best_kernel)
        text_append(&line, ": HELD BACK, so the speed-up is overstated");
    return line;
}

/* One line, and another wherever the baseline changes from one size to the next. */
static void write_baselines(FILE *stream, const struct speedups *table)
{
    struct text last = {""};
    for (int64_t i = 0; i < table->count; i++) {
        const struct speedup_row *row = &table->rows[i];
        struct text line = row->cpu.ran ? baseline_of(table, &row->cpu) : last;
        if (!*last.text && *line.text)
            note_printf(stream, "CPU side: %s", line.text);
        else if (strcmp(line.text, last.text) != 0)
            note_printf(stream, "CPU side from the row of N=%" PRId64 ": %s", row->n, line.text);
        last = line;
    }
}

void print_speedups(FILE *stream, const struct speedups *table)
{
    if (!table->tried_cpu || !table->tried_gpu)
        return;
    note_printf(stream, "speed-up of cuda over the CPUs, from each side's fastest trial");
    note_printf(stream, "%9s %12s %10s %12s %10s %9s", "N", "CPU seconds", "GFLOP/s", "GPU seconds",
                "GFLOP/s", "speed-up");
    for (int64_t i = 0; i < table->count; i++)
        write_row(stream, &table->rows[i]);
    write_baselines(stream, table);
}

void speedups_free(struct speedups *table)
{
    free(table->rows);
}
