/* Doctor's checks, for any command. Every rank calls these on a prepared session. */
#ifndef SHAKEDOWN_CMD_DOCTOR_H
#define SHAKEDOWN_CMD_DOCTOR_H

#include "health.h"
#include "job/session.h"

/* What the checks have found on one host. Plain data. */
struct doctor_summary {
    char wrong[NAME_SIZE];  /* the first wrong self-test, or "" */
    char unwell[NAME_SIZE]; /* a fault of a link or a GPU that is surely this host's, or "" */
    struct doctor_figures figures;
    struct host_settings settings;
    struct health health;
};

/* The sizes of this rank's checks. */
struct doctor_sizes {
    int64_t cpu_n;
    int64_t gpu_n; /* 0 to choose it once the GPU has been timed */
    int64_t memory_bytes;
};

/* `n` is the order of the DGEMM, or 0 to have it chosen. Returns false on all ranks if some host or
 * GPU lacks the memory. */
bool doctor_choose_sizes(const struct launch *launch, int64_t n, struct doctor_sizes *sizes,
                         struct text *error);

/* Tests and times every host, the BLAS if one is loaded and the GPUs if they were taken. It takes
 * seconds, and writes the findings and a record for each host, but not the setup record.
 *
 * All ranks get the same status. It is EXIT_WRONG if any self-test was wrong; otherwise
 * EXIT_CUT_SHORT after a request to stop, or EXIT_REFUSED if memory ran out, which has been
 * reported. Rank 0 may pass `summaries`, with room for each host. Their `wrong` leaves out the
 * GPUs' tests at start-up, which are in launch->gpus.failed_tests. */
enum exit_status doctor_run_checks(struct session *session, struct doctor_sizes sizes,
                                   struct doctor_summary *summaries);

/* Times DGEMM, memory and the network again, and writes nothing. Each figure of rank 0's
 * `summaries` keeps its better value. It returns as doctor_run_checks does. */
enum exit_status doctor_time_again(struct session *session, struct doctor_sizes sizes,
                                   struct doctor_summary *summaries);

/* For `run` and `tune`. Warns on standard error of the findings that need no measurement, except
 * those that the session reports itself. Only rank 0's sweep is read. */
void warn_of_hosts(const struct launch *launch, const struct sweep *sweep);

#endif
