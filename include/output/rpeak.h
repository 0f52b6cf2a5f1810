/* A rate against the nominal peak that --rpeak gives, in the same words for every command. */
#ifndef SHAKEDOWN_OUTPUT_RPEAK_H
#define SHAKEDOWN_OUTPUT_RPEAK_H

#include "record.h"

/* The peak, and the launch that it is the peak of. */
struct rpeak {
    double gflops; /* 0 if it was not given */
    int64_t ranks; /* 0 if unknown */
    bool has_gpus;
};

/* How a trial fell short of the whole launch, as in "ran on 6 of the 8 ranks"; or "". */
struct text rpeak_part_text(struct rpeak rpeak, int64_t ranks, bool on_gpus);

/* Why such a share of Rpeak is hard to believe, and what to check; or "". */
const char *rpeak_doubt(double share);

/* "81.2% of Rpeak, 100.0 GFLOP/s", and then what rpeak_part_text or rpeak_doubt says. It is ""
 * without a peak. */
struct text rpeak_text(struct rpeak rpeak, double gflops, int64_t ranks, bool on_gpus);

/* It prints nothing without a peak, or for a trial that failed or has no rate. Nor does it in mixed
 * precision, since the peak is that of FP64. */
void print_rpeak_note(FILE *stream, struct rpeak rpeak, const struct trial_record *record);

#endif
