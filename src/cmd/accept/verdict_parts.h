/* What the verdict's text and its record share. */
#ifndef SHAKEDOWN_CMD_ACCEPT_VERDICT_PARTS_H
#define SHAKEDOWN_CMD_ACCEPT_VERDICT_PARTS_H

#include "output.h"
#include "verdict.h"

/* NULL for STANDING_UNKNOWN. */
extern const char *const standing_names[STANDING_SILENT + 1];

/* The hosts, or the GPUs, by number: fastest first, and those with no rate last. free() it. */
int *rank_hosts(const struct verdict *verdict);
int *rank_gpus(const struct verdict *verdict);

/* So far above the median that its peers would be slow beside it. */
bool outruns_peers(const struct verdict *verdict, const struct host_verdict *host);

/* Why a host is not ok, and whatever else should be known of it; or "". */
struct text host_comment(const struct verdict *verdict, const struct host_verdict *host);

#endif
