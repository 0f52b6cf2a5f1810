/* Several launches side by side, with what differs between them. */
#include "sections.h"

/* ---- Scores ---- */

static struct unit unit_of_scores(const struct selection *shown)
{
    double min = NAN;
    for (int i = 0; i < shown->count; i++)
        min = fmin(min, shown->launches[i]->best ? shown->launches[i]->best->gflops : NAN);
    return rate_unit(min);
}

/* The first score of its precision that compares with it, which may be itself. With `any`, the
 * number of hosts does not count. */
static const struct saved_score *base_of(const struct results *results,
                                         const struct saved_score *score, bool any)
{
    for (const struct saved_launch *launch = results->launches; launch < score->launch; launch++) {
        const struct saved_score *base = score_in(launch, precision_of(score->trial));
        if (base && (any || scores_compare(base, score)))
            return base;
    }
    return score;
}

/* The table of scores, and what is to be said below it. */
struct score_table {
    struct table table;
    struct unit unit;
    bool has_mxp, sizes_differ, hosts_differ, lacks_precision;
    const struct saved_score *other_base; /* that is not the first of its precision */
};

static bool are_of_one_size(const struct saved_score *a, const struct saved_score *b)
{
    return score_hosts(a) > 0 && score_hosts(b) > 0
               ? score_hosts(a) == score_hosts(b)
               : a->trial->p * a->trial->q == b->trial->p * b->trial->q;
}

static struct text score_cells(struct score_table *scores, const struct results *results,
                               const struct saved_score *score)
{
    const struct saved_score *base = base_of(results, score, false);
    const struct saved_trial *trial = score->trial;
    scores->sizes_differ |= trial->n != base->trial->n;
    scores->hosts_differ |= !are_of_one_size(score, base);
    scores->lacks_precision |= score != base && is(trial->precision, UNKNOWN_PRECISION);
    if (base != base_of(results, score, true))
        scores->other_base = base;
    return text_printf("%s\t%s\t%s\t%s\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "x%" PRId64 "\t%s %s",
                       scores->has_mxp ? shortened(precision_of(trial), 16).text : "",
                       amount_in(scores->unit, trial->gflops).text,
                       score == base ? "" : change_text(trial->gflops, base->trial->gflops).text,
                       score->host_count > 0 ? count_text(score->host_count).text : "", trial->n,
                       trial->nb, trial->p, trial->q, shortened(or_blank(trial->backend), 24).text,
                       level_text(trial).text);
}

/* It has a row for each precision that it scored in. */
static void add_launch(struct score_table *scores, const struct results *results,
                       const struct saved_launch *launch)
{
    struct headline headline = headline_of(launch);
    struct text cells =
        launch->best ? score_cells(scores, results, launch->scores)
                     : text_printf("\t%s\t\t\t\t\t\t", launch->is_check            ? "check"
                                                       : launch->is_hosts_only     ? "hosts only"
                                                       : launch_is_preview(launch) ? "preview"
                                                                                   : "none");
    int64_t failures = launch_failures(launch);
    table_add(&scores->table, headline.highlight, "%s\t%s\t%s\t%s\t%s", launch->name,
              time_text(launch->started).text, cells.text,
              failures > 0 ? count_text(failures).text : "",
              launch->is_acceptance || ending_words(launch) || launch_is_preview(launch)
                  ? headline.words.text
                  : "");
    for (int i = 1; i < launch->precision_count; i++)
        table_add(&scores->table, headline.highlight, "\t\t%s",
                  score_cells(scores, results, &launch->scores[i]).text);
}

