/* What the verdict's text and its record share. */
#ifndef SHAKEDOWN_CMD_ACCEPT_VERDICT_PARTS_H
#define SHAKEDOWN_CMD_ACCEPT_VERDICT_PARTS_H

#include "output.h"
#include "verdict.h"

/* The name of HOST_UNKNOWN is NULL. */
extern const char *const host_status_names[HOST_SILENT + 1];

/* The indices of the hosts or the GPUs, fastest first, and those with no rate last. free() them. */
int *rank_hosts(const struct verdict *verdict);
int *rank_gpus(const struct verdict *verdict);

/* Whether the host is so far above the median that its peers would be slow beside it. */
bool outruns_peers(const struct verdict *verdict, const struct host_verdict *host);

/* Why a host is not ok, and whatever else should be known of it; or "". */
struct text host_comment(const struct verdict *verdict, const struct host_verdict *host);

#endif
