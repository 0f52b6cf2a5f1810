/* Formats records as netlib's text, as notes and as JSON. Nothing here measures or calls MPI.
 * Whoever owns a stream flushes it and checks it for errors. */
#ifndef SHAKEDOWN_OUTPUT_H
#define SHAKEDOWN_OUTPUT_H

#include "base.h"
#include "input.h"
#include "isa/record.h"
#include "machine.h"
#include "record.h"
#include "record/progress.h"

/* ---- What is reported besides trial records ---- */

/* Plain data, so it can be sent between ranks. */
struct host_record {
    char name[NAME_SIZE];
    struct host_summary summary;
    int64_t memory_bytes; /* of its ranks' NUMA nodes, or its cgroup's limit if that is lower */
    int ranks;
};

/* The GPU that a rank has taken. Plain data. */
struct gpu_use {
    char host[NAME_SIZE];
    struct gpu_identity identity;
    int ranks; /* how many share it */
    bool busy; /* another process was on it */
};

/* One launch. It owns nothing that it points to. */
struct setup_record {
    int64_t started;           /* seconds since the epoch */
    char *const *command_line; /* ends with NULL */
    char *const *environment;  /* as environ; only what bears on a score is reported */
    const char *input;         /* the file that was read, or NULL */
    const char *mpi, *blas;    /* the libraries' version strings; blas may be NULL */
    const char *blas_file;     /* NULL if no BLAS was loaded */
    int ranks;
    int min_threads, max_threads; /* of any rank */
    int host_count;
    const struct host_record *hosts;
    const char *first_host_cpus; /* NAME_SIZE bytes for each rank of hosts[0], as in "0-3,8" */
    const char *placement_note;  /* or "" */
    const char *backend_choice;  /* what `auto` means and why; NULL or "" if it was not asked for */
    const struct gpu_use *gpus;  /* by rank; NULL if none were taken */
    const char *cuda;            /* their libraries and arithmetic, if they were */
    const char *gpu_paths;       /* which transfer and panels are used, and why; or NULL or "" */
    struct ceiling_record ceiling;
    double rpeak_gflops; /* 0 if it was not given */
};

/* What a trial allocates. Doubles, because a sum over ranks can pass 2^63. */
struct trial_memory {
    double rank_bytes; /* the maximum over the ranks */
    double total_bytes;
    double gpu_bytes; /* the maximum on a rank's GPU; the other two count only host memory */
};

/* How many trials have ended with each status. */
struct tally {
    int64_t passed, failed, unchecked, skipped;
};

/* Whether the trial ran to its end and gave no wrong result, so that its rate counts. */
static inline bool trial_has_score(const struct trial_record *record)
{
    return record->status == TRIAL_PASSED || record->status == TRIAL_UNCHECKED;
}

/* A trial that the guard stopped has failed; one that a signal stopped is left to
 * print_cut_summary. */
void tally_add(struct tally *tally, const struct trial_record *record);

/* ---- Words ---- */

/* Notes name only this many, to stay readable. The results file has every host and rank. */
enum { MAX_HOSTS_NAMED = 8, MAX_RANKS_NAMED = 16 };

struct text variant_code(const struct variant *variant); /* "WR11C2R4" */
struct text level_label(const struct trial_spec *spec);  /* " isa=avx2 shm=cma", or "" */

/* "N=100 NB=32 grid=1x2", followed for a mixed-precision trial by " precision=bf16". */
struct text trial_label(const struct trial_spec *spec);

/* That label, and then " variant=R11C2R4 backend=native". */
struct text problem_label(const struct trial_spec *spec);

/* " in bf16", to follow a word for a rate or a status; or "" in FP64. */
struct text in_precision(enum precision precision);

/* The settings in the form that --gpu-settings takes. */
struct text gpu_settings_line(const struct gpu_method *method);

/* Describes `count` GPUs whose names lie `stride` bytes apart, whatever their order. It gives the
 * name if all are the same, or else text such as "1 x A100 + 3 x H100". */
struct text gpu_models_text(const char *names, size_t stride, int count);

/* Quotes the word for a shell. A control character becomes $'\ooo', so the word is one line. */
void write_shell_word(FILE *stream, const char *word);

/* The results file uses these names. */
extern const char *const swap_names[SWAP_MIXED + 1];

/* ---- Netlib's text ---- */

/* The banner and the echo of the parameters. */
void print_opening(FILE *stream, const struct sweep *sweep);

/* For a trial that ran to its end. `before` counts the earlier trials: as in netlib, only the first
 * unchecked trial has a heading. It ends with print_mxp_note. */
void print_result(FILE *stream, const struct trial_record *record, struct tally before);

void print_summary(FILE *stream, struct tally tally, bool checked);

/* For a run that was cut short, which must not look complete to the tools that read netlib's text.
 * It counts the `unfinished` trials as skipped, and has no "End of Tests." */
void print_cut_summary(FILE *stream, struct tally tally, bool checked, int64_t unfinished);

/* ---- Notes ---- */

void print_fault(FILE *stream, const struct fault *fault);

void print_setup_notes(FILE *stream, const struct setup_record *setup);

/* The precision and the refinement of a mixed-precision trial that ran; nothing for FP64. */
void print_mxp_note(FILE *stream, const struct trial_record *record);

/* The trial must have run, and the record must have its ranks. */
void print_trial_notes(FILE *stream, const struct trial_record *record);

/* What was measured before a trial was stopped; nothing for any other trial. */
void print_partial_notes(FILE *stream, const struct trial_record *record);

/* The clocks and the power, as far as they are known, as in "CPUs 2.40 GHz, 310 W", or "". */
struct text clocks_and_power_text(const struct cluster_state *cluster);

/* The slowest host, the clocks and the power, to end a line. Each part that is known begins with
 * a semicolon. */
struct text cluster_state_text(const struct cluster_state *cluster);

/* The lines of a dry run. Trials are numbered from 1. */
void print_planned_output(FILE *stream, const struct sweep *sweep);
void print_planned_trial(FILE *stream, int64_t number, const struct trial_spec *spec,
                         struct trial_memory memory);
void print_planned_total(FILE *stream, int64_t trials, int64_t max_ranks, struct trial_memory max);

/* One trial's progress. Start with reported_seconds at 0. */
struct progress {
    FILE *stream;
    int64_t trial, trials; /* trial counts from 1; trials is 0 if unknown */
    double reported_seconds;
};

/* Call it as often as you like: it writes a line only when one is due. */
void print_progress(struct progress *progress, const struct trial_progress *report);

/* ---- The results file ---- */

/* One record with its newline, which the caller frees; NULL if memory ran out. */
char *trial_json_line(const struct trial_record *record, struct trial_memory memory);
char *progress_json_line(const struct trial_progress *report);
char *fault_json_line(const struct fault *fault);
char *end_json_line(enum exit_status status);

/* The same line with the field `launch` after its kind. It frees `line`, which may be NULL. */
char *line_with_launch(char *line, const char *launch_id);

#endif
