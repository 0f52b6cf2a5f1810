#include "queue.h"

#include <stdatomic.h>

enum strip_state { STRIP_RAW, STRIP_PREPARING, STRIP_READY };

#define NO_CELL INT64_C(-1)
#define NO_SLOT (-1)
#define CLOSED INT64_MAX
#define NOT_URGENT (INT64_C(1) << 62)

/* A cell is one band of one strip, numbered band * strips + strip. Each node has a run of the
 * cells, and each of its groups a run of those. */
struct job_slot {
    struct job job;
    int64_t strips;
    struct span *chunks; /* their rows, node by node */
    struct span *bands;  /* their chunks */
    int64_t chunk_capacity;
    struct span *node_cells, *group_cells;

    atomic_int_least64_t *counters; /* the memory of the four arrays below */
    atomic_int_least64_t *strip_states;
    atomic_int_least64_t *chunks_taken;  /* by cell */
    atomic_int_least64_t *cells_taken;   /* by group */
    atomic_int_least64_t *current_cells; /* by thread: the cell it is working on */
    int64_t counter_capacity;

    char before[APART];
    atomic_int_least64_t steps_left;
    char after[APART];
};

struct group {
    int node;
    struct span threads; /* counted within the node */
};

/* Each thread says on a cache line of its own which slot it is looking into. So an idle thread
 * writes nothing that a busy one needs. */
struct visit {
    char before[APART];
    atomic_int slot;
};

struct queue {
    struct team *team;
    const struct thread_place *places;
    struct device_shape shape;
    int group_count, node_count;
    struct group *groups;
    int64_t *node_threads;
    struct visit *visits; /* by thread */
    struct row_blocks blocks;
    int64_t cut_rows, band_rows;
    int64_t posted, barred_steps_seen;
    atomic_bool abandoned;
    atomic_int_least64_t turns[SLOTS]; /* lower goes first */
    struct job_slot slots[SLOTS];
};

/* ---- Taking a step ---- */

static int64_t chunks_left(const struct job_slot *slot, int64_t cell)
{
    return length(slot->bands[cell / slot->strips]) - atomic_load(&slot->chunks_taken[cell]);
}

static int64_t strip_state(const struct job_slot *slot, int64_t cell)
{
    return atomic_load(&slot->strip_states[cell % slot->strips]);
}

static bool has_work(const struct job_slot *slot, int64_t cell)
{
    return cell != NO_CELL && (chunks_left(slot, cell) > 0 || strip_state(slot, cell) == STRIP_RAW);
}

static bool contains(struct span cells, int64_t cell)
{
    return cell >= cells.begin && cell < cells.end;
}

/* Groups start at different strips, so that they do not wait for the same one to be prepared. */
static int64_t take_cell(const struct queue *queue, struct job_slot *slot, int group)
{
    struct span cells = slot->group_cells[group];
    while (atomic_load(&slot->cells_taken[group]) < length(cells)) {
        int64_t first_strip = group * slot->strips / queue->group_count;
        int64_t skipped = (first_strip + slot->strips - cells.begin % slot->strips) % slot->strips;
        int64_t taken = atomic_fetch_add(&slot->cells_taken[group], 1);
        int64_t cell = cells.begin + (taken + skipped) % length(cells);
        if (taken < length(cells) && has_work(slot, cell))
            return cell;
    }
    return NO_CELL;
}

/* One of `cells` that nobody has taken, or else the one in hand that has the most left to do. */
static int64_t find_cell_among(const struct queue *queue, struct job_slot *slot, int own_group,
                               struct span cells)
{
    for (int step = 0; step < queue->group_count; step++) {
        int group =
            own_group + step - (own_group + step < queue->group_count ? 0 : queue->group_count);
        int64_t cell = contains(cells, slot->group_cells[group].begin)
                           ? take_cell(queue, slot, group)
                           : NO_CELL;
        if (cell != NO_CELL)
            return cell;
    }
    int64_t fullest = NO_CELL, most = 0;
    for (int thread = 0; thread < queue->shape.threads; thread++) {
        int64_t cell = atomic_load(&slot->current_cells[thread]);
        int64_t left = contains(cells, cell) ? chunks_left(slot, cell) : 0;
        if (left > most && strip_state(slot, cell) == STRIP_READY)
            fullest = cell, most = left;
    }
    return fullest;
}

