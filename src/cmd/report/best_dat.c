#include "cmd/report/best_dat.h"

#include "output/launch_line.h"
#include "output/repeated.h"
#include "read/summary.h"

#include <assert.h>
#include <inttypes.h>
#include <limits.h>
#include <wordexp.h>

/* ---- Which trial ---- */

struct best {
    const struct saved_launch *launch;
    const struct saved_trial *trial;
};

static bool beats(const struct saved_trial *a, const struct saved_trial *b)
{
    return trial_is_mxp(a) == trial_is_mxp(b) ? beats_best(a->gflops, b->gflops)
                                              : trial_outranks(a, b);
}

/* An acceptance offers only the solve that its verdict went by. Where a run's text and its results
 * are both given, the results tell more. */
static struct best find_best(const struct results *results)
{
    struct best best = {0};
    for (int64_t i = 0; i < results->launch_count; i++) {
        const struct saved_launch *launch = &results->launches[i];
        for (int64_t k = 0; k < launch->trial_count; k++) {
            const struct saved_trial *trial = &launch->trials[k];
            if (!trial_scores(trial) || (launch->is_acceptance && trial != launch->best))
                continue;
            if (!best.trial || beats(trial, best.trial) ||
                (launch->has_setup && !best.launch->has_setup && !beats(best.trial, trial)))
                best = (struct best){launch, trial};
        }
    }
    return best;
}

static struct text why_none(const struct results *results)
{
    struct text counts = {""};
    int64_t passed = 0;
    for (int64_t i = 0; i < results->launch_count; i++)
        passed += count_trials(&results->launches[i], "passed");
    if (passed > 0)
        return text_printf("none that passed is a score of the whole system");
    for (int k = 0; k < COUNT_OF(saved_statuses); k++) {
        int64_t count = 0;
        for (int64_t i = 0; i < results->launch_count; i++)
            count += count_trials(&results->launches[i], saved_statuses[k]);
        if (count > 0)
            text_append(&counts, "%s%" PRId64 " %s", *counts.text ? ", " : "", count,
                        saved_statuses[k]);
    }
    return *counts.text ? text_printf("none passed (%s)", counts.text)
                        : text_printf("the results have no trial, and a preview is not one");
}

bool choose_best_dat(struct results *results, const struct options *options, struct text *error)
{
    const struct saved_trial *trial = find_best(results).trial;
    if (!trial)
        return fail(error, "there is no best trial to write to '%s': %s", options->output,
                    why_none(results).text);
    if (known_precision(trial) == PRECISION_COUNT)
        return fail(error,
                    "cannot write '%s': the best trial is of HPL-MxP, and its precision (%s) is "
                    "not one that --precision takes",
                    options->output, trial->precision);
    if (trial->nb < 1 || trial->p * trial->q < 1 || trial->p * trial->q > INT_MAX)
        return fail(error,
                    "HPL.dat cannot hold the best trial, which has NB = %" PRId64 " and a grid of "
                    "%" PRId64 " x %" PRId64,
                    trial->nb, trial->p, trial->q);
    for (const struct named_value *given = options->given; given->name; given++)
        if (!is(given->name, "output"))
            warning_printf(stderr, "--%s has no effect on an HPL.dat", given->name);
    results->options = options;
    return true;
}

/* ---- Its settings ---- */

static enum order order_of(char letter)
{
    return letter == 'L' ? ORDER_LEFT : letter == 'C' ? ORDER_CROUT : ORDER_RIGHT;
}

/* The inverse of variant_code. Vendors' codes are shorter or have letters of their own. */
static bool read_variant(const char *code, struct variant *variant)
{
    char mapping[2], digits[9], rfact[2], ndiv[9], pfact[2], nbmin[9], more = 0;
    int found = sscanf(code, "W%1[RC]%8[0-9]%1[LCR]%8[0-9]%1[LCR]%8[0-9]%c", mapping, digits, rfact,
                       ndiv, pfact, nbmin, &more);
    if (found > 0)
        variant->mapping = *mapping == 'R' ? MAP_ROW_MAJOR : MAP_COLUMN_MAJOR;
    if (found != 6)
        return false;
    int64_t depth_and_broadcast = strtoll(digits, NULL, 10);
    struct variant read = *variant;
    read.depth = depth_and_broadcast / 10;
    read.broadcast = (enum broadcast)(depth_and_broadcast % 10);
    read.rfact = order_of(*rfact);
    read.ndiv = strtoll(ndiv, NULL, 10);
    read.pfact = order_of(*pfact);
    read.nbmin = strtoll(nbmin, NULL, 10);
    if (!digits[1] || read.broadcast > BROADCAST_LONG_MODIFIED || read.ndiv < 2 || read.nbmin < 1)
        return false;
    *variant = read;
    return true;
}

