/* Each option: its name, the values that it takes, and its line of help. */
#include "option_table.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <strings.h>

/* ---- Values. After a failure, `error` says what was expected. ---- */

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

static bool parse_whole(const char *text, int64_t max, int64_t *value, struct text *error)
{
    const char *end = scan_whole(skip_spaces(text), value);
    return (end && *skip_spaces(end) == '\0' && *value >= 1 && *value <= max) ||
           fail(error, "a whole number from 1 to %" PRId64, max);
}

static bool parse_wholes(const char *text, int64_t min, struct list *list, struct text *error)
{
    do {
        text = skip_spaces(text);
        size_t bytes = 0;
        if (find_grouping(text, &bytes) == GROUPING_CERTAIN)
            return fail(error, "numbers without digit groups, since a comma separates values");
        int64_t value = 0;
        const char *end = scan_whole(text, &value);
        text = end ? skip_spaces(end) : NULL;
        if (!text || value < min || (*text != ',' && *text != '\0'))
            return fail(error, "whole numbers from %" PRId64 " to %" PRId64 ", separated by commas",
                        min, MAX_VALUE);
        list_append(list, value);
    } while (*text++ == ',');
    return true;
}

static bool parse_sizes(const char *text, struct list *list, struct text *error)
{
    return parse_wholes(text, 0, list, error);
}

static bool parse_counts(const char *text, struct list *list, struct text *error)
{
    return parse_wholes(text, 1, list, error);
}

/* Which name the first `bytes` of `text` are, in any letter case; or -1. */
static int64_t find_name(const char *text, size_t bytes, const char *const *names, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (strlen(names[i]) == bytes && strncasecmp(text, names[i], bytes) == 0)
            return i;
    return -1;
}

/* ISA_UNKNOWN for "auto", and ISA_COUNT if no level has that name. */
static enum isa find_isa(const char *text, size_t bytes)
{
    static const char *const others[] = {"auto", "sse4_2"};
    int64_t isa = find_name(text, bytes, isa_names, ISA_COUNT);
    int64_t other = find_name(text, bytes, others, COUNT_OF(others));
    return isa >= 0 ? (enum isa)isa : other == 0 ? ISA_UNKNOWN : other == 1 ? ISA_SSE42 : ISA_COUNT;
}

/* Only the levels of x86-64 can be ceilings, or be asked of the window's copies. */
static int64_t find_vector_isa(const char *text, size_t bytes)
{
    enum isa isa = find_isa(text, bytes);
    return isa >= ISA_SSE42 && isa < ISA_COUNT ? isa : -1;
}

static int64_t find_ceiling(const char *text, size_t bytes)
{
    return find_isa(text, bytes) == ISA_UNKNOWN ? NO_CEILING : find_vector_isa(text, bytes);
}

static int64_t find_backend(const char *text, size_t bytes)
{
    return find_name(text, bytes, backend_names, BACKEND_COUNT);
}

static int64_t find_precision(const char *text, size_t bytes)
{
    return find_name(text, bytes, precision_names, PRECISION_COUNT);
}

static bool parse_names(const char *text, int64_t (*find)(const char *, size_t), struct list *list)
{
    do {
        text = skip_spaces(text);
        size_t bytes = strcspn(text, ", ");
        int64_t value = find(text, bytes);
        text = skip_spaces(text + bytes);
        if (value < 0 || (*text != ',' && *text != '\0'))
            return false;
        list_append(list, value);
    } while (*text++ == ',');
    return true;
}

static bool parse_backends(const char *text, struct list *list, struct text *error)
{
    return parse_names(text, find_backend, list) ||
           fail(error, "auto, native, blas or cuda, or several separated by commas");
}

static bool parse_precisions(const char *text, struct list *list, struct text *error)
{
    return parse_names(text, find_precision, list) ||
           fail(error, "fp64, fp32, bf16 or fp16, or several separated by commas");
}

