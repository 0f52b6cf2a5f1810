/* From the command line, the environment and HPL.dat to a list of trials. Nothing here calls MPI
 * or prints, and only rank 0 needs any of it. */
#ifndef SHAKEDOWN_PLAN_H
#define SHAKEDOWN_PLAN_H

#include "base.h"
#include "machine.h"

#include <stdio.h>

enum { MOST_INPUT_BYTES = 1 << 20, MOST_TRIALS = 1000000 };

struct list {
    int64_t *values;
    int64_t count;
};

/* ---- Commands ---- */

enum command {
    COMMAND_RUN,
    COMMAND_ACCEPT,
    COMMAND_DOCTOR,
    COMMAND_TUNE,
    COMMAND_REPORT,
    COMMAND_COUNT
};

enum operands { NO_FILE, ONE_FILE, MANY_FILES };

struct command_row {
    const char *name;
    const char *usage;
    const char *about, *statuses; /* for its --help, in lines of 80 columns at most */
    enum operands operands;
    bool without_mpi;
};

extern const struct command_row command_rows[COMMAND_COUNT];

/* ---- Options ---- */

/* What is asked for in place of the command. */
enum question { ASKS_NOTHING, ASKS_HELP, ASKS_VERSION };

/* -m: at most one of these is not 0. */
struct memory_request {
    double fraction;
    int64_t bytes;
};

/* An empty list, a NULL or a 0 was not given. Strings point into argv or the environment. */
struct options {
    enum command command;
    enum question question;
    const char **files;
    int64_t file_count;
    const char *file; /* the first of them */
    struct list sizes, blocks, rows, columns;
    struct list backends; /* of enum backend_kind */
    const char *blas;     /* shorter than PATH_MAX */
    struct gpu_method gpu;
    bool gpu_settings_given;
    struct memory_request memory;
    struct placement_request placement;
    enum isa kernel; /* ISA_UNKNOWN: each rank's widest */
    struct list
        ceilings; /* of enum isa: narrowest first, each once, NO_CEILING last and never alone */
    enum shm shm; /* SHM_WINDOW if there are `shm_isas` */
    struct list shm_isas; /* of enum isa */
    int64_t repeat;       /* at least 1 */
    double duration_seconds, budget_seconds;
    double watchdog_seconds; /* NaN if it was not given, since 0 turns it off */
    double tolerance;        /* a fraction; likewise */
    double min_gflops, min_host_gflops;
    const char *json, *output;
    bool guard, isa_audit, dry_run, quiet;
};

/* Reads argv, then SHAKEDOWN_<NAME> for what it leaves out. Call options_free either way. */
bool options_parse(int argc, char **argv, struct options *options, struct error *error);
void options_free(struct options *options);
void options_write_help(FILE *stream, enum command command);

/* The level at which the libraries stay; NO_CEILING without --isa. */
enum isa options_narrowest_ceiling(const struct options *options);

/* ---- The sweep ---- */

enum output_device { OUTPUT_STDOUT, OUTPUT_STDERR, OUTPUT_FILE };

/* The instruction sets of a trial, as in struct trial_spec. */
struct level {
    enum isa ceiling, shm_isa;
};

/* What HPL.dat can say, and the axes that only options add. It owns its lists and strings. */
struct sweep {
    char *source; /* the file that was read, or NULL */
    enum output_device device;
    char *output_file;
    struct list sizes, blocks, rows, columns; /* rows and columns are paired */
    enum mapping mapping;
    double threshold;
    struct list pfacts, nbmins, ndivs, rfacts, broadcasts, depths;
    enum swap swap;
    int64_t swap_threshold;
    bool l1_transposed, u_transposed, equilibrate; /* echoed only */
    int64_t alignment;                             /* echoed only */
    struct list backends;
    int64_t gpu_block; /* if not 0, the NB of trials on cuda, where `blocks` was chosen for CPUs */
    int gpu_rows;      /* likewise, the P of the one grid */
    struct gpu_method gpu;
    enum shm shm;
    struct level levels[ISA_COUNT * (ISA_COUNT + 1)]; /* narrowest first */
    int64_t level_count;
    int64_t repeat;
    struct error *warnings;
    int64_t warning_count;
};

/* What the choices depend on. */
struct sweep_machine {
    int ranks;
    /* The largest N for which every host's need stays within what -m asks for; spec->n is unset.
     * Called only with -m, and not often: it may cost a round of messages. */
    int64_t (*largest_n)(const struct trial_spec *spec, void *context);
    void *context;
    bool auto_is_cuda;
};

/* Reads the file if there is one to read, lets the options override it, and chooses what is left
 * open. It does not compare the grids with the ranks. Call sweep_free either way. */
bool sweep_build(const struct options *options, const struct sweep_machine *machine,
                 struct sweep *sweep, struct error *error);
void sweep_free(struct sweep *sweep);

/* A stage for each level and, if there are several, a last one at the narrowest again. */
int64_t sweep_stages(const struct sweep *sweep);

/* Outermost first: back end, grid, N, NB, DEPTH, BCAST, RFACT, PFACT, NBMIN, NDIV. */
int64_t sweep_problems(const struct sweep *sweep);

/* Outermost first: stage, repeat, problem. */
int64_t sweep_count(const struct sweep *sweep);
struct trial_spec sweep_trial(const struct sweep *sweep, int64_t index);

#endif
