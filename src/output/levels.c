#include "output/levels.h"

#include <inttypes.h>

void levels_add(struct levels *table, int64_t index, const struct trial_record *record)
{
    if (sweep_stages(table->sweep) == 1)
        return;
    if (!table->samples)
        table->samples = allocate(sweep_count(table->sweep), sizeof *table->samples);
    const struct observation *seen = &record->observed;
    table->samples[index] =
        (struct level_sample){trial_has_score(record),
                              {[LEVEL_GFLOPS] = record->gflops,
                               [LEVEL_GHZ] = seen->clock.ghz,
                               [LEVEL_LOWEST_GHZ] = seen->clock.lowest_ghz,
                               [LEVEL_PER_CYCLE] = record->gflops / (seen->clock.ghz * seen->cores),
                               [LEVEL_OF_PEAK] = record->gflops / record->peak_gflops,
                               [LEVEL_JITTER] = seen->jitter.off_cpu.share,
                               [LEVEL_LONGEST] = seen->jitter.off_cpu.longest_seconds,
                               [LEVEL_WATTS] = record->sensors.watts}};
}

void levels_free(struct levels *table)
{
    free(table->samples);
}

struct level_row level_row_of(struct text name, const struct level_sample *samples, int64_t count,
                              int64_t stride)
{
    struct level_row row = {.name = name};
    double *values = allocate(count, sizeof *values);
    for (int figure = 0; figure < LEVEL_FIGURES; figure++) {
        for (int64_t i = 0; i < count; i++)
            values[i] = samples[i * stride].counts ? samples[i * stride].figures[figure] : NAN;
        row.of[figure] = spread_of(values, count);
    }
    free(values);
    return row;
}

/* ---- Differences ---- */

enum { MIN_PERCENT = 1 }; /* a smaller difference is always taken for noise */

enum significance { UNMEASURED, TOO_FEW, INSIDE_NOISE, INSIDE_DRIFT, BEYOND_NOISE };

struct level_change {
    double percent;
    enum significance significance;
};

/* By chance alone, the ranges of two sets of four trials do not overlap 3% of the time. For sets of
 * three that is 10%, which is too often. */
static struct level_change compare(const struct level_row *row, const struct level_row *base,
                                   enum level_figure figure)
{
    enum { MIN_TRIALS = 4 };
    const struct spread *a = &row->of[figure], *b = &base->of[figure];
    double percent = 100 * (a->median / b->median - 1);
    if (!isfinite(percent))
        return (struct level_change){NAN, UNMEASURED};
    if (fabs(percent) < MIN_PERCENT)
        return (struct level_change){percent, INSIDE_NOISE};
    if (min64(a->count, b->count) < MIN_TRIALS)
        return (struct level_change){percent, TOO_FEW};
    return (struct level_change){percent, a->low > b->high || a->high < b->low ? BEYOND_NOISE
                                                                               : INSIDE_NOISE};
}

static struct text change_words(struct level_change change)
{
    static const char *const phrases[] = {[TOO_FEW] = "too few trials to tell it from noise",
                                          [INSIDE_NOISE] = "inside the noise",
                                          [INSIDE_DRIFT] = "no more than the drift",
                                          [BEYOND_NOISE] = "beyond the noise"};
    if (change.significance == UNMEASURED)
        return (struct text){"not measured"};
    return text_printf("%+.1f%%, %s", change.percent, phrases[change.significance]);
}

static struct level_change allow_for_drift(struct level_change change, double drift_percent)
{
    if (change.significance == BEYOND_NOISE && fabs(change.percent) <= fabs(drift_percent))
        change.significance = INSIDE_DRIFT;
    return change;
}

/* A drift is how far, in percent, the machine moved by itself from the first row to the last. */
static struct text comparison_text(const struct level_row *row, const struct level_row *base,
                                   double rate_drift, double clock_drift)
{
    return text_printf(
        "%s against %s: rate %s; clock %s", row->name.text, base->name.text,
        change_words(allow_for_drift(compare(row, base, LEVEL_GFLOPS), rate_drift)).text,
        change_words(allow_for_drift(compare(row, base, LEVEL_GHZ), clock_drift)).text);
}

static bool is_surely_lower(const struct level_row *row, const struct level_row *base)
{
    struct level_change change = compare(row, base, LEVEL_GHZ);
    return change.significance == BEYOND_NOISE && change.percent < 0;
}

/* A clock came back only if it fell at some level, and then rose from there. */
static const char *fate_of_clock(const struct level_row *rows, int64_t count)
{
    const struct level_row *first = &rows[0], *again = &rows[count - 1];
    bool never_fell = true, fell_and_rose = false;
    for (const struct level_row *row = first + 1; row <= again; row++) {
        never_fell &= compare(row, first, LEVEL_GHZ).percent > -MIN_PERCENT;
        fell_and_rose |= is_surely_lower(row, first) && is_surely_lower(row, again);
    }
    if (is_surely_lower(again, first))
        return fell_and_rose ? "rose again, but did NOT come back in full"
                             : "stayed down, and did NOT come back";
    return fell_and_rose ? "came back"
           : never_fell  ? "never fell"
                         : "may or may not have come back; these trials cannot tell";
}

