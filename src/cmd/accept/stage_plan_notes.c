/* The lines of a dry run. None has a word of the verdict's that a script might look for. */
#include "stage_plan.h"

#include "base/units.h"

#include <math.h>

static struct text rough_text(double seconds)
{
    /* Seconds would claim too much of a time of many minutes. */
    return seconds_text(seconds < 600 ? fmax(seconds, 1) : 60 * round(seconds / 60), false);
}

static void note_stage(FILE *stream, const char *name, struct text what, double seconds)
{
    note_printf(stream, "stage %s: %s%s%s", name, what.text, isnan(seconds) ? "" : ": about ",
                isnan(seconds) ? "" : rough_text(seconds).text);
}

static void note_solve(FILE *stream, const struct planned_solve *solve)
{
    const char *how = solve->stage == STAGE_SYSTEM  ? " as one system"
                      : solve->stage == STAGE_GROUP ? " together, to try those outside the grid"
                      : solve->count > 1            ? ", each by itself"
                                                    : " by itself";
    struct text what =
        text_printf("%d %s%s%s: %s backend=%s: %s per rank", solve->count,
                    solve->stage == STAGE_GPU ? "GPU" : "host", plural(solve->count), how,
                    trial_label(&solve->spec).text, backend_names[solve->spec.backend],
                    bytes_text(solve->memory.rank_bytes).text);
    if (solve->memory.gpu_bytes > 0)
        text_append(&what, ", and %s per GPU", bytes_text(solve->memory.gpu_bytes).text);
    if (solve->twice)
        text_append(&what, ": twice, to compare x");
    note_stage(stream, stage_names[solve->stage], what, (1 + solve->twice) * solve->seconds);
}

static void note_burn_in(FILE *stream, const struct sizes *sizes, const struct stage_plan *plan)
{
    double seconds = sizes->options->duration_seconds;
    if (seconds == 0)
        return;
    note_printf(stream, "stage burn-in: %s: %s",
                sizes->verdict->criteria.hosts_only ? "the hosts' solves again and again"
                                                    : "the hosts' and the system's solves in turn",
                seconds_text(seconds, false).text);
    double needed = plan->host_seconds + plan->system_seconds;
    if (START_MARGIN * needed > seconds)
        warning_printf(stderr, "--duration is likely too short for a solve of %s; give %s or more",
                       START_MARGIN * plan->host_seconds > seconds ? "a host" : "the system",
                       rough_text(1.5 * needed).text);
}

static void note_trouble(FILE *stream, const struct stage_plan *plan)
{
    note_printf(stream, "a slow or noisy host may add %s, for up to %d more rounds alone",
                rough_text(plan->slow_host_seconds).text, MAX_SCREENING_ROUNDS - 1);
    struct text search = {""};
    if (plan->search_rounds > 0)
        search = text_printf(", with %d round%s of search for the bad link", plan->search_rounds,
                             plural(plan->search_rounds));
    if (plan->system_seconds > 0)
        note_printf(stream, "a system at %.0f%% of its rate may add %s%s",
                    100 * BAD_LINK_EFFICIENCY, rough_text(plan->slow_system_seconds).text,
                    search.text);
    note_printf(stream, "a wrong result may add up to %s of retests",
                rough_text(plan->wrong_seconds).text);
}

/* Slurm reads any number of hours. */
static struct text slurm_time(double seconds)
{
    return text_printf("--time=%02.0f:%02.0f:00", floor(seconds / 3600), fmod(seconds / 60, 60));
}

void print_stage_plan(FILE *stream, const struct sizes *sizes, const struct stage_plan *plan,
                      const struct text *rates)
{
    note_stage(stream, "checks", text_printf("doctor's checks"), plan->checks_seconds);
    for (int i = 0; i < plan->count; i++)
        note_solve(stream, &plan->solves[i]);
    note_burn_in(stream, sizes, plan);
    if (isnan(plan->healthy_seconds)) {
        if (sizes_follow_rates(sizes))
            note_printf(stream,
                        "the system's N may be larger, since it depends on the hosts' rate");
        note_printf(stream, "estimated duration: unknown: %s", rates->text);
        return;
    }
    note_printf(stream, "rates: %s", rates->text);
    note_printf(stream, "estimated duration: roughly %s for a healthy cluster",
                rough_text(plan->healthy_seconds).text);
    note_trouble(stream, plan);
    note_printf(stream, "time limit for a healthy cluster: %s",
                slurm_time(plan->min_limit_seconds).text);
    note_printf(stream, "suggested time limit, which allows for a slow host%s: %s",
                plan->system_seconds > 0 ? " and a slow system" : "",
                slurm_time(plan->limit_seconds).text);
}
