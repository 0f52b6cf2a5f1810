/* The guard's checksums. This file is compiled only for FP64. */
#include "cpu.h"

enum { CHUNK_ENTRIES = 256 << 10 };

void cpu_add_u_sum(const struct update *update, int64_t row, struct row_checksum part)
{
#pragma omp atomic
    update->u_sums[row].sum += part.sum;
#pragma omp atomic
    update->u_sums[row].size += part.size;
}

static void checksum_chunk(void *context, int thread, struct span rows, struct span columns)
{
    const struct operation *operation = context;
    const struct checksum_args *args = &operation->checksum_args;
    double start = clock_seconds();
    for (int64_t i = rows.begin; i < rows.end; i++) {
        struct span own = args->firsts ? span(args->firsts[i], columns.end) : columns;
        operation->device->kernel->checksum_rows(block(args->a, span(i, i + 1), own),
                                                 args->weights + own.begin, args->sums + i);
    }
    team_timer_add(operation->device->team, thread, PHASE_GUARD, start);
}

static void checksum_panel_chunk(void *context, int thread, struct span rows, struct span columns)
{
    (void)columns;
    const struct operation *operation = context;
    const struct panel_checksum_args *args = &operation->panel_checksum_args;
    double start = clock_seconds();
    operation->device->kernel->checksum_packed_panel(packed_rows(args->l, rows), args->x,
                                                     args->products + rows.begin);
    team_timer_add(operation->device->team, thread, PHASE_GUARD, start);
}

/* Chunks are whole rows, so that each sum has one writer. */
static void post_whole_rows(struct device *device, int slot, int64_t rows, int64_t columns,
                            void (*work)(void *, int, struct span, struct span))
{
    int64_t chunk_rows = round_up(divide_up(CHUNK_ENTRIES, max64(columns, 1)), MR);
    queue_post(device->queue, slot,
               (struct job){.rows = span(0, rows),
                            .columns = columns,
                            .chunk_rows = chunk_rows,
                            .strip_columns = MAX_VALUE + 1,
                            .urgent = true,
                            .work = work,
                            .context = &device->operations[slot]});
}

void cpu_checksum_rows(struct device *device, int slot, struct checksum_args args)
{
    device->operations[slot].checksum_args = args;
    post_whole_rows(device, slot, args.a.rows, args.a.columns, checksum_chunk);
}

void cpu_checksum_panel(struct device *device, int slot, struct panel_checksum_args args)
{
    device->operations[slot].panel_checksum_args = args;
    post_whole_rows(device, slot, args.l.rows, args.l.columns, checksum_panel_chunk);
}