static bool parse_ceilings(const char *text, struct list *list, struct text *error)
{
    struct list given = {0};
    bool ok = parse_names(text, find_ceiling, &given);
    *list = order_ceilings(given);
    list_free(&given);
    return ok || fail(error, "auto, sse4.2, avx, avx2 or avx512, or several separated by commas");
}

static bool parse_vector_isas(const char *text, struct list *list, struct text *error)
{
    return parse_names(text, find_vector_isa, list) ||
           fail(error, "sse4.2, avx, avx2 or avx512, or several separated by commas");
}

static bool is_file_name(const char *text, struct text *error)
{
    return *text != '\0' || fail(error, "a file's name");
}

static bool is_folder_name(const char *text, struct text *error)
{
    return *text != '\0' || fail(error, "a folder's name");
}

static bool is_title(const char *text, struct text *error)
{
    enum { MAX_TITLE_BYTES = 300 };
    return (*skip_spaces(text) != '\0' && strlen(text) <= MAX_TITLE_BYTES) ||
           fail(error, "some text, of %d bytes at most", MAX_TITLE_BYTES);
}

static bool is_library_name(const char *text, struct text *error)
{
    return (*text != '\0' && strlen(text) < PATH_MAX) ||
           fail(error, "a shared library's name or path");
}

static bool parse_flag(const char *text, bool *flag, struct text *error)
{
    static const char *const names[] = {"0", "1", "false", "true", "no", "yes"};
    int64_t index = find_name(text, strlen(text), names, COUNT_OF(names));
    *flag = index % 2 == 1;
    return index >= 0 || fail(error, "1, 0, true, false, yes or no");
}

/* Returns the unit that follows a number, or all of `text` if it starts with none. */
static const char *scan_amount(const char *text, double *amount)
{
    const char *end = scan_real(skip_spaces(text), amount);
    return skip_spaces(end ? end : text);
}

/* A bare number is refused: it is seconds to sleep(1), and minutes to Slurm. */
static bool parse_seconds(const char *text, bool may_be_zero, double *seconds, struct text *error)
{
    static const char *const units[] = {"s", "m", "min", "h", "d"};
    static const double unit_seconds[] = {1, 60, 60, 3600, 86400};
    const double year_seconds = 365 * 86400.0;
    double amount = NAN;
    const char *unit = scan_amount(text, &amount);
    int64_t found = find_name(unit, strlen(unit), units, COUNT_OF(units));
    *seconds = found >= 0 ? amount * unit_seconds[found] : amount == 0 && !*unit ? 0 : NAN;
    return ((*seconds > 0 || (may_be_zero && *seconds == 0)) && *seconds <= year_seconds) ||
           fail(error, "%sa time with its unit, such as 90s, 30m, 12h or 2d, up to a year",
                may_be_zero ? "0 for none, or " : "");
}

static bool parse_time(const char *text, double *seconds, struct text *error)
{
    return parse_seconds(text, false, seconds, error);
}

static bool parse_time_or_zero(const char *text, double *seconds, struct text *error)
{
    return parse_seconds(text, true, seconds, error);
}

/* Without the sign, 0.5 could be either a share or a percentage. */
static bool parse_percentage(const char *text, double *fraction, struct text *error)
{
    double amount = NAN;
    const char *unit = scan_amount(text, &amount);
    *fraction = amount / 100;
    return (strcmp(unit, "%") == 0 && amount >= 0 && amount < 100) ||
           fail(error, "a percentage below 100 with its sign, such as 5%%");
}

static bool parse_efficiency(const char *text, double *fraction, struct text *error)
{
    return (parse_percentage(text, fraction, error) && *fraction > 0) ||
           fail(error, "a percentage above 0 and below 100 with its sign, such as 70%%");
}

