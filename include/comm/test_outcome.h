/* Collects how each rank fared in a test at start-up, and says which hosts failed it. */
#ifndef SHAKEDOWN_COMM_TEST_OUTCOME_H
#define SHAKEDOWN_COMM_TEST_OUTCOME_H

#include "comm/hosts.h"

/* Worst last. A rank may be late only because its neighbour has failed. */
enum test_result { NOT_TESTED, TEST_PASSED, TEST_LATE, TEST_FAILED, TEST_WRONG };

/* Zero it for a rank that was not tested. */
struct test_outcome {
    enum test_result result;
    bool has_sender; /* a message from another host was wrong, which either of them may have done */
    int sender;      /* that host */
    char cause[NAME_SIZE];
};

/* The outcome of the whole test. It is all zero unless some rank failed. */
struct failed_test {
    bool is_general;            /* it singles out no host, so the software is the likely cause */
    struct text cause;          /* the worst failure with its host, and which other hosts failed */
    struct test_outcome *hosts; /* on rank 0, the worst of each host; free() it */
};

/* Local. It keeps the earlier outcome unless this one is worse. */
void outcome_add(struct test_outcome *outcome, enum test_result result, struct text cause);

/* Every rank calls this with its own outcome. */
struct failed_test outcomes_gather(const struct hosts *hosts, const struct test_outcome *mine);

/* Pure: what outcomes_gather gives rank 0. `ranks` has each rank's outcome, and at least one of
 * them must be a failure. */
struct failed_test outcomes_judge(const struct hosts *hosts, const struct test_outcome *ranks);

#endif
