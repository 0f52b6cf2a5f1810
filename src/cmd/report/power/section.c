/* The meter's power during the solve that gave the score. */
#include "power.h"

#include "../show/sections.h"

static struct unit power_unit(double watts)
{
    return watts >= 1e4 ? (struct unit){"kW", 1e3} : (struct unit){"W", 1};
}

/* At least five digits, so that rounding adds nothing to the best meter's error. */
static struct text power_text(double watts, const char *hours)
{
    struct unit unit = power_unit(watts);
    double value = watts / unit.size;
    return text_printf("%s %s%s",
                       figure_text(value, (int)fmin(fmax(4 - floor(log10(value)), 2), 6)).text,
                       unit.name, hours);
}

/* ---- The chart ---- */

/* Each point is the mean of the readings in its share of the width, so the page stays small. */
static void trace_readings(struct curve *curve, const struct meter_log *log, double from, double to,
                           double origin, double width_seconds)
{
    const struct meter_file *meter = log->file;
    double seconds = time_unit(log->phase.end - log->phase.start).size,
           watts = power_unit(log->phase.watts).size;
    struct reading sum = {0};
    int64_t count = 0, end = first_reading_from(meter, nextafter(to, INFINITY));
    for (int64_t i = first_reading_from(meter, from); i < end; i++) {
        const struct reading *reading = &meter->readings[i];
        bool is_last = i + 1 == end || follows_gap(meter, i + 1, log->phase.interval);
        sum.seconds += reading->seconds - origin;
        sum.watts += reading->watts;
        count++;
        if (!is_last &&
            reading[1].seconds - reading[1 - count].seconds < width_seconds / WIDE_CHART)
            continue;
        curve_add(curve, sum.seconds / (double)count / seconds, sum.watts / (double)count / watts);
        if (is_last)
            curve_add(curve, NAN, NAN);
        sum = (struct reading){0}, count = 0;
    }
}

static void draw_power(const struct document *document, const struct meter_log *log)
{
    const struct core_phase *phase = &log->phase;
    struct unit time = time_unit(phase->end - phase->start), power = power_unit(phase->watts);
    double margin = ceil(fmax(0.15 * (phase->end - phase->start), 3 * phase->interval));
    double from = phase->start - margin, to = phase->end + margin;
    struct text x_name =
        text_printf("%s after %s", time.name, stamp_text(from, log->file->is_utc).text);
    struct plot plot = {.title = "Power at the meter",
                        .x_name = x_name.text,
                        .y_name = power.name,
                        .is_wide = true,
                        .from_zero = true,
                        .x_end = (to - from) / time.size,
                        .curves = {{{"Before and after"}, COLOUR_GREY, .has_line = true},
                                   {{"During the solve"}, 0, .has_line = true},
                                   {{"The solve's start, mean and end"}, 1, .has_line = true}}};
    trace_readings(&plot.curves[0], log, from, phase->start + phase->interval, from, to - from);
    trace_readings(&plot.curves[0], log, phase->end - phase->interval, to, from, to - from);
    trace_readings(&plot.curves[1], log, phase->start, phase->end, from, to - from);
    for (int corner = 0; corner < 4; corner++)
        curve_add(&plot.curves[2], ((corner < 2 ? phase->start : phase->end) - from) / time.size,
                  corner % 3 == 0 ? 0 : phase->watts / power.size);
    put_plot(document, &plot);
}

/* ---- The words ---- */

static void put_source(const struct document *document, const struct meter_log *log)
{
    const struct core_phase *phase = &log->phase;
    const struct meter_layout *layout = &log->file->layout;
    int64_t summed = 0, others = 0;
    struct text used = columns_text(layout, true, &summed),
                unused = columns_text(layout, false, &others);
    put_element(document, "p", "The power is the %s %s in %s.%s%s%s",
                summed > 1 ? "sum of the columns" : "column", used.text, log->file->name,
                others > 0 ? " Left out: " : "", unused.text, others > 0 ? "." : "");
    put_element(document, "p",
                "The mean is of the %s reading%s wholly within the solve, which cover %s of it. "
                "The usual interval is %s.",
                count_text(phase->readings).text, plural(phase->readings),
                percent_text(phase->covered_seconds / (phase->end - phase->start)).text,
                seconds_text(phase->interval, phase->interval != round(phase->interval)).text);
}

static void put_sampling(const struct document *document, const struct meter_log *log)
{
    struct sampling sampling = judge_sampling(log->file, &log->phase, log->launch);
    struct table table = table_of("EE HPC WG\tSampling\tWhy");
    for (int level = 1; level <= LEVELS; level++)
        table_add(&table, PLAIN, "Level %d\t%s\t%s", level,
                  level <= sampling.level ? "could be met" : "not met",
                  sampling.reasons[level - 1].text);
    put_table(document, &table);
    put_note(document,
             "A log does not show the rest of a level: the share of the machine and the "
             "subsystems that were measured, the meter's accuracy and place, and whether each "
             "reading is the mean of at least one sample a second. The GFLOP/s per watt hold "
             "only if the log covers the whole machine.");
}

static void put_mean(const struct document *document, const struct meter_log *log)
{
    const struct core_phase *phase = &log->phase;
    put_markup(document, "<dl>");
    put_figure(document, "Mean power", power_text(phase->watts, "").text);
    put_figure(document, "Energy", power_text(phase->watts * log->trial->seconds / 3600, "h").text);
    put_figure(document, "GFLOP/s per watt", amount_text(log->trial->gflops / phase->watts).text);
    put_figure(document, "Lowest reading", power_text(phase->min_watts, "").text);
    put_figure(document, "Highest reading", power_text(phase->max_watts, "").text);
    put_markup(document, "</dl>\n");
    if (log->trial->seconds < MIN_CORE_SECONDS)
        put_caveat(document,
                   "The solve's start and end are known only to a second, so for so short a solve "
                   "these figures are rough.");
    for (int i = 0; i < log->warning_count; i++)
        put_caveat(document, "Warning: %s.", log->warnings[i]);
}

void put_power(const struct document *document, const struct saved_launch *launch)
{
    const struct meter_log *log = launch->meter;
    if (!log)
        return;
    const struct saved_trial *trial = log->trial;
    put_section(document, "power", "Power");
    if (!trial) {
        put_element(document, "p",
                    "This launch has no score, so it has no GFLOP/s per watt. A "
                    "stopped trial or a preview gives none.");
    } else if (log->refusal) {
        put_element(document, "p", "This launch gets no power: %s.", log->refusal);
    } else {
        struct text part = part_text(launch, trial);
        put_element(document, "p", "Trial %" PRId64 " (%s): %s. Its timed solve ran from %s to %s.",
                    trial->number, rate_text(trial->gflops).text, problem_text(trial).text,
                    stamp_text(log->phase.start, log->file->is_utc).text,
                    stamp_text(log->phase.end, log->file->is_utc).text);
        put_mean(document, log);
        if (trial_is_mxp(trial))
            put_caveat(
                document,
                "These GFLOP/s per watt are those of HPL-MxP. The Green500 takes only FP64's.");
        if (*part.text)
            put_caveat(document, "The trial %s, and the meter may cover more.", part.text);
        draw_power(document, log);
        put_source(document, log);
        put_sampling(document, log);
    }
    put_note(document,
             "Any watts in other sections are from RAPL or NVML, which leave out much of each "
             "host. Such figures meet none of the EE HPC WG's levels.");
    put_end(document);
}
