/* Collects what a baseline needs of each launch until its verdict. It keeps no trial. */
#include "judged.h"

#include "health/json.h"

/* ---- A launch before its verdict ---- */

/* The passed solves of one host, one GPU or the system at its latest N. */
struct solves {
    struct past_solve settings;
    double *update_gflops;
    int64_t count;
    bool has_rows; /* which lack the update's rate; the trials beside them are the slow ones */
    struct past_x x;
};

struct open_gpu {
    const char *pci, *name;
    int ranks;
    int64_t memory_bytes;
    struct solves solves;
};

struct open_host {
    struct past_host *past;
    struct solves solves;
    struct open_gpu *gpus;
    int64_t gpu_count;
    bool is_judged, is_sound;
};

/* In place of a host's index. */
enum { SEVERAL_HOSTS = -1, NO_HOST = -2 };

struct open_launch {
    struct open_host *hosts;
    json_t *host_indices; /* by name */
    struct solves system;
    struct given_x {
        struct past_x x;
        int64_t host;
    } * xs;
    int64_t host_count, x_count;
};

struct past_solve no_past_solve(void)
{
    return (struct past_solve){
        .isa = ISA_UNKNOWN, .ceiling = NO_CEILING, .gflops = NAN, .update_gflops = NAN};
}

void past_host_free(struct past_host *host)
{
    if (host)
        free(host->gpus);
    free(host);
}

static void open_launch_free(struct open_launch *launch)
{
    if (!launch)
        return;
    for (int64_t i = 0; i < launch->host_count; i++) {
        struct open_host *host = &launch->hosts[i];
        for (int64_t k = 0; k < host->gpu_count; k++)
            free(host->gpus[k].solves.update_gflops);
        free(host->gpus);
        free(host->solves.update_gflops);
        past_host_free(host->past);
    }
    json_decref(launch->host_indices);
    free(launch->system.update_gflops);
    free(launch->hosts);
    free(launch->xs);
    free(launch);
}

void open_launches_free(struct open_launches *open)
{
    for (int64_t i = 0; i < open->count; i++)
        open_launch_free(open->launches[i]);
    free(open->launches);
}

static struct open_launch **open_launch_of(struct results_reader *reader,
                                           struct open_launches *open)
{
    const struct saved_launch *current = reader_launch(reader);
    int64_t index = current - reader->results->launches;
    while (open->count <= index) {
        open->launches = grown(open->launches, open->count, sizeof(struct open_launch *));
        open->launches[open->count++] = NULL;
    }
    struct open_launch **launch = &open->launches[index];
    if (!*launch) {
        *launch = allocate(1, sizeof **launch);
        (*launch)->host_indices = json_object();
    }
    return launch;
}

static struct open_host *host_named(struct results_reader *reader, struct open_launch *launch,
                                    const char *name)
{
    if (!name || strlen(name) >= NAME_SIZE)
        reader_refuse(reader, "\"host\" must be a name of less than %d bytes", NAME_SIZE);
    name = reader_host(reader, name)->name;
    const json_t *index = json_object_get(launch->host_indices, name);
    if (index)
        return &launch->hosts[json_integer_value(index)];
    json_object_set_new_nocheck(launch->host_indices, name, json_integer(launch->host_count));
    struct open_host *host = APPEND(launch->hosts, launch->host_count);
    *host = (struct open_host){.past = allocate(1, sizeof *host->past)};
    snprintf(host->past->name, NAME_SIZE, "%s", name);
    host->past->settings.swap_bytes = NAN;
    for (int figure = 0; figure < DOCTOR_FIGURES; figure++)
        host->past->figures.of[figure] = NAN;
    return host;
}

static struct open_host *host_of(struct results_reader *reader, struct open_launch *launch,
                                 const json_t *object)
{
    return host_named(reader, launch, field_text(reader, object, "host"));
}

