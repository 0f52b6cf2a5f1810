/* What the commands that run under MPI share: the launch, a worker, the outputs, signals and the
 * watchdog. Every rank calls each function, in this order, unless it says otherwise; all get the
 * same answer. */
#ifndef SHAKEDOWN_JOB_SESSION_H
#define SHAKEDOWN_JOB_SESSION_H

#include "job/launch.h"
#include "job/outputs.h"

#include <limits.h>

/* It must stay where it is until it has been closed. */
struct session {
    const struct options *options;
    struct launch launch;
    struct worker worker;
    struct outputs outputs;       /* on rank 0 */
    struct progress *progress;    /* from session_show_progress */
    struct tally tally;           /* of the trials whose communicator had this rank */
    bool breached;                /* the audit found a breach in one of them */
    struct text stop;             /* why session_stop_requested said yes, or "" */
    struct text unused_variables; /* a warning from the first rank that has any, or "" */
    bool writing;                 /* between session_open_outputs and session_finish */
    char results_file[PATH_MAX];  /* rank 0's, as an absolute path, or "" */

    /* May be set at any time, on any ranks. After the watchdog has written a fault (or a lost GPU),
     * one rank calls this and ends the job with the worse of its result and the watchdog's status.
     * That rank is 0 if it answers, else launch.backup_root, else any. `outputs` is open there,
     * with the text on standard error unless it is rank 0. The function must not call MPI, and may
     * run on another thread. */
    enum exit_status (*on_fatal_fault)(void *context, const struct fault *fault);
    void *context;
};

/* Finds the hosts, places the threads, starts the watchdog, takes the GPUs and tests their fast
 * paths. `accept` calls gpu_paths_test itself, once it can give a verdict. A CUDA error from
 * here on ends the job with status 4, or 2 after a failed trial. Call session_close either way. */
bool session_open(struct session *session, const struct options *options, struct text *error);

/* The same, but it refuses tasks that MPI did not connect: each would pass by itself. */
bool session_open_connected(struct session *session, const struct options *options,
                            struct text *error);

/* Prints a refusal once for the whole launch. */
void session_refuse(const struct session *session, const struct text *error);

/* Confirms the ceiling and the transport, makes the worker and loads rank 0's `backends`. */
bool session_prepare(struct session *session, struct list backends, struct text *error);

/* After session_prepare. Whether every rank can run the precision of rank 0's `spec` on its back
 * end and under its ceiling. The error names a host that cannot, and what it has. */
bool session_has_precision(const struct session *session, struct trial_spec spec,
                           struct text *error);

/* The last step that can refuse, so that a refused command leaves the files alone. */
bool session_open_outputs(struct session *session, struct output_request request,
                          struct text *error);

/* Rank 0 alone. Appends the setup record, which points into the session. */
struct setup_record session_write_setup(struct session *session, const char *input);

/* Rank 0 alone. Says which variables of other Linpacks acted here, and which did not. */
void session_write_variables(const struct session *session);

/* Rank 0 alone. Warns of what is amiss with a launch whose largest trial has `grid_ranks`. */
void session_write_warnings(const struct session *session, int64_t grid_ranks);

/* Rank 0 alone. Writes the setup record, the warnings and the notes on the launch, for a command
 * other than `run`. */
void session_write_opening(struct session *session, int64_t grid_ranks);

/* Rank 0 alone. From now on, trials write their progress to the results file and, without --quiet,
 * through `progress`. NULL ends both. */
void session_show_progress(struct session *session, struct progress *progress);

/* trial_run, with the audit's findings if there is an audit; only the ranks of `comm` call it, so
 * trials on different communicators can run at once. A signal to any rank of the launch ends them
 * all as TRIAL_STOPPED. It counts the trial in `tally`. */
struct trial_record session_run_trial(struct session *session, MPI_Comm comm,
                                      const struct trial_spec *spec);

/* Rank 0 alone. Writes the `fault` record and the error line; nothing for FAULT_NONE. */
void session_write_fault(struct session *session, const struct fault *fault);

/* Whether any rank has had a signal. Once true, it stays so. */
bool session_stop_requested(struct session *session);

/* Call it only if the outputs were opened. It closes them, and returns rank 0's `status` on all
 * ranks. That becomes at least EXIT_CUT_SHORT if output was lost, or if a signal stopped the
 * command, which it then reports. */
enum exit_status session_finish(struct session *session, enum exit_status status);

void session_close(struct session *session);

#endif
