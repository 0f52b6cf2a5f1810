/* judged.c reads a baseline's records, and hands each launch that has a verdict to choose.c, which
 * chooses among them. */
#ifndef SHAKEDOWN_CMD_REPORT_BASELINE_JUDGED_H
#define SHAKEDOWN_CMD_REPORT_BASELINE_JUDGED_H

#include "../read/json_text.h"
#include "cmd/report/baseline.h"

/* The x of a solve that passed, or the x that a mismatch record takes as right, which may be 0. */
struct claimed_x {
    struct past_x x;
    bool is_sound; /* a host gave it that was judged, and is neither wrong nor suspect */
};

/* A launch that has reached its verdict. */
struct judged_launch {
    int64_t index; /* among the results' launches */
    int64_t place; /* its first line */
    bool had_baseline;
    const char *precision;    /* its name, which may be one of a later version */
    struct past_solve system; /* none unless it was accepted */
    int system_hosts, system_ranks;
    const char *system_settings; /* or NULL */
    struct past_host **hosts;    /* each is allocated */
    struct claimed_x *xs;
    int64_t host_count, x_count;
};

/* The launches that have had no verdict yet, by their indices. Zero it to start. */
struct open_launches {
    struct open_launch **launches;
    int64_t count;
};

/* Reads a record whose lists are known to be JSON. Returns true if it was a verdict. The caller
 * then owns the hosts and the two arrays of `judged`, even after a refusal. */
bool read_until_judged(struct results_reader *reader, struct open_launches *open, const char *kind,
                       const struct parsed_record *record, struct judged_launch *judged);

void open_launches_free(struct open_launches *open);
void past_host_free(struct past_host *host);
struct past_solve no_past_solve(void);

#endif
