/* The queue of a device that is the rank's own threads.
 *
 * A job covers a rectangle, cut into strips of columns and chunks of rows. One thread prepares a
 * strip; then any thread may work on its chunks. The chunks whose rows lie on one NUMA node form
 * bands, and the groups of threads on that node divide those. A group's threads cross a band
 * together, each down its own strip, so what they read per row comes from memory once. A thread
 * that has finished helps its own group, and then its own node. Only one that has nothing else to
 * do helps another node. */
#ifndef SHAKEDOWN_BACKEND_CPU_QUEUE_H
#define SHAKEDOWN_BACKEND_CPU_QUEUE_H

#include "row_blocks.h"

struct job {
    struct span rows; /* of the local matrix */
    int64_t columns;
    /* A chunk may have fewer rows, and then ends a multiple of MR rows after rows.begin. */
    int64_t chunk_rows, strip_columns;
    bool urgent;
    /* Either function may be NULL. Each call must be short, and adds its time to the team's
     * timers. */
    void (*prepare)(void *context, int thread, struct span columns);
    void (*work)(void *context, int thread, struct span rows, struct span columns);
    void *context;
    bool first_touch;   /* no thread may work on the rows of another node */
    bool spares_leader; /* its calls are too long for the leader; the team must have others */
};

struct queue;

/* The team works for the queue until it is closed, which needs every job to have finished. A band
 * has about `band_rows` rows at most. */
struct queue *queue_open(struct team *team, struct device_shape shape, int64_t band_rows);
void queue_close(struct queue *queue);

/* Chunks are cut at the edges of the nodes' blocks of rows. After this call they are cut at every
 * multiple of `rows` instead, and so do not depend on the placement. No job may have been posted.
 */
void queue_cut_at(struct queue *queue, int64_t rows);

const struct row_blocks *queue_row_blocks(const struct queue *queue);

/* `index` is a slot, as in struct backend. */
void queue_post(struct queue *queue, int index, struct job job);
bool queue_finished(const struct queue *queue, int index);

/* From now on, jobs finish without being done. */
void queue_abandon(struct queue *queue);

/* Any thread: prepares one strip or works on one chunk, urgent jobs first and then the oldest. It
 * returns whether it found work. For the leader it also returns true if other threads have made
 * progress on a job that the leader may not work on. */
bool queue_step(struct queue *queue, int thread);

/* queue_step is queue_take, a call of the job, and queue_finish. The model of a large host in
 * tests/node calls the two itself. */
struct step {
    int slot;
    bool prepares;
    struct span rows, columns;
};
bool queue_take(struct queue *queue, int thread, struct step *step);
void queue_finish(struct queue *queue, const struct step *step);

#endif