static bool parse_gflops(const char *text, double *gflops, struct text *error)
{
    *gflops = NAN;
    const char *unit = scan_amount(text, gflops);
    return (*unit == '\0' && *gflops > 0) ||
           fail(error, "a number of GFLOP/s above 0, such as 2500 or 1.2e6");
}

/* ---- The options whose fields have types of their own ---- */

/* The bytes in a unit such as G, GB or GiB; or 0. */
static double unit_bytes(const char *unit)
{
    static const char *const prefixes[] = {"K", "M", "G", "T"};
    static const char *const suffixes[] = {"", "B", "iB"};
    int64_t prefix = find_name(unit, 1, prefixes, COUNT_OF(prefixes));
    if (prefix < 0 || find_name(unit + 1, strlen(unit + 1), suffixes, COUNT_OF(suffixes)) < 0)
        return 0;
    return pow(1024, (double)prefix + 1);
}

static bool set_memory(const char *text, struct options *options, struct text *error)
{
    const double max_bytes = 0x1p60;
    double amount = 0;
    const char *unit = scan_amount(text, &amount);
    double bytes = amount * unit_bytes(unit);
    if (strcmp(unit, "%") == 0 && amount > 0 && amount <= 100)
        options->memory.fraction = amount / 100;
    else if (bytes >= 1 && bytes <= max_bytes)
        options->memory.bytes = (int64_t)bytes;
    else
        return fail(error, "a share up to 100%% such as 80%%, or a size with a binary unit "
                           "(K, M, G or T) such as 16G");
    return true;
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
    return panel >= 0 || fail(error, "auto, cusolver, device or host");
}

static bool set_gpu_transfer(const char *text, struct options *options, struct text *error)
{
    int64_t transfer = find_name(text, strlen(text), gpu_transfer_names, GPU_TRANSFER_COUNT);
    options->gpu.transfer = (enum gpu_transfer)max64(transfer, GPU_TRANSFER_AUTO);
    return transfer >= 0 || fail(error, "auto, direct or staged");
}

static bool refuse_gpu_setting(struct text *error)
{
    struct text names = {""};
    for (int i = 0; i < GPU_SETTING_COUNT; i++)
        text_append(&names, " %s", gpu_setting_rows[i].name);
    return fail(error, "NAME=NUMBER, or several separated by commas, with a NAME from%s",
                names.text);
}

static bool set_gpu_settings(const char *text, struct options *options, struct text *error)
{
    int64_t *settings = options->gpu.settings;
    options->gpu_settings_given = true;
    bool given[GPU_SETTING_COUNT] = {false};
    do {
        text = skip_spaces(text);
        size_t bytes = strcspn(text, " =,");
        int i = 0;
        while (i < GPU_SETTING_COUNT && find_name(text, bytes, &gpu_setting_rows[i].name, 1) < 0)
            i++;
        text = skip_spaces(text + bytes);
        if (i == GPU_SETTING_COUNT || *text != '=')
            return refuse_gpu_setting(error);
        const struct gpu_setting_row *row = &gpu_setting_rows[i];
        if (given[i])
            return fail(error, "one value for %s", row->name);
        given[i] = true;
        const char *end = scan_whole(skip_spaces(text + 1), &settings[i]);
        text = end ? skip_spaces(end) : NULL;
        if (!text || settings[i] < row->min || settings[i] > row->max ||
            (*text != ',' && *text != '\0'))
            return fail(error, "a whole number from %" PRId64 " to %" PRId64 " for %s", row->min,
                        row->max, row->name);
    } while (*text++ == ',');
    return true;
}

static bool set_kernel(const char *text, struct options *options, struct text *error)
{
    options->kernel = find_isa(text, strlen(text));
    return options->kernel != ISA_COUNT ||
           fail(error, "auto, c, neon, sse4.2, avx, avx2 or avx512");
}

static bool set_isa_hold(const char *text, struct options *options, struct text *error)
{
    options->holds_arithmetic_only = strcasecmp(text, "arithmetic") == 0;
    return options->holds_arithmetic_only || strcasecmp(text, "all") == 0 ||
           fail(error, "all or arithmetic");
}