struct text *level_conclusions(const struct level_row *rows, int64_t count)
{
    struct text *lines = allocate(2 * count, sizeof *lines), *line = lines;
    const struct level_row *first = &rows[0], *again = &rows[count - 1];
    struct level_change clock = compare(again, first, LEVEL_GHZ),
                        rate = compare(again, first, LEVEL_GFLOPS);
    bool lower = clock.percent < 0, stayed_down = is_surely_lower(again, first);
    /* A clock that ends lower may be the wider level's doing; one that ends higher cannot be. */
    double rate_drift = stayed_down ? 0 : rate.percent, clock_drift = lower ? 0 : clock.percent;
    for (int64_t i = 1; i < count - 1; i++) {
        *line++ = comparison_text(&rows[i], first, rate_drift, clock_drift);
        if (i > 1)
            *line++ = comparison_text(&rows[i], &rows[i - 1], rate_drift, clock_drift);
    }
    *line++ = text_printf("drift of the rate at %s: %s", first->name.text, change_words(rate).text);
    *line = text_printf("the clock at %s %s: %s", first->name.text, fate_of_clock(rows, count),
                        change_words(clock).text);
    return lines;
}

/* ---- The tables that end a sweep ---- */

static void write_row(FILE *stream, const struct level_row *row, const struct level_row *first)
{
    const struct spread *of = row->of, *rate = &of[LEVEL_GFLOPS];
    struct text line = {""};
    text_append_figure(&line, 10, 1, rate->median);
    text_append_figure(&line, 7, 1,
                       rate->count > 1 ? 100 * (rate->max - rate->min) / rate->median : NAN);
    text_append_figure(&line, 6, 3, of[LEVEL_GHZ].median);
    text_append_figure(&line, 6, 3, of[LEVEL_LOWEST_GHZ].min);
    text_append_figure(&line, 7, 1, compare(row, first, LEVEL_GHZ).percent);
    text_append_figure(&line, 10, 2, of[LEVEL_PER_CYCLE].median);
    text_append_figure(&line, 6, 1, 100 * of[LEVEL_OF_PEAK].median);
    text_append_figure(&line, 7, 3, 100 * of[LEVEL_JITTER].median);
    text_append_figure(&line, 10, 3, 1e3 * of[LEVEL_LONGEST].max);
    text_append_figure(&line, 7, 1, of[LEVEL_WATTS].median);
    note_printf(stream, "%-19s %6" PRId64 "%s", row->name.text, rate->count, line.text);
}

static bool has_own_copies(const struct trial_spec *spec)
{
    return spec->shm == SHM_WINDOW && spec->shm_isa != ISA_UNKNOWN;
}

static void write_table(FILE *stream, const struct levels *table, int64_t problem)
{
    const struct sweep *sweep = table->sweep;
    int64_t stages = sweep_stages(sweep), problems = sweep_problems(sweep);
    struct trial_spec spec = sweep_trial(sweep, problem);
    note_printf(stream, "levels for %s variant=%s, medians of the trials", trial_label(&spec).text,
                &variant_code(&spec.variant).text[1]);
    note_printf(stream, "%-19s %6s %10s %7s %6s %6s %7s %10s %6s %7s %10s %7s",
                has_own_copies(&spec) ? "level/copies" : "level", "trials", "GFLOP/s", "spread%",
                "GHz", "lowest", "change%", "flop/cycle", "peak%", "jitter%", "longest ms",
                "watts");
    struct level_row *rows = allocate(stages, sizeof *rows);
    bool exceeded = false;
    for (int64_t stage = 0; stage < stages; stage++) {
        int64_t first = stage * sweep->repeat * problems + problem;
        spec = sweep_trial(sweep, first);
        struct text name =
            text_printf("%s%s%s%s%s", ceiling_name(spec.ceiling), has_own_copies(&spec) ? "/" : "",
                        has_own_copies(&spec) ? isa_names[spec.shm_isa] : "",
                        exceeds_ceiling(&spec) ? "*" : "", stage == stages - 1 ? " again" : "");
        rows[stage] = level_row_of(name, &table->samples[first], sweep->repeat, problems);
        write_row(stream, &rows[stage], &rows[0]);
        exceeded |= exceeds_ceiling(&spec);
    }
    if (exceeded)
        note_printf(stream, "* exceeds the ceiling on purpose");
    struct text *lines = level_conclusions(rows, stages);
    for (const struct text *line = lines; *line->text; line++)
        note_printf(stream, "%s", line->text);
    free(lines);
    free(rows);
}

void print_levels(FILE *stream, const struct levels *table)
{
    for (int64_t problem = 0; table->samples && problem < sweep_problems(table->sweep); problem++)
        write_table(stream, table, problem);
}
