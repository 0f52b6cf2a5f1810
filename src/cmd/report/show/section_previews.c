/* What --preview projected. None of it is a score. */
#include "../read/submission.h"
#include "sections.h"

/* ---- The opening ---- */

struct headline preview_headline(const struct saved_launch *launch)
{
    const struct saved_preview *best = launch->best_preview;
    enum highlight highlight = launch_failures(launch) > 0 ? BAD : DOUBTFUL;
    if (!best || !(best->projected_gflops > 0))
        return (struct headline){{"Preview only: what it projected is not a score"}, highlight};
    return (struct headline){text_printf("Projected %s%s, not a score",
                                         launch->preview_count > 1 ? "at best " : "",
                                         rate_text(best->projected_gflops).text),
                             highlight};
}

static struct text range_text(const struct saved_preview *preview, struct unit unit)
{
    if (isnan(preview->low_gflops + preview->high_gflops))
        return (struct text){"unknown"};
    return text_printf("%s to %s", amount_in(unit, preview->low_gflops).text,
                       amount_in(unit, preview->high_gflops).text);
}

static double projected_share(const struct saved_launch *launch)
{
    const struct saved_preview *preview = launch->best_preview;
    bool is_known = launch->rpeak_gflops > 0 && !trial_is_mxp(&preview->trial) &&
                    !*part_text(launch, &preview->trial).text;
    return is_known ? preview->projected_gflops / launch->rpeak_gflops : NAN;
}

void put_projection(const struct document *document, const struct saved_launch *launch)
{
    const struct saved_preview *preview = launch->best_preview;
    struct unit unit = rate_unit(preview->projected_gflops);
    struct text range = range_text(preview, unit);
    if (!isnan(preview->low_gflops + preview->high_gflops))
        text_append(&range, " %s", unit.name);
    put_figure(document, "Projected range", range.text);
    put_figure(document, "Projected time", seconds_text(preview->projected_seconds, false).text);
    if (!isnan(projected_share(launch)))
        put_figure(document, "Projected share",
                   text_printf("%s of Rpeak", percent_text(projected_share(launch)).text).text);
}

/* ---- One preview ---- */

static void put_error(const struct document *document, const struct saved_preview *preview)
{
    const struct saved_trial *run = preview->run.trial;
    if (!run)
        return;
    bool is_outside = run->gflops < preview->low_gflops || run->gflops > preview->high_gflops;
    put_element(document, is_outside ? "p class=caveat" : "p",
                "The real run, trial %s of %s, scored %s. The projection's error was %s%s.",
                count_text(run->number).text, preview->run.launch->name,
                rate_text(run->gflops).text,
                change_text(preview->projected_gflops, run->gflops).text,
                isnan(preview->low_gflops + preview->high_gflops) ? ""
                : is_outside ? ", and the score lies outside its range"
                             : ", and the score lies within its range");
}

static void draw_stretches(const struct document *document, const struct saved_preview *preview)
{
    struct plot plot = {.title = "Rate of each stretch, along the factorisation",
                        .x_name = "Percent of the columns",
                        .from_zero = true,
                        .x_end = 100,
                        .curves = {{{"Stretches"}, 0, .has_line = true},
                                   {{""}, 0, .has_dots = true},
                                   {{"Projection"}, 1, .has_line = true},
                                   {{"Real score"}, 2, .has_line = true}}};
    double percent = 100 / (double)preview->trial.n;
    for (int64_t i = 0; i < preview->stretch_count; i++) {
        const struct saved_stretch *at = &preview->stretches[i];
        curve_add(&plot.curves[0], percent * at->first_column, at->gflops);
        curve_add(&plot.curves[0], fmin(percent * (at->first_column + at->columns), 100),
                  at->gflops);
        curve_add(&plot.curves[0], NAN, NAN);
        curve_add(&plot.curves[1], percent * (at->first_column + at->columns / 2), at->gflops);
    }
    for (int x = 0; preview->stretch_count > 0 && x <= 100; x += 100) {
        curve_add(&plot.curves[2], x, preview->projected_gflops);
        curve_add(&plot.curves[3], x, preview->run.trial ? preview->run.trial->gflops : NAN);
    }
    put_plot(document, &plot);
}

static void put_stretches(const struct document *document, const struct saved_preview *preview)
{
    struct unit unit = rate_unit(preview->projected_gflops);
    struct table table = table_of(">From column\t>Columns\t>Seconds\t>%s", unit.name);
    int64_t listed = min64(preview->stretch_count, max_rows(document));
    for (const struct saved_stretch *at = preview->stretches; listed-- > 0; at++)
        table_add(&table, PLAIN, "%s\t%s\t%s\t%s", figure_text(at->first_column, 0).text,
                  figure_text(at->columns, 0).text, amount_text(at->seconds).text,
                  amount_in(unit, at->gflops).text);
    put_table(document, &table);
    if (preview->stretch_count > max_rows(document))
        put_note(document, "Listed: the first %s of %s stretches.",
                 count_text(max_rows(document)).text, count_text(preview->stretch_count).text);
}