static struct open_gpu *gpu_at(struct results_reader *reader, struct open_host *host,
                               const char *pci)
{
    enum { MAX_GPUS = 256 };
    for (int64_t i = 0; i < host->gpu_count; i++)
        if (host->gpus[i].pci == pci)
            return &host->gpus[i];
    if (host->gpu_count == MAX_GPUS)
        reader_refuse(reader, "a host has more than %d GPUs", MAX_GPUS);
    struct open_gpu *gpu = APPEND(host->gpus, host->gpu_count);
    *gpu = (struct open_gpu){.pci = pci};
    return gpu;
}

/* ---- The settings of a solve ---- */

/* A trial and a verdict use the same keys. There is no solve if a size is missing, or if the back
 * end or the ceiling is one of a later version. */
static struct past_solve read_settings(struct results_reader *reader, const json_t *object)
{
    struct past_solve solve = no_past_solve();
    const char *ceiling = field_text(reader, object, "ceiling");
    solve.n = field_whole(reader, object, "n", 1, MAX_VALUE);
    solve.nb = field_whole(reader, object, "nb", 1, MAX_VALUE);
    solve.p = (int)field_whole(reader, object, "p", 1, MAX_VALUE);
    solve.q = (int)field_whole(reader, object, "q", 1, MAX_VALUE / max64(solve.p, 1));
    solve.backend = index_among(field_text(reader, object, "backend"), backend_names, BACKEND_COUNT,
                                BACKEND_AUTO);
    solve.isa = index_among(field_text(reader, object, "isa"), isa_names, ISA_COUNT, ISA_UNKNOWN);
    solve.ceiling = index_among(ceiling, isa_names, ISA_COUNT, NO_CEILING);
    bool is_whole = solve.n > 0 && solve.nb > 0 && solve.p > 0 && solve.q > 0 &&
                    solve.backend != BACKEND_AUTO && (!ceiling || solve.ceiling >= ISA_SSE42);
    return is_whole ? solve : no_past_solve();
}

/* ---- The hosts ---- */

static bool is_given_baseline(struct results_reader *reader, const json_t *setup)
{
    const json_t *words = field_strings(reader, setup, "command_line");
    for (size_t i = 0; i < json_array_size(words); i++)
        if (starts_with(json_string_value(json_array_get(words, i)), "--baseline"))
            return true;
    return field_text(reader, field_of(reader, setup, "environment", JSON_OBJECT),
                      VARIABLE_PREFIX "BASELINE");
}

static void read_hardware(struct results_reader *reader, struct open_launch *launch,
                          const struct parsed_record *setup)
{
    struct list_walk hosts = list_walk_start(reader, setup, LIST_HOSTS);
    while (list_walk_next(reader, &hosts, NULL)) {
        struct past_host *host = host_of(reader, launch, hosts.item)->past;
        snprintf(host->cpu_model, NAME_SIZE, "%s",
                 or_blank(field_text(reader, hosts.item, "cpu_model")));
        host->packages = field_count(reader, hosts.item, "packages");
        host->cores = field_count(reader, hosts.item, "cores");
        host->ranks = field_count(reader, hosts.item, "ranks");
        host->memory_bytes = field_whole(reader, hosts.item, "memory_bytes", 0, INT64_C(1) << 56);
    }
    reader->launch->has_host_list = launch->host_count > 0;
    struct list_walk gpus = list_walk_start(reader, setup, LIST_GPUS);
    while (list_walk_next(reader, &gpus, NULL)) {
        struct open_gpu *gpu = gpu_at(reader, host_of(reader, launch, gpus.item),
                                      field_text(reader, gpus.item, "pci"));
        gpu->name = field_text(reader, gpus.item, "name");
        gpu->ranks = field_count(reader, gpus.item, "ranks");
        gpu->memory_bytes = field_whole(reader, gpus.item, "memory_bytes", 0, INT64_C(1) << 56);
    }
}

