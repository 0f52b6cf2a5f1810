/* Rank 0 assigns the ranks to the solves of a batch, and writes the results. */
#include "acceptance.h"

#include "comm.h"
#include "monitor.h"

#include <inttypes.h>
#include <math.h>

/* What one rank is to do. */
struct assignment {
    enum { END, REST, SOLVE } kind;
    int solve; /* an index into the batch */
    int place; /* of this rank's host among the solve's hosts */
    bool on_one_gpu;
    struct trial_spec spec;
};

/* The first rank of a solve sends this to rank 0, and then the record's arrays. Rank 0 receives
 * those before any other result, so it cannot mistake an array for a result. */
struct solve_result {
    int solve;
    double wall_seconds;
    struct trial_record record;
    struct slow_core slow_core; /* found here, because a large job does not send the cores */
};

/* ---- Assignments ---- */

/* An index into the verdict's hosts. */
static int host_of(const struct acceptance *acceptance, int rank)
{
    return acceptance->verdict_host[acceptance->session.launch.hosts.of_rank[rank]];
}

static struct assignment *assign_ranks(const struct acceptance *acceptance,
                                       const struct batch *batch)
{
    const struct launch *launch = &acceptance->session.launch;
    const struct verdict *verdict = &acceptance->verdict;
    bool by_gpu = batch->stage == STAGE_GPU;
    struct assignment *of_unit =
        allocate(by_gpu ? verdict->gpu_count : verdict->host_count, sizeof *of_unit);
    for (int i = 0; i < batch->count; i++) {
        const struct solve *solve = &batch->solves[i];
        for (int place = 0; place < solve->host_count; place++)
            of_unit[by_gpu ? solve->gpu : solve->hosts[place]] =
                (struct assignment){SOLVE, i, place, by_gpu, solve->spec};
    }
    struct assignment *assignments = allocate(launch->ranks, sizeof *assignments);
    for (int rank = 0; rank < launch->ranks; rank++) {
        assignments[rank] =
            of_unit[by_gpu ? acceptance->gpu_of_rank[rank] : host_of(acceptance, rank)];
        if (assignments[rank].kind != SOLVE)
            assignments[rank].kind = REST;
    }
    free(of_unit);
    return assignments;
}

/* Only rank 0 passes assignments. This frees them. */
static struct assignment scatter_assignments(const struct launch *launch,
                                             struct assignment *assignments)
{
    struct assignment mine;
    comm_scatter(assignments, sizeof mine, &mine, 0, launch->world);
    free(assignments);
    return mine;
}

/* ---- One rank's part ---- */

/* Returns whether this rank has a result, which only the first rank of a solve does. */
static bool run_assignment(struct acceptance *acceptance, const struct assignment *assignment,
                           struct solve_result *result)
{
    struct session *session = &acceptance->session;
    const struct launch *launch = &session->launch;
    double start = clock_seconds();
    MPI_Comm comm =
        comm_split(launch->world, assignment->kind == SOLVE ? assignment->solve : MPI_UNDEFINED,
                   assignment->place);
    if (comm == MPI_COMM_NULL)
        return false;
    *result = (struct solve_result){assignment->solve, NAN,
                                    .record = record_blank(&assignment->spec, TRIAL_SKIPPED)};
    if (launch_part_fits(launch, comm, assignment->on_one_gpu, &assignment->spec,
                         &result->record.reason))
        result->record = session_run_trial(session, comm, &assignment->spec);
    result->wall_seconds = clock_seconds() - start;
    result->slow_core = slow_core_of(&result->record);
    if (result->record.audit)
        acceptance->breach = result->record.audit->own;
    if ((int64_t)launch->ranks * launch->max_threads > MAX_CORES_LISTED) {
        free(result->record.cores);
        result->record.cores = NULL;
    }
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_free(&comm);
    if (rank != 0)
        record_free(&result->record);
    else if (session->options->checkpoint && (result->record.status == TRIAL_FAILED ||
                                              fault_is_wrong_result(&result->record.fault)))
        /* Rank 0 may be busy, and the launch may die before it has saved this. */
        checkpoint_note(session->options->checkpoint, CHECKPOINT_WRONG, launch->hosts.name);
    return rank == 0;
}

