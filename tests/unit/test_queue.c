#include "../../src/backend/cpu/queue.h"

#include "made_up_placement.h"
#include "seeded.h"

#include <stdatomic.h>
#include <string.h>

enum { SIDE = 64 };

struct tally {
    struct job job;
    atomic_int prepared[SIDE], worked[SIDE][SIDE];
    atomic_bool early;
};

static void prepare(void *context, int thread, struct span columns)
{
    (void)thread;
    struct tally *tally = context;
    for (int64_t j = columns.begin; j < columns.end; j++)
        tally->prepared[j]++;
}

static void work(void *context, int thread, struct span rows, struct span columns)
{
    (void)thread;
    struct tally *tally = context;
    for (int64_t j = columns.begin; j < columns.end; j++) {
        if (!tally->prepared[j])
            tally->early = true;
        for (int64_t i = rows.begin; i < rows.end; i++)
            tally->worked[i][j]++;
    }
}

static bool done_once(const struct tally *tally)
{
    bool right = !tally->early;
    for (int64_t j = 0; j < SIDE; j++) {
        right &= tally->prepared[j] == (j < tally->job.columns);
        for (int64_t i = 0; i < SIDE; i++)
            right &= tally->worked[i][j] == (j < tally->job.columns && i >= tally->job.rows.begin &&
                                             i < tally->job.rows.end);
    }
    return right;
}

static void post_random_job(struct queue *queue, int slot, struct tally *tally, uint64_t *seed)
{
    memset(tally, 0, sizeof *tally);
    struct job *job = &tally->job;
    job->rows.begin = between(seed, 0, SIDE);
    job->rows.end = between(seed, job->rows.begin, SIDE);
    job->columns = between(seed, 0, SIDE);
    job->chunk_rows = between(seed, 1, 20);
    job->strip_columns = between(seed, 1, 30);
    job->urgent = slot == LOOKAHEAD_SLOT;
    job->prepare = prepare, job->work = work, job->context = tally;
    queue_post(queue, slot, *job);
}

static void run_random_jobs(struct team *team, void *context)
{
    enum { JOBS = 2000 };
    static struct tally tallies[SLOTS];
    int *right = context;
    uint64_t seed = (uint64_t)team_size(team);
    struct queue *queue = queue_open(team, 7);
    for (int job = 0; job < JOBS + SLOTS; job++) {
        int slot = job % SLOTS;
        for (int turns = 0; !queue_finished(queue, slot);)
            if (between(&seed, 0, 3) == 0 || !queue_step(queue, 0))
                team_spin(team, &turns);
        if (job >= SLOTS)
            *right += done_once(&tallies[slot]);
        if (job < JOBS)
            post_random_job(queue, slot, &tallies[slot], &seed);
    }
    queue_close(queue);
}

static void every_chunk_is_done_once_after_its_strip_is_prepared(void **state)
{
    (void)state;
    static const int teams[][2] = {{1, 1}, {2, 1}, {3, 3}, {16, 4}};
    for (int i = 0; i < COUNT_OF(teams); i++) {
        struct placement placement = made_up_placement(teams[i][0], teams[i][1]);
        int right = 0;
        team_run(&placement, run_random_jobs, &right);
        placement_free(&placement);
        assert_int_equal(right, 2000);
    }
}

static void note_row(void *context, int thread, struct span rows, struct span columns)
{
    (void)thread, (void)columns;
    int64_t *log = context;
    log[++log[0]] = rows.begin;
}

/* Plays the second of two groups alone, with a team of one. */
static void step_as_the_second_group(struct team *team, void *context)
{
    struct placement *placement = (struct placement *)team_placement(team);
    placement->groups = 2;
    placement->places[0].group = 1;
    struct queue *queue = queue_open(team, 10);
    queue_post(queue, 1, (struct job){span(0, 40), 1, 10, 1, false, NULL, note_row, context});
    queue_step(queue, 0);
    queue_post(queue, LOOKAHEAD_SLOT,
               (struct job){span(99, 100), 1, 1, 1, true, NULL, note_row, context});
    while (queue_step(queue, 0))
        continue;
    queue_close(queue);
}

static void urgent_work_comes_first_then_a_groups_own_bands(void **state)
{
    (void)state;
    struct placement placement = made_up_placement(1, 1);
    int64_t log[8] = {0};
    team_run(&placement, step_as_the_second_group, log);
    placement_free(&placement);
    const int64_t expected[8] = {5, 10, 99, 30, 0, 20};
    assert_memory_equal(log, expected, sizeof log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_chunk_is_done_once_after_its_strip_is_prepared),
        cmocka_unit_test(urgent_work_comes_first_then_a_groups_own_bands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
