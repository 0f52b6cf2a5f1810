/* The folder of --checkpoint, from which a launch carries on after an earlier one has died. None of
 * this calls MPI. Job scripts use the folder's files too, so doc/reference/faults.md lists them. */
#ifndef SHAKEDOWN_CMD_ACCEPT_CHECKPOINT_H
#define SHAKEDOWN_CMD_ACCEPT_CHECKPOINT_H

#include "sizes.h"

/* The files beside the state. */
#define CHECKPOINT_SILENT "silent" /* a folder, with a file for each host that is named */
#define CHECKPOINT_STOP "stop"     /* the next launch only gives the verdict */
#define CHECKPOINT_WRONG "wrong"   /* the first host of a solve that was wrong */
#define CHECKPOINT_STATUS "status" /* the verdict has been given, with this exit status */

struct checkpoint_host {
    char node[HOST_NAME_SIZE]; /* its name in Slurm, if srun started it; else its host name */
    enum isa isa;
    bool named; /* as the cause of a death */
};

/* What is saved beside the verdict and its sizes. */
struct checkpoint {
    const char *folder; /* NULL without --checkpoint */
    struct checkpoint_head {
        char magic[24];
        uint64_t build, options;
        struct text options_text;
        char launch[24]; /* the id of the launch that saved it; "" if nothing has been saved */
        struct gpu_method gpu; /* that it used */
        int64_t round;         /* that it had begun; 0 during the checks */
    } head;
    struct checkpoint_host *hosts; /* by the verdict's hosts */
};

/* ---- checkpoint.c: the files ---- */

/* Reads what an earlier launch has saved into `verdict` and `n`, which stay zero if there is
 * nothing. Even after a failure, the caller frees both of them and the checkpoint's `hosts`. */
bool checkpoint_open(struct checkpoint *checkpoint, const struct options *options,
                     char *const *environment, struct verdict *verdict, int64_t **n,
                     struct text *error);

/* Replaces the state as a whole or not at all. */
bool checkpoint_save(const struct checkpoint *checkpoint, const struct verdict *verdict,
                     const int64_t *n, struct text *error);

bool checkpoint_has(const char *folder, const char *name);

/* Writes a file of one line in the folder, or warns. */
void checkpoint_note(const char *folder, const char *name, const char *line);

/* ---- resume.c: from what was saved to the verdict that a new launch carries on ---- */

/* Finds each host of `launched` in the saved verdict and sets its entry of `index`. The other hosts
 * of the saved verdict are withdrawn. It fails if a host is new, or is used differently. */
bool resume_match_hosts(const struct checkpoint *checkpoint, struct verdict *saved,
                        const struct verdict *launched, const struct capacity *capacities,
                        int *index, struct text *error);

/* Whether the folder names a host or tells of a wrong result. It may do so even if no state was
 * saved. */
bool checkpoint_has_evidence(const char *folder);

/* Counts the death, rejects the hosts that the folder names, and remarks on both. A named host that
 * the verdict lacks is added at its end, and `n` grows with it. */
void resume_after_death(struct checkpoint *checkpoint, struct verdict *verdict, int64_t **n);

#endif