static int64_t find_cell(const struct queue *queue, struct job_slot *slot, int thread, bool remote)
{
    const struct thread_place *place = &queue->places[thread];
    int64_t cell = atomic_load(&slot->current_cells[thread]);
    if (has_work(slot, cell))
        return cell;
    if (remote)
        return find_cell_among(queue, slot, place->group, span(0, INT64_MAX));
    cell = find_cell_among(queue, slot, place->group, slot->group_cells[place->group]);
    return cell != NO_CELL
               ? cell
               : find_cell_among(queue, slot, place->group, slot->node_cells[place->node]);
}

/* A thread keeps its cell while another prepares the strip, and looks into other slots. */
static bool take_in_slot(const struct queue *queue, struct job_slot *slot, int thread, bool remote,
                         struct step *step)
{
    const struct job *job = &slot->job;
    if ((remote && job->first_touch) || (thread == 0 && job->spares_leader))
        return false;
    for (;;) {
        int64_t cell = find_cell(queue, slot, thread, remote);
        if (cell != atomic_load(&slot->current_cells[thread]))
            atomic_store(&slot->current_cells[thread], cell);
        if (cell == NO_CELL)
            return false;

        int64_t strip = cell % slot->strips, column = strip * job->strip_columns;
        step->columns = span(column, min64(column + job->strip_columns, job->columns));
        int_least64_t state = strip_state(slot, cell);
        step->prepares =
            state == STRIP_RAW &&
            atomic_compare_exchange_strong(&slot->strip_states[strip], &state, STRIP_PREPARING);
        if (step->prepares || state != STRIP_READY)
            return step->prepares;

        struct span band = slot->bands[cell / slot->strips];
        int64_t chunk = band.begin + atomic_fetch_add(&slot->chunks_taken[cell], 1);
        if (chunk < band.end) {
            step->rows = slot->chunks[chunk];
            return true;
        }
    }
}

/* queue_post does not rewrite a slot while a thread visits it, and a visitor that finds the slot
 * closed leaves at once. A step that has been taken keeps the slot open. */
static bool take_in_order(struct queue *queue, int thread, bool remote, struct step *step)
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
        *step = (struct step){.slot = next};
        atomic_store(&queue->visits[thread].slot, next);
        bool taken = !queue_finished(queue, next) &&
                     take_in_slot(queue, &queue->slots[next], thread, remote, step);
        atomic_store_explicit(&queue->visits[thread].slot, NO_SLOT, memory_order_release);
        if (taken)
            return true;
        last = earliest;
    }
}

bool queue_take(struct queue *queue, int thread, struct step *step)
{
    return take_in_order(queue, thread, false, step) ||
           (queue->node_count > 1 && take_in_order(queue, thread, true, step));
}

void queue_finish(struct queue *queue, const struct step *step)
{
    struct job_slot *slot = &queue->slots[step->slot];
    if (step->prepares)
        atomic_store(&slot->strip_states[step->columns.begin / slot->job.strip_columns],
                     STRIP_READY);
    if (atomic_fetch_sub(&slot->steps_left, 1) == 1)
        atomic_store(&queue->turns[step->slot], CLOSED);
}

/* The leader may be barred from the steps that remain. It must still see the others' progress, or
 * the watchdog would think that the rank's threads hang. */
static bool barred_jobs_moved(struct queue *queue)
{
    int64_t seen = queue->barred_steps_seen;
    queue->barred_steps_seen = 0;
    for (int index = 0; index < SLOTS; index++)
        if (queue->slots[index].job.spares_leader || queue->slots[index].job.first_touch)
            queue->barred_steps_seen += atomic_load(&queue->slots[index].steps_left);
    return queue->barred_steps_seen != seen;
}

