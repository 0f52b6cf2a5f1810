/* Plans the stages from their sizes and from the search alone. Running the stages themselves on
 * made-up hosts would take gigabytes for 100,000 hosts. */
#include "stage_plan.h"

#include "bisect.h"
#include "job/launch.h"

#include <math.h>

struct planner {
    const struct sizes *sizes;
    struct pace pace;
    int host_count;
    int *hosts; /* indices into the verdict; with --hosts they are all that of its one host */
    double joint_share; /* the system's rate over that which the model predicts */
    struct stage_plan plan;
};

static int *list_hosts(const struct sizes *sizes)
{
    int *hosts = allocate(sizes_hosts(sizes), sizeof *hosts);
    for (int i = 0; i < sizes_hosts(sizes); i++)
        hosts[i] = i % sizes->verdict->host_count;
    return hosts;
}

struct trial_spec planned_system(const struct sizes *sizes)
{
    int *hosts = list_hosts(sizes);
    struct trial_spec spec = spec_of_system(sizes, hosts, sizes_hosts(sizes));
    free(hosts);
    return spec;
}

/* ---- One solve ---- */

static double modelled_gflops(const struct verdict *verdict, const struct solve *solve)
{
    double gflops = attainable_gflops(verdict, solve);
    return gflops * expected_share(solve->spec.n, solve->host_count, gflops);
}

static double gflops_of(const struct planner *planner, const struct solve *solve)
{
    const struct verdict *verdict = planner->sizes->verdict;
    if (solve->gpu >= 0 && verdict->gpus[solve->gpu].score.past.n > 0)
        return verdict->gpus[solve->gpu].score.past.gflops;
    return modelled_gflops(verdict, solve) * (solve->host_count > 1 ? planner->joint_share : 1);
}

static double seconds_of(const struct planner *planner, const struct solve *solve)
{
    const struct trial_spec *spec = &solve->spec;
    double threads = (double)planner->sizes->capacities[*solve->hosts].threads * spec->p * spec->q;
    return linpack_flops(spec->n) / (1e9 * gflops_of(planner, solve)) +
           planner->pace.entry_seconds * (double)spec->n * (double)spec->n / threads;
}

static struct solve group_solve(const struct planner *planner, const int *hosts, int count)
{
    return (struct solve){hosts, count, -1, .spec = spec_of_group(planner->sizes, hosts, count)};
}

/* Unlike fmax, it knows the longer time only if it knows both. */
static double longer(double a, double b)
{
    return isnan(a) || a > b ? a : b;
}

/* ---- A healthy cluster ---- */

static struct planned_solve planned(const struct planner *planner, enum stage stage,
                                    struct solve solve)
{
    int threads = planner->sizes->capacities[*solve.hosts].threads;
    return (struct planned_solve){stage,
                                  solve.host_count,
                                  solve.spec,
                                  grid_memory(&solve.spec, threads),
                                  gflops_of(planner, &solve),
                                  seconds_of(planner, &solve),
                                  false};
}

/* Returns the time of the round, which is that of its slowest solve. */
static double plan_alone(struct planner *planner, enum stage stage)
{
    const struct sizes *sizes = planner->sizes;
    const struct verdict *verdict = sizes->verdict;
    struct stage_plan *plan = &planner->plan;
    struct planned_solve *of_kind = plan->solves + plan->count;
    int kinds = 0;
    double seconds = 0;
    for (int i = 0; i < (stage == STAGE_GPU ? verdict->gpu_count : verdict->host_count); i++) {
        int host = stage == STAGE_GPU ? verdict->gpus[i].host : i, kind = verdict->hosts[host].kind;
        struct solve solve = stage == STAGE_GPU
                                 ? (struct solve){&host, 1, i, .spec = spec_of_gpu(sizes, i)}
                                 : (struct solve){&host, 1, -1, .spec = spec_of_host(sizes, i)};
        struct planned_solve own = planned(planner, stage, solve);
        own.count = of_kind[kind].count + planner->host_count / verdict->host_count;
        if (of_kind[kind].count == 0 || own.seconds > of_kind[kind].seconds)
            of_kind[kind] = own;
        of_kind[kind].count = own.count;
        seconds = longer(seconds, own.seconds);
        kinds = (int)max64(kinds, kind + 1);
    }
    plan->count += kinds;
    return seconds;
}

/* All solve again if one host or GPU has no like one, whose x it could be compared with. Returns
 * how many rounds that makes. */
static int plan_repeats(struct planner *planner)
{
    struct stage_plan *plan = &planner->plan;
    bool twice = false;
    for (int i = 0; i < plan->count; i++)
        twice |= plan->solves[i].count == 1 && repeats_for_x(planner->sizes);
    for (int i = 0; i < plan->count; i++)
        plan->solves[i].twice = twice;
    return 1 + twice;
}

/* The x of a system of one host is compared with that host's own. */
static int system_solves(const struct planner *planner)
{
    return planner->host_count > 1 && repeats_for_x(planner->sizes) ? 2 : 1;
}

