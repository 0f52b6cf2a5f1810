/* Each option: its name, the values that it takes, and its line of help. */
#include "option_table.h"

#include "values.h"

#include <stddef.h>
#include <strings.h>

/* ---- The options whose fields have types of their own ---- */

static bool set_memory(const char *text, struct options *options, struct text *error)
{
    return parse_memory(text, &options->memory, error);
}

static bool set_threads(const char *text, struct options *options, struct text *error)
{
    int64_t threads = 0;
    bool parsed = parse_whole(text, MAX_THREADS, &threads, error);
    options->placement.threads = (int)threads;
    return parsed;
}

static bool set_bind(const char *text, struct options *options, struct text *error)
{
    options->placement.bind = strcasecmp(text, "auto") == 0;
    return options->placement.bind || strcasecmp(text, "none") == 0 || fail(error, "auto or none");
}

static bool set_gpu_panel(const char *text, struct options *options, struct text *error)
{
    int64_t panel = find_name(text, strlen(text), gpu_panel_names, GPU_PANEL_COUNT);
    options->gpu.panel = (enum gpu_panel)max64(panel, GPU_PANEL_AUTO);
    return panel >= 0 ||
           fail(error, "auto, cusolver or host%s",
                strcasecmp(text, "device") ? "" : " (this version has no panel kernel of its own)");
}

static bool set_gpu_settings(const char *text, struct options *options, struct text *error)
{
    options->gpu_settings_given = true;
    return parse_gpu_settings(text, options->gpu.settings, error);
}

static bool set_kernel(const char *text, struct options *options, struct text *error)
{
    options->kernel = find_isa(text, strlen(text));
    return options->kernel != ISA_COUNT || fail(error, "auto, c, sse4.2, avx, avx2 or avx512");
}

static bool set_shm(const char *text, struct options *options, struct text *error)
{
    int64_t shm = find_name(text, strlen(text), shm_names, SHM_CHOICES);
    options->shm_given = true;
    options->shm = (enum shm)max64(shm, SHM_AUTO);
    return shm >= 0 || fail(error, "auto, copy, cma, xpmem, knem, window or off");
}

static bool set_repeat(const char *text, struct options *options, struct text *error)
{
    return parse_whole(text, MAX_TRIALS, &options->repeat, error);
}

/* ---- The table ---- */

/* It does not compile unless the field has that type. */
/* clang-format off */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot be put in them */
#define OFFSET(field, type) _Generic((struct options){0}.field, type: offsetof(struct options, field))
/* clang-format on */
#define FLAG(field) OPTION_FLAG, .offset = OFFSET(field, bool)
#define REAL(field, parser) OPTION_REAL, OFFSET(field, double), .parse.real = parser
#define LIST(field, parser) OPTION_LIST, OFFSET(field, struct list), .parse.list = parser
#define STRING(field, check) OPTION_STRING, OFFSET(field, const char *), .parse.string = check
#define OTHER(setter) OPTION_OTHER, .parse.other = setter

#define FOR(command) (1U << COMMAND_##command)
#define SOLVERS (FOR(RUN) | FOR(ACCEPT))
#define SIZERS (SOLVERS | FOR(TUNE))