/* What the results do not tell is left as a run with no file has it. */
static struct trial_spec spec_of(const struct saved_trial *trial, const struct options *ran_with)
{
    struct trial_spec spec = usual_trial();
    spec.n = trial->n, spec.nb = trial->nb, spec.p = (int)trial->p, spec.q = (int)trial->q;
    if (!read_variant(or_blank(trial->variant), &spec.variant))
        warning_printf(stderr, "the best trial's code, %s, is not netlib's, so the file has %s",
                       or_unknown(trial->variant), &variant_code(&spec.variant).text[1]);
    int swap = index_among(trial->swap, swap_names, COUNT_OF(swap_names), -1);
    if (swap >= 0)
        spec.variant.swap = (enum swap)swap;
    else
        warning_printf(stderr, "the best trial's SWAP is unknown, so the file has the usual one");
    if (trial->swap_threshold >= 0 && trial->swap_threshold <= (double)MAX_VALUE)
        spec.variant.swap_threshold = (int64_t)trial->swap_threshold;
    if (trial->threshold > 0 && isfinite(trial->threshold))
        spec.threshold = trial->threshold;
    spec.backend = index_among(trial->backend, backend_names, BACKEND_COUNT, BACKEND_AUTO);
    spec.ceiling = index_among(trial->ceiling, isa_names, ISA_COUNT, NO_CEILING);
    spec.precision = known_precision(trial);
    spec.shm = ran_with->shm;
    spec.shm_isa = ran_with->shm_isas.count > 0
                       ? index_among(trial->shm_isa, isa_names, ISA_COUNT, ISA_UNKNOWN)
                       : ISA_UNKNOWN;
    return spec;
}

/* ---- The options that it ran with ---- */

struct past_options {
    struct options options; /* zeros but for the defaults, unless `are_known` */
    bool are_known;
    wordexp_t words;
    char **variables;
};

/* The set-up has the command with every word quoted, so nothing in it is expanded. */
static void read_past_options(const struct saved_launch *launch, struct past_options *past)
{
    static char *const no_words[] = {"shakedown", NULL};
    const char *name = NULL, *command = setup_value(launch, "Command");
    const json_t *value = NULL;
    char **next = past->variables =
        allocate((int64_t)json_object_size(launch->setup) + 1, sizeof *next);
    json_object_foreach (launch->setup, name, value)
        if (starts_with(name, "$" VARIABLE_PREFIX) && !is(json_string_value(value), "''"))
            *next++ = strdup(text_printf("%s=%s", name + 1, json_string_value(value)).text);
    struct text error;
    past->are_known = command && wordexp(command, &past->words, WRDE_NOCMD) == 0 &&
                      options_parse(past->words.we_wordv, past->variables, &past->options, &error);
    if (past->are_known)
        return;
    options_free(&past->options);
    options_parse(no_words, &no_words[1], &past->options, &error);
}

static void past_options_free(struct past_options *past)
{
    options_free(&past->options);
    if (past->words.we_wordv)
        wordfree(&past->words);
    for (char **variable = past->variables; *variable; variable++)
        free(*variable);
    free(past->variables);
}

/* ---- The file ---- */

/* A sweep's smaller grid gets all the ranks of its launch again, since they decide its hosts and
 * its threads. An acceptance may have solved on fewer hosts than it began with. */
static struct text launcher_of(struct best best)
{
    const struct saved_launch *launch = best.launch;
    int64_t ranks = best.trial->p * best.trial->q, hosts = launch->scores->host_count;
    if (!launch->is_acceptance)
        ranks = max64(ranks, launch->ranks), hosts = launch->host_count;
    const char *mpi = setup_value(launch, "MPI");
    return mpi && hosts > 1 && ranks % hosts == 0 ? mpirun_command(mpi, ranks, ranks / hosts)
                                                  : text_printf("mpirun -np %" PRId64, ranks);
}

void write_best_dat(FILE *stream, const struct results *results)
{
    struct best best = find_best(results);
    assert(best.launch); /* choose_best_dat has found it */
    struct past_options past = {0};
    read_past_options(best.launch, &past);
    struct trial_spec spec = spec_of(best.trial, &past.options);
    bool has_threads =
        (past.options.placement.threads > 0 || setup_value(best.launch, "$OMP_NUM_THREADS")) &&
        best.trial->threads <= MAX_THREADS;

    hpl_dat_write(stream, &spec, "report");
    note_printf(stream, "best: trial %" PRId64 " of %s, %s, at %.4e GFLOP/s", best.trial->number,
                best.launch->file, trial_label(&spec).text, best.trial->gflops);
    if (is_mixed(spec.precision))
        note_printf(stream, "that is a rate of HPL-MxP; HPL.dat has no line for the precision, so "
                            "give --precision as below");
    if (!past.are_known)
        note_printf(stream, "the options that it ran with are unknown; add any such as --isa or "
                            "--threads to the launch line");
    begin_launch_line(stream, "launch", launcher_of(best).text, results->options->command_line[0],
                      results->options->output);
    write_trial_options(stream, &past.options, &spec, has_threads ? (int)best.trial->threads : 0);
    fputc('\n', stream);
    past_options_free(&past);
}