/* Returns the time of the system's solves and of the one that tries the hosts it leaves out. */
static double plan_system(struct planner *planner)
{
    const struct verdict *verdict = planner->sizes->verdict;
    struct stage_plan *plan = &planner->plan;
    const int *hosts = planner->hosts;
    int count = planner->host_count, spare_ranks = 0;
    struct solve solve = {hosts, count, -1, .spec = planned_system(planner->sizes)};
    if (isfinite(planner->pace.system_gflops))
        planner->joint_share = planner->pace.system_gflops / modelled_gflops(verdict, &solve);
    plan->solves[plan->count] = planned(planner, STAGE_SYSTEM, solve);
    plan->solves[plan->count].twice = system_solves(planner) > 1;
    plan->system_seconds = plan->solves[plan->count++].seconds;
    double seconds = system_solves(planner) * plan->system_seconds;

    for (int i = 0; i < count; i++)
        spare_ranks += verdict->hosts[hosts[i]].ranks;
    spare_ranks -= solve.spec.p * solve.spec.q;
    int size = spare_hosts_of(verdict, hosts, count, spare_ranks).group_size;
    if (size == 0)
        return seconds;
    plan->solves[plan->count] =
        planned(planner, STAGE_GROUP, group_solve(planner, hosts + count - size, size));
    return seconds + plan->solves[plan->count++].seconds;
}

/* ---- Trouble ---- */

/* Host 0 has the bad link, since that keeps it in the largest group of each round. The groups have
 * the hosts' places in the launch. */
static bool solve_with_bad_link(void *context, struct host_group *groups, int count)
{
    struct planner *planner = context;
    for (int i = 0; i < count; i++) {
        bool is_bad = groups[i].hosts[0] == 0 || groups[i].hosts[1] == 0;
        groups[i].efficiency = is_bad ? BAD_LINK_EFFICIENCY : 1;
    }
    struct solve solve = group_solve(planner, planner->hosts, groups->count);
    planner->plan.slow_system_seconds += seconds_of(planner, &solve) / BAD_LINK_EFFICIENCY;
    planner->plan.search_rounds++;
    return true;
}

/* The slow solve is repeated if there is a limit to judge it by. The hosts then solve alone, the
 * search runs, and the system solves without the culprit. */
static void plan_slow_system(struct planner *planner, double screening_seconds)
{
    const struct verdict *verdict = planner->sizes->verdict;
    struct stage_plan *plan = &planner->plan;
    bool has_limit = verdict->criteria.min_gflops > 0 || verdict->criteria.min_efficiency > 0 ||
                     verdict->baseline.system.n > 0;
    int count = planner->host_count, usual = system_solves(planner);
    int solves = has_limit ? TRIES : usual;
    plan->slow_system_seconds = (solves / BAD_LINK_EFFICIENCY - usual) * plan->system_seconds;
    if (count == 1)
        return;
    plan->slow_system_seconds += screening_seconds + usual * plan->system_seconds;
    int *places = allocate(count, sizeof *places);
    for (int i = 0; i < count; i++)
        places[i] = i;
    struct bisect_result found = bisect((struct host_group){places, count, BAD_LINK_EFFICIENCY, 1},
                                        solve_with_bad_link, planner);
    free(found.culprits);
    free(found.weak);
    free(places);
}

/* A round that has begun before MAX_RETEST_HOURS is finished. The system then solves again. */
static double wrong_seconds(const struct planner *planner, double screening_seconds)
{
    double pair_seconds = 0;
    if (planner->host_count > 1) {
        struct solve pair = group_solve(planner, planner->hosts, 2);
        pair_seconds = seconds_of(planner, &pair);
    }
    return fmin(MAX_RETESTS_ALONE * screening_seconds + MAX_RETESTS_IN_PAIRS * pair_seconds,
                MAX_RETEST_HOURS * 3600 + longer(screening_seconds, pair_seconds)) +
           system_solves(planner) * planner->plan.system_seconds;
}

/* ---- The whole ---- */

/* The burn-in's length is exact, so only the rest gets the margin. */
static double job_limit(const struct planner *planner, double stage_seconds)
{
    const double margin = 1.25, step_seconds = 300;
    double seconds = sizes_job_limit(planner->sizes, margin * stage_seconds,
                                     margin * planner->plan.system_seconds);
    return step_seconds * ceil(seconds / step_seconds);
}

struct stage_plan stage_plan_of(const struct sizes *sizes, struct pace pace)
{
    const struct verdict *verdict = sizes->verdict;
    struct planner planner = {sizes, pace, sizes_hosts(sizes), list_hosts(sizes), 1, {0}};
    struct stage_plan *plan = &planner.plan;
    plan->solves = allocate(2 * (int64_t)verdict->host_count + 2, sizeof *plan->solves);
    plan->checks_seconds = 3;

    double screening_seconds = plan_alone(&planner, STAGE_GPU);
    screening_seconds += plan->host_seconds = plan_alone(&planner, STAGE_HOST);
    int rounds = plan_repeats(&planner);
    double seconds = plan->checks_seconds + rounds * screening_seconds;
    if (!verdict->criteria.hosts_only) {
        seconds += plan_system(&planner);
        plan_slow_system(&planner, screening_seconds);
    }
    plan->healthy_seconds = seconds + sizes->options->duration_seconds;
    plan->slow_host_seconds = (MAX_SCREENING_ROUNDS - 1) * screening_seconds;
    plan->wrong_seconds = wrong_seconds(&planner, screening_seconds);
    plan->min_limit_seconds = job_limit(&planner, seconds);
    plan->limit_seconds =
        job_limit(&planner, seconds + plan->slow_host_seconds + plan->slow_system_seconds);
    free(planner.hosts);
    return *plan;
}
