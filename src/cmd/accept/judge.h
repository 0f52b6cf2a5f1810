/* Which hosts are peers, and which of them fall short. All of it is pure, and O(n log n). */
#ifndef SHAKEDOWN_CMD_ACCEPT_JUDGE_H
#define SHAKEDOWN_CMD_ACCEPT_JUDGE_H

#include "verdict.h"

/* ---- evidence.c: what is known of each host, in memory that does not grow ---- */

/* Nothing is measured yet. The caller names the hosts and GPUs, and calls verdict_free. */
struct verdict verdict_blank(int host_count, int gpu_count, struct criteria criteria);
void verdict_free(struct verdict *verdict);

/* Those after the first MAX_REMARKS are dropped. */
PRINTF_LIKE(2) void verdict_remark(struct verdict *verdict, const char *format, ...);

/* A wrong result stands, whatever follows it; and so does the first reason for a standing. */
PRINTF_LIKE(3)
void reject(struct host_verdict *host, enum standing standing, const char *format, ...);

struct score score_blank(void);

/* Either figure may be NaN. */
void score_add(struct score *score, int64_t n, double gflops, double ghz);

/* The median of the last few over that of the first few, less 1; NaN with fewer than two. */
double trend_drift(const struct trend *trend);

/* A reading of a counter, or a rise that someone else has counted. NaN is ignored. */
void growth_read(struct growth *growth, enum wear wear, double reading);
void growth_add(struct growth *growth, enum wear wear, double rise);

/* ---- kinds.c ---- */

/* Sets each host's `gpu_model`, `kind`, `fuller`, `usual_threads` and `usual_ranks`. */
void find_kinds(struct verdict *verdict);

/* ---- judge.c ---- */

/* Rejects the hosts with new uncorrected memory errors. Compares every host and GPU with its peers
 * and the floor, and sets the standing of each host that is not yet rejected. Returns how many of
 * those fell short in their latest solve. */
int judge_hosts(struct verdict *verdict);

/* That, and then the drifts, the status and its reason. */
void judge_all(struct verdict *verdict);

#endif
