/* Takes what the testers report into the verdict. speed.c judges their rates. */
#include "check.h"

#include "monitor/edac.h"

#include <inttypes.h>
#include <math.h>

static int gravity(enum host_status status)
{
    return status == HOST_WRONG     ? HOST_SILENT + 2
           : status == HOST_SUSPECT ? HOST_SILENT + 1
                                    : (int)status;
}

void accuse(struct check *check, enum host_status status, struct text cause)
{
    struct host_verdict *host = check->host;
    if (!*cause.text || gravity(status) < gravity(host->status) || strstr(host->reason, cause.text))
        return;
    text_copy(host->reason, sizeof host->reason,
              status == host->status ? text_printf("%s; %s", host->reason, cause.text) : cause);
    host->status = status;
}

/* ---- Any task ---- */

/* The line is of one host, so it leaves out the "host NAME: " of an error. */
static struct text of_tester(const struct check *check, const struct tester *tester,
                             const char *cause)
{
    struct text host = text_printf("host %s: ", check->host->name);
    cause += starts_with(cause, host.text) ? strlen(host.text) : 0;
    const char *pci =
        tester->gpu == ON_CPUS ? NULL : cpu_report(check)->offer.gpus[tester->gpu].identity.pci;
    return pci && !strstr(cause, pci) ? text_printf("GPU %s: %s", pci, cause)
                                      : text_printf("%s", cause);
}

/* "" if there is none. A tester that went on to hang or die has only logged it. */
static struct text wrong_result(const struct tester *tester)
{
    const struct tester_report *report = tester->report;
    const struct trial_record *record = &report->record;
    if (*report->doctor.wrong)
        return text_printf("self-test: %s", report->doctor.wrong);
    if (fault_is_wrong_result(&record->fault) || record->status == TRIAL_FAILED)
        return wrong_result_text(record);
    bool has_answered = tester->state == TESTER_READY || tester->state == TESTER_STOPPED;
    if (has_answered || report->session.tally.failed == 0)
        return (struct text){""};
    struct text error = log_error(tester->log);
    return *error.text ? error : text_printf("a result was wrong");
}

static void take_overrun(struct check *check, const char *activity)
{
    double seconds = check->budget.seconds;
    if (seconds < DEFAULT_BUDGET_SECONDS)
        end_as_not_judged(check, "a --budget of %.3gs is too small: it was still %s", seconds,
                          activity);
    else
        end_as_cut_short(check, text_printf("it was still %s after %.3g s", activity,
                                            TESTERS_STOPPED * seconds));
}

static struct text death_text(const struct tester *tester, const char *activity)
{
    struct text error = log_error(tester->log);
    return *error.text ? text_printf("%s, while %s", error.text, activity)
                       : text_printf("it %s while %s", child_ending(tester->status).text, activity);
}

/* A GPU that CUDA has offered, and that nobody else is using, should start. If it does not, the
 * host is degraded. */
static void take_refusal(struct check *check, const struct tester *tester)
{
    const struct tester_report *report = tester->report;
    struct text absence = report->session.launch.gpus.absence;
    if (tester->order.task == TASK_OPEN && *absence.text)
        accuse(check, HOST_DEGRADED, of_tester(check, tester, absence.text));
    else
        end_as_not_judged(check, "%s", of_tester(check, tester, report->refusal.text).text);
}

static bool take_answer(struct check *check, const struct tester *tester, const char *activity)
{
    struct text wrong = wrong_result(tester);
    if (*wrong.text) {
        accuse(check, HOST_WRONG, of_tester(check, tester, wrong.text));
        check->verdict.wrong_solves += tester->order.task == TASK_SOLVE;
    } else if (tester->state == TESTER_STOPPED || tester->state == TESTER_KILLED_AT_WORK) {
        take_overrun(check, activity);
    } else if (tester->state == TESTER_HUNG) {
        struct text cause = text_printf("it hung while %s", activity);
        accuse(check, HOST_SILENT, of_tester(check, tester, cause.text));
    } else if (tester->state == TESTER_DIED && tester->order.task == TASK_OPEN &&
               !tester->report->has_mpi) {
        /* An installation that fails would fail on every host. */
        end_as_not_judged(check, "%s", death_text(tester, "starting MPI").text);
    } else if (tester->state == TESTER_DIED) {
        accuse(check, HOST_SILENT, of_tester(check, tester, death_text(tester, activity).text));
    } else if (tester->report->was_signalled) {
        end_as_cut_short(check, text_printf("it got a signal while %s", activity));
    } else if (*tester->report->refusal.text) {
        take_refusal(check, tester);
    } else {
        return true;
    }
    return false;
}

bool take_answers(struct check *check, const char *activity)
{
    bool done = true;
    for (int i = 0; i < check->tester_count; i++)
        if (check->testers[i].order.task != TASK_END)
            done &= take_answer(check, &check->testers[i], activity);
    return done;
}

/* ---- Health ---- */

/* The solves avoid a fast path that fails. If it fails on every GPU, the software is the likely
 * cause, and that would drain every host. */
void take_start_up_tests(struct check *check)
{
    int failures = 0, gpus = check->tester_count - 1;
    for (int i = 1; i <= gpus; i++)
        failures += check->testers[i].report->fast_paths.result > TEST_PASSED;
    for (int i = 1; i <= gpus; i++) {
        const struct tester_report *report = check->testers[i].report;
        const struct test_outcome *test =
            report->plain_path.result > TEST_PASSED || failures == gpus ? &report->plain_path
                                                                        : &report->fast_paths;
        if (test->result > TEST_PASSED)
            accuse(check, test->result == TEST_WRONG ? HOST_WRONG : HOST_DEGRADED,
                   text_printf("at start-up, %s", test->cause));
    }
    if (failures == gpus)
        text_append(&check->notes, "; a fast panel failed its test, see shakedown doctor");
}