static void put_scores(const struct document *document, const struct results *results,
                       const struct selection *shown)
{
    struct score_table scores = {.unit = unit_of_scores(shown)};
    scores.table =
        table_of("Launch\tStarted\tPrecision\t>%s\t>Change\t>Hosts\t>N\t>NB\t>Grid\tBack end\t"
                 ">Failures\tVerdict",
                 scores.unit.name);
    for (int64_t i = 0; i < results->launch_count; i++)
        scores.has_mxp |= results->launches[i].has_mxp;
    json_t *precisions = json_object();
    int64_t listed = 0;
    for (int64_t i = 0; i < results->launch_count; i++) {
        const struct saved_launch *launch = &results->launches[i];
        bool is_first = launch->best && json_object_size(precisions) < MAX_PRECISIONS &&
                        count_up(precisions, launch->precision) == 1;
        if (is_first || i >= results->launch_count - max_rows(document))
            add_launch(&scores, results, launch), listed++;
    }
    json_decref(precisions);
    put_table(document, &scores.table);
    put_listed(document, listed, results->launch_count, "launches");
    if (scores.has_mxp)
        put_note(
            document,
            "A change is from the first score in the same precision. Any but fp64 is HPL-MxP.");
    if (scores.lacks_precision)
        put_caveat(document,
                   "Some logs do not name their mixed precision, which may differ between them.");
    if (scores.sizes_differ)
        put_caveat(document, "These scores are for different N, and the rate grows with N.");
    if (scores.hosts_differ)
        put_caveat(document, "These scores are for different numbers of hosts or ranks.");
    if (scores.other_base)
        put_caveat(document,
                   "The score of one host is not compared with that of several, so changes are "
                   "from %s or from %s.",
                   base_of(results, scores.other_base, true)->launch->name,
                   scores.other_base->launch->name);
    if (shown->count < results->launch_count)
        put_note(document, "Reported in full below: %d of the launches.", shown->count);
}

/* The launches whose score in that precision compares with that of the most hosts, and those that
 * failed to score in it. */
static struct selection comparable_launches(const struct selection *shown, const char *precision)
{
    const struct saved_score *largest = NULL;
    struct selection drawn = {0};
    for (int i = 0; i < shown->count; i++) {
        const struct saved_score *score = score_in(shown->launches[i], precision);
        if (score && (!largest || score_hosts(score) > score_hosts(largest)))
            largest = score;
    }
    for (int i = 0; largest && i < shown->count; i++) {
        const struct saved_launch *launch = shown->launches[i];
        const struct saved_score *score = score_in(launch, precision);
        if (score ? scores_compare(score, largest)
                  : is(launch->precision, precision) && !launch->is_check &&
                        !launch->is_hosts_only && !launch_is_preview(launch))
            drawn.launches[drawn.count++] = launch;
    }
    return drawn;
}

static void draw_scores(const struct document *document, const struct selection *shown,
                        const char *precision)
{
    struct unit unit = unit_of_scores(shown);
    struct text words = precision_text(precision);
    struct text title = text_printf("%s, %s%s", is_mxp(precision) ? "HPL-MxP score" : "Score",
                                    unit.name, words.text);
    struct bars bars = {.title = title.text, .is_wide = true};
    for (int i = 0; i < shown->count; i++) {
        const struct saved_launch *launch = shown->launches[i];
        const struct saved_score *score = score_in(launch, precision);
        double gflops = score ? score->trial->gflops : NAN;
        bars_add(&bars, launch->name, gflops, score ? amount_in(unit, gflops).text : "none")
            ->colour = i;
        bars.is_wide &= !has_several_sizes(launch);
    }
    put_bars(document, &bars);
    if (bars.is_wide)
        return;
    title = text_printf("Best rate against N%s", words.text);
    struct plot plot = plot_against_size(title.text);
    for (int i = 0; i < shown->count; i++) {
        plot.curves[i] = (struct curve){shortened(shown->launches[i]->name, 24), .colour = i};
        trace_best_by_size(&plot.curves[i], shown->launches[i], precision, NULL);
    }
    put_plot(document, &plot);
}

static void draw_each_precision(const struct document *document, const struct selection *shown)
{
    json_t *seen = json_object();
    for (int i = 0; i < shown->count; i++) {
        for (int k = 0; k < shown->launches[i]->precision_count; k++) {
            const char *precision = precision_of(shown->launches[i]->scores[k].trial);
            struct selection drawn = comparable_launches(shown, precision);
            if (count_up(seen, precision) == 1 && drawn.count > 1)
                draw_scores(document, &drawn, precision);
        }
    }
    json_decref(seen);
}

/* ---- Set-ups ---- */

enum { MAX_VALUE_BYTES = 1800 };

/* Returns NULL if the value is unknown. It returns "none" if the launch's setup record lacks a
 * setting that another launch's setup record has. Settings that `doctor` read are never "none", and
 * nor is the build, which earlier versions did not record. */
