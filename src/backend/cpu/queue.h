/* The queue of a device that is the rank's own threads.
 *
 * A job covers a rectangle, cut into strips of columns and chunks of rows. One thread prepares a
 * strip; then any thread may work on its chunks. Rows are dealt out in bands to the groups of
 * threads that share an L3 cache. A group's threads cross a band together, each down its own
 * strip, so what they read per row comes from memory once, and from memory that they touched
 * first. Only a thread that has nothing else to do takes another's work. */
#ifndef SHAKEDOWN_BACKEND_CPU_QUEUE_H
#define SHAKEDOWN_BACKEND_CPU_QUEUE_H

#include "backend.h"

struct job {
    struct span rows; /* of the local matrix */
    int64_t columns;
    int64_t chunk_rows, strip_columns;
    bool urgent;
    /* Either function may be NULL. Each call must be short, and adds its time to the team's
     * timers. */
    void (*prepare)(void *context, int thread, struct span columns);
    void (*work)(void *context, int thread, struct span rows, struct span columns);
    void *context;
};

struct queue;

/* The team works for the queue until it is closed, which needs every job to have finished. */
struct queue *queue_open(struct team *team, int64_t band_rows);
void queue_close(struct queue *queue);

/* `index` is a slot, as in struct backend. */
void queue_post(struct queue *queue, int index, struct job job);
bool queue_finished(const struct queue *queue, int index);

/* From now on, jobs finish without being done. */
void queue_abandon(struct queue *queue);

/* Any thread: prepares one strip or works on one chunk, urgent jobs first and then the oldest. */
bool queue_step(struct queue *queue, int thread);

#endif
