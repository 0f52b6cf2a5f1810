/* How the time limit of a Slurm job bounds the stages, and which limit the stages need. */
#include "sizes.h"

#include <math.h>
#include <time.h>

/* accept.sbatch asks for its signal 300 s before the limit, and Slurm may be 60 s early. */
static const double signal_seconds = 360;

/* If the system's N follows from the hosts' rates, its solve may take a quarter of the job. */
enum { PARTS_OF_JOB = 4 };

static double job_time(const char *variable)
{
    return strtod(getenv_or_empty(variable), NULL);
}

/* The job that a dry run plans for is not the one that it may be running in. */
double job_limit_seconds(const struct options *options)
{
    double start = job_time("SLURM_JOB_START_TIME"), end = job_time("SLURM_JOB_END_TIME");
    return start > 0 && end > start && !options->dry_run ? end - start : INFINITY;
}

double job_reserved_seconds(const struct options *options)
{
    return options->duration_seconds + fmin(signal_seconds, job_limit_seconds(options) / 2);
}

/* A burn-in needs time for a solve on the hosts and one on the system. Before it, the job needs
 * time for up to three on the system. The whole limit is divided, and not what is left of it, so
 * that a launch that carries on after a death gets the same N. */
void sizes_divide_time(struct sizes *sizes)
{
    double burn_in = sizes->options->duration_seconds;
    double limit = job_limit_seconds(sizes->options);
    double reserved = job_reserved_seconds(sizes->options);
    sizes->max_seconds =
        fmin(burn_in > 0 ? burn_in / 3 : INFINITY, fmax(limit - reserved, 0) / PARTS_OF_JOB);
    double left = job_time("SLURM_JOB_END_TIME") - (double)time(NULL) - reserved;
    sizes->search_ends = isfinite(limit) && left > 0 ? clock_seconds() + left : INFINITY;
}

bool sizes_follow_rates(const struct sizes *sizes)
{
    const struct verdict *verdict = sizes->verdict;
    return sizes_hosts(sizes) > 1 && !verdict->criteria.hosts_only && !has_system_file(verdict) &&
           !is_sized_by_user(sizes->options) && verdict->baseline.system.n == 0;
}

double sizes_job_limit(const struct sizes *sizes, double stage_seconds, double system_seconds)
{
    double sized_seconds = sizes_follow_rates(sizes) ? PARTS_OF_JOB * system_seconds : 0;
    return stage_seconds + fdim(sized_seconds, stage_seconds) + sizes->options->duration_seconds +
           signal_seconds;
}