static const char *setting_of(const struct selection *shown, int which, const char *label)
{
    const struct saved_launch *launch = shown->launches[which];
    const char *value = setup_value(launch, label);
    bool is_of_build = is(label, "Commit") || starts_with(label, "Compiler");
    for (int i = 0; i < shown->count && !value && launch->has_setup && !is_of_build; i++) {
        const struct saved_launch *other = shown->launches[i];
        if (other->has_setup && json_object_get(other->setup, label) &&
            !json_object_get(other->settings, label))
            value = "none";
    }
    return value;
}

static bool differs(const struct selection *shown, const char *label)
{
    const char *first = NULL;
    for (int i = 0; i < shown->count; i++) {
        const char *value = setting_of(shown, i, label);
        if (first && value && !is(value, first))
            return true;
        first = first ? first : value;
    }
    return false;
}

/* Gives a column to each launch from `first` up to `end`. */
static void put_side_by_side(const struct document *document, const struct selection *shown,
                             json_t *labels, int first, int end)
{
    struct table table = {0};
    const char *label = NULL;
    const json_t *unused = NULL;
    struct memory_stream row;
    memory_stream_open(&row);
    for (int i = first; i < end; i++)
        fprintf(row.stream, "\t %s", shown->launches[i]->name);
    table_add_cells(&table, "Setting", &row);
    json_object_foreach (labels, label, unused) {
        memory_stream_open(&row);
        for (int i = first; i < end; i++)
            fprintf(row.stream, "\t%s",
                    shortened(or_unknown(setting_of(shown, i, label)), MAX_VALUE_BYTES).text);
        table_add_cells(&table, label, &row);
    }
    put_table(document, &table);
}

/* A terminal cannot wrap a column, so there the values go one below the other. */
static void put_one_by_one(const struct document *document, const struct selection *shown,
                           json_t *labels)
{
    const char *label = NULL;
    const json_t *unused = NULL;
    struct table table = table_of("Setting\tLaunch\tValue");
    json_object_foreach (labels, label, unused) {
        for (int i = 0; i < shown->count; i++)
            table_add(&table, PLAIN, "%s\t%s\t%s", i == 0 ? label : "", shown->launches[i]->name,
                      shortened(or_unknown(setting_of(shown, i, label)), MAX_VALUE_BYTES).text);
    }
    put_table(document, &table);
}

static void put_differences(const struct document *document, const struct selection *shown)
{
    enum { COLUMNS = 4 };
    json_t *labels = json_object();
    const char *label = NULL;
    const json_t *unused = NULL;
    for (int i = 0; i < shown->count; i++)
        json_object_foreach (shown->launches[i]->setup, label, unused)
            if (differs(shown, label))
                json_object_set_new_nocheck(labels, label, json_null());
    put_section(document, "differences", "What differs in their set-up");
    if (json_object_size(labels) == 0)
        put_element(document, "p", "Nothing that the files tell.");
    else if (!document->is_page)
        put_one_by_one(document, shown, labels);
    for (int first = 0; document->is_page && first < shown->count; first += COLUMNS)
        put_side_by_side(document, shown, labels, first, (int)min64(first + COLUMNS, shown->count));
    put_end(document);
    json_decref(labels);
}

/* ---- Hosts ---- */

static bool same_gpus(const struct saved_host *a, const struct saved_host *b)
{
    bool same = a->gpu_count == b->gpu_count;
    for (int64_t i = 0; same && i < a->gpu_count; i++) {
        same = false;
        for (int64_t j = 0; j < b->gpu_count; j++)
            same |= a->gpu_uuids[i] == b->gpu_uuids[j];
    }
    return same;
}

/* `unit` is NULL if the rates of the two launches cannot be compared. */
static struct text state_text(const struct saved_host *host, const struct unit *unit)
{
    if (!host)
        return (struct text){"absent"};
    if (!host->status)
        return unit ? amount_in(*unit, host_rate(host)) : (struct text){"not marked"};
    struct text status = shortened(host->status, 24);
    return unit ? text_printf("%s, %s", amount_in(*unit, host_rate(host)).text, status.text)
                : status;
}