static bool set_shm(const char *text, struct options *options, struct text *error)
{
    int64_t shm = find_name(text, strlen(text), shm_names, SHM_CHOICES);
    options->shm_given = true;
    options->shm = (enum shm)max64(shm, SHM_AUTO);
    return shm >= 0 || fail(error, "auto, copy, cma, xpmem, knem, window or off");
}

const char *const json_detail_names[] = {[DETAIL_RANKS] = "ranks", [DETAIL_HOSTS] = "hosts"};

static bool set_json_detail(const char *text, struct options *options, struct text *error)
{
    int64_t detail = find_name(text, strlen(text), json_detail_names, DETAIL_COUNT);
    options->json_detail_given = true;
    options->json_detail = (enum json_detail)max64(detail, DETAIL_RANKS);
    return detail >= 0 || fail(error, "ranks or hosts");
}

static bool set_repeat(const char *text, struct options *options, struct text *error)
{
    return parse_whole(text, MAX_TRIALS, &options->repeat, error);
}

static bool set_hosts(const char *text, struct options *options, struct text *error)
{
    return parse_whole(text, MAX_VALUE, &options->hosts, error);
}

/* ---- The table ---- */

/* It does not compile unless the field has that type. */
/* clang-format off */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot be put in them */
#define OFFSET(field, type) _Generic((struct options){0}.field, type: offsetof(struct options, field))
/* clang-format on */
#define FLAG(field) OPTION_FLAG, .offset = OFFSET(field, bool)
#define REAL(field, parser) OPTION_REAL, .offset = OFFSET(field, double), .parse.real = parser
#define LIST(field, parser) OPTION_LIST, .offset = OFFSET(field, struct list), .parse.list = parser
#define STRING(field, check)                                                                       \
    OPTION_STRING, .offset = OFFSET(field, const char *), .parse.string = check
#define OTHER(setter) OPTION_OTHER, .parse.other = setter

#define FOR(command) (1U << COMMAND_##command)
#define SOLVERS (FOR(RUN) | FOR(ACCEPT))
#define SIZERS (SOLVERS | FOR(TUNE))
#define MEASURERS (SIZERS | FOR(DOCTOR) | FOR(CHECK))

