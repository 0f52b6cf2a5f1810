/* cuSOLVER's getrf on a panel, alone and beside the update's DGEMMs. */
#include "probe.h"

static struct solver solver;

void open_panel_solver(void)
{
    solver = open_solver(panel_stream.stream);
}

static struct timing time_getrf(const struct getrf *panel)
{
    int info = 0;
    double began = start_timing(panel_stream);
    enqueue_getrf(solver, panel);
    struct timing timing = end_timing(panel_stream, began);
    MUST(cudaMemcpyAsync(&info, solver.info, sizeof info, cudaMemcpyDefault, panel_stream.stream));
    MUST(cudaStreamSynchronize(panel_stream.stream));
    insist(info, "the info of cusolverDnXgetrf");
    return timing;
}

struct timing time_alone(const struct getrf *panel)
{
    fill(panel_stream, panel->a, panel->lda * panel->columns);
    return time_getrf(panel);
}

/* The first run loads the kernels for this height. */
static void print_alone(const struct getrf *panel)
{
    struct timing first = time_alone(panel), second = time_alone(panel);
    print_figure(1e3 * first.seconds);
    print_figure(1e3 * second.seconds);
    print_figure(1e3 * second.host_seconds);
    print_figure((double)panel->work_bytes / (1 << 20));
}

/* The panel starts just as a DGEMM has, so if it must wait for whole ones, that shows in full. The
 * DGEMMs are timed alone just before, since their rate drifts by as much as the panel costs. */
struct overlap time_beside(const struct getrf *panel, const struct product pair[2],
                           double each_seconds)
{
    time_alone(panel);
    double alone = time_alone(panel).seconds;
    int64_t count = 4 + (int64_t)fmin(fmax(1.5 * alone / each_seconds, 0), 250);

    fill(panel_stream, panel->a, panel->lda * panel->columns);
    start_pairs(pair, count);
    double undisturbed = pairs_seconds();
    start_pairs(pair, count);
    struct timing beside = time_getrf(panel);
    double products = pairs_seconds();
    return (struct overlap){alone, beside, products, products - undisturbed};
}

static void print_beside(struct overlap times)
{
    print_figure(1e3 * times.alone_seconds);
    print_figure(1e3 * times.beside.seconds);
    print_figure(1e3 * times.beside.host_seconds);
    print_figure(1e3 * times.products_seconds);
    print_figure(1e3 * times.lost_seconds);
}

/* The workspace may be as large as the panel. */
const char *open_panel(struct getrf *panel, int64_t rows, int64_t nb)
{
    int64_t lda = odd_stride(rows);
    if (lda * nb > INT32_MAX)
        return "has too many entries for cuSOLVER";
    if (!fits(2 * lda * nb))
        return "does not fit";
    *panel = open_getrf(solver, on_device(bytes_of(lda * nb)), rows, nb, lda);
    return NULL;
}

void close_panel(const struct getrf *panel)
{
    close_getrf(panel);
    MUST(cudaFree(panel->a));
}

/* Beside a pair of products, if there is one. */
static void probe_panels(const char *name, int64_t nb, const struct product *pair,
                         double each_seconds)
{
    open_panel_solver();
    for (int64_t height = SHORTEST_PANEL; height <= TALLEST_PANEL; height *= 2) {
        printf("%-6s %6ld %6ld", name, shrunk(height), nb);
        fflush(stdout); /* so that a hang leaves its size in the log */
        struct getrf panel;
        const char *refusal = open_panel(&panel, shrunk(height), nb);
        if (refusal) {
            printf(" %s\n", refusal);
            continue;
        }
        if (pair)
            print_beside(time_beside(&panel, pair, each_seconds));
        else
            print_alone(&panel);
        putchar('\n');
        close_panel(&panel);
    }
}

void probe_getrf(int64_t nb)
{
    printf("%-6s %6s %6s %10s %10s %10s %10s\n", "getrf", "rows", "NB", "first ms", "ms", "host ms",
           "work MiB");
    probe_panels("getrf", nb, NULL, NAN);
}

void probe_beside(int64_t nb)
{
    struct product pair[2];
    double each_seconds = open_pair(pair, nb);
    printf("%-6s %6s %6s %10s %10s %10s %10s %10s\n", "beside", "rows", "NB", "alone ms",
           "beside ms", "host ms", "DGEMMs ms", "lost ms");
    if (each_seconds != 0)
        probe_panels("beside", nb, pair, each_seconds);
    else
        puts("beside: the DGEMM does not fit");
}
