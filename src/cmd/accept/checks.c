/* What is learned of the hosts outside the solves: the tests at start-up, doctor's checks, and
 * their counters and links between rounds. */
#include "acceptance.h"

#include "cmd/doctor.h"
#include "comm.h"
#include "monitor/edac.h"

/* ---- The tests at start-up ---- */

static void take_outcome(struct acceptance *acceptance, int host,
                         const struct test_outcome *outcome)
{
    struct verdict *verdict = &acceptance->verdict;
    struct small_group group = {1, {acceptance->verdict_host[host]}};
    const char *name = verdict->hosts[group.hosts[0]].name;
    if (outcome->has_sender) {
        group_add(&group, acceptance->verdict_host[outcome->sender]);
        blame_for_test(verdict, group, text_printf("at start-up on %s, %s", name, outcome->cause));
    } else if (outcome->result == TEST_WRONG) {
        blame_for_test(verdict, group, text_printf("at start-up, %s", outcome->cause));
    } else if (outcome->result > TEST_PASSED) {
        text_copy(verdict->hosts[group.hosts[0]].failed_test, NAME_SIZE,
                  text_printf("at start-up, %s", outcome->cause));
    }
}

/* The solves avoid a path that has failed, so only its test can show a fault in the hardware. */
void take_failed_tests(struct acceptance *acceptance)
{
    const struct launch *launch = &acceptance->session.launch;
    for (int i = 0; i < GPU_TESTS; i++) {
        const struct failed_test *test = &launch->gpus.failed_tests[i];
        if (*test->cause.text)
            verdict_add_failed_test(&acceptance->verdict, &test->cause);
        for (int host = 0; test->hosts && !test->is_general && host < launch->hosts.count; host++)
            take_outcome(acceptance, host, &test->hosts[host]);
    }
    judge_suspects(&acceptance->verdict);
}

/* ---- Between rounds ---- */

struct host_reading {
    struct edac_counts memory;
    char worsened[NAME_SIZE], remarks[NAME_SIZE];
};

static struct host_reading read_host(struct acceptance *acceptance, bool with_health)
{
    struct host_reading reading = {.memory = edac_read("")};
    if (!with_health)
        return reading;
    struct health *now = allocate(1, sizeof *now);
    health_read("", now);
    if (!acceptance->first_health) {
        acceptance->first_health = now;
        return reading;
    }
    text_copy(reading.worsened, NAME_SIZE, health_worsened(acceptance->first_health, now));
    text_copy(reading.remarks, NAME_SIZE, health_remarks(acceptance->first_health, now));
    free(now);
    return reading;
}

/* A fault that shows on most hosts at once comes from a switch or from the software. */
static void take_readings(struct acceptance *acceptance, const struct host_reading *all, int count)
{
    int worsened = 0;
    for (int i = 0; i < count; i++)
        worsened += *all[i].worsened != '\0';
    bool is_general = worsened > 1 && 2 * worsened > count;
    for (int i = 0; i < count; i++) {
        struct host_verdict *host = &acceptance->verdict.hosts[acceptance->verdict_host[i]];
        errors_add_reading(&host->errors, COUNTER_CORRECTED, all[i].memory.corrected);
        errors_add_reading(&host->errors, COUNTER_UNCORRECTED, all[i].memory.uncorrected);
        if (*all[i].remarks)
            memcpy(host->concern, all[i].remarks, NAME_SIZE);
        if (*all[i].worsened && is_general) {
            memcpy(host->concern, all[i].worsened, NAME_SIZE);
            acceptance->verdict.general_fault =
                text_printf("links or GPUs had faults on %d of %d hosts, too many to blame any "
                            "(%s: %s)",
                            worsened, count, host->name, all[i].worsened);
        } else if (*all[i].worsened) {
            host_add_defect(host, HOST_DEGRADED, text_printf("%s", all[i].worsened));
        }
    }
}

/* Some counters are commands to an adapter's firmware, so short rounds do not all read them. */
void read_hosts(struct acceptance *acceptance, bool is_last)
{
    const double min_gap_seconds = 30;
    const struct launch *launch = &acceptance->session.launch;
    if (launch->hosts.local_rank != 0)
        return;
    bool is_due = is_last || !acceptance->first_health || clock_seconds() >= acceptance->health_due;
    comm_broadcast(&is_due, sizeof is_due, 0, launch->hosts.firsts);
    if (is_due)
        acceptance->health_due = clock_seconds() + min_gap_seconds;
    int count = launch->rank == 0 ? launch->hosts.count : 0;
    struct host_reading mine = read_host(acceptance, is_due), *all = allocate(count, sizeof *all);
    comm_gather(&mine, sizeof mine, all, 0, launch->hosts.firsts);
    take_readings(acceptance, all, count);
    free(all);
}

/* ---- Doctor's checks ---- */

/* One short measurement may be disturbed, so the best of several counts. */
static enum exit_status compare_with_baseline(struct acceptance *acceptance,
                                              struct doctor_sizes sizes, enum exit_status status,
                                              struct doctor_summary *found, int count)
{
    enum { MAX_RETESTS = 5 };
    struct session *session = &acceptance->session;
    struct checked_host *hosts = allocate(count, sizeof *hosts);
    for (int i = 0; i < count; i++)
        hosts[i] = (struct checked_host){acceptance->verdict_host[i], &acceptance->pasts[i],
                                         &found[i].figures, &found[i].settings, &found[i].health};
    for (int retest = 0; retest < MAX_RETESTS && status != EXIT_REFUSED; retest++) {
        bool again = baseline_doubts_figures(hosts, count, acceptance->verdict.criteria.tolerance);
        comm_broadcast(&again, sizeof again, 0, session->launch.world);
        if (!again || session_stop_requested(session))
            break;
        status = doctor_time_again(session, sizes, found);
    }
    if (status == EXIT_REFUSED || session_stop_requested(session))
        for (int i = 0; i < count; i++)
            found[i].figures = (struct doctor_figures){{NAN, NAN, NAN}};
    if (count > 0)
        baseline_take_checks(&acceptance->verdict, hosts, count);
    free(hosts);
    return status;
}

void run_checks(struct acceptance *acceptance)
{
    struct session *session = &acceptance->session;
    struct verdict *verdict = &acceptance->verdict;
    int count = session->launch.rank == 0 ? session->launch.hosts.count : 0;
    struct doctor_summary *found = allocate(count, sizeof *found);
    enum exit_status status = EXIT_REFUSED;
    struct doctor_sizes sizes;
    struct text error;
    read_hosts(acceptance, false);
    if (doctor_choose_sizes(&session->launch, 0, &sizes, &error))
        status = doctor_run_checks(session, sizes, found);
    else
        session_refuse(session, &error);
    if (session->options->baseline)
        status = compare_with_baseline(acceptance, sizes, status, found, count);
    for (int i = 0; i < count; i++) {
        struct host_verdict *host = &verdict->hosts[acceptance->verdict_host[i]];
        if (*found[i].wrong)
            reject(host, HOST_WRONG, "self-test: %s", found[i].wrong);
        host_add_defect(host, HOST_DEGRADED, text_printf("%s", found[i].unwell));
    }
    free(found);
    if (status == EXIT_REFUSED)
        verdict->refusal = text_printf("doctor's checks could not all run");
    verdict->cut_short = session_stop_requested(session);
}
