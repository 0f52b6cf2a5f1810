/* The trial that gave the score: over time, by phase, and against its limits. */
#include "sections.h"

static void put_subject(const struct document *document, const struct saved_launch *launch,
                        const char *remark)
{
    const struct saved_trial *trial = launch->featured;
    put_element(document, "p", "Trial %" PRId64 " (%s): %s.%s", trial->number,
                trial == launch->best ? "the score" : trial->status, problem_text(trial).text,
                remark);
}

/* ---- Over time ---- */

static double measured_seconds(const struct saved_trial *trial)
{
    return saved_trial_is_partial(trial) ? trial->partial_seconds : trial->seconds;
}

/* `series` may be NULL. */
static void trace_series(struct curve *curve, const struct saved_trial *trial, const float *series,
                         double scale)
{
    int known = 0;
    for (int point = 0; point < SERIES_POINTS; point++) {
        double value = series ? series[point] : NAN;
        curve_add(curve,
                  (point + 0.5) * trial->step_seconds / time_unit(measured_seconds(trial)).size,
                  scale * value);
        known += !isnan(value);
    }
    curve->has_line = true;
    /* A full series has at least half the points; fewer leave a line with gaps, or a short one. */
    curve->has_dots = known < SERIES_POINTS / 2;
}

void draw_solve(const struct document *document, const struct saved_trial *trial)
{
    bool is_partial = saved_trial_is_partial(trial);
    struct unit unit = time_unit(measured_seconds(trial));
    struct text x_name = text_printf("%s into the solve", unit.name);
    const struct plot frame = {
        .x_name = x_name.text, .from_zero = true, .x_end = measured_seconds(trial) / unit.size};
    struct plot rate = frame, clock = frame, power = frame;
    rate.title = is_partial ? "Rate until the stop (partial)" : "Rate during the solve";
    rate.curves[0] = (struct curve){.name = {"All ranks"}};
    trace_series(&rate.curves[0], trial, trial->gflops_series, 1);
    put_plot(document, &rate);

    clock.title = is_partial ? "Clock until the stop (partial)" : "Clock during the solve";
    clock.y_name = "GHz";
    clock.curves[0] = (struct curve){{"Slowest core"}, .colour = 1};
    clock.curves[1] = (struct curve){{"Mean of the cores"}, .colour = 2};
    trace_series(&clock.curves[0], trial, trial->lowest_mhz_series, 1e-3);
    trace_series(&clock.curves[1], trial, trial->mhz_series, 1e-3);
    put_plot(document, &clock);

    power.title =
        is_partial ? "Power of processors and memory (partial)" : "Power of processors and memory";
    power.y_name = "Watts";
    trace_series(&power.curves[0], trial, trial->watts_series, 1);
    put_plot(document, &power);
}

static bool repeats(const struct saved_trial *trial, const struct saved_trial *best)
{
    return trial_scores(trial) && trials_are_alike(trial, best);
}

/* The index of the curve for the trial's level. `firsts` has the first trial of each level so far.
 * Levels for which no colour is left share the last curve. */
static int curve_of_level(const struct saved_trial *firsts[COLOURS],
                          const struct saved_trial *trial)
{
    int curve = 0;
    while (curve < COLOURS && firsts[curve] && !trials_share_level(firsts[curve], trial))
        curve++;
    if (curve < COLOURS && !firsts[curve])
        firsts[curve] = trial;
    return curve;
}

/* A single level needs no legend. */
static void name_levels(struct plot *plot, const struct saved_trial *firsts[COLOURS])
{
    for (int i = 0; firsts[1] && i <= COLOURS; i++) {
        struct curve *curve = &plot->curves[i];
        curve->has_dots = true;
        curve->colour = i < COLOURS ? i : COLOUR_GREY;
        if (curve->count > 0)
            curve->name = i < COLOURS ? level_text(firsts[i]) : (struct text){"Other levels"};
    }
}

/* From the start of the first trial to that of the last repeat; NaN if the clock went back. */
static double seconds_to_last_repeat(const struct saved_launch *launch)
{
    double origin = epoch_seconds(launch->trials->started), end = origin;
    for (int64_t i = 0; i < launch->trial_count; i++) {
        if (!repeats(&launch->trials[i], launch->best))
            continue;
        double started = epoch_seconds(launch->trials[i].started);
        if (started < end)
            return NAN;
        end = fmax(end, started);
    }
    return end - origin;
}

