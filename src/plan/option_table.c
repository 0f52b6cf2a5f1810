/* Each option: its name, the values that it takes, and its line of help. */
#include "option_table.h"

#include "values.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

/* ---- The options ---- */

static bool set_size(const char *text, struct options *options, struct error *error)
{
    return parse_wholes(text, 0, &options->sizes, error);
}

static bool set_memory(const char *text, struct options *options, struct error *error)
{
    return parse_memory(text, &options->memory, error);
}

static bool set_block(const char *text, struct options *options, struct error *error)
{
    return parse_wholes(text, 1, &options->blocks, error);
}

static bool set_rows(const char *text, struct options *options, struct error *error)
{
    return parse_wholes(text, 1, &options->rows, error);
}

static bool set_columns(const char *text, struct options *options, struct error *error)
{
    return parse_wholes(text, 1, &options->columns, error);
}

static bool set_threads(const char *text, struct options *options, struct error *error)
{
    int64_t threads = 0;
    bool parsed = parse_whole(text, MOST_THREADS, &threads, error);
    options->placement.threads = (int)threads;
    return parsed;
}

static bool set_bind(const char *text, struct options *options, struct error *error)
{
    options->placement.bind = strcasecmp(text, "auto") == 0;
    return options->placement.bind || strcasecmp(text, "none") == 0 || fail(error, "auto or none");
}

static bool set_smt(const char *text, struct options *options, struct error *error)
{
    return parse_flag(text, &options->placement.smt, error);
}

static bool set_backend(const char *text, struct options *options, struct error *error)
{
    return parse_names(text, find_backend, &options->backends) ||
           fail(error, "auto, native, blas or cuda, or several separated by commas");
}

static bool set_blas(const char *text, struct options *options, struct error *error)
{
    options->blas = text;
    return (*text != '\0' && strlen(text) < PATH_MAX) ||
           fail(error, "a shared library's name or path");
}

static bool set_gpu_panel(const char *text, struct options *options, struct error *error)
{
    int64_t panel = find_name(text, strlen(text), gpu_panel_names, GPU_PANEL_COUNT);
    options->gpu.panel = (enum gpu_panel)larger(panel, GPU_PANEL_AUTO);
    return panel >= 0 ||
           fail(error, "auto, cusolver or host%s",
                strcasecmp(text, "device") ? "" : " (this version has no panel kernel of its own)");
}

static bool set_gpu_settings(const char *text, struct options *options, struct error *error)
{
    options->gpu_settings_given = true;
    return parse_gpu_settings(text, options->gpu.settings, error);
}

static bool set_kernel(const char *text, struct options *options, struct error *error)
{
    options->kernel = find_isa(text, strlen(text));
    return options->kernel != ISA_COUNT || fail(error, "auto, c, sse4.2, avx, avx2 or avx512");
}

static bool set_isa(const char *text, struct options *options, struct error *error)
{
    struct list given = {0};
    bool ok = parse_names(text, find_ceiling, &given);
    options->ceilings = order_ceilings(given);
    list_free(&given);
    return ok || fail(error, "auto, sse4.2, avx, avx2 or avx512, or several separated by commas");
}

static bool set_isa_audit(const char *text, struct options *options, struct error *error)
{
    return parse_flag(text, &options->isa_audit, error);
}

static bool set_shm(const char *text, struct options *options, struct error *error)
{
    int64_t shm = find_name(text, strlen(text), shm_names, SHM_CHOICES);
    options->shm = (enum shm)larger(shm, SHM_AUTO);
    return shm >= 0 || fail(error, "auto, copy, cma, xpmem, knem, window or off");
}

static bool set_shm_isa(const char *text, struct options *options, struct error *error)
{
    return parse_names(text, find_vector_isa, &options->shm_isas) ||
           fail(error, "sse4.2, avx, avx2 or avx512, or several separated by commas");
}

static bool set_repeat(const char *text, struct options *options, struct error *error)
{
    return parse_whole(text, MOST_TRIALS, &options->repeat, error);
}

static bool set_duration(const char *text, struct options *options, struct error *error)
{
    return parse_time(text, false, &options->duration_seconds, error);
}

static bool set_budget(const char *text, struct options *options, struct error *error)
{
    return parse_time(text, false, &options->budget_seconds, error);
}

static bool set_guard(const char *text, struct options *options, struct error *error)
{
    return parse_flag(text, &options->guard, error);
}

static bool set_watchdog(const char *text, struct options *options, struct error *error)
{
    return parse_time(text, true, &options->watchdog_seconds, error);
}

static bool set_tolerance(const char *text, struct options *options, struct error *error)
{
    return parse_percentage(text, &options->tolerance, error);
}

static bool set_min_gflops(const char *text, struct options *options, struct error *error)
{
    return parse_gflops(text, &options->min_gflops, error);
}

static bool set_min_host_gflops(const char *text, struct options *options, struct error *error)
{
    return parse_gflops(text, &options->min_host_gflops, error);
}

static bool set_output(const char *text, struct options *options, struct error *error)
{
    options->output = text;
    return *text != '\0' || fail(error, "a file's name");
}

static bool set_json(const char *text, struct options *options, struct error *error)
{
    options->json = text;
    return *text != '\0' || fail(error, "a file's name");
}

static bool set_dry_run(const char *text, struct options *options, struct error *error)
{
    return parse_flag(text, &options->dry_run, error);
}

static bool set_quiet(const char *text, struct options *options, struct error *error)
{
    return parse_flag(text, &options->quiet, error);
}