/* A solve's audit names only the first host of each breach, so each rank reports its own. */
static void gather_breaches(struct acceptance *acceptance)
{
    const struct launch *launch = &acceptance->session.launch;
    if (!launch->ceiling.audited || comm_all(acceptance->breach.instructions == 0, launch->world))
        return;
    int count = launch->rank == 0 ? launch->ranks : 0;
    struct audit_finding *breaches = allocate(count, sizeof *breaches);
    comm_gather(&acceptance->breach, sizeof *breaches, breaches, 0, launch->world);
    for (int rank = 0; rank < count; rank++)
        host_add_breach(&acceptance->verdict.hosts[host_of(acceptance, rank)], &breaches[rank]);
    free(breaches);
}

/* Returns whether to go on. A rank that loses its GPU may have to end the job by itself, so every
 * rank learns here whether any result was wrong. */
static bool end_batch(struct acceptance *acceptance)
{
    comm_allreduce(&acceptance->session.tally.failed, 1, MPI_INT64_T, MPI_MAX,
                   acceptance->session.launch.world);
    gather_breaches(acceptance);
    read_hosts(acceptance, false);
    return !session_stop_requested(&acceptance->session);
}

/* ---- Results on their way to rank 0 ---- */

static void send_result(const struct launch *launch, const struct solve_result *result)
{
    const struct trial_record *record = &result->record;
    comm_send(result, sizeof *result, 0, launch->world);
    comm_send(record->ranks, record->rank_count * (int64_t)sizeof *record->ranks, 0, launch->world);
    if (record->cores)
        comm_send(record->cores,
                  (int64_t)sizeof *record->cores * record->rank_count * record->threads, 0,
                  launch->world);
    if (record->audit)
        comm_send(record->audit, sizeof *record->audit, 0, launch->world);
}

/* It receives from any rank, so that a host that hangs delays no other host's result. While it
 * waits for such a host, it saves the results of the others. */
static void receive_result(struct acceptance *acceptance, struct solve_result *result)
{
    const struct launch *launch = &acceptance->session.launch;
    struct trial_record *record = &result->record;
    int from = 0;
    for (struct waiting waiting = {0}; !comm_has_message(MPI_ANY_TAG, launch->world, &from);) {
        progress_save_if_due(acceptance);
        solves_flush_if_due(&acceptance->solves, &acceptance->session.outputs);
        comm_poll(&waiting);
    }
    comm_receive(result, sizeof *result, from, launch->world);
    record->ranks = allocate(record->rank_count, sizeof *record->ranks);
    comm_receive(record->ranks, record->rank_count * (int64_t)sizeof *record->ranks, from,
                 launch->world);
    if (record->cores) {
        int cores = record->rank_count * record->threads;
        record->cores = allocate(cores, sizeof *record->cores);
        comm_receive(record->cores, cores * (int64_t)sizeof *record->cores, from, launch->world);
    }
    if (record->audit) {
        record->audit = allocate(1, sizeof *record->audit);
        comm_receive(record->audit, sizeof *record->audit, from, launch->world);
    }
}

/* ---- What rank 0 writes ---- */

static void write_notes(FILE *stream, const struct trial_record *record)
{
    if (record->status == TRIAL_STOPPED) {
        print_partial_notes(stream, record);
        return;
    }
    print_mxp_note(stream, record);
    print_trial_notes(stream, record);
}

static void write_result(struct acceptance *acceptance, const struct batch *batch,
                         struct solve_result *result)
{
    struct session *session = &acceptance->session;
    struct trial_record *record = &result->record;
    struct solve *solve = &batch->solves[result->solve];
    solve->wall_seconds = result->wall_seconds;
    verdict_add_result(&acceptance->verdict, batch->stage, solve, record);
    if (record->status == TRIAL_PASSED &&
        (batch->stage == STAGE_HOST || batch->stage == STAGE_HOST_BURN_IN))
        host_add_slow_core(&acceptance->verdict.hosts[*solve->hosts], result->slow_core);
    session_write_fault(session, &record->fault);
    if (outputs_take_results(&session->outputs)) {
        struct trial_memory memory = grid_memory(&record->spec, session->launch.max_threads);
        solves_add(&acceptance->solves, &session->outputs, &acceptance->verdict, solve,
                   batch->stage,
                   (struct trial_entry){record, memory, stage_names[batch->stage], batch->round});
    }
    if (batch->stage == STAGE_SYSTEM && record->rank_count > 0 && !session->options->quiet)
        write_notes(session->outputs.stream, record);
    record_free(&result->record);
    acceptance->progress.unsaved = true;
    comm_heartbeat();
}

/* Records are written as they come, so that of a solve whose x proves wrong may say `passed`. */
static void write_mismatches(struct outputs *outputs, const struct batch *batch)
{
    for (int i = 0; i < batch->count; i++)
        if (batch->solves[i].x.disputed)
            outputs_append(outputs, x_mismatch_json_line(&batch->solves[i].x));
}

