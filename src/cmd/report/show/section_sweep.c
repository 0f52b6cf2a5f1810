/* A launch's trials: as rate against N, as a map of NB and grid, and as a table. */
#include "sections.h"

static bool run_alike(const struct saved_trial *a, const struct saved_trial *b)
{
    return a->backend == b->backend && trials_share_level(a, b) &&
           is(precision_of(a), precision_of(b));
}

/* ---- Rate against N ---- */

bool has_several_sizes(const struct saved_launch *launch)
{
    /* With -m, each precision has one N of its own. */
    for (int64_t i = 0; i < launch->score_count; i++) {
        const struct saved_score *score = score_in(launch, precision_of(launch->by_size[i]));
        if (launch->by_size[i]->n != (score ? score->trial : launch->by_size[0])->n)
            return true;
    }
    return false;
}

struct plot plot_against_size(const char *title)
{
    return (struct plot){
        .title = title, .x_name = "N", .from_zero = true, .x_is_whole = true, .x_may_be_log = true};
}

void trace_best_by_size(struct curve *curve, const struct saved_launch *launch,
                        const char *precision, const struct saved_trial *like)
{
    int64_t last = -1;
    for (int64_t i = 0; i < launch->score_count; i++) {
        const struct saved_trial *trial = launch->by_size[i];
        if (trial->n != last && is(precision_of(trial), precision) &&
            (!like || run_alike(trial, like))) {
            curve_add(curve, (double)trial->n, trial->gflops);
            last = trial->n;
        }
    }
    curve->has_line = true;
    curve->has_dots = curve->count <= MAX_BARS;
}

static void draw_sizes(const struct document *document, const struct saved_launch *launch)
{
    struct plot plot = plot_against_size("Rate against N");
    plot.is_wide = true;
    plot.curves[0] = (struct curve){{"Each trial that passed"}, COLOUR_GREY, .has_dots = true};
    plot.curves[MAX_CURVES - 1] = (struct curve){{"Failed"}, COLOUR_BAD, .has_dots = true};
    const struct saved_trial *kinds[COLOURS];
    int kind_count = 0;
    for (int64_t i = 0; i < launch->trial_count; i++) {
        const struct saved_trial *trial = &launch->trials[i];
        if (trial_is_of_system(trial) && is(trial->status, "failed"))
            curve_add(&plot.curves[MAX_CURVES - 1], (double)trial->n, trial->gflops);
        if (!trial_scores(trial))
            continue;
        curve_add(&plot.curves[0], (double)trial->n, trial->gflops);
        int kind = 0;
        while (kind < kind_count && !run_alike(kinds[kind], trial))
            kind++;
        if (kind == kind_count && kind < COLOURS)
            kinds[kind_count++] = trial;
    }
    for (int kind = 0; kind < kind_count; kind++) {
        struct curve *curve = &plot.curves[1 + kind];
        curve->colour = kind;
        curve->name = text_printf("Best%s%s%s%s %s", launch->has_mxp ? " in " : "",
                                  shortened(precision_cell(launch, kinds[kind]), 16).text,
                                  kinds[kind]->backend ? ": " : "",
                                  shortened(or_blank(kinds[kind]->backend), 22).text,
                                  level_text(kinds[kind]).text);
        trace_best_by_size(curve, launch, precision_of(kinds[kind]), kinds[kind]);
    }
    put_plot(document, &plot);
}

/* ---- The map ---- */

enum { MAX_BLOCKS = 12, MAX_GRIDS = 16, CELL_HEIGHT = 26 };

/* The block sizes and grids of the fastest trials of one N, in ascending order. */
struct heat_map {
    int64_t blocks[MAX_BLOCKS], grids[MAX_GRIDS];
    int block_count, grid_count;
    bool is_partial;
    double gflops[MAX_GRIDS][MAX_BLOCKS];
    bool failed[MAX_GRIDS][MAX_BLOCKS];
};

static int64_t grid_key(const struct saved_trial *trial)
{
    return trial->p * (MAX_VALUE + 1) + trial->q;
}