bool queue_step(struct queue *queue, int thread)
{
    struct step step;
    if (!queue_take(queue, thread, &step))
        return thread == 0 && barred_jobs_moved(queue);
    const struct job *job = &queue->slots[step.slot].job;
    bool wanted = !atomic_load(&queue->abandoned);
    if (wanted && step.prepares)
        job->prepare(job->context, thread, step.columns);
    else if (wanted)
        job->work(job->context, thread, step.rows, step.columns);
    queue_finish(queue, &step);
    return true;
}

/* ---- Posting a job ---- */

/* The part of a job's rows between two cuts. Each cut moves down to the next whole micro-panel. */
static struct span rows_from_cut(const struct queue *queue, struct span rows, int64_t cut)
{
    return span(rows.begin + round_up(max64(cut - rows.begin, 0), MR),
                min64(rows.begin + round_up(cut + queue->cut_rows - rows.begin, MR), rows.end));
}

/* Appends a node's chunks to those that are there. Returns how many rows they have. */
static int64_t list_chunks(const struct queue *queue, struct job_slot *slot, int node,
                           struct span *chunks)
{
    const struct job *job = &slot->job;
    int64_t total = 0;
    for (int64_t cut = job->rows.begin / queue->cut_rows * queue->cut_rows;
         job->work && cut < job->rows.end; cut += queue->cut_rows) {
        struct span rows = rows_from_cut(queue, job->rows, cut);
        if (node_of_row(&queue->blocks, cut) != node || length(rows) == 0)
            continue;
        int64_t height = job->chunk_rows, parts = divide_up(length(rows), height);
        if (queue->cut_rows < MAX_VALUE) /* or else every block would end in a sliver */
            height = min64(height, round_up(divide_up(length(rows), parts), MR));
        for (int64_t row = rows.begin; row < rows.end; row += height)
            slot->chunks[chunks->end++] = span(row, min64(row + height, rows.end));
        total += length(rows);
    }
    return total;
}

static void reserve_chunks(const struct queue *queue, struct job_slot *slot)
{
    int64_t rows = length(slot->job.rows);
    int64_t count = (slot->job.work ? rows / slot->job.chunk_rows : 0) + rows / queue->cut_rows + 3;
    if (count <= slot->chunk_capacity)
        return;
    free(slot->chunks);
    slot->chunks = allocate(2 * count, sizeof *slot->chunks);
    slot->bands = slot->chunks + count;
    slot->chunk_capacity = count;
}

/* Cuts the job into chunks and bands, and deals out its cells. Returns the number of bands. */
static int64_t deal_cells(const struct queue *queue, struct job_slot *slot)
{
    reserve_chunks(queue, slot);
    struct span chunks = {0};
    int64_t bands = 0;
    for (int node = 0; node < queue->node_count; node++) {
        chunks.begin = chunks.end;
        int64_t rows = list_chunks(queue, slot, node, &chunks);
        int64_t count = min64(divide_up(rows, queue->band_rows), length(chunks));
        if (node == queue->node_count - 1 && chunks.end == 0)
            count = 1; /* The strips are prepared even if there are no rows. */
        slot->node_cells[node] = span(bands * slot->strips, (bands + count) * slot->strips);
        for (int64_t band = 0; band < count; band++)
            slot->bands[bands++] = share_of(chunks, band, count, 1);
    }
    for (int index = 0; index < queue->group_count; index++) {
        struct group group = queue->groups[index];
        struct span cells = slot->node_cells[group.node];
        int64_t threads = queue->node_threads[group.node];
        slot->group_cells[index] = span(cells.begin + length(cells) * group.threads.begin / threads,
                                        cells.begin + length(cells) * group.threads.end / threads);
    }
    return bands;
}

static atomic_int_least64_t *fill(atomic_int_least64_t **next, int64_t count, int64_t value)
{
    atomic_int_least64_t *first = *next;
    for (int64_t i = 0; i < count; i++)
        atomic_init(&first[i], value);
    *next += count;
    return first;
}