static void write_start(FILE *stream, const struct batch *batch)
{
    static const char *const units[] = {"GPU", "host", "host", "group", "host", "host"};
    const struct solve *first = &batch->solves[0];
    bool whole = batch->stage == STAGE_SYSTEM || batch->stage == STAGE_SYSTEM_BURN_IN;
    int count = whole ? first->host_count : batch->count;
    note_printf(stream, "round %" PRId64 "%s: %d %s%s%s: %s", batch->round,
                batch->stage >= STAGE_HOST_BURN_IN ? ", burn-in" : "", count, units[batch->stage],
                plural(count),
                whole       ? " as one system"
                : count > 1 ? ", each by itself; the first"
                            : " by itself",
                trial_label(&first->spec).text);
}

static void write_end(FILE *stream, const struct verdict *verdict, const struct batch *batch)
{
    double min = NAN, max = NAN;
    int wrong = 0;
    for (int i = 0; i < batch->count; i++) {
        min = fmin(min, batch->solves[i].gflops);
        max = fmax(max, batch->solves[i].gflops);
        wrong += batch->solves[i].wrong;
    }
    struct text rates = {"no rate"};
    if (batch->count > 1 && isfinite(max))
        rates = text_printf("%.2f to %.2f GFLOP/s", min, max);
    else if (isfinite(max))
        rates = text_printf("%.2f GFLOP/s", max);
    note_printf(stream, "round %" PRId64 ": %s%s, %d wrong", batch->round, rates.text,
                in_precision(verdict->criteria.precision).text, wrong);
}

/* A burn-in of short solves would otherwise write millions of lines. */
static bool is_worth_a_note(struct acceptance *acceptance, const struct batch *batch)
{
    const double min_gap_seconds = 60;
    if (batch->stage >= STAGE_HOST_BURN_IN) {
        double *due = &acceptance->note_due[batch->stage - STAGE_HOST_BURN_IN];
        if (clock_seconds() < *due)
            return false;
        *due = clock_seconds() + min_gap_seconds;
    }
    return !acceptance->session.options->quiet;
}

/* ---- A batch ---- */

static bool batch_run(void *context, const struct batch *batch)
{
    struct acceptance *acceptance = context;
    struct session *session = &acceptance->session;
    progress_begin_round(acceptance, batch->round, stage_names[batch->stage]);
    bool noted = is_worth_a_note(acceptance, batch);
    if (noted)
        write_start(session->outputs.stream, batch);
    outputs_flush(&session->outputs);
    struct progress progress = {stderr, 1, 1, 0};
    session_show_progress(session, batch->stage == STAGE_SYSTEM ? &progress : NULL);

    struct assignment assignment =
        scatter_assignments(&session->launch, assign_ranks(acceptance, batch));
    back_up_verdict(acceptance);
    struct solve_result result;
    int awaited = batch->count;
    if (run_assignment(acceptance, &assignment, &result)) {
        write_result(acceptance, batch, &result);
        awaited--;
    }
    for (; awaited > 0; awaited--) {
        receive_result(acceptance, &result);
        write_result(acceptance, batch, &result);
    }
    session_show_progress(session, NULL);
    verdict_end_batch(&acceptance->verdict, batch);
    solves_flush(&acceptance->solves, &session->outputs);
    write_mismatches(&session->outputs, batch);
    if (noted)
        write_end(session->outputs.stream, &acceptance->verdict, batch);
    outputs_flush(&session->outputs);
    return end_batch(acceptance) && outputs_alive(&session->outputs);
}

void batches_lead(struct acceptance *acceptance)
{
    const struct launch *launch = &acceptance->session.launch;
    run_stages(&acceptance->verdict, &acceptance->sizes,
               (struct cluster){batch_run, clock_seconds, acceptance});
    /* A zeroed assignment is END. */
    scatter_assignments(launch, allocate(launch->ranks, sizeof(struct assignment)));
}

void batches_follow(struct acceptance *acceptance)
{
    struct session *session = &acceptance->session;
    for (struct assignment assignment;
         (assignment = scatter_assignments(&session->launch, NULL)).kind != END;) {
        back_up_verdict(acceptance);
        struct solve_result result;
        if (run_assignment(acceptance, &assignment, &result)) {
            send_result(&session->launch, &result);
            record_free(&result.record);
        }
        end_batch(acceptance);
    }
}
