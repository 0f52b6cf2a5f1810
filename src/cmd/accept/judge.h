/* Which hosts are peers, and which of them fall short. All of it is pure, and O(n log n). */
#ifndef SHAKEDOWN_CMD_ACCEPT_JUDGE_H
#define SHAKEDOWN_CMD_ACCEPT_JUDGE_H

#include "verdict.h"

/* ---- kinds.c ---- */

/* Sets each host's `gpu_model`, `kind`, `reference_host`, `max_peer_threads` and `usual_ranks`. */
void find_kinds(struct verdict *verdict);

/* ---- judge.c ---- */

/* Rejects the hosts with new uncorrected memory errors. Compares every host and GPU with its peers
 * and the floor, and sets the status of each host that is not yet rejected. Returns how many of
 * those hosts need another solve. */
int judge_hosts(struct verdict *verdict);

/* Calls judge_hosts, and then sets the drifts and the verdict's status and reason. */
void judge_all(struct verdict *verdict);

#endif