static void put_slowest(const struct document *document, const struct saved_preview *preview)
{
    struct table table = table_of("Host\t>To median");
    for (int64_t i = 0; i < min64(preview->slowest_count, max_rows(document)); i++)
        table_add(&table, preview->slowest[i].share < 1 - LOW_SHARE ? DOUBTFUL : PLAIN, "%s\t%s",
                  preview->slowest[i].name, change_text(preview->slowest[i].share, 1).text);
    if (preview->slowest_count > 0)
        put_element(document, "p class=lead", "The slowest hosts in the update:");
    put_table(document, &table);
}

static void put_preview(const struct document *document, const struct saved_launch *launch)
{
    const struct saved_preview *preview = launch->best_preview;
    const struct saved_trial *trial = &preview->trial;
    struct text name = {""};
    if (launch->preview_count > 1)
        name =
            text_printf("Preview %s projects the highest rate%s: ", count_text(trial->number).text,
                        launch->has_mxp && !trial_is_mxp(trial) ? " in FP64" : "");
    put_element(document, "p", "%s%s%s%s.", name.text, problem_text(trial).text,
                *level_text(trial).text ? ", " : "", level_text(trial).text);
    put_markup(document, "<dl>");
    put_figure(document, "Projected score", rate_text(preview->projected_gflops).text);
    put_projection(document, launch);
    put_figure(document, "The preview took", seconds_text(preview->preview_seconds, false).text);
    put_sensors(document, preview->sensors, trial->clock_is_estimate);
    put_markup(document, "</dl>\n");
    put_watts_note(document, launch, fmax(preview->sensors.watts, preview->sensors.gpu_watts) > 0);
    const char *doubt = rpeak_doubt(projected_share(launch));
    if (*doubt)
        put_caveat(document, "Its share of Rpeak is in doubt: %s.", doubt);
    put_error(document, preview);
    draw_stretches(document, preview);
    put_stretches(document, preview);
    put_slowest(document, preview);
}

/* ---- Several ---- */

static int by_projection(const void *first, const void *second)
{
    const struct saved_preview *a = first, *b = second;
    int order = outranks(&b->trial, b->projected_gflops, &a->trial, a->projected_gflops) -
                outranks(&a->trial, a->projected_gflops, &b->trial, b->projected_gflops);
    return order != 0 ? order : (a->trial.number > b->trial.number ? 1 : -1);
}

static void put_all(const struct document *document, const struct saved_launch *launch)
{
    struct unit unit = rate_unit(launch->best_preview->projected_gflops);
    struct table table =
        table_of(">#\t>N\t>NB\t>Grid\tVariant\tBack end\tPrecision\t>Projected %s\t"
                 ">Range\t>Projected time\t>Real score\t>Error",
                 unit.name);
    struct saved_preview *sorted = allocate(launch->preview_count, sizeof *sorted);
    memcpy(sorted, launch->previews, (size_t)launch->preview_count * sizeof *sorted);
    qsort(sorted, (size_t)launch->preview_count, sizeof *sorted, by_projection);
    for (int64_t i = 0; i < min64(launch->preview_count, max_rows(document)); i++) {
        const struct saved_preview *preview = &sorted[i];
        const struct saved_trial *trial = &preview->trial, *run = preview->run.trial;
        table_add(&table, PLAIN,
                  "%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "x%" PRId64
                  "\t%s\t%s%s%s\t%s\t%s\t%s\t%s\t%s\t%s",
                  trial->number, trial->n, trial->nb, trial->p, trial->q, or_blank(trial->variant),
                  or_blank(trial->backend), *level_text(trial).text ? " " : "",
                  level_text(trial).text, precision_cell(launch, trial),
                  amount_in(unit, preview->projected_gflops).text, range_text(preview, unit).text,
                  seconds_text(preview->projected_seconds, false).text,
                  run ? amount_in(unit, run->gflops).text : "",
                  run ? change_text(preview->projected_gflops, run->gflops).text : "");
    }
    free(sorted);
    put_rows(document, &table, launch->preview_count, "previews");
}

static void put_printed_notes(const struct document *document, const struct saved_launch *launch)
{
    int64_t listed = min64(launch->preview_note_count, max_rows(document));
    struct memory_stream notes;
    memory_stream_open(&notes);
    for (int64_t i = 0; i < listed; i++)
        fprintf(notes.stream, "%s%s", i > 0 ? "\n" : "", launch->preview_notes[i]);
    char *text = memory_stream_close(&notes);
    put_element(document, "pre", "%s", text);
    free(text);
    put_note(document,
             "These are %s of its %s notes, as it printed them. For charts, and for its error "
             "against a real run, report the file from --json.",
             listed < launch->preview_note_count ? count_text(listed).text : "all",
             count_text(launch->preview_note_count).text);
}

void put_previews(const struct document *document, const struct saved_launch *launch)
{
    if (!launch_is_preview(launch))
        return;
    put_section(document, "previews",
                launch->preview_count > 1 ? "Previews, which give no score"
                                          : "The preview, which gives no score");
    if (launch->preview_count > 1)
        put_all(document, launch);
    if (launch->preview_count > 0)
        put_preview(document, launch);
    else
        put_printed_notes(document, launch);
    put_end(document);
}