/* Repeats come from a burn-in, from --repeat or from a list of levels. */
static void draw_repeats(const struct document *document, const struct saved_launch *launch)
{
    /* Start times are whole seconds, so a short launch is plotted by the number of the trial. */
    double origin = epoch_seconds(launch->trials->started),
           seconds = seconds_to_last_repeat(launch);
    bool by_time = seconds >= 120;
    struct unit unit = time_unit(seconds);
    struct text x_name = text_printf("%s into the launch", unit.name);
    struct plot rate = {.title = "Rate of each repeat",
                        .x_name = by_time ? x_name.text : "Trial",
                        .x_is_whole = !by_time,
                        .curves = {{.has_dots = true}}};
    struct plot clock = rate;
    clock.title = "Clock of each repeat", clock.y_name = "GHz", clock.curves[0].colour = 2;
    const struct saved_trial *firsts[COLOURS] = {NULL};
    for (int64_t i = 0; i < launch->trial_count; i++) {
        const struct saved_trial *trial = &launch->trials[i];
        if (!repeats(trial, launch->best))
            continue;
        double x =
            by_time ? (epoch_seconds(trial->started) - origin) / unit.size : (double)trial->number;
        int curve = curve_of_level(firsts, trial);
        curve_add(&rate.curves[curve], x, trial->gflops);
        curve_add(&clock.curves[curve], x, trial->ghz);
    }
    name_levels(&rate, firsts);
    name_levels(&clock, firsts);
    put_plot(document, &rate);
    put_plot(document, &clock);
}

void put_time(const struct document *document, const struct saved_launch *launch)
{
    enum { MIN_REPEATS = 3 };
    const struct saved_trial *trial = launch->featured;
    int64_t count = 0;
    for (int64_t i = 0; i < launch->trial_count; i++)
        count += repeats(&launch->trials[i], launch->best);
    if (!document->is_page || !trial || (!trial->gflops_series && count < MIN_REPEATS))
        return;
    put_section(document, "time", "Rate and clock over time");
    put_subject(document, launch,
                isnan(trial->ghz)          ? " Its clock is unknown."
                : trial->clock_is_estimate ? " The clock is an estimate."
                                           : "");
    if (trial->gflops_series)
        draw_solve(document, trial);
    put_watts_note(document, launch, trial->watts_series != NULL);
    if (count >= MIN_REPEATS)
        draw_repeats(document, launch);
    put_end(document);
}

/* ---- By phase ---- */

static int by_waiting(const void *first, const void *second)
{
    const struct saved_rank *a = first, *b = second;
    double wait_a = fmin(a->seconds[PHASE_WAIT], INFINITY);
    double wait_b = fmin(b->seconds[PHASE_WAIT], INFINITY);
    return ascending(&wait_a, &wait_b);
}

static void add_phases(struct bars *bars, const char *name, const double seconds[PHASE_COUNT])
{
    double sum = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        sum += seconds[phase];
    struct text note = text_printf("wait %s", percent_text(seconds[PHASE_WAIT] / sum).text);
    struct bar *bar = bars_add(bars, name, 0, note.text);
    memcpy(bar->parts, seconds, sizeof bar->parts);
}

static void draw_ranks(const struct document *document, const struct saved_launch *launch,
                       const struct saved_trial *trial, const double means[PHASE_COUNT])
{
    enum { SHORTEST_WAITS = 12, LONGEST_WAITS = 4 };
    const struct saved_summary *summary = trial->summary;
    int64_t count = summary ? min64(summary->listed_outliers, MAX_BARS - 1) : trial->rank_count;
    bool shows_all = count < MAX_BARS;
    struct saved_rank *ranks = allocate(count, sizeof *ranks);
    for (int64_t i = 0; i < count; i++)
        ranks[i] = summary ? summary->outliers[i] : trial->ranks[i];
    struct text title = {"Each rank's time"};
    if (summary)
        title = text_printf("The mean time of the %s ranks, and that of the outliers",
                            count_text((int64_t)summary->totals.ranks).text);
    if (!shows_all) {
        qsort(ranks, (size_t)count, sizeof *ranks, by_waiting);
        text_append(&title, ": of %s ranks, the %d that waited least and the %d that waited most",
                    count_text(count).text, SHORTEST_WAITS, LONGEST_WAITS);
    }
    if (saved_trial_is_partial(trial))
        text_append(&title, " (partial)");
    struct bars bars = {.title = title.text, .is_wide = true, .part_names = phase_names};
    if (count > 1 || summary)
        add_phases(&bars, "Mean", means);
    for (int64_t i = 0; i < count; i++) {
        if (!shows_all && i >= SHORTEST_WAITS && i < count - LONGEST_WAITS)
            continue;
        struct text name = shortened(launch->hosts[ranks[i].host].name, 24);
        if (!isnan(ranks[i].rank))
            text_append(&name, ", rank %.0f", ranks[i].rank);
        add_phases(&bars, name.text, ranks[i].seconds);
    }
    free(ranks);
    put_bars(document, &bars);
}

void put_phases_of(const struct document *document, const struct saved_launch *launch,
                   const struct saved_trial *trial)
{
    const struct rank_totals totals = trial_totals(trial);
    const double *means = totals.seconds;
    struct text names = {""}, seconds = {"Mean seconds"};
    if (saved_trial_is_partial(trial))
        text_append(&seconds, " (partial)");
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        if (phase == PHASE_GUARD && means[phase] == 0)
            continue;
        text_append(&names, "\t>%s", phase_names[phase]);
        text_append(&seconds, "\t%s", amount_text(means[phase]).text);
    }
    draw_ranks(document, launch, trial, means);
    if (trial->summary && document->is_page)
        put_note(document,
                 "--json-detail hosts keeps only the ranks that lag behind the others. %s did, "
                 "and the file has %s.",
                 count_text((int64_t)trial->summary->outlier_count).text,
                 count_text(trial->summary->listed_outliers).text);
    struct table table = table_of("%s", names.text);
    table_add(&table, PLAIN, "%s", seconds.text);
    put_table(document, &table);
}

