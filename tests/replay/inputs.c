/* The inputs. The defaults describe one host with two sockets of 96 Zen 4 cores, or with gpu=1 one
 * with eight H100s. doc/internals/predictions.md gives their sources. */
#include "replay.h"

enum kind { WHOLE, REAL, WORD };

/* A default of NAN is left to the program, and this one marks an input that does not apply. */
#define NONE (-1)

static const struct row {
    const char *name;
    size_t offset;
    enum kind kind;
    double unit, usual[2], min, max; /* the defaults are for CPUs and GPUs; all are in that unit */
    const char *help;
} rows[] = {
/* clang-format off */
#define AT(member) offsetof(struct inputs, member)
    {"gpu", AT(on_gpus), WHOLE, 1, {0, 1}, 0, 1, "1 gives each rank a GPU"},
    {"n", AT(n), WHOLE, 1, {276864, NAN}, 1, MAX_VALUE, "N"},
    {"nb", AT(nb), WHOLE, 1, {NAN, NAN}, 1, 8192, "NB"},
    {"p", AT(p), WHOLE, 1, {NAN, NAN}, 1, 1e5, "P"},
    {"q", AT(q), WHOLE, 1, {NAN, NAN}, 1, 1e5, "Q"},
    {"depth", AT(depth), WHOLE, 1, {NAN, NAN}, 0, 8, "DEPTH"},
    {"bcast", AT(bcast), WHOLE, 1, {NAN, NAN}, 0, BROADCAST_LONG_MODIFIED, "BCAST"},
    {"swap", AT(swap), WHOLE, 1, {NAN, NAN}, 0, SWAP_MIXED, "SWAP"},
    {"pmap", AT(pmap), WHOLE, 1, {NAN, NAN}, 0, MAP_COLUMN_MAJOR, "PMAP"},
    {"blas", AT(blas), WHOLE, 1, {0, NONE}, 0, 1,
     "1 cuts updates into the blas back end's column blocks"},
    {"hosts", AT(hosts), WHOLE, 1, {1, 1}, 1, 1e4, "hosts"},
    {"ranks", AT(ranks), WHOLE, 1, {2, 8}, 1, 1024, "ranks on each host"},
    {"threads", AT(threads), WHOLE, 1, {96, 14}, 1, MAX_THREADS, "threads of each rank"},
    {"sockets", AT(sockets), WHOLE, 1, {2, NONE}, 1, 64, "sockets of a host, for the choice of NB"},
    {"peak-gflops", AT(peak), REAL, 1e9, {44, 66}, 1e-3, 1e6, "a thread's sustained peak"},
    {"gemm", AT(gemm_share), REAL, 1, {0.96, NONE}, 1e-3, 1, "the share of that peak in DGEMM"},
    {"trsm", AT(trsm_share), REAL, 1, {0.88, NONE}, 1e-3, INFINITY, "the same in solving for U12"},
    {"panel", AT(panel_share), REAL, 1, {0.38, 0.38}, 1e-3, INFINITY, "the same in a panel"},
    {"pivot-us", AT(pivot_seconds), REAL, 1e-6, {3, 3}, 0, 1e6,
     "the main thread's work on each pivot"},
    {"barrier-us", AT(barrier_seconds), REAL, 1e-6, {0.5, 0.5}, 0, 1e6,
     "a barrier of a panel's threads"},
    {"copy-gbs", AT(copy_rate), REAL, 1e9, {8, 8}, 1e-3, INFINITY, "a thread's copies of rows"},
    {"memory-gbs", AT(memory_rate), REAL, 1e9, {740, NONE}, 1e-3, INFINITY, "a host's memory"},
    {"chunk-ms", AT(chunk_seconds), REAL, 1e-3, {0.4, NONE}, 1e-3, 1e4,
     "the longest chunk of an update"},
    {"strip", AT(strip_columns), WHOLE, 1, {192, NONE}, 1, 1e6,
     "the columns of the widest strip of U12"},
    {"main-works", AT(main_works), WHOLE, 1, {1, NONE}, 0, 1,
     "0 leaves all chunks to the other threads"},
    {"shm-us", AT(shm.seconds), REAL, 1e-6, {0.5, 0.5}, 0, 1e6, "the latency within a host"},
    {"shm-gbs", AT(shm.bytes_per_second), REAL, 1e9, {8, 10}, 1e-6, INFINITY,
     "a receiver's copy of a message within a host"},
    {"net-us", AT(network.seconds), REAL, 1e-6, {2, 2}, 0, 1e6, "the latency between hosts"},
    {"net-gbs", AT(network.bytes_per_second), REAL, 1e9, {25, 45}, 1e-6, INFINITY,
     "an adapter, in each direction"},
    {"adapter-ranks", AT(adapter_ranks), WHOLE, 1, {NONE, 1}, 1, 1024,
     "the ranks that share an adapter; on CPUs a host has one"},
    {"message-us", AT(message_seconds), REAL, 1e-6, {0.3, 0.3}, 0, 1e6,
     "posting a send or a receive"},
    {"eager-bytes", AT(eager_bytes), WHOLE, 1, {4096, 4096}, 0, 1e12,
     "the longest message that is sent before its receiver asks"},
    {"slow-host", AT(slow_host), REAL, 1, {1, 1}, 1e-3, 1,
     "a factor on the last host's threads and GPUs"},
    {"last-rank", AT(last_rank), REAL, 1, {1, 1}, 1e-3, 1e3,
     "a factor on the last rank's threads and GPU"},
    {"slow-link", AT(slow_link), REAL, 1, {1, 1}, 1e-6, 1, "a factor on the last host's adapters"},
    {"sample", AT(sample), REAL, 1, {NAN, NAN}, 1.25, 10,
     "replays only a few steps each time that the order has fallen by this factor"},
    {"preview", AT(preview_seconds), REAL, 1, {NAN, NAN}, 1e-6, 1e7,
     "runs --preview for so many seconds, in place of the solve"},

    {"gpu-panel", AT(gpu.panel), WORD, 1, {NONE, NAN}, 0, 0, "as --gpu-panel"},
    {"gpu-transfer", AT(gpu.transfer), WORD, 1, {NONE, NAN}, 0, 0,
     "as --gpu-transfer, where auto is direct"},
    {"gpu-settings", AT(gpu.settings), WORD, 1, {NONE, NAN}, 0, 0, "as --gpu-settings"},
    {"gpu-gb", AT(gpu.bytes), REAL, 1e9, {NONE, 75.4}, 1e-3, 1e4,
     "the memory of a GPU that N may fill, in 10^9 bytes"},
    {"gpu-sms", AT(gpu.multiprocessors), WHOLE, 1, {NONE, 132}, 1, 1e4, "its multiprocessors"},
    {"gpu-dgemm-tflops", AT(gpu.dgemm), REAL, 1e12, {NONE, 53}, 1e-3, 1e6,
     "its sustained DGEMM, with k = 8192"},
    {"gpu-dgemm-1024", AT(gpu.dgemm_1024_share), REAL, 1, {NONE, 0.945}, 0.2, 1,
     "the share of that with k = 1024"},
    {"gpu-trsm-tflops", AT(gpu.trsm), REAL, 1e12, {NONE, 15}, 1e-3, INFINITY,
     "cuBLAS's trsm, of order 1024 with 8192 columns"},
    {"gpu-trsm-row-us", AT(gpu.trsm_row_seconds), REAL, 1e-6, {NONE, 0.4}, 0, 1e6,
     "the time of a trsm with few columns, over its order"},
    {"gpu-memory-gbs", AT(gpu.memory_rate), REAL, 1e9, {NONE, 2500}, 1e-3, INFINITY,
     "the bytes that a copying kernel reads and writes"},
    {"gpu-bus-gbs", AT(gpu.bus_rate), REAL, 1e9, {NONE, 45}, 1e-3, INFINITY,
     "a copy to or from pinned memory"},
    {"gpu-launch-us", AT(gpu.launch_seconds), REAL, 1e-6, {NONE, 4}, 0, 1e6,
     "the host's time to launch a kernel or a copy"},
    {"gpu-call-us", AT(gpu.call_seconds), REAL, 1e-6, {NONE, 1}, 0, 1e6,
     "its time to record an event, or to make a stream wait for one"},
    {"gpu-kernel-us", AT(gpu.kernel_seconds), REAL, 1e-6, {NONE, 3}, 0, 1e6,
     "the GPU's time for each of a stream of tiny kernels"},
    {"gpu-event-us", AT(gpu.event_seconds), REAL, 1e-6, {NONE, 5}, 0, 1e6,
     "a tiny kernel's round trip by a polled event, less those three"},
    {"gpu-wait-us", AT(gpu.wait_seconds), REAL, 1e-6, {NONE, 42}, 0, 1e6,
     "what a DGEMM with k = 1024 adds to an urgent kernel's round trip"},
    {"gpu-leaf-us", AT(gpu.leaf_seconds), REAL, 1e-6, {NONE, 10}, 0, 1e6,
     "what the leaf kernel on few rows takes more than a tiny kernel"},
    {"getrf-ms", AT(gpu.getrf_seconds), REAL, 1e-3, {NONE, 8}, 0, 1e6,
     "cuSOLVER's getrf of 1024 columns, alone, takes this"},
    {"getrf-row-us", AT(gpu.getrf_row_seconds), REAL, 1e-6, {NONE, 0.18}, 0, 1e6,
     "and this for each row"},
    {"getrf-tall", AT(gpu.getrf_tall), REAL, 1, {NONE, 2.4}, 0.1, 1e3,
     "a factor on that above 262,144 rows"},
    {"getrf-share", AT(gpu.getrf_share), REAL, 1, {NONE, 0.25}, 1e-3, 1,
     "the time that DGEMMs beside it lose, over its time alone"},
    {"getrf-kernels", AT(gpu.getrf_kernels), WHOLE, 1, {NONE, 128}, 1, 1e4,
     "the time that they add to it, over gpu-wait-us"},
    {"peer-gbs", AT(gpu.peer_rate), REAL, 1e9, {NONE, 300}, 1e-6, INFINITY,
     "MPI between two GPUs of a host, in each direction"},
    {"gpu-message-us", AT(gpu.message_seconds), REAL, 1e-6, {NONE, 20}, 0, 1e6,
     "what device memory adds to a message's latency"},
    /* clang-format on */
};

