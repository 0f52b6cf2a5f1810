/* One problem on several instruction sets, and the CPUs against the GPUs. */
#include "sections.h"

#include <stddef.h>

/* ---- Instruction sets ---- */

/* Trials in a row at one level. A sweep returns to its first level at the end, which is a block of
 * its own, since it shows the drift. */
struct block {
    const struct saved_trial *first, *end;
    bool is_repeat;
};

static bool counts(const struct saved_trial *trial, const struct saved_launch *launch)
{
    return trial_scores(trial) && trials_are_alike(trial, launch->best);
}

static int find_blocks(const struct saved_launch *launch, struct block blocks[MAX_BARS])
{
    int count = 0;
    for (int64_t i = 0; i < launch->trial_count; i++) {
        const struct saved_trial *trial = &launch->trials[i];
        if (!counts(trial, launch))
            continue;
        if (count == 0 || !trials_share_level(trial, blocks[count - 1].first)) {
            if (count == MAX_BARS)
                break;
            blocks[count] = (struct block){.first = trial};
            for (int earlier = 0; earlier < count; earlier++)
                blocks[count].is_repeat |= trials_share_level(trial, blocks[earlier].first);
            count++;
        }
        blocks[count - 1].end = trial + 1;
    }
    return count;
}

static struct spread spread_in(const struct saved_launch *launch, struct block block, size_t field)
{
    double *values = allocate(block.end - block.first, sizeof *values);
    int64_t count = 0;
    for (const struct saved_trial *trial = block.first; trial < block.end; trial++)
        if (counts(trial, launch))
            memcpy(&values[count++], (const char *)trial + field, sizeof *values);
    struct spread spread = spread_of(values, count);
    free(values);
    return spread;
}

#define SPREAD(launch, block, field) spread_in(launch, block, offsetof(struct saved_trial, field))

void put_levels(const struct document *document, const struct saved_launch *launch)
{
    struct block blocks[MAX_BARS];
    int count = find_blocks(launch, blocks);
    if (count < 2)
        return;
    struct bars rates = {.title = "Rate by instruction set, GFLOP/s"};
    struct bars clocks = {.title = "Clock by instruction set, GHz"};
    struct table table = {0};
    table_add(&table, TONE_PLAIN,
              "Level\t>Trials\t>GFLOP/s\t>Lowest\t>Highest\t>GHz\t>Lowest GHz\t>Clock change\t"
              ">Jitter\t>Watts");
    double first_ghz = SPREAD(launch, blocks[0], ghz).median;
    for (int i = 0; i < count; i++) {
        struct spread rate = SPREAD(launch, blocks[i], gflops);
        double ghz = SPREAD(launch, blocks[i], ghz).median;
        struct text name = {""};
        text_append(&name, "%s%s%s", level_text(blocks[i].first).text,
                    blocks[i].first->exceeds_ceiling ? "*" : "",
                    blocks[i].is_repeat ? " again" : "");
        bars_add(&rates, name.text, rate.median, amount_text(rate.median).text);
        bars_add(&clocks, name.text, ghz, amount_text(ghz).text)->colour = 2;
        table_add(&table, TONE_PLAIN, "%s\t%" PRId64 "\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", name.text,
                  rate.count, amount_text(rate.median).text, amount_text(rate.least).text,
                  amount_text(rate.most).text, amount_text(ghz).text,
                  amount_text(SPREAD(launch, blocks[i], lowest_ghz).least).text,
                  i > 0 ? change_text(ghz, first_ghz).text : "",
                  percent_text(SPREAD(launch, blocks[i], jitter_share).median).text,
                  amount_text(SPREAD(launch, blocks[i], watts).median).text);
    }
    put_section(document, "levels", "Instruction sets");
    put_element(document, "p", "Medians for %s, in the order in which they ran.%s%s",
                problem_text(launch->best).text,
                launch->best->clock_is_estimate ? " The clock is an estimate." : "",
                launch->best->shm_isa
                    ? " After a slash is the level of the copies between ranks; a "
                      "star marks copies above the ceiling."
                    : "");
    put_bars(document, &rates);
    put_bars(document, &clocks);
    put_table(document, &table);
    put_end(document);
}

/* ---- CPU against GPU ---- */

static void add_speedup(struct table *table, const struct saved_trial *cpu,
                        const struct saved_trial *gpu)
{
    double threads = cpu->rank_count > 0 ? 0 : NAN;
    for (int64_t i = 0; i < cpu->rank_count; i++)
        threads += cpu->ranks[i].threads;
    table_add(table, TONE_PLAIN, "%" PRId64 "\t%s\t%s\t%s\t%s\t%s\t%s %s, %s thread%s%s", cpu->n,
              amount_text(cpu->seconds).text, amount_text(cpu->gflops).text,
              amount_text(gpu->seconds).text, amount_text(gpu->gflops).text,
              figure_text(gpu->gflops / cpu->gflops, 2).text, or_unknown(cpu->backend),
              level_text(cpu).text, figure_text(threads, 0).text, threads == 1 ? "" : "s",
              cpu->ceiling ? ", under a ceiling" : "");
}

void put_speedups(const struct document *document, const struct saved_launch *launch)
{
    struct plot plot = plot_against_size("Best rate on each side");
    struct plot ratio = plot_against_size("Speed-up of the GPUs");
    ratio.y_name = "Times as fast";
    plot.curves[0] = (struct curve){{"CPU"}, 0, .has_line = true, .has_dots = true};
    plot.curves[1] = (struct curve){{"GPU"}, 1, .has_line = true, .has_dots = true};
    ratio.curves[0] = (struct curve){{"GPU over CPU"}, 2, .has_line = true, .has_dots = true};
    struct table table = {0};
    table_add(&table, TONE_PLAIN,
              ">N\t>CPU seconds\t>CPU GFLOP/s\t>GPU seconds\t>GPU GFLOP/s\t>Speed-up\tCPU side");
    const struct saved_trial *sides[2] = {NULL, NULL};
    int64_t sizes = 0;
    for (int64_t i = 0; i < launch->score_count; i++) {
        const struct saved_trial *trial = launch->by_size[i];
        bool on_gpu = is(trial->backend, "cuda");
        if (sides[on_gpu] && sides[on_gpu]->n == trial->n)
            continue;
        sides[on_gpu] = trial;
        curve_add(&plot.curves[on_gpu], (double)trial->n, trial->gflops);
        if (sides[0] && sides[1] && sides[0]->n == sides[1]->n) {
            curve_add(&ratio.curves[0], (double)trial->n, sides[1]->gflops / sides[0]->gflops);
            if (sizes++ < max_rows(document))
                add_speedup(&table, sides[0], sides[1]);
        }
    }
    const struct document *shown = sides[0] && sides[1] ? document : &nowhere;
    if (shown == document) {
        put_section(document, "speedups", "CPU against GPU");
        put_element(document, "p",
                    "Each side's fastest trial at each N. A CPU side with fewer threads than the "
                    "hosts' %s cores, or under a ceiling, overstates the speed-up.",
                    figure_text(launch->cores, 0).text);
    }
    put_plot(shown, &plot);
    put_plot(shown, &ratio);
    put_rows(shown, &table, sizes, "sizes");
    put_end(shown);
}