static void reset_counters(const struct queue *queue, struct job_slot *slot, int64_t cells)
{
    int64_t count = slot->strips + cells + queue->group_count + queue->shape.threads;
    if (count > slot->counter_capacity) {
        free(slot->counters);
        slot->counters = allocate(count, sizeof *slot->counters);
        slot->counter_capacity = count;
    }
    atomic_int_least64_t *next = slot->counters;
    slot->strip_states = fill(&next, slot->strips, slot->job.prepare ? STRIP_RAW : STRIP_READY);
    slot->chunks_taken = fill(&next, cells, 0);
    slot->cells_taken = fill(&next, queue->group_count, 0);
    slot->current_cells = fill(&next, queue->shape.threads, NO_CELL);
}

void queue_post(struct queue *queue, int index, struct job job)
{
    struct job_slot *slot = &queue->slots[index];
    for (int thread = 1, turns = 0; thread < queue->shape.threads; thread++)
        while (atomic_load(&queue->visits[thread].slot) == index)
            team_spin(queue->team, &turns);

    slot->job = job;
    slot->strips = divide_up(job.columns, job.strip_columns);
    int64_t bands = deal_cells(queue, slot);
    int64_t steps = slot->strips * (slot->bands[bands - 1].end + (job.prepare ? 1 : 0));
    if (steps == 0)
        return;
    reset_counters(queue, slot, bands * slot->strips);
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

/* ---- The queue ---- */

static bool step_as_worker(void *queue, int thread)
{
    return queue_step(queue, thread);
}

/* Only the threads that the team really has count, since a node without any could not generate its
 * rows. */
static void find_groups(struct queue *queue)
{
    int threads = queue->shape.threads;
    queue->group_count = queue->places[threads - 1].group + 1;
    queue->groups = allocate(queue->group_count, sizeof *queue->groups);
    queue->node_threads = allocate(threads, sizeof *queue->node_threads);
    queue->visits = allocate(threads + 1, sizeof *queue->visits);
    for (int thread = 0; thread < threads; thread++) {
        int node = queue->places[thread].node;
        struct group *group = &queue->groups[queue->places[thread].group];
        if (length(group->threads) == 0)
            *group = (struct group){node, {.begin = queue->node_threads[node]}};
        group->threads.end = ++queue->node_threads[node];
        queue->node_count = (int)max64(queue->node_count, node + 1);
        atomic_init(&queue->visits[thread].slot, NO_SLOT);
    }
}

struct queue *queue_open(struct team *team, struct device_shape shape, int64_t band_rows)
{
    struct queue *queue = allocate(1, sizeof *queue);
    queue->team = team;
    queue->places = team_placement(team)->places;
    queue->shape = shape;
    queue->shape.threads = team_size(team);
    queue->band_rows = band_rows;
    queue->blocks = row_blocks_deal(team_placement(team), queue->shape, MR);
    queue->cut_rows = queue->blocks.height;
    find_groups(queue);
    for (int index = 0; index < SLOTS; index++) {
        atomic_init(&queue->turns[index], CLOSED);
        queue->slots[index].node_cells = allocate(queue->node_count, sizeof(struct span));
        queue->slots[index].group_cells = allocate(queue->group_count, sizeof(struct span));
    }
    team_set_worker(team, step_as_worker, queue);
    return queue;
}

void queue_cut_at(struct queue *queue, int64_t rows)
{
    free(queue->blocks.nodes);
    queue->blocks = row_blocks_deal(team_placement(queue->team), queue->shape, rows);
    queue->cut_rows = rows;
}

const struct row_blocks *queue_row_blocks(const struct queue *queue)
{
    return &queue->blocks;
}

void queue_close(struct queue *queue)
{
    team_set_worker(queue->team, NULL, NULL);
    for (struct job_slot *slot = queue->slots; slot < queue->slots + SLOTS; slot++) {
        free(slot->counters);
        free(slot->chunks);
        free(slot->node_cells);
        free(slot->group_cells);
    }
    free(queue->blocks.nodes);
    free(queue->visits);
    free(queue->node_threads);
    free(queue->groups);
    free(queue);
}
