/* The comparisons that also end a run: instruction sets, repeats, and the CPUs against the GPUs. */
#include "base/hash.h"
#include "output/levels.h"
#include "output/repeated.h"
#include "sections.h"

void put_unchecked(const struct document *document, const struct saved_launch *launch)
{
    if (launch->score_count == 0)
        put_caveat(document, "The check was off, so these rates are no scores.");
}

/* ---- Instruction sets ---- */

/* Consecutive trials at one level. A sweep ends with its first level again, to show the drift. */
struct level_run {
    const struct saved_trial *first, *end;
    bool is_repeat;
};

/* The trials whose problems are shown, by an index below MAX_PRECISIONS, or NULL:
 * each precision's score, or with the check off the fastest. */
static const struct saved_trial *compared_trial(const struct saved_launch *launch, int index)
{
    const struct saved_trial *fastest = NULL;
    if (launch->best || index > 0)
        return launch->scores[index].trial;
    for (int64_t i = 0; i < launch->trial_count; i++) {
        const struct saved_trial *trial = &launch->trials[i];
        if (trial_is_comparable(trial) && !trial_scores(trial) && trial_outranks(trial, fastest))
            fastest = trial;
    }
    return fastest;
}

static bool counts(const struct saved_trial *trial, const struct saved_trial *like)
{
    return trial_is_comparable(trial) && trials_are_alike(trial, like);
}

static int find_runs(const struct saved_launch *launch, const struct saved_trial *like,
                     struct level_run runs[MAX_BARS])
{
    int count = 0;
    for (int64_t i = 0; i < launch->trial_count; i++) {
        const struct saved_trial *trial = &launch->trials[i];
        if (!counts(trial, like))
            continue;
        if (count == 0 || !trials_share_level(trial, runs[count - 1].first)) {
            if (count == MAX_BARS)
                break;
            runs[count] = (struct level_run){.first = trial};
            for (int earlier = 0; earlier < count; earlier++)
                runs[count].is_repeat |= trials_share_level(trial, runs[earlier].first);
            count++;
        }
        runs[count - 1].end = trial + 1;
    }
    return count;
}

static struct level_row summarise(struct level_run run, const struct saved_trial *like)
{
    struct level_sample *samples = allocate(run.end - run.first, sizeof *samples);
    for (const struct saved_trial *trial = run.first; trial < run.end; trial++)
        samples[trial - run.first] = (struct level_sample){counts(trial, like),
                                                           {[LEVEL_GFLOPS] = trial->gflops,
                                                            [LEVEL_GHZ] = trial->ghz,
                                                            [LEVEL_LOWEST_GHZ] = trial->lowest_ghz,
                                                            [LEVEL_JITTER] = trial->jitter_share,
                                                            [LEVEL_WATTS] = trial->watts}};
    struct text name =
        text_printf("%s%s%s", level_text(run.first).text, run.first->exceeds_ceiling ? "*" : "",
                    run.is_repeat ? " again" : "");
    struct level_row row = level_row_of(name, samples, run.end - run.first, 1);
    free(samples);
    return row;
}

static void put_level_rows(const struct document *document, const struct level_row *rows, int count)
{
    struct unit unit = rate_unit(rows->of[LEVEL_GFLOPS].median);
    struct text title = text_printf("Rate by instruction set, %s", unit.name);
    struct bars rates = {.title = title.text};
    struct bars clocks = {.title = "Clock by instruction set, GHz"};
    struct table table =
        table_of("Level\t>Trials\t>%s\t>Lowest\t>Highest\t>GHz\t>Lowest GHz\t>Clock change\t"
                 ">Jitter\t>Watts",
                 unit.name);
    for (const struct level_row *row = rows; row < rows + count; row++) {
        struct spread rate = row->of[LEVEL_GFLOPS];
        double ghz = row->of[LEVEL_GHZ].median;
        bars_add(&rates, row->name.text, rate.median, amount_in(unit, rate.median).text);
        bars_add(&clocks, row->name.text, ghz, amount_text(ghz).text)->colour = 2;
        table_add(&table, PLAIN, "%s\t%" PRId64 "\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", row->name.text,
                  rate.count, amount_in(unit, rate.median).text, amount_in(unit, rate.min).text,
                  amount_in(unit, rate.max).text, amount_text(ghz).text,
                  amount_text(row->of[LEVEL_LOWEST_GHZ].min).text,
                  row > rows ? change_text(ghz, rows->of[LEVEL_GHZ].median).text : "",
                  percent_text(row->of[LEVEL_JITTER].median).text,
                  amount_text(row->of[LEVEL_WATTS].median).text);
    }
    put_bars(document, &rates);
    put_bars(document, &clocks);
    put_table(document, &table);
}

