/* gcc's parallel region on plain POSIX threads. ThreadSanitizer cannot see libgomp's own
 * synchronisation, and would take the start and the end of every region for races. */
#include "base.h"

#include <omp.h>
#include <pthread.h>

struct omp_thread {
    pthread_t id;
    int number, count;
    void (*body)(void *data);
    void *data;
};

static _Thread_local struct omp_thread self = {.count = 1};

int omp_get_thread_num(void)
{
    return self.number;
}

int omp_get_num_threads(void)
{
    return self.count;
}

static void *run_body(void *thread)
{
    const struct omp_thread *given = thread;
    self = (struct omp_thread){.number = given->number, .count = given->count};
    given->body(given->data);
    self = (struct omp_thread){.count = 1};
    return NULL;
}

void GOMP_parallel(void (*body)(void *data), void *data, unsigned count, unsigned flags)
{
    (void)flags;
    struct omp_thread *threads = allocate(count, sizeof *threads);
    for (unsigned i = 0; i < count; i++) {
        threads[i] =
            (struct omp_thread){.number = (int)i, .count = (int)count, .body = body, .data = data};
        if (i > 0 && pthread_create(&threads[i].id, NULL, run_body, &threads[i]) != 0)
            abort();
    }
    run_body(&threads[0]);
    for (unsigned i = 1; i < count; i++)
        pthread_join(threads[i].id, NULL);
    free(threads);
}
