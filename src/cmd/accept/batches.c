#include "batches.h"

#include "comm.h"
#include "monitor.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* What one rank is to do. */
struct task {
    enum { END, REST, SOLVE } kind;
    int solve, place; /* of its host among the solve's */
    bool on_one_gpu;
    bool keeps_cores; /* as a trial on the whole launch would */
    struct trial_spec spec;
};

/* From the first rank of a solve to rank 0. The record's arrays follow before any other result is
 * received, so they cannot be taken for one. */
struct result {
    int solve, rank;
    double wall_seconds;
    struct trial_record record;
};

/* ---- Tasks ---- */

static struct task *assign_tasks(const struct census *census, const struct batch *batch)
{
    const struct launch *launch = &census->session->launch;
    const struct verdict *verdict = &census->verdict;
    bool by_gpu = batch->stage == STAGE_GPU;
    struct task *of_unit =
        allocate(by_gpu ? verdict->gpu_count : verdict->host_count, sizeof *of_unit);
    bool keeps_cores = (int64_t)launch->ranks * launch->max_threads <= MAX_CORES_LISTED;
    for (int i = 0; i < batch->count; i++) {
        const struct solve *solve = &batch->solves[i];
        for (int place = 0; place < solve->host_count; place++)
            of_unit[by_gpu ? solve->gpu : solve->hosts[place]] =
                (struct task){SOLVE, i, place, by_gpu, keeps_cores, solve->spec};
    }
    struct task *tasks = allocate(launch->ranks, sizeof *tasks);
    for (int rank = 0; rank < launch->ranks; rank++) {
        tasks[rank] = of_unit[by_gpu ? census->seats[rank].gpu : census->seats[rank].host];
        if (tasks[rank].kind != SOLVE)
            tasks[rank].kind = REST;
    }
    free(of_unit);
    return tasks;
}

/* Frees the tasks, which only rank 0 has. */
static struct task hand_out(const struct launch *launch, struct task *tasks)
{
    struct task mine;
    comm_scatter(tasks, sizeof mine, &mine, 0, launch->world);
    free(tasks);
    return mine;
}

/* ---- One rank's part ---- */

/* Returns whether this rank has a result, for being the first of a solve. */
static bool obey(struct session *session, const struct task *task, struct result *result)
{
    const struct launch *launch = &session->launch;
    double start = clock_seconds();
    MPI_Comm team =
        comm_split(launch->world, task->kind == SOLVE ? task->solve : MPI_UNDEFINED, task->place);
    if (team == MPI_COMM_NULL)
        return false;
    *result =
        (struct result){task->solve, launch->rank, NAN, record_blank(&task->spec, TRIAL_SKIPPED)};
    if (launch_part_fits(launch, team, task->on_one_gpu, &task->spec, &result->record.reason))
        result->record = session_run_trial(session, team, &task->spec);
    result->wall_seconds = clock_seconds() - start;
    if (!task->keeps_cores) {
        free(result->record.cores);
        result->record.cores = NULL;
    }
    int rank = 0;
    MPI_Comm_rank(team, &rank);
    MPI_Comm_free(&team);
    if (rank != 0)
        record_free(&result->record);
    return rank == 0;
}

/* Returns whether to go on. A rank that loses its GPU may have to end the job by itself, and must
 * know by then whether another's result was wrong. */
static bool end_batch(struct census *census)
{
    comm_allreduce(&census->session->tally.failed, 1, MPI_INT64_T, MPI_MAX,
                   census->session->launch.world);
    census_read_memory_errors(census);
    return !session_stop_requested(census->session);
}

/* ---- Results on their way to rank 0 ---- */

static void send_result(const struct launch *launch, const struct result *result)
{
    const struct trial_record *record = &result->record;
    comm_send(result, sizeof *result, 0, launch->world);
    comm_send(record->ranks, record->rank_count * (int64_t)sizeof *record->ranks, 0, launch->world);
    if (record->cores)
        comm_send(record->cores,
                  (int64_t)sizeof *record->cores * record->rank_count * record->threads, 0,
                  launch->world);
}

/* From whoever is ready, so that a host that hangs keeps back nobody else's result. */
static void receive_result(const struct launch *launch, struct result *result)
{
    struct trial_record *record = &result->record;
    comm_receive(result, sizeof *result, MPI_ANY_SOURCE, launch->world);
    record->ranks = allocate(record->rank_count, sizeof *record->ranks);
    comm_receive(record->ranks, record->rank_count * (int64_t)sizeof *record->ranks, result->rank,
                 launch->world);
    if (record->cores) {
        int cores = record->rank_count * record->threads;
        record->cores = allocate(cores, sizeof *record->cores);
        comm_receive(record->cores, cores * (int64_t)sizeof *record->cores, result->rank,
                     launch->world);
    }
    record->audit = NULL;
}

