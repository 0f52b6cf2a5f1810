/* gpu-probe times the library calls that a solve on a GPU is made of. Each process runs one case,
 * so that a call that hangs costs only the rest of its case. doc/reference/gpu-check.md explains
 * the tables. */
#include "probe.h"

static void probe_gpus(int64_t nb)
{
    (void)nb;
    int count = 0;
    MUST(cudaGetDeviceCount(&count));
    printf("visible GPUs: %d\n", count);
}

static const struct {
    const char *name;
    void (*probe)(int64_t nb);
} cases[] = {{"getrf", probe_getrf},   {"beside", probe_beside}, {"dgemm", probe_dgemm},
             {"trsm", probe_trsm},     {"bus", probe_bus},       {"round-trip", probe_round_trip},
             {"inputs", probe_inputs}, {"gpus", probe_gpus}};

int main(int argc, char **argv)
{
    enum { MOST = 8192 };
    int64_t nb = argc > 2 ? count_in(argv[2], MOST) : 1024;
    int64_t divisor = argc > 3 ? count_in(argv[3], MOST) : 1;
    for (int i = 0; argc >= 2 && argc <= 4 && nb && divisor && i < COUNT_OF(cases); i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            setvbuf(stdout, NULL, _IOLBF, 0);
            open_gpu(divisor);
            cases[i].probe(shrunk(nb));
            return 0;
        }
    }
    fprintf(stderr,
            "usage: gpu-probe getrf|beside|dgemm|trsm|bus|round-trip|inputs|gpus [NB [DIVISOR of "
            "all sizes]], each from 1 to %d\n",
            MOST);
    return 1;
}
