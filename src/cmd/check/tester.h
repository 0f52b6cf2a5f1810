/* A tester is a child process that tests the CPUs, or one GPU. It is an MPI launch of one rank, and
 * does one task at a time, as it is told. */
#ifndef SHAKEDOWN_CMD_CHECK_TESTER_H
#define SHAKEDOWN_CMD_CHECK_TESTER_H

#include "cmd/doctor.h"
#include "outcome.h"

enum task {
    TASK_END,
    TASK_FIND_GPUS,
    TASK_OPEN, /* starts MPI, takes the GPU and tests its panel */
    TASK_SELF_TEST,
    TASK_TIME_AGAIN,
    TASK_SOLVE,
    TASK_READ_HEALTH,
    TASK_COUNT
};

struct task_order {
    enum task task;
    int64_t n, nb, round; /* of a solve; an NB of 0 is chosen as `run` would */
};

/* It is in shared memory. The tester writes it, and its parent follows none of its pointers except
 * record.ranks. */
struct tester_report {
    struct session session; /* its tally tells of a wrong result even if the tester then hangs */
    struct text refusal;    /* why the last task could not be done, or "" */
    bool was_signalled;     /* so the last task may have ended early */
    bool has_cuda;          /* the driver's library and the cuda module were loaded */
    bool has_mpi;           /* MPI has started */

    struct gpu_offer offer;
    struct text no_gpu; /* why the offer is empty */

    struct host_record host;
    struct test_outcome fast_paths, plain_path; /* the worst of a GPU's tests at start-up */

    struct doctor_summary doctor;
    double dgemm_gflops; /* of what it solves on; NaN if unknown */

    struct trial_record record;
    struct rank_record rank;

    struct health health;
};

enum { ON_CPUS = -1 };

struct tester {
    int gpu; /* its index in CUDA's order, or ON_CPUS */
    pid_t process;
    int socket;
    int log, results; /* its standard streams, and its records */
    struct tester_report *report;
    struct task_order order; /* the next one, or TASK_END for none */
    enum {
        TESTER_READY,
        TESTER_AT_WORK,
        TESTER_STOPPED, /* this and the next were only short of time */
        TESTER_KILLED_AT_WORK,
        TESTER_HUNG,
        TESTER_DIED
    } state;
    int status;                          /* as waitpid gives it, if it died */
    double started, seconds[TASK_COUNT]; /* of its latest task, and the latest of each kind */
};

/* ---- tester.c ---- */

/* Runs in the child, and does tasks until TASK_END. `tester` has the child's end of the socket. */
void tester_serve(const struct tester *tester, const struct options *options);

/* The back end of the CPUs' tester. */
enum backend_kind cpu_backend_of(const struct options *options);

/* The next smaller N of a series in which each solve is about half the work; or 0. */
int64_t smaller_n(int64_t n);

/* ---- testers.c ---- */

struct tester tester_start(int gpu, const struct options *options);

/* Gives each tester its order, and waits for all of them, or until TESTERS_GIVEN_UP. */
void testers_run(struct tester *testers, int count, struct budget budget);

/* Ends the testers, and waits for as long as the budget allows until they have freed their memory
 * and their GPUs. Their logs stay readable. */
void testers_end(struct tester *testers, int count, struct budget budget);

#endif