#define FOR(command) (1U << COMMAND_##command)
#define SOLVERS (FOR(RUN) | FOR(ACCEPT))
#define SIZERS (SOLVERS | FOR(TUNE))

const struct option_row option_rows[] = {
    {"size", "LIST", set_size, "N, the order of the matrix", 'n', .sets_n = true},
    {"memory", "SIZE", set_memory, "N from each host's memory: 80% or 16G (1G is 1024M)", 'm',
     .sets_n = true, .commands = SIZERS},
    {"block", "LIST", set_block, "NB, the block size", .letter = 'b', .commands = SIZERS},
    {"rows", "LIST", set_rows, "P, the rows of each grid of ranks", .letter = 'p',
     .commands = FOR(RUN) | FOR(TUNE)},
    {"columns", "LIST", set_columns, "Q, the columns of each grid, paired with P", .letter = 'q',
     .commands = FOR(RUN) | FOR(TUNE)},
    {"threads", "N", set_threads,
     .help = "per rank; default: OMP_NUM_THREADS, or its share of cores"},
    {"bind", "MODE", set_bind, .help = "whether threads are pinned to cores: auto or none"},
    {"smt", NULL, set_smt, .help = "a thread on every hardware thread, not one per core"},
    {"backend", "LIST", set_backend, .help = "auto, native, blas or cuda"},
    {"blas", "LIBRARY", set_blas, .help = "run on this BLAS, such as libblis.so or libmkl_rt.so"},
    {"gpu-panel", "WHO", set_gpu_panel, .help = "who factorises on cuda: auto, cusolver or host"},
    {"gpu-settings", "S", set_gpu_settings,
     .help = "how cuda updates, as in inverse=0,tail=0,streams=1"},
    {"kernel", "NAME", set_kernel, .help = "native's kernel: auto, c, sse4.2, avx, avx2 or avx512"},
    {"isa", "LIST", set_isa, .help = "ceiling of the process: auto, sse4.2, avx, avx2 or avx512"},
    {"isa-audit", NULL, set_isa_audit,
     .help = "prove the ceiling, and name whatever breaches it (x86-64)",
     .commands = FOR(RUN) | FOR(DOCTOR)},
    {"shm", "MODE", set_shm, .help = "in a host: auto, copy, cma, xpmem, knem, window or off"},
    {"shm-isa", "LIST", set_shm_isa,
     .help = "level of the window's copies: sse4.2, avx, avx2 or avx512", .commands = SIZERS},
    {"repeat", "K", set_repeat, .help = "run the whole sweep K times", .commands = FOR(RUN)},
    {"duration", "TIME", set_duration, .help = "go on for this long: 90s, 30m or 12h",
     .commands = SOLVERS},
    {"guard", NULL, set_guard, .help = "check the arithmetic in flight, and name who errs",
     .commands = SOLVERS},
    {"watchdog", "TIME", set_watchdog,
     .help = "give up on a rank that is silent so long; 0 is off"},
    {"tolerance", "5%", set_tolerance,
     .help = "how far a host may be below the median of its peers", .commands = FOR(ACCEPT)},
    {"min-gflops", "X", set_min_gflops, .help = "the floor for the whole system",
     .commands = FOR(ACCEPT)},
    {"min-host-gflops", "X", set_min_host_gflops, .help = "the floor for one host",
     .commands = FOR(ACCEPT)},
    {"budget", "TIME", set_budget, .help = "search for no longer than this; default: 5m",
     .commands = FOR(TUNE)},
    {"output", "FILE", set_output, "the file to write", 'o', .commands = FOR(REPORT) | FOR(TUNE)},
    {"json", "FILE", set_json, .help = "append the results to FILE as JSON Lines",
     .commands = SOLVERS | FOR(DOCTOR)},
    {"dry-run", NULL, set_dry_run,
     .help = "list the trials, their memory and their likely duration", .commands = FOR(RUN)},
    {"quiet", NULL, set_quiet, .help = "leave out notes and progress"},
    {"help", .help = "show this help", .question = ASKS_HELP},
    {"version", .help = "show the version", .question = ASKS_VERSION},
};

_Static_assert(COUNT_OF(option_rows) == OPTION_COUNT, "OPTION_COUNT counts the rows");

bool command_takes(enum command command, const struct option_row *row)
{
    return row->question ||
           (row->commands ? row->commands >> command & 1 : !command_rows[command].without_mpi);
}

/* ---- Help ---- */

static void write_row(FILE *stream, const struct option_row *row)
{
    char usage[SPELLING_SIZE];
    snprintf(usage, sizeof usage, "--%s %s", row->name, row->value ? row->value : "");
    if (row->letter)
        fprintf(stream, "  -%c, %-16s %s\n", row->letter, usage, row->help);
    else
        fprintf(stream, "      %-16s %s\n", usage, row->help);
}

void options_write_help(FILE *stream, enum command command)
{
    const struct command_row *about = &command_rows[command];
    fprintf(stream, "Usage: %s\n\n%s\n", about->usage, about->about);
    for (int i = 0; i < OPTION_COUNT; i++)
        if (command_takes(command, &option_rows[i]))
            write_row(stream, &option_rows[i]);
    fprintf(stream,
            "\nEvery option but --help and --version also reads SHAKEDOWN_<NAME> from the\n"
            "environment, as in SHAKEDOWN_BLOCK=256 or SHAKEDOWN_DRY_RUN=1. The command line\n"
            "wins.\n\nExit status: %s.\n\nCommands, each with its own --help:",
            about->statuses);
    for (enum command other = 0; other < COMMAND_COUNT; other++)
        fprintf(stream, " %s", command_rows[other].name);
    fputc('\n', stream);
}