void put_phases(const struct document *document, const struct saved_launch *launch)
{
    const struct saved_trial *trial = launch->featured;
    if (!document->is_page || !trial || !trial_has_rank_figures(trial))
        return;
    put_section(document, "phases", "Time by phase and rank");
    put_subject(document, launch,
                trial_totals(trial).ranks > 1 ? " A rank that holds the others back waits least."
                                              : "");
    put_phases_of(document, launch, trial);
    put_end(document);
}

/* ---- Against its limits ---- */

static void add_limit(struct bars *bars, struct table *table, const char *name, double gflops,
                      const char *meaning)
{
    if (!(gflops > 0))
        return;
    double score = bars->bars[0].parts[0];
    struct text amount = amount_in(rate_unit(score), gflops);
    bars_add(bars, name, gflops, amount.text)->colour = COLOUR_GREY;
    table_add(table, PLAIN, "%s\t%s\t%s\t%s", name, amount.text, percent_text(score / gflops).text,
              meaning);
}

static void draw_bandwidth(const struct document *document, const struct saved_launch *launch)
{
    struct plot plot = {
        .title = "Each host's rate against its memory bandwidth",
        .x_name = "GB/s",
        .curves = {{{"Hosts"}, 0, .has_dots = true}, {{"Marked"}, COLOUR_BAD, .has_dots = true}}};
    for (int64_t i = 0; launch->host_count > 2 && i < launch->host_count; i++) {
        const struct saved_host *host = &launch->hosts[i];
        curve_add(&plot.curves[host_is_marked(host)], host->benchmarks[BENCHMARK_MEMORY],
                  host->gflops);
    }
    put_plot(document, &plot);
}

void put_limits(const struct document *document, const struct saved_launch *launch)
{
    const struct saved_trial *best = launch->best;
    if (!document->is_page || !best || !(best->peak_gflops > 0 || trial_has_rank_figures(best)))
        return;
    double update_gflops = trial_totals(best).update_gflops;
    bool on_gpu = is(best->backend, "cuda");
    struct unit unit = rate_unit(best->gflops);
    struct text title = text_printf("The score and its limits, %s%s", unit.name,
                                    precision_text(precision_of(best)).text);
    struct bars bars = {.title = title.text};
    struct table table = table_of("Limit\t>%s\t>Score's share\tWhat it is", unit.name);
    bars_add(&bars, "Score", best->gflops, amount_in(unit, best->gflops).text);
    add_limit(&bars, &table, "Hosts alone", launch->sum_gflops,
              "The sum of the hosts' scores, each by itself");
    add_limit(&bars, &table, "LU alone", best->lu_gflops,
              "The factorisation, without the refinement");
    add_limit(&bars, &table, "Update", update_gflops,
              "The ranks' rates in the update, without waiting");
    double doctors_gemm = trial_is_mxp(best) ? NAN : launch->best_benchmarks[BENCHMARK_DGEMM];
    add_limit(&bars, &table, trial_is_mxp(best) ? "GEMM" : "DGEMM",
              on_gpu ? best->peak_gflops : doctors_gemm,
              "Matrix multiplication, with no communication");
    add_limit(&bars, &table, "Sustained peak", best->sustained_peak_gflops,
              "Arithmetic in registers, at the clock that the update held");
    add_limit(&bars, &table, "Peak", on_gpu ? NAN : best->peak_gflops,
              "Arithmetic in registers, just before the solve");
    /* An update reads and writes each entry, for 2 NB operations. */
    int bytes = trial_is_mxp(best) ? sizeof(float) : sizeof(double);
    double memory = launch->best_benchmarks[BENCHMARK_MEMORY];
    double allowed = memory * (double)best->nb / bytes;
    if (memory > 0 && !on_gpu)
        table_add(
            &table, PLAIN,
            "Memory\t%s\t%s\tWhat the measured %s GB/s can feed, at NB / %d operations a byte",
            amount_in(unit, allowed).text, percent_text(best->gflops / allowed).text,
            amount_text(memory).text, bytes);

    put_section(document, "limits", "Score against measured peak and bandwidth");
    put_bars(document, &bars);
    draw_bandwidth(document, launch);
    put_table(document, &table);
    if (!(best->peak_gflops > 0))
        put_note(document, "The peak is unknown.");
    if (!(memory > 0))
        put_note(document,
                 "Memory bandwidth is unknown: accept measures it, and so does doctor for the "
                 "launches after it in the same file.");
    put_end(document);
}