/* Counts the host in `changes` if it is marked or has changed, but lists only `max` hosts. */
static void add_change(struct table *table, const struct saved_host *before,
                       const struct saved_host *after, const struct unit *unit, int64_t *changes,
                       int64_t max)
{
    bool both = before && after;
    bool new_hardware =
        both && before->hardware && after->hardware && before->hardware != after->hardware;
    bool new_gpus = both && !same_gpus(before, after);
    if (both && !new_hardware && !new_gpus && !host_is_marked(before) && !host_is_marked(after))
        return;
    if (++*changes > max)
        return;
    table_add(table, after && host_is_marked(after) ? BAD : PLAIN, "%s\t%s\t%s\t%s\t%s%s%s%s",
              before ? before->name : after->name, state_text(before, unit).text,
              state_text(after, unit).text,
              both && unit ? change_text(host_rate(after), host_rate(before)).text : "",
              new_gpus ? "other GPUs. " : "", new_hardware ? before->hardware : "",
              new_hardware ? " became " : "", new_hardware ? after->hardware : "");
}

/* Compares the hosts of two launches, such as those before and after a repair. */
static void put_host_changes(const struct document *document, const struct saved_launch *before,
                             const struct saved_launch *after)
{
    /* A check may have solved on each GPU, where an acceptance used them all at once. */
    bool rates_compare =
        before->rate_source == after->rate_source && before->is_check == after->is_check &&
        before->has_medians == after->has_medians && after->rate_source != RATE_UNKNOWN &&
        is(host_rates_precision(before), host_rates_precision(after));
    struct unit of_after = rate_unit(after->host_rates.median);
    const struct unit *unit = rates_compare ? &of_after : NULL;
    /* A launch on one host says nothing of the others. */
    bool lists_absent = before->host_count > 1 && after->host_count > 1;
    int64_t changes = 0, common = 0, max = max_rows(document);
    struct table table = table_of("Host\t>Before\t>After\t>Change\tHardware");
    for (int64_t i = 0; i < before->host_count; i++) {
        const struct saved_host *later = launch_find_host(after, before->hosts[i].name);
        if (later || lists_absent)
            add_change(&table, &before->hosts[i], later, unit, &changes, max);
        common += later != NULL;
    }
    for (int64_t i = 0; lists_absent && i < after->host_count; i++)
        if (!launch_find_host(before, after->hosts[i].name))
            add_change(&table, NULL, &after->hosts[i], unit, &changes, max);
    if (common == 0 || changes == 0) {
        table_free(&table);
        return;
    }
    put_section(document, "changes", "Hosts that were marked, or that changed");
    struct text figures = {""};
    if (unit)
        figures =
            text_printf(" The figures are each host's %s%s, in %s%s.",
                        after->has_medians ? "median " : "", rate_source_texts[after->rate_source],
                        unit->name, precision_text(host_rates_precision(after)).text);
    put_element(document, "p", "From %s to %s.%s", before->name, after->name, figures.text);
    put_rows(document, &table, changes, "hosts");
    const struct saved_trial *a = before->rate_trial, *b = after->rate_trial;
    if (rates_compare && a && b && !(trials_are_alike(a, b) && trials_share_level(a, b)))
        put_caveat(
            document,
            "The figures come from different problems or settings, which change a rate too.");
    put_end(document);
}

/* Such a launch marks no host, so a slow one would seem to have been sound in it. */
static bool has_only_part_of_a_solve(const struct saved_launch *launch)
{
    return launch->rate_source == RATE_UNKNOWN && launch->fault_count == 0 &&
           (launch_is_preview(launch) || launch->unfinished || launch->partial);
}

void put_comparison(const struct document *document, const struct results *results,
                    const struct selection *shown)
{
    put_section(document, "launches", "Launches side by side");
    put_scores(document, results, shown);
    draw_each_precision(document, shown);
    put_end(document);
    put_differences(document, shown);
    const struct saved_launch *first = NULL, *last = NULL;
    for (int i = 0; i < shown->count; i++) {
        if (!has_only_part_of_a_solve(shown->launches[i])) {
            last = shown->launches[i];
            first = first ? first : last;
        }
    }
    if (first == last)
        return;
    /* A shell's *.json puts after.json first. */
    bool backwards = launch_began_before(last, first);
    put_host_changes(document, backwards ? last : first, backwards ? first : last);
}