/* ---- What rank 0 writes ---- */

static void write_result(struct census *census, const struct batch *batch, struct result *result)
{
    struct session *session = census->session;
    const struct trial_record *record = &result->record;
    struct solve *solve = &batch->solves[result->solve];
    solve->wall_seconds = result->wall_seconds;
    take_result(&census->verdict, batch->stage, solve, record);
    session_write_fault(session, &record->fault);
    if (outputs_take_results(&session->outputs)) {
        struct trial_memory memory = grid_memory(&record->spec, session->launch.max_threads);
        outputs_append(&session->outputs,
                       stage_trial_json_line(record, memory, batch->stage, batch->round));
    }
    if (batch->stage == STAGE_SYSTEM && record->rank_count > 0 && !session->options->quiet)
        print_trial_notes(session->outputs.stream, record);
    record_free(&result->record);
    comm_heartbeat();
}

static void write_start(FILE *stream, const struct batch *batch)
{
    static const char *const units[] = {"GPU", "host", "host", "group", "host", "host"};
    const struct solve *first = &batch->solves[0];
    bool whole = batch->stage == STAGE_SYSTEM || batch->stage == STAGE_SYSTEM_BURN_IN;
    int count = whole ? first->host_count : batch->count;
    note_printf(stream, "round %" PRId64 "%s: %d %s%s%s: %s", batch->round,
                batch->stage >= STAGE_HOST_BURN_IN ? ", burn-in" : "", count, units[batch->stage],
                count == 1 ? "" : "s",
                whole       ? " as one system"
                : count > 1 ? ", each by itself; the first"
                            : " by itself",
                trial_label(&first->spec).text);
}

static void write_end(FILE *stream, const struct batch *batch)
{
    double least = NAN, most = NAN;
    int wrong = 0;
    for (int i = 0; i < batch->count; i++) {
        least = fmin(least, batch->solves[i].gflops);
        most = fmax(most, batch->solves[i].gflops);
        wrong += batch->solves[i].wrong;
    }
    struct text rates = {"no rate"};
    if (batch->count > 1 && isfinite(most))
        rates = text_printf("%.2f to %.2f GFLOP/s", least, most);
    else if (isfinite(most))
        rates = text_printf("%.2f GFLOP/s", most);
    note_printf(stream, "round %" PRId64 ": %s, %d wrong", batch->round, rates.text, wrong);
}

/* A burn-in of short solves would otherwise write millions of lines. */
static bool is_worth_a_note(struct census *census, const struct batch *batch)
{
    const double least_gap_seconds = 60;
    if (batch->stage >= STAGE_HOST_BURN_IN) {
        double *due = &census->note_due[batch->stage - STAGE_HOST_BURN_IN];
        if (clock_seconds() < *due)
            return false;
        *due = clock_seconds() + least_gap_seconds;
    }
    return !census->session->options->quiet;
}

/* ---- A batch ---- */

bool batch_run(void *context, const struct batch *batch)
{
    struct census *census = context;
    struct session *session = census->session;
    bool noted = is_worth_a_note(census, batch);
    if (noted)
        write_start(session->outputs.stream, batch);
    outputs_flush(&session->outputs);
    struct progress progress = {stderr, batch->solves[0].spec.n, 1, 1, 0};
    session_show_progress(session, noted && batch->stage == STAGE_SYSTEM ? &progress : NULL);

    struct task task = hand_out(&session->launch, assign_tasks(census, batch));
    census_share(census);
    struct result result;
    int awaited = batch->count;
    if (obey(session, &task, &result)) {
        write_result(census, batch, &result);
        awaited--;
    }
    for (; awaited > 0; awaited--) {
        receive_result(&session->launch, &result);
        write_result(census, batch, &result);
    }
    session_show_progress(session, NULL);
    if (noted)
        write_end(session->outputs.stream, batch);
    outputs_flush(&session->outputs);
    return end_batch(census) && outputs_alive(&session->outputs);
}

void batches_end(struct census *census)
{
    const struct launch *launch = &census->session->launch;
    hand_out(launch, allocate(launch->ranks, sizeof(struct task)));
}

void batches_follow(struct census *census)
{
    struct session *session = census->session;
    for (struct task task; (task = hand_out(&session->launch, NULL)).kind != END;) {
        census_share(census);
        struct result result;
        if (obey(session, &task, &result)) {
            send_result(&session->launch, &result);
            record_free(&result.record);
        }
        end_batch(census);
    }
}
