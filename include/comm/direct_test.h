/* Tests whether MPI really carries messages from one GPU's memory to another's. */
#ifndef SHAKEDOWN_COMM_DIRECT_TEST_H
#define SHAKEDOWN_COMM_DIRECT_TEST_H

#include "comm/test_outcome.h"

/* The caller zeroes the two outcomes, which then say how this rank fared. A message that is still
 * under way after `limit_seconds` keeps its buffer for the life of the process. */
struct direct_test {
    const struct hosts *hosts;
    const struct gpu_method *method;
    double limit_seconds;
    struct test_outcome messages;
    struct test_outcome copies; /* between the host and the GPU, which staging needs too */
};

/* Every rank has taken a GPU and calls this, at most once. All get the same answer. Each rank sends
 * to one other on its host, and to one on another host. */
bool direct_transfers_work(struct direct_test *test);

/* Every rank may call this once direct_transfers_work has returned true. It compares two ways to
 * send a long message: directly, and by a download, a message between hosts' memories and an
 * upload. It returns the time of the first over that of the second, or NaN if a message fails. The
 * ratio is a geometric mean over all ranks, so one bad link does not decide it. The messages stay
 * within the hosts, unless each host has only one rank. */
double direct_transfer_slowdown(struct direct_test *test);

#endif
