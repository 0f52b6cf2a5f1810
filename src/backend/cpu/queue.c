#include "queue.h"

#include <stdatomic.h>

enum strip_state { STRIP_RAW, STRIP_PREPARING, STRIP_READY };

#define NO_CELL INT64_C(-1)
#define CLOSED INT64_MAX
#define NOT_URGENT (INT64_C(1) << 62)

/* A cell is one band of one strip, numbered band * strips + strip. */
struct job_slot {
    struct job job;
    int64_t strips, chunks, first_band, bands;

    atomic_int_least64_t *counters; /* the memory of the four arrays below */
    atomic_int_least64_t *strip_states;
    atomic_int_least64_t *chunks_taken;  /* by cell */
    atomic_int_least64_t *cells_taken;   /* by group */
    atomic_int_least64_t *current_cells; /* by thread: the cell it is working on */
    int64_t counter_capacity;

    char before[APART];
    atomic_int_least64_t steps_left;
    atomic_int threads_inside;
    char after[APART];
};

struct queue {
    struct team *team;
    const struct placement *placement;
    int64_t band_rows, posted;
    atomic_bool abandoned;
    atomic_int_least64_t turns[SLOTS]; /* lower goes first */
    struct job_slot slots[SLOTS];
};

/* A chunk belongs to the band that has its first row. */
static struct span chunks_of(const struct queue *queue, const struct job_slot *slot, int64_t cell)
{
    int64_t top =
        (slot->first_band + cell / slot->strips) * queue->band_rows - slot->job.rows.begin;
    return span(divide_up(max64(top, 0), slot->job.chunk_rows),
                min64(divide_up(top + queue->band_rows, slot->job.chunk_rows), slot->chunks));
}

static bool has_work(const struct queue *queue, const struct job_slot *slot, int64_t cell)
{
    return cell != NO_CELL &&
           (atomic_load(&slot->strip_states[cell % slot->strips]) == STRIP_RAW ||
            atomic_load(&slot->chunks_taken[cell]) < length(chunks_of(queue, slot, cell)));
}

/* Groups start at different strips, so that they do not wait for the same one to be prepared. */
static int64_t take_cell(const struct queue *queue, struct job_slot *slot, int group)
{
    int64_t groups = queue->placement->groups;
    int64_t first = ((group - slot->first_band) % groups + groups) % groups;
    int64_t cells = divide_up(slot->bands - first, groups) * slot->strips;
    while (atomic_load(&slot->cells_taken[group]) < cells) {
        int64_t taken = atomic_fetch_add(&slot->cells_taken[group], 1);
        int64_t band = first + taken / slot->strips * groups;
        int64_t cell = band * slot->strips + (taken + group * slot->strips / groups) % slot->strips;
        if (taken < cells && has_work(queue, slot, cell))
            return cell;
    }
    return NO_CELL;
}

static int64_t find_cell(const struct queue *queue, struct job_slot *slot, int thread,
                         bool may_steal)
{
    int64_t cell = atomic_load(&slot->current_cells[thread]);
    if (has_work(queue, slot, cell))
        return cell;
    int groups = queue->placement->groups, threads = queue->placement->threads;
    for (int step = 0; step < (may_steal ? groups : 1); step++) {
        cell = take_cell(queue, slot, (queue->placement->places[thread].group + step) % groups);
        if (cell != NO_CELL)
            return cell;
    }
    for (int step = 1; may_steal && step < threads; step++) {
        cell = atomic_load(&slot->current_cells[(thread + step) % threads]);
        if (has_work(queue, slot, cell))
            return cell;
    }
    return NO_CELL;
}

static bool work_on_cell(const struct queue *queue, struct job_slot *slot, int thread, int64_t cell)
{
    const struct job *job = &slot->job;
    int64_t strip = cell % slot->strips;
    struct span columns =
        span(strip * job->strip_columns, min64((strip + 1) * job->strip_columns, job->columns));

    int_least64_t state = atomic_load(&slot->strip_states[strip]);
    if (state == STRIP_RAW &&
        atomic_compare_exchange_strong(&slot->strip_states[strip], &state, STRIP_PREPARING)) {
        if (!atomic_load(&queue->abandoned))
            job->prepare(job->context, thread, columns);
        atomic_store(&slot->strip_states[strip], STRIP_READY);
        return true;
    }
    if (state != STRIP_READY)
        return false;

    struct span chunks = chunks_of(queue, slot, cell);
    int64_t chunk = chunks.begin + atomic_fetch_add(&slot->chunks_taken[cell], 1);
    if (chunk >= chunks.end)
        return false;
    int64_t row = job->rows.begin + chunk * job->chunk_rows;
    if (!atomic_load(&queue->abandoned))
        job->work(job->context, thread, span(row, min64(row + job->chunk_rows, job->rows.end)),
                  columns);
    return true;
}

