#include "output/speedups.h"

#include <inttypes.h>
#include <math.h>

void speedups_offer(struct speedups *table, int64_t n, bool on_gpu, struct speedup_trial trial)
{
    const struct speedup_trial none = {.seconds = NAN, .gflops = NAN};
    if (!table->rows)
        table->rows = allocate(table->max_sizes * PRECISION_COUNT, sizeof *table->rows);
    int64_t row = 0;
    while (row < table->count &&
           (table->rows[row].n != n || table->rows[row].precision != trial.precision))
        row++;
    if (row == table->count)
        table->rows[table->count++] = (struct speedup_row){n, none, none, trial.precision};
    *(on_gpu ? &table->tried_gpu : &table->tried_cpu) = true;
    struct speedup_trial *best = on_gpu ? &table->rows[row].gpu : &table->rows[row].cpu;
    bool faster = n > 0 ? trial.gflops > best->gflops : trial.seconds < best->seconds;
    if (trial.backend && (!best->backend || faster))
        *best = trial;
}

struct speedup_trial speedup_trial_of(const struct trial_record *record)
{
    struct speedup_trial trial = {
        .backend = trial_has_score(record) ? backend_names[record->spec.backend] : NULL,
        .seconds = record->seconds,
        .gflops = 1e-9 * linpack_flops(record->spec.n) / record->seconds,
        .isa = record->isa,
        .precision = record->spec.precision};
    for (int rank = 0; rank < record->rank_count; rank++)
        trial.threads += record->ranks[rank].threads;
    return trial;
}

void speedups_free(struct speedups *table)
{
    free(table->rows);
}

/* ---- The CPU side ---- */

bool cpu_is_held_back(const struct speedups *table, const struct speedup_trial *cpu)
{
    return cpu->backend && (table->crowded || cpu->threads < table->cores ||
                            (cpu->isa != ISA_UNKNOWN && cpu->isa < table->best_isa));
}

static struct text cpu_text(const struct speedups *table, const struct speedup_trial *cpu)
{
    struct text line = text_printf("%s, %.0f thread%s %s %.0f core%s", cpu->backend, cpu->threads,
                                   cpu->threads == 1 ? "" : "s",
                                   table->crowded                ? "sharing some of"
                                   : cpu->threads < table->cores ? "for"
                                                                 : "on all",
                                   table->cores, table->cores == 1 ? "" : "s");
    if (cpu->isa != ISA_UNKNOWN && cpu->isa < table->best_isa)
        text_append(&line, ", kernel %s in place of %s", isa_names[cpu->isa],
                    isa_names[table->best_isa]);
    else if (table->best_isa != ISA_UNKNOWN && cpu->isa == ISA_UNKNOWN)
        text_append(&line, ", the library's own choice of kernel");
    else if (table->best_isa != ISA_UNKNOWN)
        text_append(&line, ", its best kernel (%s)", isa_names[cpu->isa]);
    if (cpu_is_held_back(table, cpu))
        text_append(&line, ": HELD BACK, so the speed-up is overstated");
    return line;
}

struct text speedups_baseline(const struct speedups *table, int64_t row)
{
    if (!table->rows[row].cpu.backend)
        return (struct text){""};
    struct text line = cpu_text(table, &table->rows[row].cpu);
    int64_t above = row - 1;
    while (above >= 0 && !table->rows[above].cpu.backend)
        above--;
    if (above < 0)
        return text_printf("CPU side: %s", line.text);
    if (strcmp(line.text, cpu_text(table, &table->rows[above].cpu).text) == 0)
        return (struct text){""};
    return text_printf("CPU side from the row of N=%" PRId64 ": %s", table->rows[row].n, line.text);
}

/* ---- Mixed precision against FP64 ---- */

static const struct speedup_trial *side_of(const struct speedup_row *row, bool on_gpu)
{
    return on_gpu ? &row->gpu : &row->cpu;
}

