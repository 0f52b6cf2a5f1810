/* What --baseline adds to an acceptance. None of it calls MPI. doc/reference/baselines.md has the
 * rules. */
#ifndef SHAKEDOWN_CMD_ACCEPT_BASELINE_H
#define SHAKEDOWN_CMD_ACCEPT_BASELINE_H

#include "cmd/accept/past.h"
#include "sizes.h"

/* ---- baseline.c ---- */

bool baseline_is_on_gpus(const struct baseline *baseline);

/* Gives each host, each GPU and the system the solve to repeat and the rate to meet, and gives a
 * defect to each host that has lost hardware. It refuses a launch that cannot be compared. Call it
 * before sizes_choose, with the other members of `sizes` filled. */
bool baseline_apply(const struct baseline *baseline, const struct past *pasts,
                    const struct sizes *sizes, struct verdict *verdict, struct text *error);

/* The names of the baseline's hosts that the verdict lacks; free() the array. */
const char **baseline_missing_hosts(const struct baseline *baseline, const struct verdict *verdict,
                                    int *count);

/* What doctor's checks found on one host of the launch. `index` is its place in the verdict. */
struct checked_host {
    int index;
    const struct past *past;
    const struct doctor_figures *figures;
    const struct host_settings *settings;
    const struct health *health;
};

/* Whether some bandwidth is below its past, so that all should be measured again. */
bool baseline_doubts_figures(const struct checked_host *hosts, int count, double tolerance);

/* Compares doctor's figures, settings and health with the past. */
void baseline_take_checks(struct verdict *verdict, const struct checked_host *hosts, int count);

/* ---- baseline_notes.c ---- */

void note_baseline(FILE *stream, const struct verdict *verdict);

/* Names the hosts that passed, although no past rate was there to judge them by; or "". */
struct text without_past_text(const struct verdict *verdict);

#endif