static void read_checks(struct results_reader *reader, struct open_launch *launch,
                        const json_t *doctor)
{
    static const enum benchmark benchmarks[DOCTOR_FIGURES] = {[DOCTOR_DGEMM] = BENCHMARK_DGEMM,
                                                              [DOCTOR_MEMORY] = BENCHMARK_MEMORY,
                                                              [DOCTOR_NETWORK] = BENCHMARK_NETWORK};
    struct past_host *host = host_of(reader, launch, doctor)->past;
    host->threads = field_count(reader, doctor, "threads");
    for (int i = 0; i < DOCTOR_FIGURES; i++)
        host->figures.of[i] = field_rate(reader, doctor, benchmark_keys[benchmarks[i]]);
    const json_t *settings = field_of(reader, doctor, "settings", JSON_OBJECT);
    for (int i = 0; i < SETTING_COUNT; i++)
        snprintf(host->settings.values[i], SETTING_SIZE, "%s",
                 or_blank(field_text(reader, settings, setting_words[i].key)));
    host->settings.swap_bytes = field_amount(reader, doctor, "swap_bytes");
    health_from_json(json_object_get(doctor, "health"), &host->health);
}

/* ---- Solves ---- */

static struct past_x read_x(struct results_reader *reader, const json_t *record)
{
    return (struct past_x){field_digest(reader, record, "x_class"),
                           field_digest(reader, record, "x_digest")};
}

static void add_x(struct open_launch *launch, struct past_x x, int64_t host)
{
    if (x.x_class)
        *APPEND(launch->xs, launch->x_count) = (struct given_x){x, host};
}

/* `solve` has the update's rate unless it is a row. */
static void add_solve(struct open_launch *launch, struct solves *solves, struct past_solve solve,
                      struct past_x x, int64_t host)
{
    if (solve.n != solves->settings.n)
        solves->count = 0, solves->has_rows = false;
    solves->settings = solve;
    solves->has_rows |= isnan(solve.update_gflops);
    if (!solves->has_rows)
        *APPEND(solves->update_gflops, solves->count) = solve.update_gflops;
    if (x.x_class != solves->x.x_class || x.digest != solves->x.digest)
        add_x(launch, solves->x = x, host);
}

static void add_own_solve(struct results_reader *reader, struct open_launch *launch,
                          const char *name, const char *pci, struct past_solve solve,
                          struct past_x x)
{
    struct open_host *host = host_named(reader, launch, name);
    add_solve(launch, pci ? &gpu_at(reader, host, pci)->solves : &host->solves, solve, x,
              host - launch->hosts);
}

static const char *cell_text(struct results_reader *reader, const json_t *columns,
                             const json_t *row, const char *column)
{
    for (size_t i = 0; i < json_array_size(columns); i++)
        if (is(json_string_value(json_array_get(columns, i)), column) &&
            json_is_string(json_array_get(row, i)))
            return keep(reader->results, json_string_value(json_array_get(row, i)));
    return NULL;
}

/* Under --json-detail hosts, a trial has its hosts in rows too. */
static void add_rows(struct results_reader *reader, struct open_launch *launch,
                     const struct parsed_record *record, struct past_solve solve, struct past_x x)
{
    const json_t *columns = field_strings(reader, record->fields, "host_columns");
    bool is_of_gpu = is(field_text(reader, record->fields, "stage"), "gpu");
    struct list_walk rows = list_walk_start(reader, record, LIST_HOSTS);
    if (rows.is_empty)
        add_x(launch, x, SEVERAL_HOSTS);
    rows.min_item_bytes = sizeof(struct saved_row) / 2;
    while (list_walk_next(reader, &rows, NULL)) {
        const char *pci = cell_text(reader, columns, rows.item, "pci");
        if (pci || !is_of_gpu)
            add_own_solve(reader, launch, cell_text(reader, columns, rows.item, "host"), pci, solve,
                          x);
    }
}