static const struct speedup_row *fp64_row(const struct speedups *table, int64_t n, bool on_gpu)
{
    const struct speedup_row *best = NULL;
    for (const struct speedup_row *row = table->rows; row < table->rows + table->count; row++) {
        if (is_mixed(row->precision))
            continue;
        if (row->n == n)
            return row;
        if (side_of(row, on_gpu)->gflops > (best ? side_of(best, on_gpu)->gflops : 0))
            best = row;
    }
    return best;
}

struct mxp_speedup *mxp_speedups(const struct speedups *table, int64_t *count)
{
    struct mxp_speedup *pairs = allocate(2 * table->count, sizeof *pairs);
    *count = 0;
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        for (int64_t i = 0; i < table->count; i++) {
            const struct speedup_row *row = &table->rows[i];
            if (!is_mixed(row->precision) || !(side_of(row, on_gpu)->gflops > 0))
                continue;
            const struct speedup_row *fp64 = fp64_row(table, row->n, on_gpu);
            if (fp64 && side_of(fp64, on_gpu)->gflops > 0)
                pairs[(*count)++] = (struct mxp_speedup){row->n, fp64->n, *side_of(row, on_gpu),
                                                         *side_of(fp64, on_gpu)};
        }
    }
    return pairs;
}

/* ---- The tables that end a sweep ---- */

static void write_row(FILE *stream, const struct speedup_row *row)
{
    const struct speedup_trial *sides[] = {&row->cpu, &row->gpu};
    struct text line = {""};
    for (int64_t i = 0; i < COUNT_OF(sides); i++) {
        text_append_figure(&line, 12, 4, row->n > 0 ? sides[i]->seconds : NAN);
        text_append_figure(&line, 10, 1, row->n > 0 ? sides[i]->gflops : NAN);
    }
    text_append_figure(&line, 9, 2, row->n > 0 ? row->cpu.seconds / row->gpu.seconds : NAN);
    if (is_mixed(row->precision))
        text_append(&line, "  in %s", precision_names[row->precision]);
    note_printf(stream, "%9" PRId64 "%s", row->n, line.text);
}

static void write_gpu_speedups(FILE *stream, const struct speedups *table)
{
    note_printf(stream, "speed-up of cuda over the CPUs, from each side's fastest trial");
    note_printf(stream, "%9s %12s %10s %12s %10s %9s", "N", "CPU seconds", "GFLOP/s", "GPU seconds",
                "GFLOP/s", "speed-up");
    for (int64_t i = 0; i < table->count; i++)
        write_row(stream, &table->rows[i]);
    for (int64_t i = 0; i < table->count; i++) {
        struct text baseline = speedups_baseline(table, i);
        if (*baseline.text)
            note_printf(stream, "%s", baseline.text);
    }
}

static void write_mxp_speedups(FILE *stream, const struct speedups *table)
{
    int64_t count = 0;
    struct mxp_speedup *pairs = mxp_speedups(table, &count);
    if (count > 0) {
        note_printf(stream,
                    "speed-up of mixed precision over FP64, from the fastest trial of each");
        note_printf(stream, "%9s %7s %9s %12s %7s %9s %12s %9s", "precision", "on", "N", "GFLOP/s",
                    "FP64 on", "N", "GFLOP/s", "speed-up");
    }
    for (const struct mxp_speedup *pair = pairs; pair < pairs + count; pair++)
        note_printf(stream, "%9s %7s %9" PRId64 " %12.1f %7s %9" PRId64 " %12.1f %9.2f",
                    precision_names[pair->mixed.precision], pair->mixed.backend, pair->n,
                    pair->mixed.gflops, pair->fp64.backend, pair->fp64_n, pair->fp64.gflops,
                    pair->mixed.gflops / pair->fp64.gflops);
    free(pairs);
}

void print_speedups(FILE *stream, const struct speedups *table)
{
    if (table->tried_cpu && table->tried_gpu)
        write_gpu_speedups(stream, table);
    write_mxp_speedups(stream, table);
}
