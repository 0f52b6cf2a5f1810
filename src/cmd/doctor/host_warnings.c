#include "cmd/doctor.h"

#include "comm.h"
#include "diagnosis.h"
#include "survey.h"

/* Smaller trials take milliseconds: they test an installation, and have no score to explain. */
static bool has_a_score(const struct sweep *sweep)
{
    enum { SMALLEST_SCORING_N = 1000 };
    for (int64_t i = 0; i < sweep->sizes.count; i++)
        if (sweep->sizes.values[i] >= SMALLEST_SCORING_N)
            return true;
    return false;
}

static void write_warnings(struct checkup *checkup, const struct sweep *sweep)
{
    checkup->on_gpus = true;
    for (int64_t i = 0; i < sweep->backends.count; i++)
        checkup->on_gpus &= sweep->backends.values[i] == BACKEND_CUDA;
    diagnose(checkup);
    for (int host = 0; host < checkup->host_count; host++) {
        if (checkup->hosts[host].use.crowded) { /* the session has said so */
            finding_drop(checkup, host, FINDING_OVERLAP);
            finding_drop(checkup, host, FINDING_CROWDED);
        }
    }
    print_checkup_warnings(stderr, checkup);
}

void warn_of_hosts(const struct launch *launch, const struct sweep *sweep)
{
    bool wanted = launch->rank == 0 && has_a_score(sweep);
    comm_broadcast(&wanted, sizeof wanted, 0, launch->world);
    if (!wanted)
        return;
    struct host_checkup mine = survey_host(launch);
    struct checkup checkup = survey_gather(&mine, launch);
    if (launch->rank == 0)
        write_warnings(&checkup, sweep);
    checkup_free(&checkup);
}