/* queue_post does not rewrite a slot while threads are in it, and a thread that finds the slot
 * closed leaves at once. */
static bool step_in_slot(struct queue *queue, int index, int thread, bool may_steal)
{
    struct job_slot *slot = &queue->slots[index];
    bool worked = false;
    atomic_fetch_add(&slot->threads_inside, 1);
    if (atomic_load(&queue->turns[index]) != CLOSED) {
        int64_t cell = find_cell(queue, slot, thread, may_steal || slot->job.urgent);
        if (cell != atomic_load(&slot->current_cells[thread]))
            atomic_store(&slot->current_cells[thread], cell);
        worked = cell != NO_CELL && work_on_cell(queue, slot, thread, cell);
        if (worked && atomic_fetch_sub(&slot->steps_left, 1) == 1)
            atomic_store(&queue->turns[index], CLOSED);
    }
    atomic_fetch_sub(&slot->threads_inside, 1);
    return worked;
}

static bool step_in_order(struct queue *queue, int thread, bool may_steal)
{
    for (int64_t last = -1;;) {
        int next = 0;
        int64_t earliest = CLOSED;
        for (int index = 0; index < SLOTS; index++) {
            int64_t turn = atomic_load(&queue->turns[index]);
            if (turn > last && turn < earliest)
                earliest = turn, next = index;
        }
        if (earliest == CLOSED)
            return false;
        if (step_in_slot(queue, next, thread, may_steal))
            return true;
        last = earliest;
    }
}

bool queue_step(struct queue *queue, int thread)
{
    return step_in_order(queue, thread, false) || step_in_order(queue, thread, true);
}

static atomic_int_least64_t *fill(atomic_int_least64_t **next, int64_t count, int64_t value)
{
    atomic_int_least64_t *first = *next;
    for (int64_t i = 0; i < count; i++)
        atomic_init(&first[i], value);
    *next += count;
    return first;
}

static void reset_counters(const struct queue *queue, struct job_slot *slot)
{
    int64_t cells = slot->bands * slot->strips;
    int64_t count = slot->strips + cells + queue->placement->groups + queue->placement->threads;
    if (count > slot->counter_capacity) {
        free(slot->counters);
        slot->counters = allocate(count, sizeof *slot->counters);
        slot->counter_capacity = count;
    }
    atomic_int_least64_t *next = slot->counters;
    slot->strip_states = fill(&next, slot->strips, slot->job.prepare ? STRIP_RAW : STRIP_READY);
    slot->chunks_taken = fill(&next, cells, 0);
    slot->cells_taken = fill(&next, queue->placement->groups, 0);
    slot->current_cells = fill(&next, queue->placement->threads, NO_CELL);
}

void queue_post(struct queue *queue, int index, struct job job)
{
    struct job_slot *slot = &queue->slots[index];
    for (int turns = 0; atomic_load(&slot->threads_inside) > 0;)
        team_spin(queue->team, &turns);

    slot->job = job;
    slot->strips = divide_up(job.columns, job.strip_columns);
    slot->chunks = job.work ? divide_up(length(job.rows), job.chunk_rows) : 0;
    slot->first_band = job.rows.begin / queue->band_rows;
    slot->bands = max64(divide_up(job.rows.end, queue->band_rows) - slot->first_band, 1);
    int64_t steps = slot->strips * (slot->chunks + (job.prepare ? 1 : 0));
    if (steps == 0)
        return;
    reset_counters(queue, slot);
    atomic_store(&slot->steps_left, steps);
    atomic_store(&queue->turns[index], queue->posted++ + (job.urgent ? 0 : NOT_URGENT));
}

bool queue_finished(const struct queue *queue, int index)
{
    return atomic_load(&queue->turns[index]) == CLOSED;
}

void queue_abandon(struct queue *queue)
{
    atomic_store(&queue->abandoned, true);
}

static bool step_as_worker(void *queue, int thread)
{
    return queue_step(queue, thread);
}

struct queue *queue_open(struct team *team, int64_t band_rows)
{
    struct queue *queue = allocate(1, sizeof *queue);
    queue->team = team;
    queue->placement = team_placement(team);
    queue->band_rows = band_rows;
    for (int index = 0; index < SLOTS; index++)
        atomic_init(&queue->turns[index], CLOSED);
    team_set_worker(team, step_as_worker, queue);
    return queue;
}

void queue_close(struct queue *queue)
{
    team_set_worker(queue->team, NULL, NULL);
    for (int index = 0; index < SLOTS; index++)
        free(queue->slots[index].counters);
    free(queue);
}
