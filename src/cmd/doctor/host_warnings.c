#include "cmd/doctor.h"

#include "comm.h"
#include "findings.h"
#include "host_info.h"

/* A smaller trial takes milliseconds. It tests an installation, and has no score to explain. */
static bool has_a_score(const struct sweep *sweep)
{
    enum { MIN_SCORING_N = 1000 };
    for (int64_t i = 0; i < sweep->sizes.count; i++)
        if (sweep->sizes.values[i] >= MIN_SCORING_N)
            return true;
    return false;
}

static void write_warnings(struct doctor_results *results, const struct sweep *sweep)
{
    results->on_gpus = true;
    for (int64_t i = 0; i < sweep->backends.count; i++)
        results->on_gpus &= sweep->backends.values[i] == BACKEND_CUDA;
    derive_findings(results);
    for (int host = 0; host < results->host_count; host++) {
        if (results->hosts[host].use.crowded) { /* The session has already warned of this. */
            finding_drop(results, host, FINDING_OVERLAP);
            finding_drop(results, host, FINDING_CROWDED);
        }
    }
    print_doctor_warnings(stderr, results);
}

void warn_of_hosts(const struct launch *launch, const struct sweep *sweep)
{
    bool wanted = launch->rank == 0 && has_a_score(sweep);
    comm_broadcast(&wanted, sizeof wanted, 0, launch->world);
    if (!wanted)
        return;
    struct host_results mine = read_host_info(launch);
    struct doctor_results results = gather_host_results(&mine, launch);
    if (launch->rank == 0)
        write_warnings(&results, sweep);
    doctor_results_free(&results);
}
