/* The hosts and the fleets that fell against their own earlier runs, and what changed then. */
#include "base/host_list.h"
#include "sections.h"

/* ---- What changed ---- */

static void add_change(struct text *text, const char *name, const char *before, const char *after)
{
    if (before && after && strcmp(before, after) != 0)
        text_append(text, "%s%s was %s and is %s", *text->text ? "; " : "", name,
                    shortened(before, 100).text, shortened(after, 100).text);
}

static struct text changes_between(const struct trend_run *a, const struct trend_run *b)
{
    static const char *const software[][2] = {
        {"Program", "the program"}, {"MPI", "MPI"}, {"BLAS", "the BLAS"}, {"CUDA", "CUDA"}};
    struct text text = {""};
    for (int i = 0; i < SETTING_COUNT; i++)
        add_change(&text, setting_words[i].name, a->host->settings[i], b->host->settings[i]);
    add_change(&text, "the hardware", a->host->hardware, b->host->hardware);
    add_change(&text, "the instruction set", a->trial->isa, b->trial->isa);
    for (int64_t i = 0; i < COUNT_OF(software); i++)
        add_change(&text, software[i][1], setup_value(a->launch, software[i][0]),
                   setup_value(b->launch, software[i][0]));
    return text;
}

struct change {
    struct text words;  /* or "" */
    struct text remark; /* on when it happened, if not at the fall */
};

/* Noise may put a step a run or two from its cause, so the nearest change counts. */
static struct change change_at(const struct trend *trend, int64_t since, bool is_gradual)
{
    static const int offsets[] = {0, -1, 1, -2, 2};
    const struct trend_run *runs = trend->runs;
    struct change change = {{""}, {""}};
    if (is_gradual)
        return (struct change){changes_between(&runs[since], &runs[trend->count - 1]), {""}};
    for (int64_t i = 0; i < COUNT_OF(offsets) && !*change.words.text; i++) {
        int64_t at = since + offsets[i];
        if (at < 1 || at >= trend->count)
            continue;
        change.words = changes_between(&runs[at - 1], &runs[at]);
        if (i > 0 && *change.words.text)
            change.remark = text_printf(", from %s", day_text(runs[at].seconds).text);
    }
    return change;
}

/* ---- A host ---- */

struct text trend_name(const struct trend *trend)
{
    const struct trend_run *run = trend->runs;
    return text_printf("%s%s%s%s", shortened(run->host->name, NAME_SIZE).text,
                       run->gpu ? ", GPU " : "", shortened(or_blank(run->gpu), 32).text,
                       precision_text(precision_of(run->trial)).text);
}

static struct text since_text(double seconds, bool is_gradual)
{
    return text_printf("%s%s", day_text(seconds).text, is_gradual ? ", gradually" : "");
}

struct text fall_text(const struct trend *trend)
{
    const struct fall *fall = &trend->fall;
    struct change change = change_at(trend, fall->since, fall->is_gradual);
    return text_printf("%s fell from %.6g to %.6g GFLOP/s since %s%s%s%s", trend_name(trend).text,
                       fall->from, fall->to,
                       since_text(trend->runs[fall->since].seconds, fall->is_gradual).text,
                       *change.words.text ? "; " : "", change.words.text, change.remark.text);
}

bool fell_with_fleet(const struct trends *trends, const struct trend *trend)
{
    enum { NEAR_COLUMNS = 3 };
    const double near_share = 0.05;
    const struct fall *own = &trend->fall;
    if (!own->is_found)
        return false;
    const struct fall *all = &trends->fleets[trend->fleet].fall;
    int column = trend_column(trends, trend->runs[own->since].seconds);
    return all->is_found && own->to / own->from > all->to / all->from - near_share &&
           (own->is_gradual || all->is_gradual || llabs(column - all->since) <= NEAR_COLUMNS);
}

static int deepest_first(const void *first, const void *second)
{
    const struct trend *a = *(const struct trend *const *)first;
    const struct trend *b = *(const struct trend *const *)second;
    int order =
        ascending(&(double){a->fall.to / a->fall.from}, &(double){b->fall.to / b->fall.from});
    return order != 0 ? order : (a > b) - (a < b);
}

static void add_fall(struct table *table, const struct trend *trend, struct unit unit)
{
    const struct fall *fall = &trend->fall;
    struct change change = change_at(trend, fall->since, fall->is_gradual);
    table_add(table, BAD, "%s\t%" PRId64 "\t%s\t%s\t%s\t%s\t%s\t%s\t%s%s", trend_name(trend).text,
              trend->runs->trial->n, amount_in(unit, fall->from).text,
              amount_in(unit, fall->to).text, change_text(fall->to, fall->from).text,
              since_text(trend->runs[fall->since].seconds, fall->is_gradual).text,
              count_text(trend->count - fall->since).text,
              day_text(trend->runs[trend->count - 1].seconds).text,
              *change.words.text ? change.words.text : "nothing that the files tell",
              change.remark.text);
}

static void put_own_falls(const struct document *document, const struct trends *trends)
{
    size_t size = sizeof(struct trend *);
    const struct trend **fallen = allocate(trends->trend_count, size);
    int64_t count = 0;
    for (const struct trend *trend = trends->trends; trend < trends->trends + trends->trend_count;
         trend++)
        if (trend->fall.is_found && !fell_with_fleet(trends, trend))
            fallen[count++] = trend;
    qsort(fallen, (size_t)count, size, deepest_first);
    struct unit unit = rate_unit(count > 0 ? fallen[0]->fall.from : 0);
    struct table table =
        table_of("Host that fell\t>N\t>%s before\t>Now\t>Change\tSince\t>Runs since\t"
                 "Latest run\tWhat changed then",
                 unit.name);
    for (int64_t i = 0; i < min64(count, max_rows(document)); i++)
        add_fall(&table, fallen[i], unit);
    put_rows(document, &table, count, "falls");
    free(fallen);
}

