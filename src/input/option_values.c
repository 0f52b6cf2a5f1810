#include "option_values.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <strings.h>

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

bool parse_sizes(const char *text, struct list *list, struct text *error)
{
    return parse_wholes(text, 0, list, error);
}

bool parse_counts(const char *text, struct list *list, struct text *error)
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

bool parse_backends(const char *text, struct list *list, struct text *error)
{
    return parse_names(text, find_backend, list) ||
           fail(error, "auto, native, blas or cuda, or several separated by commas");
}

bool parse_precisions(const char *text, struct list *list, struct text *error)
{
    return parse_names(text, find_precision, list) ||
           fail(error, "fp64, fp32, bf16 or fp16, or several separated by commas");
}

bool parse_ceilings(const char *text, struct list *list, struct text *error)
{
    struct list given = {0};
    bool ok = parse_names(text, find_ceiling, &given);
    *list = order_ceilings(given);
    list_free(&given);
    return ok || fail(error, "auto, sse4.2, avx, avx2 or avx512, or several separated by commas");
}

bool parse_vector_isas(const char *text, struct list *list, struct text *error)
{
    return parse_names(text, find_vector_isa, list) ||
           fail(error, "sse4.2, avx, avx2 or avx512, or several separated by commas");
}

bool is_file_name(const char *text, struct text *error)
{
    return *text != '\0' || fail(error, "a file's name");
}

bool is_folder_name(const char *text, struct text *error)
{
    return *text != '\0' || fail(error, "a folder's name");
}

bool is_title(const char *text, struct text *error)
{
    enum { MAX_TITLE_BYTES = 300 };
    return (*skip_spaces(text) != '\0' && strlen(text) <= MAX_TITLE_BYTES) ||
           fail(error, "some text, of %d bytes at most", MAX_TITLE_BYTES);
}

bool is_library_name(const char *text, struct text *error)
{
    return (*text != '\0' && strlen(text) < PATH_MAX) ||
           fail(error, "a shared library's name or path");
}

bool parse_flag(const char *text, bool *flag, struct text *error)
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

bool parse_time(const char *text, double *seconds, struct text *error)
{
    return parse_seconds(text, false, seconds, error);
}

bool parse_time_or_zero(const char *text, double *seconds, struct text *error)
{
    return parse_seconds(text, true, seconds, error);
}

/* Without the sign, 0.5 could be either a share or a percentage. */
bool parse_percentage(const char *text, double *fraction, struct text *error)
{
    double amount = NAN;
    const char *unit = scan_amount(text, &amount);
    *fraction = amount / 100;
    return (strcmp(unit, "%") == 0 && amount >= 0 && amount < 100) ||
           fail(error, "a percentage below 100 with its sign, such as 5%%");
}

bool parse_efficiency(const char *text, double *fraction, struct text *error)
{
    return (parse_percentage(text, fraction, error) && *fraction > 0) ||
           fail(error, "a percentage above 0 and below 100 with its sign, such as 70%%");
}

bool parse_gflops(const char *text, double *gflops, struct text *error)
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

bool set_memory(const char *text, struct options *options, struct text *error)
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

bool set_threads(const char *text, struct options *options, struct text *error)
{
    int64_t threads = 0;
    bool parsed = parse_whole(text, MAX_THREADS, &threads, error);
    options->placement.threads = (int)threads;
    return parsed;
}

bool set_bind(const char *text, struct options *options, struct text *error)
{
    options->placement.bind = strcasecmp(text, "auto") == 0;
    return options->placement.bind || strcasecmp(text, "none") == 0 || fail(error, "auto or none");
}

bool set_gpu_panel(const char *text, struct options *options, struct text *error)
{
    int64_t panel = find_name(text, strlen(text), gpu_panel_names, GPU_PANEL_COUNT);
    options->gpu.panel = (enum gpu_panel)max64(panel, GPU_PANEL_AUTO);
    return panel >= 0 || fail(error, "auto, cusolver, device or host");
}

bool set_gpu_transfer(const char *text, struct options *options, struct text *error)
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

bool set_gpu_settings(const char *text, struct options *options, struct text *error)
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

bool set_kernel(const char *text, struct options *options, struct text *error)
{
    options->kernel = find_isa(text, strlen(text));
    return options->kernel != ISA_COUNT ||
           fail(error, "auto, c, neon, sse4.2, avx, avx2 or avx512");
}

bool set_isa_hold(const char *text, struct options *options, struct text *error)
{
    options->holds_arithmetic_only = strcasecmp(text, "arithmetic") == 0;
    return options->holds_arithmetic_only || strcasecmp(text, "all") == 0 ||
           fail(error, "all or arithmetic");
}

bool set_shm(const char *text, struct options *options, struct text *error)
{
    int64_t shm = find_name(text, strlen(text), shm_names, SHM_CHOICES);
    options->shm_given = true;
    options->shm = (enum shm)max64(shm, SHM_AUTO);
    return shm >= 0 || fail(error, "auto, copy, cma, xpmem, knem, window or off");
}

const char *const json_detail_names[] = {[DETAIL_RANKS] = "ranks", [DETAIL_HOSTS] = "hosts"};

bool set_json_detail(const char *text, struct options *options, struct text *error)
{
    int64_t detail = find_name(text, strlen(text), json_detail_names, DETAIL_COUNT);
    options->json_detail_given = true;
    options->json_detail = (enum json_detail)max64(detail, DETAIL_RANKS);
    return detail >= 0 || fail(error, "ranks or hosts");
}

bool set_repeat(const char *text, struct options *options, struct text *error)
{
    return parse_whole(text, MAX_TRIALS, &options->repeat, error);
}

bool set_hosts(const char *text, struct options *options, struct text *error)
{
    return parse_whole(text, MAX_VALUE, &options->hosts, error);
}
