/* Where a command's text and results go. Only rank 0 has any. */
#ifndef SHAKEDOWN_JOB_OUTPUTS_H
#define SHAKEDOWN_JOB_OUTPUTS_H

#include "input.h"
#include "job/destination.h"

/* The strings must outlive the outputs. */
struct output_request {
    enum output_device device;
    const char *text_file;    /* the one that the input asks for, even if `device` overrides it */
    const char *results_file; /* or NULL */
    const char *input_file;   /* or NULL */
};

/* --json-detail, and what job/detail.h needs to keep the file's growth within bounds. */
struct detail_state {
    enum json_detail chosen;
    int hosts;     /* of the launch */
    double opened; /* by the outputs' clock */
    int64_t spent_bytes;
    double best_gflops[PRECISION_COUNT], lowest_gflops[PRECISION_COUNT];
};

/* It must stay where it is until it has been closed. */
struct outputs {
    FILE *stream; /* of the text; what is written appears at outputs_flush */
    struct destination text, results;
    bool no_polling; /* the watchdog is writing, so comm_poll must not be called */
    struct detail_state detail;
    double (*clock)(void); /* clock_seconds, unless a test makes up a day */
};

/* Every process calls this first. If a standard stream were left closed, the next file or MPI's
 * socket would get its number, and the warnings would go there. So this fills the number with a
 * descriptor on which every read and write fails. */
void outputs_hold_standard_streams(void);

/* Opens both or neither: after a refusal no file has been created, emptied or changed. */
bool outputs_open(struct outputs *outputs, const char *launch_id, struct output_request request,
                  struct text *error);

/* Fills PATH_MAX bytes with the results file's absolute path; "" unless it is a regular file. */
void outputs_locate_results(const struct outputs *outputs, char *path);

/* For a rank that reports in place of rank 0. It opens standard error, and the results file if it
 * is not NULL and can be opened from this host. */
void outputs_open_backup(struct outputs *outputs, const char *launch_id, const char *results_file);

/* Whether a line on standard error would be taken without waiting. */
bool outputs_stderr_is_ready(void);

/* While a slow reader holds up outputs_flush or outputs_append, the rank goes on polling.
 * A failed write is reported on standard error, once, and remembered for outputs_close. */
void outputs_flush(struct outputs *outputs);

/* Appends a line from *_json_line to the results file, with the launch's id, and frees it. */
void outputs_append(struct outputs *outputs, char *record);

/* The same for a line that is written as it comes. Returns its size. */
int64_t outputs_append_long(struct outputs *outputs, struct long_line line);

/* outputs_append for another thread, while the main one leaves the results alone. It calls no MPI,
 * and has the line sent to the file's server. While it waits for the lock or puts records back, it
 * calls `heartbeat`. It returns the line's size. */
int64_t outputs_append_blocking(struct outputs *outputs, char *record, void (*heartbeat)(void));

/* Whether there is a results file that can still be written. */
bool outputs_take_results(const struct outputs *outputs);

/* Whether the next result would still be kept somewhere. */
bool outputs_alive(const struct outputs *outputs);

/* Writes the `end` record, and returns the status in it: `status`, or at least EXIT_CUT_SHORT if
 * anything was lost. */
enum exit_status outputs_close(struct outputs *outputs, enum exit_status status);

#endif
