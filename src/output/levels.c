/* The tables that end a sweep over several instruction sets: one for each problem. */
#include "internal.h"

#include "base/order.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum figure { GFLOPS, GHZ, LOWEST_GHZ, PER_CYCLE, OF_PEAK, JITTER, LONGEST, WATTS, FIGURES };

struct level_sample {
    bool counts; /* the trial ran, and gave no wrong result */
    double figures[FIGURES];
};

void levels_add(struct levels *table, int64_t index, const struct trial_record *record)
{
    if (sweep_stages(table->sweep) == 1)
        return;
    if (!table->samples)
        table->samples = allocate(sweep_count(table->sweep), sizeof *table->samples);
    const struct observation *seen = &record->observed;
    table->samples[index] =
        (struct level_sample){record->status == TRIAL_PASSED || record->status == TRIAL_UNCHECKED,
                              {[GFLOPS] = record->gflops,
                               [GHZ] = seen->clock.ghz,
                               [LOWEST_GHZ] = seen->clock.lowest_ghz,
                               [PER_CYCLE] = record->gflops / (seen->clock.ghz * seen->cores),
                               [OF_PEAK] = record->gflops / record->peak_gflops,
                               [JITTER] = seen->jitter.off_cpu.share,
                               [LONGEST] = seen->jitter.off_cpu.longest_seconds,
                               [WATTS] = record->sensors.watts}};
}

void levels_free(struct levels *table)
{
    free(table->samples);
}

/* ---- The repeats of one problem at one level ---- */

/* All NaN where the count is 0. */
struct summary {
    int64_t count;
    double least, median, most;
    double low, high; /* the median's 95% confidence interval; the whole range up to 10 values */
};

static struct summary summarise(double *values, int64_t count)
{
    if (count == 0)
        return (struct summary){0, NAN, NAN, NAN, NAN, NAN};
    double median = median_of(values, count);
    int64_t outside = max64((int64_t)(((double)count - 1.96 * sqrt((double)count)) / 2) - 1, 0);
    return (struct summary){.count = count,
                            .least = values[0],
                            .median = median,
                            .most = values[count - 1],
                            .low = values[outside],
                            .high = values[count - 1 - outside]};
}

struct row {
    struct trial_spec spec;
    struct text name;
    struct summary of[FIGURES];
};

static struct row row_for(const struct levels *table, int64_t stage, int64_t problem)
{
    const struct sweep *sweep = table->sweep;
    int64_t problems = sweep_problems(sweep), first = stage * sweep->repeat * problems + problem;
    struct row row = {.spec = sweep_trial(sweep, first)};
    bool own_copies = row.spec.shm == SHM_WINDOW && row.spec.shm_isa != ISA_UNKNOWN;
    row.name = text_printf("%s%s%s%s%s", ceiling_name(row.spec.ceiling), own_copies ? "/" : "",
                           own_copies ? isa_names[row.spec.shm_isa] : "",
                           exceeds_ceiling(&row.spec) ? "*" : "",
                           stage == sweep_stages(sweep) - 1 ? " again" : "");

    double *values = allocate(sweep->repeat, sizeof *values);
    for (int figure = 0; figure < FIGURES; figure++) {
        int64_t count = 0;
        for (int64_t turn = 0; turn < sweep->repeat; turn++) {
            const struct level_sample *sample = &table->samples[first + turn * problems];
            if (sample->counts && isfinite(sample->figures[figure]))
                values[count++] = sample->figures[figure];
        }
        row.of[figure] = summarise(values, count);
    }
    free(values);
    return row;
}

/* ---- Differences ---- */

enum verdict { UNMEASURED, TOO_FEW, INSIDE_NOISE, INSIDE_DRIFT, BEYOND_NOISE };

struct difference {
    double percent;
    enum verdict verdict;
};

/* Two sets of four from one distribution lie apart 3% of the time, and sets of three 10%. */
static struct difference compare(const struct row *row, const struct row *base, enum figure figure)
{
    enum { MIN_TRIALS = 4, LEAST_PERCENT = 1 };
    const struct summary *a = &row->of[figure], *b = &base->of[figure];
    double percent = 100 * (a->median / b->median - 1);
    if (!isfinite(percent))
        return (struct difference){NAN, UNMEASURED};
    if (fabs(percent) < LEAST_PERCENT)
        return (struct difference){percent, INSIDE_NOISE};
    if (min64(a->count, b->count) < MIN_TRIALS)
        return (struct difference){percent, TOO_FEW};
    return (struct difference){percent,
                               a->low > b->high || a->high < b->low ? BEYOND_NOISE : INSIDE_NOISE};
}

