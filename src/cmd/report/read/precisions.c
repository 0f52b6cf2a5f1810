/* Keeps the scores of FP64 and of each mixed precision apart. */
#include "summary.h"

const char *precision_of(const struct saved_trial *trial)
{
    return trial->precision ? trial->precision : precision_names[PRECISION_FP64];
}

bool is_mxp(const char *precision)
{
    return !is(precision, precision_names[PRECISION_FP64]);
}

bool trial_is_mxp(const struct saved_trial *trial)
{
    return is_mxp(precision_of(trial));
}

enum precision known_precision(const struct saved_trial *trial)
{
    return index_among(precision_of(trial), precision_names, PRECISION_COUNT, PRECISION_COUNT);
}

bool outranks(const struct saved_trial *a, double a_gflops, const struct saved_trial *b,
              double b_gflops)
{
    return trial_is_mxp(a) != trial_is_mxp(b) ? trial_is_mxp(b) : a_gflops > fmax(b_gflops, 0);
}

bool trial_outranks(const struct saved_trial *a, const struct saved_trial *b)
{
    return !b || outranks(a, a->gflops, b, b->gflops);
}

const struct saved_score *score_in(const struct saved_launch *launch, const char *precision)
{
    for (int i = 0; i < launch->precision_count; i++)
        if (is(precision_of(launch->scores[i].trial), precision))
            return &launch->scores[i];
    return NULL;
}

void offer_score(struct saved_launch *launch, const struct saved_trial *trial)
{
    struct saved_score *scores = launch->scores;
    const struct saved_score *rival = score_in(launch, precision_of(trial));
    if (!rival && launch->precision_count < MAX_PRECISIONS)
        launch->precision_count++;
    int64_t place = rival ? rival - scores : launch->precision_count - 1;
    if (!trial_outranks(trial, scores[place].trial))
        return;
    for (; place > 0 && trial_outranks(trial, scores[place - 1].trial); place--)
        scores[place] = scores[place - 1];
    scores[place] = (struct saved_score){launch, .trial = trial};
}

bool is_score(const struct saved_launch *launch, const struct saved_trial *trial)
{
    const struct saved_score *score = score_in(launch, precision_of(trial));
    return score && score->trial->number == trial->number;
}

const char *host_rates_precision(const struct saved_launch *launch)
{
    return launch->rate_source == RATE_OF_DGEMM ? precision_names[PRECISION_FP64]
           : launch->rate_trial                 ? precision_of(launch->rate_trial)
                                                : launch->precision;
}