static int index_of(const int64_t *keys, int count, int64_t key)
{
    int index = 0;
    while (index < count && keys[index] != key)
        index++;
    return index;
}

/* Inserts the key in order. Returns false if it is new and there is no room. */
static bool insert_key(int64_t *keys, int *count, int max, int64_t key)
{
    if (index_of(keys, *count, key) < *count)
        return true;
    if (*count == max)
        return false;
    int index = (*count)++;
    for (; index > 0 && keys[index - 1] > key; index--)
        keys[index] = keys[index - 1];
    keys[index] = key;
    return true;
}

static void map_add(struct heat_map *map, const struct saved_trial *trial,
                    const struct saved_trial *best)
{
    if (trial->n == best->n && run_alike(trial, best)) {
        map->is_partial |= !insert_key(map->blocks, &map->block_count, MAX_BLOCKS, trial->nb);
        map->is_partial |= !insert_key(map->grids, &map->grid_count, MAX_GRIDS, grid_key(trial));
    }
}

static struct heat_map map_of(const struct saved_launch *launch, const struct saved_trial *best)
{
    struct heat_map map = {0};
    const struct saved_trial *end = launch->trials + launch->trial_count;
    for (int64_t i = 0; i < launch->score_count; i++)
        map_add(&map, launch->by_size[i], best);
    for (const struct saved_trial *trial = launch->trials; trial < end; trial++)
        if (trial_is_of_system(trial) && is(trial->status, "failed"))
            map_add(&map, trial, best);
    for (const struct saved_trial *trial = launch->trials; trial < end; trial++) {
        int row = index_of(map.grids, map.grid_count, grid_key(trial));
        int column = index_of(map.blocks, map.block_count, trial->nb);
        if (trial->n != best->n || !run_alike(trial, best) || !trial_is_of_system(trial) ||
            row == map.grid_count || column == map.block_count)
            continue;
        map.failed[row][column] |= is(trial->status, "failed");
        if (trial_scores(trial))
            map.gflops[row][column] = fmax(map.gflops[row][column], trial->gflops);
    }
    return map;
}

/* The shades span 20% below the best, so that noise does not look like a difference. */
static void draw_cell(const struct document *document, double x, double y, double width,
                      double gflops, double best, bool failed)
{
    double depth = gflops > 0 ? fmax(1 - fmax(1 - gflops / best, 0) / 0.2, 0) : 0;
    put_markup(document,
               "<rect x=\"%.1f\" y=\"%.0f\" width=\"%.1f\" height=\"%d\" "
               "fill=\"hsl(203,%d%%,%.0f%%)\"%s/>",
               x + 1, y + 1, width - 2, CELL_HEIGHT - 2, gflops > 0 ? 85 : 0,
               gflops == best ? 28 : 96 - 36 * depth,
               failed ? " stroke=\"#c8322a\" stroke-width=\"2\"" : "");
    if (gflops > 0)
        chart_text(document, x + width / 2, y + 17, gflops == best ? "middle light best" : "middle",
                   amount_in(rate_unit(best), gflops).text);
    else if (failed)
        chart_text(document, x + width / 2, y + 17, "middle bad", "failed");
}