void take_changes(struct check *check)
{
    const struct doctor_summary *doctor = &cpu_report(check)->doctor;
    const struct past *past = &check->past;
    if (!past->like)
        return;
    accuse(check, HOST_DEGRADED,
           health_losses(&check->first_health, &past->like->health, past->like == past->own));
    struct text changes =
        past->own ? health_changes(&check->first_health, &past->own->health) : (struct text){""};
    struct text settings = changes_text(past, &doctor->settings);
    text_append(&changes, "%s%s", *changes.text && *settings.text ? ", " : "", settings.text);
    text_copy(check->host->changes, sizeof check->host->changes, changes);
}

static void add_concern(struct check *check, struct text concern)
{
    if (*concern.text)
        text_append(&check->notes, "; %s", concern.text);
}

void take_later_health(struct check *check)
{
    const struct health *start = &check->first_health, *now = &cpu_report(check)->health;
    accuse(check, HOST_DEGRADED, health_worsened(start, now));
    text_copy(check->host->concern, sizeof check->host->concern, health_remarks(start, now));
    add_concern(check, health_remarks(start, now));
}

void take_memory_errors(struct check *check)
{
    publish(check, "reading the counts of memory errors");
    struct edac_counts counts = edac_read("");
    struct error_counts *errors = &check->host->errors;
    errors_add_reading(errors, COUNTER_CORRECTED, counts.corrected);
    errors_add_reading(errors, COUNTER_UNCORRECTED, counts.uncorrected);
    if (errors->increase[COUNTER_UNCORRECTED] > 0)
        accuse(check, HOST_WRONG, text_printf("its memory lost data"));
    double corrected = errors->increase[COUNTER_CORRECTED];
    if (corrected > 0)
        add_concern(check, text_printf("%.0f new corrected memory error%s", corrected,
                                       plural((int64_t)corrected)));
}

/* ---- Solves ---- */

/* Only the native back end rules out that other software gives another x. */
static void accuse_of_x(struct check *check, const struct solver *solver, bool is_sure,
                        const char *other)
{
    is_sure |= solver->score->shape.backend == BACKEND_NATIVE;
    check->verdict.wrong_solves++;
    struct text cause = text_printf("its x differs from that of %s", other);
    accuse(check, is_sure ? HOST_WRONG : HOST_SUSPECT,
           of_tester(check, solver->tester, cause.text));
}

static void take_x(struct check *check, const struct solver *solver,
                   const struct trial_record *record)
{
    struct own_x *x = solver->x;
    memcpy(check->verdict.evidence.x_not_compared, record->x_not_compared, NAME_SIZE);
    if (!record->x_class)
        return;
    if (x->x_class == record->x_class && x->digest != record->x_digest)
        accuse_of_x(check, solver, true, "its last solve");
    *x = (struct own_x){record->x_class, record->x_digest, .solves = x->solves + 1};
    for (int i = 0; i < check->baseline.x_count; i++) {
        const struct past_x *stored = &check->baseline.xs[i];
        if (stored->x_class != x->x_class)
            continue;
        x->stored = stored->digest == x->digest ? STORED_X_SAME : STORED_X_DIFFERS;
        check->host->suspicion.x.stored = x->stored;
        if (x->stored == STORED_X_DIFFERS)
            accuse_of_x(check, solver, false, "the baseline");
    }
}

static void compare_x_between_gpus(struct check *check)
{
    const struct solver *end = check->solvers + check->solver_count;
    for (const struct solver *solver = check->solvers; solver < end; solver++) {
        struct own_x *x = solver->x;
        for (const struct solver *other = check->solvers; x->x_class && other < end; other++)
            if (other->x->x_class == x->x_class)
                ++*(other->x->digest == x->digest ? &x->alike : &x->other);
        if (x->other > 0 && x->alike <= x->other)
            accuse_of_x(check, solver, x->alike == 1 && x->other > 1, "the other GPUs");
    }
}

static void take_solve(struct check *check, struct solver *solver)
{
    const struct trial_record *record = &solver->tester->report->record;
    const double *readings = record->ranks->gpu.readings;
    if (record->spec.n < solver->n)
        check->limit = text_printf("its free memory allowed only N=%" PRId64, record->spec.n);
    solver->n = record->spec.n;
    score_add_solve(solver->score, record);
    solver->best_gflops = fmax(solver->best_gflops, record->gflops);
    solver->best_update_gflops = fmax(solver->best_update_gflops, record->ranks->update_gflops);
    take_x(check, solver, record);
    if (!solver->gpu)
        return;
    errors_add_reading(solver->errors, COUNTER_CORRECTED, readings[GPU_ECC_CORRECTED]);
    errors_add_reading(solver->errors, COUNTER_UNCORRECTED, readings[GPU_ECC_UNCORRECTED]);
    if (solver->errors->increase[COUNTER_UNCORRECTED] > 0)
        accuse(check, HOST_WRONG, of_tester(check, solver->tester, "its memory lost data"));
}

void take_solves(struct check *check)
{
    for (int i = 0; i < check->solver_count; i++)
        take_solve(check, &check->solvers[i]);
    compare_x_between_gpus(check);
    keep_comparisons(check);
}
