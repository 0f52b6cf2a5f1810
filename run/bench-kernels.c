/* The share of the peak that builds of the kernels reach on one core. Each piece of an update is
 * timed against an FMA probe straight after it, so the host's drift cancels.
 *
 *   bench-kernels KERNELS.so...      doc/internals/performance.md describes the method. */
#include "base/order.h"
#include "kernel.h"
#include "machine.h"

#include <dlfcn.h>
#include <stdio.h>

/* C is larger than any L3. A piece is as large as a chunk of a solve. */
enum { ROWS = 8192, COLUMNS = 1025 * LINE_SCALARS, WIDEST_NB = 512, PIECE_ROWS = 128 };
enum { STRIP_SCALARS = (512 << 10) / sizeof(scalar) };
enum { TURNS = 60, PIECES_A_TURN = 16, SAMPLES = TURNS * PIECES_A_TURN, PROBE_ROUNDS = 10000 };

struct operands {
    struct view c;
    scalar *l, *u;
    int64_t pieces_done;
};

struct side {
    const char *file;
    const struct kernel *(*kernel_for)(enum isa isa);
    double gemm[SAMPLES], trsm[TURNS];
};

static scalar *random_scalars(int64_t count)
{
    scalar *data = pages_allocate(count * (int64_t)sizeof(scalar));
    if (!data) {
        perror("bench-kernels");
        exit(EXIT_FAILURE);
    }
    for (int64_t i = 0; i < count; i++)
        data[i] = (scalar)((drand48() - 0.5) / WIDEST_NB);
    return data;
}

static double percent_of_probe(const struct kernel *kernel, int64_t flops, double start)
{
    double end = clock_seconds(), probe_flops = kernel->fma_peak(PROBE_ROUNDS);
    return 100 * (double)flops / (end - start) / (probe_flops / (clock_seconds() - end));
}

/* One strip: its solve, and then its update of some rows that no cache holds. */
static void take_turn(struct side *side, int turn, enum isa isa, int64_t nb, struct operands *all)
{
    const struct kernel *kernel = side->kernel_for(isa);
    struct packed_panel l = {all->l, ROWS, nb, MR * (nb | 1), MR};
    struct strip u = {all->u, nb, STRIP_SCALARS / nb / MAX_NR * MAX_NR};
    int64_t left = all->pieces_done / (ROWS / PIECE_ROWS) % (COLUMNS / u.columns) * u.columns;
    struct span columns = span(left, left + u.columns);
    for (int64_t i = 0; i < nb; i++)
        kernel->pack_row(row_of(all->c, i) + left, u, i);
    double start = clock_seconds();
    kernel->trsm(packed_rows(l, span(0, nb)), u, block(all->c, span(0, nb), columns));
    side->trsm[turn] = percent_of_probe(kernel, nb * nb * u.columns, start);

    for (int piece = 0; piece < PIECES_A_TURN; piece++) {
        int64_t top = all->pieces_done++ * PIECE_ROWS % ROWS;
        struct span rows = span(top, top + PIECE_ROWS);
        start = clock_seconds();
        kernel->gemm(packed_rows(l, rows), u, block(all->c, rows, columns), (struct view){0});
        side->gemm[turn * PIECES_A_TURN + piece] =
            percent_of_probe(kernel, 2 * nb * PIECE_ROWS * u.columns, start);
    }
}

static void compare(struct side *sides, int count, enum isa isa, int64_t nb, struct operands *all)
{
    for (int turn = 0; turn < TURNS; turn++)
        for (int i = 0; i < count; i++)
            take_turn(&sides[(turn + i) % count], turn, isa, nb, all);
    for (struct side *side = sides; side < sides + count; side++) {
        double gemm = median_of(side->gemm, SAMPLES);
        printf("%-7s %4d %6.1f%% (%5.1f to %5.1f) %6.1f%%  %s\n", isa_names[isa], (int)nb, gemm,
               side->gemm[SAMPLES / 4], side->gemm[SAMPLES * 3 / 4], median_of(side->trsm, TURNS),
               side->file);
    }
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: bench-kernels KERNELS.so...\n", stderr);
        return EXIT_FAILURE;
    }
    struct side *sides = allocate(argc - 1, sizeof *sides);
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        sides[i - 1].file = argv[i];
        if (!library || !(*(void **)&sides[i - 1].kernel_for =
                              dlsym(library, BY_SCALAR("kernel_for", "kernel_for_fp32")))) {
            fprintf(stderr, "bench-kernels: %s\n", dlerror());
            exit(EXIT_FAILURE);
        }
    }
    struct operands all = {{random_scalars((int64_t)ROWS * COLUMNS), ROWS, COLUMNS, COLUMNS},
                           random_scalars((int64_t)ROWS * (WIDEST_NB + 1)),
                           random_scalars((int64_t)2 * STRIP_SCALARS),
                           0};
    puts("kernel    NB    gemm (the quartiles)     trsm  build");
    for (enum isa isa = ISA_COUNT - 1; isa > ISA_C; isa--) {
        bool runs = isa <= cpu_widest_isa();
        for (int i = 0; i < argc - 1 && runs; i++)
            runs = sides[i].kernel_for(isa) && sides[i].kernel_for(isa)->fma_peak;
        for (int64_t nb = 128; runs && nb <= WIDEST_NB; nb += nb < 256 ? 64 : 128)
            compare(sides, argc - 1, isa, nb, &all);
    }
    free(sides);
    return EXIT_SUCCESS;
}