static struct text in_words(struct difference difference)
{
    static const char *const verdicts[] = {[TOO_FEW] = "too few trials to tell it from noise",
                                           [INSIDE_NOISE] = "inside the noise",
                                           [INSIDE_DRIFT] = "no more than the drift",
                                           [BEYOND_NOISE] = "beyond the noise"};
    struct text words = {"not measured"};
    if (difference.verdict != UNMEASURED)
        words = text_printf("%+.1f%%, %s", difference.percent, verdicts[difference.verdict]);
    return words;
}

/* In percent: how far the machine moved by itself between the first row and the last. */
struct drift {
    double rate, clock;
};

static struct difference allow_for_drift(struct difference difference, double drift_percent)
{
    if (difference.verdict == BEYOND_NOISE && fabs(difference.percent) <= fabs(drift_percent))
        difference.verdict = INSIDE_DRIFT;
    return difference;
}

static void write_comparison(FILE *stream, const struct row *row, const struct row *base,
                             struct drift drift)
{
    note_printf(stream, "%s against %s: rate %s; clock %s", row->name.text, base->name.text,
                in_words(allow_for_drift(compare(row, base, GFLOPS), drift.rate)).text,
                in_words(allow_for_drift(compare(row, base, GHZ), drift.clock)).text);
}

static void write_differences(FILE *stream, const struct row *rows, int64_t count)
{
    const struct row *first = &rows[0], *again = &rows[count - 1];
    struct difference clock = compare(again, first, GHZ), rate = compare(again, first, GFLOPS);
    bool lower = clock.percent < 0, stayed_down = lower && clock.verdict == BEYOND_NOISE;
    /* A clock that ends lower may be the wider level's doing; one that ends higher cannot be. */
    struct drift drift = {stayed_down ? 0 : rate.percent, lower ? 0 : clock.percent};
    for (int64_t i = 1; i < count - 1; i++) {
        write_comparison(stream, &rows[i], first, drift);
        if (i > 1)
            write_comparison(stream, &rows[i], &rows[i - 1], drift);
    }
    note_printf(stream, "drift of the rate at %s: %s", first->name.text, in_words(rate).text);
    bool open = clock.verdict == UNMEASURED || (lower && clock.verdict == TOO_FEW);
    note_printf(stream, "the clock at %s %s: %s", first->name.text,
                stayed_down ? "did NOT come back"
                : open      ? "may or may not have come back"
                            : "came back",
                in_words(clock).text);
}

/* ---- The table ---- */

static void write_row(FILE *stream, const struct row *row, const struct row *first)
{
    const struct summary *of = row->of, *rate = &of[GFLOPS];
    struct text line = {""};
    text_append_figure(&line, 10, 1, rate->median);
    text_append_figure(&line, 7, 1,
                       rate->count > 1 ? 100 * (rate->most - rate->least) / rate->median : NAN);
    text_append_figure(&line, 6, 3, of[GHZ].median);
    text_append_figure(&line, 6, 3, of[LOWEST_GHZ].least);
    text_append_figure(&line, 7, 1, compare(row, first, GHZ).percent);
    text_append_figure(&line, 10, 2, of[PER_CYCLE].median);
    text_append_figure(&line, 6, 1, 100 * of[OF_PEAK].median);
    text_append_figure(&line, 7, 3, 100 * of[JITTER].median);
    text_append_figure(&line, 10, 3, 1e3 * of[LONGEST].most);
    text_append_figure(&line, 7, 1, of[WATTS].median);
    note_printf(stream, "%-19s %6" PRId64 "%s", row->name.text, rate->count, line.text);
}

static void write_table(FILE *stream, const struct row *rows, int64_t count)
{
    const struct trial_spec *spec = &rows[0].spec;
    note_printf(stream, "levels for %s variant=%s, medians of the trials", trial_label(spec).text,
                &variant_code(&spec->variant).text[1]);
    note_printf(stream, "%-19s %6s %10s %7s %6s %6s %7s %10s %6s %7s %10s %7s",
                spec->shm == SHM_WINDOW && spec->shm_isa != ISA_UNKNOWN ? "level/copies" : "level",
                "trials", "GFLOP/s", "spread%", "GHz", "lowest", "change%", "flop/cycle", "peak%",
                "jitter%", "longest ms", "watts");
    bool exceeded = false;
    for (int64_t i = 0; i < count; i++) {
        write_row(stream, &rows[i], &rows[0]);
        exceeded |= exceeds_ceiling(&rows[i].spec);
    }
    if (exceeded)
        note_printf(stream, "* exceeds the ceiling on purpose");
    write_differences(stream, rows, count);
}

void print_levels(FILE *stream, const struct levels *table)
{
    if (!table->samples)
        return;
    int64_t stages = sweep_stages(table->sweep);
    struct row *rows = allocate(stages, sizeof *rows);
    for (int64_t problem = 0; problem < sweep_problems(table->sweep); problem++) {
        for (int64_t stage = 0; stage < stages; stage++)
            rows[stage] = row_for(table, stage, problem);
        write_table(stream, rows, stages);
    }
    free(rows);
}
