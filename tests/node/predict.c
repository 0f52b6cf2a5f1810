/* Prints the table of predictions in doc/internals/placement.md. */
#include "model.h"

static void print_row(const struct model_host *host, enum backend_kind backend, int64_t n,
                      int64_t steps)
{
    struct prediction seen = model_solve(host, backend, n, steps > 0 ? n / 384 / steps | 1 : 1);
    printf("| %s | `%s` | %d | %.1f%% | %.1f%% | %.1f%% | %.1f%% |\n", host->name,
           backend_names[backend], (int)n, 100 * seen.misplaced_share, 100 * seen.remote_share,
           100 * seen.idle_share, 100 * seen.rate_share);
    fflush(stdout);
}

int main(void)
{
    enum { SAMPLED_STEPS = 7, SMALL_N = 40000 };
    printf("| Host | Back end | N | Misplaced | Remote | Idle | Rate |\n"
           "| --- | --- | --- | --- | --- | --- | --- |\n");
    for (const struct model_host *host = model_hosts; host < model_hosts + MODEL_HOSTS; host++)
        print_row(host, BACKEND_NATIVE, host->full_n, SAMPLED_STEPS);
    print_row(&model_hosts[ZEN4_NPS4], BACKEND_BLAS, model_hosts[ZEN4_NPS4].full_n, 0);
    print_row(&model_hosts[ZEN4_NPS4], BACKEND_BLAS, SMALL_N, 0);
    print_row(&model_hosts[ZEN4_NPS4], BACKEND_NATIVE, SMALL_N, 0);
    print_row(&model_hosts[INTEL_HYBRID], BACKEND_NATIVE, SMALL_N / 2, 0);
    return 0;
}
