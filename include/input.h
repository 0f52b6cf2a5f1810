/* From the command line, the environment and HPL.dat to a list of trials. Nothing here calls MPI.
 * Every rank has the same options, and only rank 0 builds the sweep. */
#ifndef SHAKEDOWN_INPUT_H
#define SHAKEDOWN_INPUT_H

#include "base.h"
#include "input/cost.h"
#include "machine.h"

enum { MAX_INPUT_BYTES = 1 << 20, MAX_TRIALS = 1000000 };

struct list {
    int64_t *values;
    int64_t count;
};

/* Append only to a list that began empty, or that list_of made. */
void list_append(struct list *list, int64_t value);
void list_free(struct list *list);
struct list list_of(int64_t value);

bool list_has(struct list list, int64_t value);

/* The list must not be empty. */
int64_t list_largest(struct list list);

/* These take a list of enum precision. An empty list means FP64. */
enum precision first_precision(struct list precisions);
bool has_fp64(struct list precisions);
bool has_mixed(struct list precisions);

/* ---- Commands ---- */

enum command {
    COMMAND_RUN,
    COMMAND_ACCEPT,
    COMMAND_CHECK,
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

/* --json-detail: what the results file keeps of a trial. */
enum json_detail { DETAIL_RANKS, DETAIL_HOSTS, DETAIL_COUNT };
extern const char *const json_detail_names[DETAIL_COUNT];

enum { MAX_OPTIONS = 64, MAX_OPTION_WARNINGS = 4 };

/* An empty list, a NULL or a 0 means that the option was not given. Strings point into argv or the
 * environment. */
struct options {
    char *const *command_line; /* ends with NULL */
    /* Every option that was given, on the command line or by a variable. A NULL name ends them. A
     * flag has no value, and is left out if it is off. */
    struct named_value {
        const char *name, *value;
    } given[MAX_OPTIONS + 1];
    enum command command;
    enum question question;
    const char **files;
    int64_t file_count;
    const char *file; /* the first of them */
    struct list sizes, blocks, rows, columns;
    struct text grouped_sizes; /* a warning, if -n could be meant as in 12,500; or "" */
    struct list backends;      /* of enum backend_kind */
    struct list precisions;    /* of enum precision; empty means FP64 */
    const char *blas;          /* shorter than PATH_MAX */
    struct gpu_method gpu;
    bool gpu_settings_given;
    struct memory_request memory;
    struct placement_request placement;
    enum isa kernel; /* ISA_UNKNOWN: each rank's widest */
    /* Of enum isa: narrowest first, each once, NO_CEILING last and never alone. */
    struct list ceilings;
    bool isa_given;             /* even as auto */
    bool isa_from_mkl;          /* `ceilings` has the level of MKL_ENABLE_INSTRUCTIONS */
    bool holds_arithmetic_only; /* --isa-hold */
    enum shm shm;               /* SHM_WINDOW if there are `shm_isas` */
    bool shm_given;             /* even as auto */
    struct list shm_isas;       /* of enum isa */
    int64_t repeat;             /* at least 1 */
    int64_t hosts;              /* only in a dry run */
    double duration_seconds, budget_seconds, preview_seconds;
    double watchdog_seconds; /* NaN if it was not given, since 0 turns it off */
    double tolerance;        /* a fraction; NaN if it was not given */
    double min_gflops, min_host_gflops, rpeak_gflops;
    double min_efficiency; /* a fraction */
    const char *json, *output, *checkpoint, *baseline, *power, *title;
    enum json_detail json_detail;
    bool json_detail_given; /* even as ranks */
    /* These came from SHAKEDOWN_ variables, which a site may have set for other jobs. So a bad
     * baseline gets only a warning, and a dry run of `accept` does not end with status 0. */
    bool baseline_is_variable, dry_run_is_variable;
    struct text warnings[MAX_OPTION_WARNINGS]; /* of what was given and cannot act */
    int warning_count;
    bool guard, isa_audit, dry_run, quiet, hosts_only;
    /* No option sets this. `accept` does, so that `auto` takes GPUs even if they are too few. */
    bool may_share_gpus;
};

#define VARIABLE_PREFIX "SHAKEDOWN_"

/* Reads argv, and then the environment's SHAKEDOWN_<NAME> for what it leaves out. Both lists end
 * with NULL, and must outlive the options. Call options_free either way. */
bool options_parse(char *const *argv, char *const *environment, struct options *options,
                   struct text *error);
void options_free(struct options *options);
void options_write_help(FILE *stream, enum command command);

/* Whether --threads or OMP_NUM_THREADS says how many a rank has. */
bool threads_are_given(const struct options *options);

/* Whether -m was given. */
bool options_ask_memory(const struct options *options);

/* A warning that names the variables in `environment` that only other Linpacks read; or "". A
 * variable that asks for the `threads` that the rank runs anyway is left out. */
struct text unused_variables(char *const *environment, const struct options *options, int threads);

/* The name of a given option that has no effect on a GPU, and so keeps `auto` off it; or NULL. */
const char *options_cpu_only(const struct options *options);

/* Whether --backend is left out, or lists `auto`. */
bool options_ask_auto_backend(const struct options *options);

/* Whether GPUs are to be used if there are any: --backend lists cuda, or `auto` may mean it. */
bool options_want_gpus(const struct options *options);

/* The watchdog's limit, given or by default; 0 if it is off. */
double options_watchdog_seconds(const struct options *options);

/* What --backend auto means. Where it stays BACKEND_AUTO, the processor decides. */
enum backend_kind options_auto_backend(const struct options *options, bool auto_is_cuda);

/* The level at which the libraries stay; NO_CEILING without --isa. */
enum isa options_narrowest_ceiling(const struct options *options);

/* For a command that runs no sweep: refuses a list of values, with `advice` after the message. */
bool has_one_value_each(const struct options *options, const char *advice, struct text *error);

/* ---- The sweep ---- */

enum output_device { OUTPUT_STDOUT, OUTPUT_STDERR, OUTPUT_FILE };

/* The instruction sets of a trial, as in struct trial_spec. */
struct level {
    enum isa ceiling, shm_isa;
};

/* Sizes that the user left open are chosen for each precision as if it ran alone. Where a member is
 * 0, the sweep's value holds. */
struct precision_choice {
    int64_t n, nb, gpu_block, swap_threshold;
};

/* What HPL.dat can say, and the axes that only options add. It owns its lists and strings. */
struct sweep {
    char *source; /* the file that was read, or NULL */
    enum output_device device;
    char *output_file;
    struct list sizes, blocks, rows, columns; /* rows and columns are paired */
    bool grid_is_chosen;                      /* neither P nor Q was given */
    struct processors processors;             /* that the choices were made for */
    enum mapping mapping;
    double threshold;
    struct list pfacts, nbmins, ndivs, rfacts, broadcasts, depths;
    enum swap swap;
    int64_t swap_threshold;
    bool l1_transposed, u_transposed, equilibrate; /* echoed only */
    int64_t alignment;                             /* echoed only */
    struct list backends;
    struct list precisions; /* empty means FP64 */
    int64_t gpu_block; /* if not 0, the NB of trials on cuda, where `blocks` was chosen for CPUs */
    int gpu_rows;      /* likewise, the P of the one grid */
    struct precision_choice of_precision[PRECISION_COUNT]; /* for all but the first precision */
    struct gpu_method gpu;
    bool guard;
    enum shm shm;
    struct level levels[ISA_COUNT * (ISA_COUNT + 1)]; /* narrowest first */
    int64_t level_count;
    int64_t repeat;
    struct text *warnings;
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
    struct processors processors;
    bool may_spare_ranks;         /* for a better grid on CPUs */
    const struct gpu_method *gpu; /* the options', as the launch has settled it; NULL: as given */
};

/* Whether the sweep comes from an HPL.dat. */
bool options_read_file(const struct options *options);

/* Reads the file if there is one to read, lets the options override it, and chooses what is left
 * open. It does not compare the grids with the ranks. Call sweep_free either way. */
bool sweep_build(const struct options *options, const struct sweep_machine *machine,
                 struct sweep *sweep, struct text *error);
void sweep_free(struct sweep *sweep);

/* New lists: `sizes` or `blocks`, and then the other values that were chosen for a precision. */
struct list sweep_all_sizes(const struct sweep *sweep);
struct list sweep_all_blocks(const struct sweep *sweep);

/* P x Q of one of its grids, and the first grid for which that is largest. */
int64_t sweep_grid_ranks(const struct sweep *sweep, int64_t grid);
int64_t sweep_largest_grid(const struct sweep *sweep);
int64_t sweep_needed_ranks(const struct sweep *sweep); /* P x Q of that grid */

/* A stage for each level and, if there are several, a last one at the narrowest again. */
int64_t sweep_stages(const struct sweep *sweep);

/* The problems are ordered, outermost first, by precision, back end, grid, N, NB, DEPTH, BCAST,
 * RFACT, PFACT, NBMIN, NDIV. */
int64_t sweep_problems(const struct sweep *sweep);

/* The trials are ordered, outermost first, by stage, repeat and problem. */
int64_t sweep_count(const struct sweep *sweep);
struct trial_spec sweep_trial(const struct sweep *sweep, int64_t index);

/* The variant and the threshold that a run on CPUs has without a file; the rest is 0. */
struct trial_spec usual_trial(void);

/* The NB that is chosen for the spec's N, grid, back end and precision. */
int64_t usual_block(const struct processors *processors, const struct trial_spec *spec);

/* ---- HPL.dat ---- */

/* Writes the 31 lines of an HPL.dat for one trial, within netlib's limits. Line 2 names `command`
 * as the writer. The caller may add lines, which readers ignore. */
void hpl_dat_write(FILE *stream, const struct trial_spec *spec, const char *command);

#endif