/* ---- A fleet ---- */

struct text solves_text(const struct trend *trend)
{
    const struct saved_trial *trial = trend->runs->trial;
    struct text line = problem_text(trial);
    if (trial->threads > 0)
        text_append(&line, ", %s thread%s a rank", figure_text(trial->threads, 0).text,
                    trial->threads == 1 ? "" : "s");
    if (trial->ceiling)
        text_append(&line, ", ceiling %s", shortened(trial->ceiling, 24).text);
    if (trend->runs->gpu)
        text_append(&line, ", on each GPU");
    return line;
}

/* The first of its runs that is not before the column, or `count`. */
static int64_t run_at(const struct trends *trends, const struct trend *trend, int64_t column)
{
    int64_t run = 0;
    while (run < trend->count && trend_column(trends, trend->runs[run].seconds) < column)
        run++;
    return run;
}

/* Gives the commonest change among its hosts. */
static struct text fleet_change_text(const struct trends *trends, const struct fleet *fleet)
{
    struct text line = {"Nothing that the files tell changed then."};
    json_t *counts = json_object();
    const char *counted = NULL;
    int64_t most = 0;
    for (int64_t i = 0; i < fleet->count; i++) {
        const struct trend *trend = fleet->trends[i];
        int64_t since = run_at(trends, trend, fleet->fall.since);
        if (since == trend->count || trend->runs->host->name == counted)
            continue;
        counted = trend->runs->host->name;
        struct text words = change_at(trend, since, fleet->fall.is_gradual).words;
        if (*words.text && count_up(counts, words.text) > most)
            line = text_printf("On %s of them, %s.", count_text(++most).text, words.text);
    }
    json_decref(counts);
    return line;
}

struct text fleet_fall_text(const struct trends *trends, const struct fleet *fleet)
{
    const struct fall *fall = &fleet->fall;
    double since = trends->first_seconds + (double)fall->since * trends->column_seconds;
    return text_printf(
        "The median of %s hosts fell by %s since %s (%s). %s", count_text(fleet->host_count).text,
        percent_text(1 - fall->to / fall->from).text, since_text(since, fall->is_gradual).text,
        solves_text(fleet->trends[0]).text, fleet_change_text(trends, fleet).text);
}

static void put_fleet_fall(const struct document *document, const struct trends *trends,
                           const struct fleet *fleet)
{
    const char **names = allocate(fleet->count, sizeof *names);
    int64_t count = 0;
    for (int64_t i = 0; i < fleet->count; i++)
        if (fell_with_fleet(trends, fleet->trends[i]))
            names[count++] = fleet->trends[i]->runs->host->name;
    put_caveat(document, "%s", fleet_fall_text(trends, fleet).text);
    if (count > 0)
        put_element(document, "p",
                    "These fell by about as much, and by more than their own noise explains: %s",
                    host_list_text(names, count, LIST_BYTES).text);
    free(names);
}

/* ---- All of them ---- */

bool trend_host_fell(const struct trend_host *host)
{
    bool fell = false;
    for (int64_t i = 0; i < host->trend_count; i++)
        fell |= host->trends[i].fall.is_found;
    return fell;
}

struct text trend_hosts_text(const struct trends *trends,
                             bool (*is_named)(const struct trend_host *))
{
    const char **names = allocate(trends->host_count, sizeof *names);
    int64_t count = 0;
    for (int64_t i = 0; i < trends->host_count; i++)
        if (is_named(&trends->hosts[i]))
            names[count++] = trends->hosts[i].name;
    struct text list = host_list_text(names, count, LIST_BYTES);
    free(names);
    return list;
}

void put_falls_in_brief(const struct document *document, const struct trends *trends)
{
    struct text fallen = trend_hosts_text(trends, trend_host_fell);
    for (int64_t i = 0, listed = 0; i < trends->fleet_count && listed < COLOURS; i++) {
        const struct fleet *fleet = &trends->fleets[i];
        listed += fleet->fall.is_found;
        if (fleet->fall.is_found)
            put_caveat(document, "The median of %s hosts fell by %s.",
                       count_text(fleet->host_count).text,
                       percent_text(1 - fleet->fall.to / fleet->fall.from).text);
    }
    if (*fallen.text)
        put_caveat(document, "Fell against their own earlier runs: %s", fallen.text);
}

void put_falls(const struct document *document, const struct trends *trends)
{
    for (int64_t i = 0, listed = 0; i < trends->fleet_count && listed < max_rows(document); i++) {
        listed += trends->fleets[i].fall.is_found;
        if (trends->fleets[i].fall.is_found)
            put_fleet_fall(document, trends, &trends->fleets[i]);
    }
    put_own_falls(document, trends);
    if (!*trend_hosts_text(trends, trend_host_fell).text)
        put_element(
            document, "p",
            "No host by itself fell by %.0f%% or more, and by more than its noise explains. "
            "With few runs, even a large fall can pass for noise, so look at the trends too.",
            100 * MIN_FALL);
}
