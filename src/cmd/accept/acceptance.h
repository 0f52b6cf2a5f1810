/* An acceptance on the ranks of a launch. Rank 0 runs the stages, and the others follow it. */
#ifndef SHAKEDOWN_CMD_ACCEPT_ACCEPTANCE_H
#define SHAKEDOWN_CMD_ACCEPT_ACCEPTANCE_H

#include "baseline.h"
#include "checkpoint.h"
#include "job/session.h"
#include "solves.h"
#include "stage_plan.h"
#include "stages.h"
#include "system_file.h"

struct progress_state {
    char resumes[LAUNCH_ID_SIZE]; /* the dead launch that this one carries on, or "" */
    uint64_t standing;            /* a hash of the statuses in the latest record that had any */
    double table_due, save_due;
    /* For --json-detail hosts: each host's status and wrong results, as they were last recorded. */
    int64_t *recorded;
    double whole_table_due;
    bool unsaved; /* results have come in since the checkpoint was saved */
    bool warned;  /* of a failure to save it */
};

struct acceptance {
    struct session session;
    /* Rank 0 keeps the verdict. The backup root has a copy, to write if rank 0 falls silent. */
    struct verdict verdict;
    bool judged;                 /* the verdict has been written */
    struct audit_finding breach; /* this rank's largest in its latest solve, or zero */
    /* With --checkpoint, on the first rank of each host: every host's name in the checkpoint. */
    char (*nodes)[HOST_NAME_SIZE];
    /* On the first rank of each host. */
    struct health *first_health;
    double health_due;

    /* On rank 0 only. After a death, the verdict has hosts that the launch has not. */
    int *verdict_host; /* by the launch's hosts: an index into the verdict's */
    int *gpu_of_rank;  /* an index into the verdict's GPUs, if it has any */
    struct baseline baseline;
    struct past *pasts; /* by the launch's hosts */
    struct sizes sizes;
    double note_due[2]; /* when each stage of the burn-in may next write a line */
    struct checkpoint checkpoint;
    struct progress_state progress;
    struct held_solves solves;
};

/* ---- accept.c ---- */

/* Rank 0 alone. Writes the notes and warnings on --baseline, the file, --precision, --rpeak and
 * --duration. */
void write_option_notes(struct acceptance *acceptance);

/* ---- dry_run.c, planned_host.c and planned_rates.c ---- */

/* Every rank calls it in place of the stages, with the outputs open. It finishes the session. */
enum exit_status plan_stages(struct acceptance *acceptance);

/* With --hosts and --baseline, every rank calls it once the session is open. It makes the launch
 * plan for hosts like the baseline's. */
void plan_for_past_hosts(struct acceptance *acceptance);

/* Rank 0 alone, with --hosts. Replaces the verdict of the launch by that of one planned host. */
bool plan_hosts(struct acceptance *acceptance, struct text *error);

/* These give each host's score a rate, and say in `rates` where it came from, or why it is unknown.
 * Rank 0 alone calls pace_of_baseline. Every rank calls pace_of_samples, and rank 0 gets the
 * results. */
struct pace pace_of_baseline(struct acceptance *acceptance, struct text *rates);
struct pace pace_of_samples(struct acceptance *acceptance, struct text *rates);

/* ---- inventory.c: the hosts and GPUs ---- */

/* Every rank calls it, on a prepared session. On rank 0 it allocates and fills the verdict, `sizes`
 * and the indices into them. With --checkpoint, it takes over the verdict of a launch that died, if
 * there is one. */
bool take_inventory(struct acceptance *acceptance, struct text *error);

struct criteria criteria_of(const struct options *options);

/* ---- baseline_launch.c ---- */

/* Every rank calls it before the GPUs are taken. A baseline on GPUs sets `may_share_gpus`, so that
 * a host that has lost a GPU is judged and not refused. */
bool read_baseline(struct acceptance *acceptance, struct options *options, struct text *error);

/* Rank 0 alone, once the hosts are listed. `sees_gpu` is by host. */
bool take_baseline(struct acceptance *acceptance, const bool *sees_gpu, struct text *error);

/* The field "missing_hosts" for verdict_line. The object is empty on a rank that has not read the
 * baseline. */
json_t *missing_hosts_field(const struct acceptance *acceptance);

/* ---- relaunch.c: with --checkpoint ---- */

/* take_inventory calls these: gather_nodes on every rank, and then open_checkpoint on rank 0. */
void gather_nodes(struct acceptance *acceptance);
bool open_checkpoint(struct acceptance *acceptance, struct text *error);

/* In place of take_inventory, for a launch that only gives the verdict of its checkpoint. */
bool take_checkpoint(struct acceptance *acceptance, struct text *error);

/* ---- checks.c ---- */

/* Rank 0 alone. Blames the hosts for the GPU paths that failed their tests. */
void take_failed_tests(struct acceptance *acceptance);

/* Every rank calls it. Runs doctor's checks, and compares what they find with the baseline. */
void run_checks(struct acceptance *acceptance);

/* Every rank calls it. Adds to the verdict what the hosts' memory controllers, links and GPUs have
 * shown since the last call. */
void read_hosts(struct acceptance *acceptance, bool is_last);

/* ---- progress.c: what is left if the launch is killed ---- */

/* Rank 0 alone. progress_begin_round saves the checkpoint, and then appends the record. */
void progress_write_record(struct acceptance *acceptance, int64_t round, const char *stage);
void progress_begin_round(struct acceptance *acceptance, int64_t round, const char *stage);

/* Rank 0 alone. Saves the results that have come in, unless the last save is too recent. */
void progress_save_if_due(struct acceptance *acceptance);

/* Every rank calls it. Copies the verdict so far from rank 0 to the backup root. */
void back_up_verdict(struct acceptance *acceptance);

/* Names in the checkpoint the hosts that the watchdog has singled out. It calls no MPI. */
void progress_name_culprits(const struct acceptance *acceptance, const struct fault *fault);

/* From now on SIGUSR1 is noted in the checkpoint, in case the launch hangs and cannot act on it. */
void progress_keep_requests(const char *folder);

/* ---- batches.c: many solves at once, each on a part of the launch ---- */

/* Rank 0 alone calls this. It runs all the stages, and writes the result of each solve. */
void batches_lead(struct acceptance *acceptance);

/* Every other rank calls this meanwhile, and takes part in each batch. */
void batches_follow(struct acceptance *acceptance);

#endif