static void read_solve(struct results_reader *reader, struct open_launch *launch, const char *stage,
                       const struct parsed_record *record)
{
    struct past_solve solve = read_settings(reader, record->fields);
    struct past_x x = read_x(reader, record->fields);
    const json_t *all_ranks = field_of(reader, record->fields, "all_ranks", JSON_OBJECT);
    const char *host = NULL, *pci = NULL;
    struct list_walk ranks = list_walk_start(reader, record, LIST_RANKS);
    solve.update_gflops = ranks.is_empty ? field_rate(reader, all_ranks, "update_gflops") : 0;
    while (list_walk_next(reader, &ranks, NULL)) {
        host = field_text(reader, ranks.item, "host");
        pci = field_text(reader, field_of(reader, ranks.item, "gpu", JSON_OBJECT), "pci");
        solve.update_gflops += field_rate(reader, ranks.item, "update_gflops");
    }
    const struct saved_trial trial = {.stage = stage};
    if (trial_is_of_system(&trial))
        add_solve(launch, &launch->system, solve, x, SEVERAL_HOSTS);
    else if (!trial_is_of_one_host(&trial))
        add_x(launch, x, SEVERAL_HOSTS);
    else if (!host)
        add_rows(reader, launch, record, solve, x);
    else if (pci || !is(stage, "gpu"))
        add_own_solve(reader, launch, host, is(stage, "gpu") ? pci : NULL, solve, x);
}

/* ---- The verdict ---- */

/* Earlier versions have the settings only in the trials. */
static struct past_solve judged_solve(struct results_reader *reader, const json_t *object,
                                      struct solves *solves)
{
    struct past_solve solve = read_settings(reader, object);
    if (solve.n > 0) {
        solve.update_gflops = field_rate(reader, object, "update_gflops");
    } else if (!field_of(reader, object, "nb", JSON_REAL) &&
               (double)solves->settings.n == field_number(reader, object, "n")) {
        solve = solves->settings;
        solve.update_gflops =
            solves->has_rows ? NAN : median_of(solves->update_gflops, solves->count);
    }
    double median = field_rate(reader, object, "median_gflops");
    solve.gflops = isnan(median) ? field_rate(reader, object, "gflops") : median;
    solve.solves = field_count(reader, object, "solves");
    return solve.n > 0 && solve.gflops > 0 ? solve : no_past_solve();
}

/* Returns whether any of them has a rate. */
static bool read_judged_gpus(struct results_reader *reader, struct open_host *host,
                             const json_t *gpus)
{
    struct past_host *past = host->past;
    bool has_rate = false;
    for (size_t i = 0; i < json_array_size(gpus) && !reader->refused; i++) {
        const json_t *object = json_array_get(gpus, i);
        struct open_gpu *open = gpu_at(reader, host, field_text(reader, object, "pci"));
        struct past_gpu *gpu = APPEND(past->gpus, past->gpu_count);
        *gpu = (struct past_gpu){.ranks = open->ranks,
                                 .memory_bytes = open->memory_bytes,
                                 .solve = judged_solve(reader, object, &open->solves)};
        snprintf(gpu->pci, sizeof gpu->pci, "%s", or_blank(open->pci));
        snprintf(gpu->name, sizeof gpu->name, "%s", or_blank(open->name));
        has_rate |= gpu->solve.n > 0;
    }
    return has_rate;
}

static void read_judged_host(struct results_reader *reader, struct open_host *host,
                             const json_t *object)
{
    struct past_host *past = host->past;
    const char *status = field_text(reader, object, "status");
    int ranks = field_count(reader, object, "ranks"),
        threads = field_count(reader, object, "threads");
    if (host->is_judged)
        reader_refuse(reader, "the verdict has the host '%s' twice", past->name);
    host->is_judged = true;
    host->is_sound = status && !is(status, "wrong") && !is(status, "suspect");
    past->ranks = ranks > 0 ? ranks : past->ranks;
    past->threads = threads > 0 ? threads : past->threads;
    past->solve = judged_solve(reader, object, &host->solves);
    if (past->ranks > 0 && past->solve.p * past->solve.q > past->ranks)
        reader_refuse(reader, "the host '%s' has a grid of %d x %d, but only %d rank%s", past->name,
                      past->solve.p, past->solve.q, past->ranks, plural(past->ranks));
    bool has_gpu_rate =
        read_judged_gpus(reader, host, field_of(reader, object, "gpus", JSON_ARRAY));
    past->passed = is(status, "ok") && (past->solve.n > 0 || has_gpu_rate);
}