static void draw_map(const struct document *document, const struct saved_launch *launch,
                     const struct saved_trial *best, const struct heat_map *map)
{
    enum { LEFT = 76, TOP = 22, WIDEST_CELL = 110 };
    struct text title = text_printf("Best %s by NB and grid at N = %" PRId64,
                                    rate_unit(best->gflops).name, best->n);
    if (best->backend)
        text_append(&title, ", %s %s", shortened(best->backend, 24).text, level_text(best).text);
    text_append(&title, "%s", precision_text(precision_of(best)).text);
    double width = fmin((double)(WIDE_CHART - LEFT) / map->block_count, WIDEST_CELL);
    chart_open(document, title.text, FRAME_WIDE, TOP + CELL_HEIGHT * map->grid_count + 1);
    chart_text(document, LEFT - 8, TOP - 7, "end faint", "Grid \\ NB");
    for (int column = 0; column < map->block_count; column++)
        chart_text(document, LEFT + (column + 0.5) * width, TOP - 7, "middle",
                   count_text(map->blocks[column]).text);
    for (int row = 0; row < map->grid_count; row++) {
        struct text grid = text_printf("%" PRId64 " x %" PRId64, map->grids[row] / (MAX_VALUE + 1),
                                       map->grids[row] % (MAX_VALUE + 1));
        chart_text(document, LEFT - 8, TOP + CELL_HEIGHT * row + 17, "end", grid.text);
        for (int column = 0; column < map->block_count; column++)
            draw_cell(document, LEFT + column * width, TOP + CELL_HEIGHT * row, width,
                      map->gflops[row][column], best->gflops, map->failed[row][column]);
    }
    chart_close(document);
    put_note(document, "Darker is faster, down to 20%% below the score.%s%s",
             count_trials(launch, "failed") > 0 ? " A red frame marks a failed trial." : "",
             map->is_partial ? " Only the sizes and grids of the fastest trials are shown." : "");
}

void put_sweep(const struct document *document, const struct saved_launch *launch)
{
    if (!document->is_page || !launch->best)
        return;
    struct heat_map maps[MAX_PRECISIONS];
    bool has_sizes = has_several_sizes(launch), has_map = false;
    for (int i = 0; i < launch->precision_count; i++) {
        maps[i] = map_of(launch, launch->scores[i].trial);
        has_map |= maps[i].block_count * maps[i].grid_count > 1;
    }
    if (!has_sizes && !has_map)
        return;
    put_section(document, "sweep", "The sweep");
    if (has_sizes)
        draw_sizes(document, launch);
    for (int i = 0; i < launch->precision_count; i++)
        if (maps[i].block_count * maps[i].grid_count > 1)
            draw_map(document, launch, launch->scores[i].trial, &maps[i]);
    put_end(document);
}

/* ---- The table ---- */

static void add_trial(struct table *table, const struct saved_launch *launch,
                      const struct saved_trial *trial, struct unit unit)
{
    bool ran = !is(trial->status, "skipped") && !is(trial->status, "planned");
    bool is_one_host = trial_is_of_one_host(trial) && trial->host >= 0;
    bool is_best = is_score(launch, trial);
    struct text figures = {"\t\t\t"};
    if (ran) {
        figures = text_printf(
            "%s\t%s\t%s\t%s", amount_text(trial->seconds).text, amount_in(unit, trial->gflops).text,
            trial->backend ? percent_text(trial->gflops / trial->peak_gflops).text : "",
            residual_text(trial->residual).text);
    }
    struct text part = {""};
    if (saved_trial_is_partial(trial))
        part = text_printf(" (partial, %s done)", done_text(trial->share_done).text);
    table_add(table,
              is_best                       ? GOOD
              : is(trial->status, "passed") ? PLAIN
              : is(trial->status, "failed") ? BAD
                                            : DOUBTFUL,
              "%" PRId64 "\t%s%s%s\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "x%" PRId64
              "\t%s\t%s%s%s\t%s\t%s\t%s%s%s%s%s%s",
              trial->number, or_blank(trial->stage), is_one_host ? " " : "",
              is_one_host ? launch->hosts[trial->host].name : "", trial->n, trial->nb, trial->p,
              trial->q, or_blank(trial->variant), or_blank(trial->backend),
              *level_text(trial).text ? " " : "", level_text(trial).text,
              precision_cell(launch, trial), figures.text, trial->status,
              !is_best              ? ""
              : trial_is_mxp(trial) ? ", MxP score"
                                    : ", the score",
              trial->breaches > 0 ? ", above its ceiling" : "", trial->reason ? ": " : "",
              or_blank(trial->reason), part.text);
}

static double share_of_score(const struct saved_launch *launch, const struct saved_trial *trial)
{
    const struct saved_score *score = score_in(launch, precision_of(trial));
    return trial->gflops / (score ? score->trial->gflops : 1);
}

