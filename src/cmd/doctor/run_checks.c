/* Runs doctor's checks, and has rank 0 draw the conclusions. */
#include "measure.h"

#include <math.h>

static void gather_gpus(const struct check_state *state, struct doctor_results *results)
{
    comm_gather(&state->gpu, sizeof state->gpu, results->gpus, 0, state->session->launch.world);
}

static struct doctor_results gather(struct check_state *state)
{
    const struct launch *launch = &state->session->launch;
    struct mistakes *mistakes = &state->host.mistakes;
    text_copy(mistakes->first, sizeof mistakes->first,
              comm_first_text(text_printf("%s", mistakes->first), launch->hosts.local));
    comm_allreduce(&mistakes->count, 1, MPI_INT, MPI_SUM, launch->hosts.local);

    struct doctor_results results = gather_host_results(&state->host, launch);
    results.on_gpus = launch->gpus.taken;
    results.transfer = transfer_between_gpus(launch);
    if (!launch->gpus.taken)
        return results;
    state->gpu.host = launch->hosts.index;
    state->gpu.rank = launch->rank;
    state->gpu.identity = launch->gpus.mine;
    if (launch->rank == 0) {
        results.gpu_count = launch->ranks;
        results.gpus = allocate(results.gpu_count, sizeof *results.gpus);
    }
    gather_gpus(state, &results);
    return results;
}

/* Only rank 0 can tell which links between GPUs are slow. It tells each rank of the slow links that
 * lead to that rank's GPU. */
static uint32_t slow_senders(const struct launch *launch, struct doctor_results *results)
{
    uint32_t *all = allocate(results->gpu_count, sizeof *all), mine;
    summarise_results(results);
    judge_gpu_links(results);
    for (int i = 0; i < results->gpu_count; i++)
        for (int from = 0; from < MAX_GPUS; from++)
            all[results->gpus[i].rank] |= (uint32_t)results->gpus[i].from[from].slow << from;
    comm_scatter(all, sizeof mine, &mine, 0, launch->world);
    free(all);
    return mine;
}

static void retest_slow_pairs(struct check_state *state, struct doctor_results *results)
{
    const struct launch *launch = &state->session->launch;
    uint32_t senders = slow_senders(launch, results);
    if (comm_all(senders == 0, launch->world))
        return;
    measure_gpu_pairs_again(state, senders);
    gather_gpus(state, results);
}

/* A slow transfer is judged over all ranks, so it has no outcome by host. */
static void find_in_failed_tests(struct doctor_results *results, const struct session *session)
{
    for (enum gpu_test i = 0; i < GPU_TESTS; i++) {
        const struct failed_test *test = &session->launch.gpus.failed_tests[i];
        if (test->hosts)
            find_in_failed_test(results, i, test, session->options->command == COMMAND_DOCTOR);
        for (int host = 0; !test->hosts && *test->cause.text && host < results->host_count; host++)
            add_finding(&results->hosts[host], FINDING_FAILED_PATH, "%s", test->cause.text);
    }
}

static void write_results(struct session *session, const struct doctor_results *results)
{
    for (int host = 0; host < results->host_count && outputs_take_results(&session->outputs);
         host++) {
        outputs_append(&session->outputs, doctor_json_line(results, &results->hosts[host]));
        comm_heartbeat();
    }
    print_doctor_results(session->outputs.stream, results, session->options->quiet);
    outputs_flush(&session->outputs);
}

static struct doctor_summary summary_of(const struct host_results *host)
{
    struct doctor_summary summary = {
        .figures = {{[DOCTOR_DGEMM] = host->metrics[METRIC_DGEMM],
                     [DOCTOR_MEMORY] = host->metrics[METRIC_MEMORY],
                     [DOCTOR_NETWORK] = host->metrics[METRIC_NETWORK]}},
        .settings = host->settings};
    if (host->health)
        summary.health = host->health->now;
    if (host->findings[FINDING_UNWELL])
        snprintf(summary.unwell, sizeof summary.unwell, "%s", host->findings[FINDING_UNWELL]);
    const char *found = first_wrong_finding(host);
    if (found && found != host->findings[FINDING_WRONG_PATH])
        snprintf(summary.wrong, sizeof summary.wrong, "%s", found);
    return summary;
}

/* Only rank 0 has the findings, which say which end of a link is to blame. This frees them. */
static enum exit_status conclude(struct check_state *state, struct doctor_results *results)
{
    bool all_right = true;
    for (int host = 0; host < results->host_count; host++)
        all_right &= !first_wrong_finding(&results->hosts[host]);
    doctor_results_free(results);
    if (comm_all(all_right, state->session->launch.world))
        return state->status;
    state->session->tally.failed++; /* A damaged message has not been counted yet. */
    return EXIT_WRONG;
}

enum exit_status doctor_run_checks(struct session *session, struct doctor_sizes sizes,
                                   struct doctor_summary *summaries)
{
    const struct launch *launch = &session->launch;
    struct check_state state = {session, sizes, read_host_info(launch), .gpu = gpu_results_blank(),
                                .gpu_comm = MPI_COMM_NULL};
    comm_begin_activity(ACTIVITY_CHECK);
    struct health at_start = {0};
    if (launch->hosts.local_rank == 0)
        health_read("", &at_start);
    measure_all(&state);

    struct doctor_results results = gather(&state);
    if (launch->gpus.taken && state.status == EXIT_PASSED)
        retest_slow_pairs(&state, &results);
    gather_health(&at_start, launch, &results);
    results.complete = state.status == EXIT_PASSED;
    if (state.gpu_comm != MPI_COMM_NULL)
        MPI_Comm_free(&state.gpu_comm);
    comm_begin_activity(ACTIVITY_IDLE);
    if (launch->rank == 0) {
        derive_findings(&results);
        find_in_failed_tests(&results, session);
        write_results(session, &results);
    }
    for (int host = 0; summaries && host < results.host_count; host++)
        summaries[host] = summary_of(&results.hosts[host]);
    return conclude(&state, &results);
}

enum exit_status doctor_time_again(struct session *session, struct doctor_sizes sizes,
                                   struct doctor_summary *summaries)
{
    const struct launch *launch = &session->launch;
    struct check_state state = {session, sizes, read_host_info(launch), .gpu = gpu_results_blank(),
                                .gpu_comm = MPI_COMM_NULL};
    comm_begin_activity(ACTIVITY_CHECK);
    measure_figures(&state);
    struct doctor_results results = gather(&state);
    comm_begin_activity(ACTIVITY_IDLE);
    if (launch->rank == 0)
        derive_findings(&results);
    for (int host = 0; host < results.host_count; host++) {
        struct doctor_summary *summary = &summaries[host], again = summary_of(&results.hosts[host]);
        for (int i = 0; i < DOCTOR_FIGURES; i++)
            summary->figures.of[i] = fmax(summary->figures.of[i], again.figures.of[i]);
        if (!*summary->wrong)
            memcpy(summary->wrong, again.wrong, NAME_SIZE);
    }
    return conclude(&state, &results);
}