static double *value_of(struct inputs *inputs, const struct row *row)
{
    return (double *)((char *)inputs + row->offset);
}

static const char **word_of(struct inputs *inputs, const struct row *row)
{
    return (const char **)((char *)inputs + row->offset);
}

static bool read_value(const struct row *row, const char *text, struct inputs *inputs,
                       struct text *error)
{
    if (row->kind == WORD) {
        *word_of(inputs, row) = text;
        return true;
    }
    char *end;
    double value = strtod(text, &end);
    *value_of(inputs, row) = value * row->unit;
    return (end > text && !*end && value >= row->min && value <= row->max &&
            (row->kind == REAL || value == floor(value))) ||
           fail(error, "%s: expected a %snumber from %.15g to %.15g, found \"%s\"", row->name,
                row->kind == WHOLE ? "whole " : "", row->min, row->max, text);
}

static const struct row *row_named_by(const char *argument)
{
    size_t name_bytes = strcspn(argument, "=");
    for (const struct row *row = rows; row < rows + COUNT_OF(rows) && argument[name_bytes]; row++)
        if (strlen(row->name) == name_bytes && starts_with(argument, row->name))
            return row;
    return NULL;
}

static bool read_all(char *const *arguments, bool on_gpus, struct inputs *inputs,
                     struct text *error)
{
    *inputs = (struct inputs){0};
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (row->kind != WORD && row->usual[on_gpus] != NONE)
            *value_of(inputs, row) = row->usual[on_gpus] * row->unit;
    for (; *arguments; arguments++) {
        const struct row *row = row_named_by(*arguments);
        if (!row)
            return fail(error, "expected NAME=VALUE with a name that --help lists, found \"%s\"",
                        *arguments);
        if (!read_value(row, strchr(*arguments, '=') + 1, inputs, error))
            return false;
    }
    return true;
}