/* If there are many trials, it chooses those nearest to the score of their precision, and the first
 * few of each other status. */
static struct saved_trial *choose_rows(const struct saved_launch *launch, int64_t max,
                                       int64_t *count)
{
    enum { FASTEST = 15, OF_EACH_KIND = 15 };
    struct saved_trial *listed = NULL;
    double *rates = allocate(launch->score_count, sizeof *rates);
    for (int64_t i = 0; i < launch->score_count; i++)
        rates[i] = share_of_score(launch, launch->by_size[i]);
    qsort(rates, (size_t)launch->score_count, sizeof *rates, ascending);
    double min = rates[max64(launch->score_count - FASTEST, 0)];
    free(rates);

    json_t *counts = json_object();
    for (int64_t i = 0; i < launch->trial_count; i++) {
        const struct saved_trial *trial = &launch->trials[i];
        bool stands_out = trial_scores(trial) ? share_of_score(launch, trial) >= min
                                              : !is(trial->status, "passed") || trial->breaches > 0;
        for (int64_t k = 0; k < trial_known_solves(trial) &&
                            (launch->solve_count <= max || is_score(launch, trial) ||
                             (stands_out && count_up(counts, trial->status) <= OF_EACH_KIND));
             k++)
            *APPEND(listed, *count) = trial_solve(trial, k);
    }
    json_decref(counts);
    return listed;
}

/* An acceptance lists hosts beside a system that is far faster, so the unit suits the median. */
static struct unit unit_of_rows(const struct saved_trial *listed, int64_t count)
{
    double *rates = allocate(count, sizeof *rates);
    for (int64_t i = 0; i < count; i++)
        rates[i] = listed[i].gflops;
    struct unit unit = rate_unit(spread_of(rates, count).median);
    free(rates);
    return unit;
}

void put_trials(const struct document *document, const struct saved_launch *launch)
{
    enum { MAX_LISTED_IN_FULL = 60 };
    if (launch->trial_count == 0)
        return;
    int64_t count = 0;
    struct saved_trial *listed = choose_rows(launch, MAX_LISTED_IN_FULL, &count);
    if (count == 0) /* Many solves of single hosts, which all passed. */
        return;
    struct unit unit = unit_of_rows(listed, count);
    struct table table =
        table_of(">#\tStage\t>N\t>NB\t>Grid\tVariant\tBack end\tPrecision\t>Seconds\t>%s\t"
                 ">Of peak\t>Residual\tStatus",
                 unit.name);
    /* Beside the other columns, a page has no room for these. */
    struct table refinements = table_of(">#\tPrecision\t>%s\t" REFINEMENT_HEADINGS, unit.name);
    bool has_gpu = false;
    for (int64_t i = 0; i < count; i++) {
        add_trial(&table, launch, &listed[i], unit);
        if (trial_is_mxp(&listed[i]) && (listed[i].iterations >= 0 || listed[i].lu_gflops > 0))
            table_add(&refinements, is(listed[i].status, "failed") ? BAD : PLAIN,
                      "%" PRId64 "\t%s\t%s\t%s", listed[i].number, listed[i].precision,
                      amount_in(unit, listed[i].gflops).text,
                      refinement_cells(&listed[i], unit).text);
        has_gpu |= is(listed[i].backend, "cuda");
    }
    free(listed);
    put_section(document, "trials",
                launch->solve_count <= MAX_LISTED_IN_FULL
                    ? "Trials"
                    : "The fastest trials, and those that did not pass");
    put_rows(document, &table, launch->solve_count, "trials");
    if (refinements.count > 1)
        put_element(document, "p class=lead", "The refinement of those in mixed precision:");
    put_table(document, &refinements);
    if (has_gpu)
        put_note(document, "On cuda the peak is the measured rate of %s, not the data sheet's.",
                 launch->has_mxp ? "GEMM in the trial's precision" : "DGEMM");
    put_end(document);
}