static void take_xs(const struct open_launch *launch, struct judged_launch *judged)
{
    bool all_are_sound = true;
    for (int64_t i = 0; i < launch->host_count; i++)
        all_are_sound &= launch->hosts[i].is_sound;
    for (int64_t i = 0; i < launch->x_count; i++) {
        int64_t host = launch->xs[i].host;
        *APPEND(judged->xs, judged->x_count) =
            (struct claimed_x){launch->xs[i].x, host >= 0 ? launch->hosts[host].is_sound
                                                          : host == SEVERAL_HOSTS && all_are_sound};
    }
}

static struct judged_launch judge(struct results_reader *reader, struct open_launch *launch,
                                  const struct parsed_record *verdict)
{
    const json_t *system = field_of(reader, verdict->fields, "system", JSON_OBJECT);
    struct judged_launch judged = {.index = reader->launch - reader->results->launches,
                                   .place = reader->launch->places->first_line,
                                   .had_baseline = reader->launch->is_given_baseline ||
                                                   field_text(reader, verdict->fields, "baseline"),
                                   .system = reader->launch->verdict == VERDICT_ACCEPTED
                                                 ? judged_solve(reader, system, &launch->system)
                                                 : no_past_solve(),
                                   .system_hosts = field_count(reader, system, "host_count")};
    judged.system_settings = field_text(reader, verdict->fields, "system_settings");
    const char *precision = field_text(reader, verdict->fields, "precision");
    judged.precision = precision ? precision : precision_names[PRECISION_FP64];
    struct list_walk hosts = list_walk_start(reader, verdict, LIST_HOSTS);
    while (list_walk_next(reader, &hosts, NULL))
        read_judged_host(reader, host_of(reader, launch, hosts.item), hosts.item);
    take_xs(launch, &judged);
    judged.hosts = allocate(launch->host_count, sizeof(struct past_host *));
    int64_t ranks = 0;
    for (int64_t i = 0; i < launch->host_count; i++) {
        struct open_host *host = &launch->hosts[i];
        if (!host->is_judged)
            continue;
        ranks += host->past->ranks;
        host->past->launch = judged.place;
        judged.hosts[judged.host_count++] = host->past;
        host->past = NULL;
    }
    /* An accepted system had all the hosts, though its grid may have left some ranks out. */
    judged.system_ranks = (int)max64(min64(ranks, MAX_VALUE), judged.system.p * judged.system.q);
    return judged;
}

bool read_until_judged(struct results_reader *reader, struct open_launches *open, const char *kind,
                       const struct parsed_record *record, struct judged_launch *judged)
{
    const json_t *fields = record->fields;
    if (is(kind, "setup")) {
        begin_setup(reader, fields);
        reader->launch->is_given_baseline = is_given_baseline(reader, fields);
        read_hardware(reader, *open_launch_of(reader, open), record);
    } else if (is(kind, "progress")) {
        read_stage(reader, fields);
    } else if (is(kind, "verdict")) {
        begin_verdict(reader, record);
        struct open_launch **launch = open_launch_of(reader, open);
        *judged = judge(reader, *launch, record);
        open_launch_free(*launch);
        *launch = NULL;
        return true;
    } else if (is(kind, "mismatch")) {
        add_x(*open_launch_of(reader, open), read_x(reader, fields), NO_HOST);
    } else if (is(kind, "doctor")) {
        read_checks(reader, *open_launch_of(reader, open), fields);
    } else if (is(kind, "trial") || is(kind, "solves")) {
        const char *stage = field_text(reader, fields, "stage");
        reader_launch(reader)->is_acceptance |= stage != NULL;
        if (stage && is(field_text(reader, fields, "status"), "passed"))
            read_solve(reader, *open_launch_of(reader, open), stage, record);
    }
    return false;
}
