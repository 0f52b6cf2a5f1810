/* Finds the figures in a baseline that each host is judged against, which are called its past, and
 * says how the host differs from them. All of it is pure. doc/reference/baselines.md has the
 * rules. */
#ifndef SHAKEDOWN_CMD_ACCEPT_PAST_H
#define SHAKEDOWN_CMD_ACCEPT_PAST_H

#include "cmd/accept/verdict.h"
#include "cmd/report/baseline.h"

/* The past of one host. The pointers lead into the baseline. */
struct past {
    const struct past_host *own;  /* its entry, even if it did not pass then; or NULL */
    const struct past_host *like; /* `own` if its figures count, or else one of its kind; or NULL */
    struct past_solve solve;      /* its own, or the median of its kind */
    struct doctor_figures figures;
    char lost[NAME_SIZE]; /* the memory, cores or GPUs that it has lost, or "" */
};

/* NULL if the baseline has no host of that name. */
const struct past_host *own_entry(const struct baseline *baseline, const char *name);

/* One for each host of the verdict; free() them. Call it after find_kinds. */
struct past *find_pasts(const struct baseline *baseline, const struct verdict *verdict);

/* The past solve of one of the host's GPUs. Its `n` is 0 if the baseline has no like GPU. */
struct past_solve past_of_gpu(const struct baseline *baseline, const struct past *past,
                              const struct gpu_verdict *gpu);

/* Says how far the host's `figure` is below its past, if that is too far. Otherwise it is "". */
struct text figure_shortfall(const struct past *past, struct doctor_figures now,
                             enum doctor_figure figure, double tolerance);

/* The settings that have changed, as in "the BIOS version was 1.2 and is 1.4"; or "". */
struct text changes_text(const struct past *past, const struct host_settings *now);

#endif