const struct option_row option_rows[] = {
    {"size", "LIST", "N, the order of the matrix", LIST(sizes, parse_sizes), .letter = 'n',
     .sets_n = true, .lists = FOR(RUN), .single = "N", .commands = MEASURERS,
     .help_of[COMMAND_ACCEPT] = "N, the order of the matrix in each host's own solve",
     .help_of[COMMAND_DOCTOR] = "the order of the DGEMM that is timed"},
    {"memory", "SIZE", "choose N to fill this much of each host: 80% or 16GiB", OTHER(set_memory),
     .letter = 'm', .sets_n = true, .commands = SIZERS},
    {"block", "LIST", "NB, the block size", LIST(blocks, parse_counts), .letter = 'b',
     .commands = SIZERS | FOR(CHECK), .lists = FOR(RUN) | FOR(TUNE), .single = "NB"},
    {"rows", "LIST", "P, the rows of the process grid", LIST(rows, parse_counts), .letter = 'p',
     .commands = FOR(RUN) | FOR(TUNE)},
    {"columns", "LIST", "Q, the columns of the process grid, paired with each P",
     LIST(columns, parse_counts), .letter = 'q', .commands = FOR(RUN) | FOR(TUNE)},
    {"precision", "LIST", "fp64 is HPL, the rest HPL-MxP: fp64, fp32, bf16 or fp16",
     LIST(precisions, parse_precisions), .lists = FOR(RUN), .single = "NAME", .commands = SOLVERS},
    {"threads", "N", "threads per rank; default: OMP_NUM_THREADS or one a core", OTHER(set_threads),
     .commands = MEASURERS},
    {"bind", "MODE", "whether threads are pinned to cores: auto or none", OTHER(set_bind),
     .commands = MEASURERS},
    {"smt", NULL, "run a thread on every hyperthread, not one on each core", FLAG(placement.smt),
     .commands = MEASURERS},
    {"backend", "LIST", "what does the arithmetic: auto, native, blas or cuda",
     LIST(backends, parse_backends), .lists = FOR(RUN) | FOR(DOCTOR), .single = "NAME",
     .commands = MEASURERS},
    {"blas", "LIBRARY", "run on this BLAS, such as libblis.so or libmkl_rt.so",
     STRING(blas, is_library_name), .commands = MEASURERS},
    {"gpu-panel", "WHO", "who factorises GPU panels: auto, cusolver, device or host",
     OTHER(set_gpu_panel)},
    {"gpu-transfer", "T", "how MPI gets a GPU's data: auto, direct or staged",
     OTHER(set_gpu_transfer)},
    {"gpu-settings", "S", "tuning for GPUs, as in inverse=0,tail=0,streams=1",
     OTHER(set_gpu_settings)},
    {"kernel", "NAME", "native kernel: auto, c, neon, sse4.2, avx, avx2 or avx512",
     OTHER(set_kernel), .commands = MEASURERS},
    {"isa", "LIST", "widest instructions: auto, sse4.2, avx, avx2 or avx512",
     LIST(ceilings, parse_ceilings), .lists = FOR(RUN), .single = "NAME", .commands = MEASURERS},
    {"isa-hold", "MODE", "whether --isa limits libc and MPI too: all or arithmetic",
     OTHER(set_isa_hold), .commands = FOR(RUN)},
    {"isa-audit", NULL, "prove that nothing wider than --isa runs, or name it", FLAG(isa_audit),
     .commands = SOLVERS | FOR(DOCTOR)},
    {"shm", "MODE", "on-host MPI: auto, copy, cma, xpmem, knem, window or off", OTHER(set_shm)},
    {"shm-isa", "LIST", "for copies by --shm window: sse4.2, avx, avx2 or avx512",
     LIST(shm_isas, parse_vector_isas), .commands = SIZERS, .lists = FOR(RUN), .single = "NAME"},
    {"repeat", "K", "run all the trials K times, and compare their solutions", OTHER(set_repeat),
     .commands = FOR(RUN)},
    {"duration", "TIME", "repeat the trials for this long, such as 90s, 30m or 12h",
     REAL(duration_seconds, parse_time), .commands = SOLVERS,
     .help_of[COMMAND_ACCEPT] = "add a burn-in of this length, such as 30m or 12h"},
    {"preview", "TIME", "sample each trial for this long, and project its score",
     REAL(preview_seconds, parse_time), .commands = FOR(RUN)},
    {"guard", NULL, "check the arithmetic during the solve; name a wrong host", FLAG(guard),
     .commands = SOLVERS},
    {"watchdog", "TIME", "stop if a rank hangs this long; default: 10m; 0 is off",
     REAL(watchdog_seconds, parse_time_or_zero)},
    {"tolerance", "5%", "how far a host may be below its peers or its baseline",
     REAL(tolerance, parse_percentage), .commands = FOR(ACCEPT) | FOR(CHECK),
     .help_of[COMMAND_CHECK] = "how far a rate may be below the baseline"},
    {"min-gflops", "X", "fail the whole system if it is below X GFLOP/s",
     REAL(min_gflops, parse_gflops), .commands = FOR(ACCEPT)},
    {"min-host-gflops", "X", "fail a host that is below X GFLOP/s",
     REAL(min_host_gflops, parse_gflops), .commands = FOR(ACCEPT) | FOR(CHECK)},
    {"min-efficiency", "70%", "fail a system below this share of its hosts' sum",
     REAL(min_efficiency, parse_efficiency), .commands = FOR(ACCEPT)},
    {"rpeak", "X", "the nominal peak of the whole system, in GFLOP/s",
     REAL(rpeak_gflops, parse_gflops), .commands = SOLVERS | FOR(REPORT)},
    {"power", "FILE", "a power meter's log in CSV, with times and watts",
     STRING(power, is_file_name), .commands = FOR(REPORT)},
    {"title", "TEXT", "the report's heading", STRING(title, is_title), .commands = FOR(REPORT)},
    {"baseline", "FILE", "with --dry-run: plan for the hosts in these results",
     STRING(baseline, is_file_name), .commands = SOLVERS | FOR(CHECK),
     .help_of[COMMAND_ACCEPT] = "judge each host against these earlier results",
     .help_of[COMMAND_CHECK] = "judge the host against these results of accept or check"},
    {"hosts-only", NULL, "solve on each host, but not on all of them together", FLAG(hosts_only),
     .commands = FOR(ACCEPT)},
    {"checkpoint", "FOLDER", "save progress there, so that a new launch can resume",
     STRING(checkpoint, is_folder_name), .commands = FOR(ACCEPT)},
    {"budget", "TIME", "search for no longer than this; default: 5m",
     REAL(budget_seconds, parse_time), .commands = FOR(TUNE) | FOR(CHECK),
     .help_of[COMMAND_CHECK] = "end within this time, or twice it at worst; default: 20s"},
    {"output", "FILE", "write FILE.html, FILE.csv or FILE.dat, and not a table",
     STRING(output, is_file_name), .letter = 'o', .commands = FOR(REPORT) | FOR(TUNE),
     .help_of[COMMAND_TUNE] = "the file to write; default: ./HPL.dat, if there is none"},
    {"json", "FILE", "append the results to FILE as JSON Lines", STRING(json, is_file_name),
     .commands = SOLVERS | FOR(DOCTOR) | FOR(CHECK)},
    {"json-detail", "D", "detail in --json: ranks, or hosts to keep the file small",
     OTHER(set_json_detail), .commands = SOLVERS},
    {"dry-run", NULL, "list the trials, their memory and their likely duration", FLAG(dry_run),
     .commands = SOLVERS,
     .help_of[COMMAND_ACCEPT] = "list the stages, suggest a time limit, and test nothing"},
    {"hosts", "K", "with --dry-run: plan for K hosts like this one", OTHER(set_hosts),
     .commands = SOLVERS},
    {"quiet", NULL, "leave out notes and progress lines", FLAG(quiet)},
    {"help", NULL, "show this help", .question = ASKS_HELP},
    {"version", NULL, "show the version, and the commit, compiler and flags",
     .question = ASKS_VERSION},
};

const int option_count = COUNT_OF(option_rows);
_Static_assert(COUNT_OF(option_rows) <= MAX_OPTIONS, "the parser has room for MAX_OPTIONS");

int row_named(const char *name)
{
    int i = 0;
    while (strcmp(option_rows[i].name, name) != 0)
        i++;
    return i;
}

bool command_takes(enum command command, const struct option_row *row)
{
    return row->question ||
           (row->commands ? row->commands >> command & 1 : !command_rows[command].without_mpi);
}

bool takes_single(enum command command, const struct option_row *row)
{
    return row->single && !(row->lists >> command & 1);
}

bool option_set(const struct option_row *row, const char *text, struct options *options,
                struct text *error)
{
    void *field = (char *)options + row->offset;
    switch (row->type) {
    case OPTION_FLAG:
        return parse_flag(text, field, error);
    case OPTION_REAL:
        return row->parse.real(text, field, error);
    case OPTION_LIST:
        return row->parse.list(text, field, error);
    case OPTION_STRING:
        *(const char **)field = text;
        return row->parse.string(text, error);
    default:
        return row->parse.other(text, options, error);
    }
}