static void put_levels_of(const struct document *document, const struct saved_launch *launch,
                          const struct saved_trial *like)
{
    struct level_run runs[MAX_BARS];
    int count = like ? find_runs(launch, like, runs) : 0;
    if (count < 2)
        return;
    struct level_row rows[MAX_BARS + 1];
    for (int i = 0; i < count; i++)
        rows[i] = summarise(runs[i], like);
    put_section(document, "levels", "Instruction sets");
    put_element(document, "p", "Medians for %s, in the order in which they ran.%s%s",
                problem_text(like).text,
                like->clock_is_estimate ? " The clock is an estimate." : "",
                like->shm_isa ? " After a slash is the level of the copies between ranks; a "
                                "star marks copies above the ceiling."
                              : "");
    put_unchecked(document, launch);
    put_level_rows(document, rows, count);
    /* A sweep that was cut short did not return to its first level, so its drift is unknown. */
    if (!trials_share_level(runs[count - 1].first, runs[0].first))
        rows[count++] = level_row_of(rows[0].name, NULL, 0, 1);
    struct text *lines = level_conclusions(rows, count);
    for (const struct text *line = lines; *line->text; line++)
        put_element(document, "p", "%s", line->text);
    free(lines);
    put_end(document);
}

void put_levels(const struct document *document, const struct saved_launch *launch)
{
    for (int i = 0; i < MAX_PRECISIONS; i++)
        put_levels_of(document, launch, compared_trial(launch, i));
}

/* ---- Repeats ---- */

/* A trial that did not run to its end may not tell its kernel, so the ceiling stands for that. */
static struct repeat_sample repeat_sample_of(const struct saved_trial *trial, int64_t index,
                                             bool has_levels)
{
    const char *level[] = {trial->ceiling, has_levels ? trial->isa : NULL,
                           has_levels ? trial->shm_isa : NULL};
    return (struct repeat_sample){hash_bytes(trial_likeness(trial), level, sizeof level), index,
                                  trial_is_comparable(trial) ? trial->gflops : NAN};
}

static int best_median_first(const void *first, const void *second, void *trials)
{
    const struct repeated_trial *a = first, *b = second;
    const struct saved_trial *of_a = (struct saved_trial *)trials + a->index,
                             *of_b = (struct saved_trial *)trials + b->index;
    return outranks(of_b, b->gflops.median, of_a, a->gflops.median) -
           outranks(of_a, a->gflops.median, of_b, b->gflops.median);
}

void put_repeats(const struct document *document, const struct saved_launch *launch)
{
    enum { MAX_LISTED = 10 };
    const struct saved_trial *like = compared_trial(launch, 0);
    struct level_run runs[MAX_BARS];
    if (!like)
        return;
    bool has_levels = find_runs(launch, like, runs) > 1;
    struct repeat_sample *samples = allocate(launch->trial_count, sizeof *samples);
    int64_t sample_count = 0, count = 0;
    for (int64_t i = 0; i < launch->trial_count; i++) {
        const struct saved_trial *trial = &launch->trials[i];
        const struct saved_score *score = score_in(launch, precision_of(trial));
        if (trial_is_of_system(trial) &&
            !(has_levels && trials_are_alike(trial, score ? score->trial : like)))
            samples[sample_count++] = repeat_sample_of(trial, i, has_levels);
    }
    struct repeated_trial *repeated = find_repeated(samples, sample_count, &count);
    if (count > 0) {
        struct table table = table_of(">N\t>NB\t>Grid\tVariant\tBack end\tPrecision\tRate");
        if (count > MAX_LISTED)
            qsort_r(repeated, (size_t)count, sizeof *repeated, best_median_first, launch->trials);
        for (int64_t i = 0; i < min64(count, MAX_LISTED); i++) {
            const struct saved_trial *trial = &launch->trials[repeated[i].index];
            table_add(&table, PLAIN,
                      "%" PRId64 "\t%" PRId64 "\t%" PRId64 "x%" PRId64 "\t%s\t%s %s\t%s\t%s",
                      trial->n, trial->nb, trial->p, trial->q,
                      shortened(or_blank(trial->variant), 40).text,
                      shortened(or_blank(trial->backend), 24).text, level_text(trial).text,
                      precision_cell(launch, trial), repeated_text(&repeated[i]).text);
        }
        put_section(document, "repeats", "Repeats");
        put_unchecked(document, launch);
        put_rows(document, &table, count, "problems");
        put_end(document);
    }
    free(repeated);
    free(samples);
}

/* ---- CPU against GPU ---- */

static int by_precision_and_size(const void *first, const void *second)
{
    const struct speedup_row *a = first, *b = second;
    return a->precision != b->precision ? (int)a->precision - (int)b->precision
                                        : (a->n > b->n) - (a->n < b->n);
}