/* The first pass finds which defaults apply. */
bool inputs_read(char *const *arguments, struct inputs *inputs, struct text *error)
{
    if (!read_all(arguments, false, inputs, error))
        return false;
    bool on_gpus = inputs->on_gpus;
    for (char *const *argument = arguments; *argument; argument++)
        if (row_named_by(*argument)->usual[on_gpus] == NONE)
            return fail(error, "%s needs gpu=%d", row_named_by(*argument)->name, !on_gpus);
    return read_all(arguments, on_gpus, inputs, error);
}

void inputs_print(const struct inputs *inputs)
{
    struct inputs copy = *inputs;
    fputs("# inputs:", stdout);
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (row->usual[inputs->on_gpus != 0] == NONE)
            continue;
        if (row->kind == WORD && *word_of(&copy, row))
            printf(" %s=%s", row->name, *word_of(&copy, row));
        if (row->kind != WORD && !isnan(*value_of(&copy, row)))
            printf(" %s=%.12g", row->name, *value_of(&copy, row) / row->unit);
    }
    putchar('\n');
}

static struct text default_text(double usual)
{
    return usual == NONE  ? text_printf("-")
           : isnan(usual) ? (struct text){""}
                          : text_printf("%g", usual);
}

void inputs_print_help(void)
{
    puts("Usage: replay [NAME=VALUE]...\n"
         "Predicts the time of a solve. Of two values for one name, the later counts.\n"
         "Rates in GB/s, and those of trsm and the panel, may be inf. The defaults are for\n"
         "CPUs and for GPUs. Where one is blank, it is what shakedown would choose.\n");
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
        printf("  %-16s %-7s %-5s %s\n", row->name, default_text(row->usual[0]).text,
               default_text(row->usual[1]).text, row->help);
}