const struct option_row option_rows[] = {
    {"size", "LIST", "N, the order of the matrix", LIST(sizes, parse_sizes), .letter = 'n',
     .sets_n = true},
    {"memory", "SIZE", "N from each host's memory: 80% or 16G (1G is 1024M)", OTHER(set_memory),
     .letter = 'm', .sets_n = true, .commands = SIZERS},
    {"block", "LIST", "NB, the block size", LIST(blocks, parse_counts), .letter = 'b',
     .commands = SIZERS},
    {"rows", "LIST", "P, the rows of each grid of ranks", LIST(rows, parse_counts), .letter = 'p',
     .commands = FOR(RUN) | FOR(TUNE)},
    {"columns", "LIST", "Q, the columns of each grid, paired with P", LIST(columns, parse_counts),
     .letter = 'q', .commands = FOR(RUN) | FOR(TUNE)},
    {"threads", "N", "per rank; default: OMP_NUM_THREADS, or its share of cores",
     OTHER(set_threads)},
    {"bind", "MODE", "whether threads are pinned to cores: auto or none", OTHER(set_bind)},
    {"smt", NULL, "a thread on every hardware thread, not one per core", FLAG(placement.smt)},
    {"backend", "LIST", "auto, native, blas or cuda", LIST(backends, parse_backends)},
    {"blas", "LIBRARY", "run on this BLAS, such as libblis.so or libmkl_rt.so",
     STRING(blas, is_library_name)},
    {"gpu-panel", "WHO", "who factorises on cuda: auto, cusolver or host", OTHER(set_gpu_panel)},
    {"gpu-settings", "S", "how cuda updates, as in inverse=0,tail=0,streams=1",
     OTHER(set_gpu_settings)},
    {"kernel", "NAME", "native's kernel: auto, c, sse4.2, avx, avx2 or avx512", OTHER(set_kernel)},
    {"isa", "LIST", "ceiling of the process: auto, sse4.2, avx, avx2 or avx512",
     LIST(ceilings, parse_ceilings)},
    {"isa-audit", NULL, "prove the ceiling, and name whatever breaches it (x86-64)",
     FLAG(isa_audit), .commands = FOR(RUN) | FOR(DOCTOR)},
    {"shm", "MODE", "in a host: auto, copy, cma, xpmem, knem, window or off", OTHER(set_shm)},
    {"shm-isa", "LIST", "level of the window's copies: sse4.2, avx, avx2 or avx512",
     LIST(shm_isas, parse_vector_isas), .commands = SIZERS},
    {"repeat", "K", "run the whole sweep K times", OTHER(set_repeat), .commands = FOR(RUN)},
    {"duration", "TIME", "go on for this long: 90s, 30m or 12h", REAL(duration_seconds, parse_time),
     .commands = SOLVERS},
    {"guard", NULL, "check the arithmetic in flight, and name who errs", FLAG(guard),
     .commands = SOLVERS},
    {"watchdog", "TIME", "give up on a rank that is silent so long; 0 is off",
     REAL(watchdog_seconds, parse_time_or_zero)},
    {"tolerance", "5%", "how far a host may be below the median of its peers",
     REAL(tolerance, parse_percentage), .commands = FOR(ACCEPT)},
    {"min-gflops", "X", "the floor for the whole system", REAL(min_gflops, parse_gflops),
     .commands = FOR(ACCEPT)},
    {"min-host-gflops", "X", "the floor for one host", REAL(min_host_gflops, parse_gflops),
     .commands = FOR(ACCEPT)},
    {"budget", "TIME", "search for no longer than this; default: 5m",
     REAL(budget_seconds, parse_time), .commands = FOR(TUNE)},
    {"output", "FILE", "the file to write", STRING(output, is_file_name), .letter = 'o',
     .commands = FOR(REPORT) | FOR(TUNE)},
    {"json", "FILE", "append the results to FILE as JSON Lines", STRING(json, is_file_name),
     .commands = SOLVERS | FOR(DOCTOR)},
    {"dry-run", NULL, "list the trials, their memory and their likely duration", FLAG(dry_run),
     .commands = FOR(RUN)},
    {"quiet", NULL, "leave out notes and progress", FLAG(quiet)},
    {"help", NULL, "show this help", .question = ASKS_HELP},
    {"version", NULL, "show the version", .question = ASKS_VERSION},
};

const int option_count = COUNT_OF(option_rows);
_Static_assert(COUNT_OF(option_rows) <= MAX_OPTIONS, "the parser has room for MAX_OPTIONS");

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
    for (int i = 0; i < option_count; i++)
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