/* A results file does not tell the processors' best kernel, nor whether threads shared CPUs. */
struct speedups speedups_of(const struct saved_launch *launch)
{
    struct speedups speedups = {
        .max_sizes = launch->trial_count, .cores = launch->cores, .best_isa = ISA_UNKNOWN};
    for (int64_t i = 0; i < launch->trial_count; i++) {
        const struct saved_trial *trial = &launch->trials[i];
        double threads = trial_has_rank_figures(trial) ? trial_totals(trial).threads : NAN;
        if (trial_is_comparable(trial) && known_precision(trial) < PRECISION_COUNT)
            speedups_offer(&speedups, trial->n, is(trial->backend, "cuda"),
                           (struct speedup_trial){.backend = or_unknown(trial->backend),
                                                  .seconds = trial->seconds,
                                                  .gflops = trial->gflops,
                                                  .threads = threads,
                                                  .isa = ISA_UNKNOWN,
                                                  .index = i,
                                                  .precision = known_precision(trial)});
    }
    return speedups;
}

static void add_speedup(struct table *table, const struct saved_launch *launch,
                        const struct speedup_row *row, struct unit unit)
{
    const struct saved_trial *cpu = &launch->trials[row->cpu.index];
    table_add(table, PLAIN, "%s\t%" PRId64 "\t%s\t%s\t%s\t%s\t%s\t%s %s, %s thread%s%s",
              precision_cell(launch, cpu), row->n, amount_text(row->cpu.seconds).text,
              amount_in(unit, row->cpu.gflops).text, amount_text(row->gpu.seconds).text,
              amount_in(unit, row->gpu.gflops).text,
              figure_text(row->gpu.gflops / row->cpu.gflops, 2).text, row->cpu.backend,
              level_text(cpu).text, figure_text(row->cpu.threads, 0).text,
              row->cpu.threads == 1 ? "" : "s", cpu->ceiling ? ", under a ceiling" : "");
}

static void draw_speedups(const struct document *document, const struct speedups *speedups,
                          enum precision precision)
{
    struct text words = precision_text(precision_names[precision]);
    struct text title = text_printf("Best rate on each side%s", words.text),
                ratio_title = text_printf("Speed-up of the GPUs%s", words.text);
    struct plot plot = plot_against_size(title.text), ratio = plot_against_size(ratio_title.text);
    ratio.y_name = "Times as fast";
    plot.curves[0] = (struct curve){{"CPU"}, 0, .has_line = true, .has_dots = true};
    plot.curves[1] = (struct curve){{"GPU"}, 1, .has_line = true, .has_dots = true};
    ratio.curves[0] = (struct curve){{"GPU over CPU"}, 2, .has_line = true, .has_dots = true};
    for (int64_t i = 0; i < speedups->count; i++) {
        const struct speedup_row *row = &speedups->rows[i];
        if (row->precision != precision)
            continue;
        if (row->cpu.backend)
            curve_add(&plot.curves[0], (double)row->n, row->cpu.gflops);
        if (row->gpu.backend)
            curve_add(&plot.curves[1], (double)row->n, row->gpu.gflops);
        if (row->cpu.backend && row->gpu.backend)
            curve_add(&ratio.curves[0], (double)row->n, row->gpu.gflops / row->cpu.gflops);
    }
    put_plot(document, &plot);
    put_plot(document, &ratio);
}

static void put_speedup_rows(const struct document *document, const struct saved_launch *launch,
                             const struct speedups *speedups)
{
    struct unit unit = rate_unit(launch->best ? launch->best->gflops : 0);
    struct table table =
        table_of("Precision\t>N\t>CPU seconds\t>CPU %s\t>GPU seconds\t>GPU %s\t>Speed-up\tCPU side",
                 unit.name, unit.name);
    int64_t sizes = 0;
    for (int64_t i = 0; i < speedups->count; i++) {
        const struct speedup_row *row = &speedups->rows[i];
        if (row->cpu.backend && row->gpu.backend && sizes++ < max_rows(document))
            add_speedup(&table, launch, row, unit);
    }
    put_rows(document, &table, sizes, "sizes");
}

void put_speedups(const struct document *document, const struct saved_launch *launch)
{
    struct speedups speedups = speedups_of(launch);
    if (speedups.tried_cpu && speedups.tried_gpu) {
        qsort(speedups.rows, (size_t)speedups.count, sizeof *speedups.rows, by_precision_and_size);
        put_section(document, "speedups", "CPU against GPU");
        put_element(document, "p",
                    "Each side's fastest trial at each N. A CPU side with fewer threads than the "
                    "hosts' %s cores, or under a ceiling, overstates the speed-up.",
                    figure_text(launch->cores, 0).text);
        put_unchecked(document, launch);
        for (enum precision precision = 0; precision < PRECISION_COUNT; precision++)
            draw_speedups(document, &speedups, precision);
        put_speedup_rows(document, launch, &speedups);
        /* A caveat holds for the rows below it too, so the row where it ends must be named. */
        bool has_caveat = false;
        for (int64_t i = 0; i < min64(speedups.count, max_rows(document)); i++) {
            struct text baseline = speedups_baseline(&speedups, i);
            has_caveat |= cpu_is_held_back(&speedups, &speedups.rows[i].cpu);
            if (has_caveat && *baseline.text)
                put_caveat(document, "%s", baseline.text);
        }
        put_end(document);
    }
    speedups_free(&speedups);
}
