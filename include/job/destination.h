/* A file, device or pipe that a launch writes to. Others may remove, empty or replace a file, or
 * write to it, at any time. So the launch keeps a copy of what it wrote, in a file with no name in
 * the same folder, and puts back what is missing. */
#ifndef SHAKEDOWN_JOB_DESTINATION_H
#define SHAKEDOWN_JOB_DESTINATION_H

#include "base.h"

#include <sys/types.h>

struct long_line;

struct destination {
    const char *name;
    const char *launch_id;
    int descriptor; /* -1: there is none */
    bool created;   /* by this run */
    bool broken;    /* a write failed, and the user has been told */
    bool has_gap;   /* what was removed could not be put back, and the user has been told */

    /* The rest is for a regular file, from destination_follow on. */
    bool followed;
    bool is_elsewhere;    /* it was moved, and no other can be made under its name */
    bool lock_is_stuck;   /* another process has held it for too long */
    int reader;           /* the same file, or -1 if it may not be read */
    FILE *copy;           /* NULL if there was no room or no permission for it */
    mode_t mode;          /* for a file that is made again */
    char *own_name;       /* what `name` points to, once the text has had to leave its file */
    int64_t last_at, end; /* where the last write lies */
    char last[256];       /* how it began */
    int64_t open_bytes;   /* at the copy's end, of a long line that is not yet whole */
};

/* ---- destination.c. After a failure, errno has the cause. ---- */

static inline struct destination destination_none(const char *launch_id)
{
    return (struct destination){.launch_id = launch_id, .descriptor = -1, .reader = -1};
}

/* For appending. `role` is for the error. */
bool destination_open(struct destination *file, const char *path, const char *role,
                      struct text *error);

/* Closes the file, and removes it if this run created it. */
void destination_undo_open(const struct destination *file);

/* -1 for anything but a regular file: devices and pipes hold nothing that could be lost. */
int64_t destination_bytes(const struct destination *file);
bool destination_is_on_disk(const struct destination *file);

/* From now on, changes to the file are noticed, unless it is a device or a pipe, or the file
 * behind standard output or error, which is the launcher's. */
void destination_follow(struct destination *file);

/* Whether the name still leads to the file, and the last write is still in it. */
bool destination_is_intact(const struct destination *file);

/* Goes on in the regular file that now has this name, or in a new one. After a failure the old one
 * is still open. */
bool destination_reopen(struct destination *file, const char *path);

/* If destination_reopen fails, this goes on in the old file, with a warning. It returns false if
 * that file is gone too. */
bool destination_stay(struct destination *file);

/* These do not wait. destination_try_lock returns false only if another process has the lock. */
bool destination_try_lock(const struct destination *file);
void destination_unlock(const struct destination *file);

/* Takes the lock, or returns false when its holder has shown no progress for `seconds`. Meanwhile
 * it calls `heartbeat`, which may be NULL. A signal handler may call it. */
bool destination_await_lock(const struct destination *file, double seconds,
                            void (*heartbeat)(void));

/* The lock's holder shows its progress by calling this once a second, with 1, 2, 3 and so on. Each
 * renewal makes the others wait up to LOCK_PATIENCE_SECONDS more. */
void destination_renew_lock(const struct destination *file, int64_t renewals);
enum { LOCK_PATIENCE_SECONDS = 5 };

/* It makes a single write, and further ones only if that was short. */
bool destination_write(struct destination *file, const char *bytes, size_t count);
void destination_add_to_copy(struct destination *file, const char *bytes, size_t count);

/* Removes an unfinished long line, `open_bytes`, from the end of the copy. */
void destination_cut_copy(struct destination *file);

/* Has a network file system send what it holds back, so that it outlives this host. */
void destination_send(const struct destination *file);

/* A network file system may report a failed write only when a descriptor is closed. Both of these
 * report such a failure, and destination_confirm leaves the file open. */
void destination_confirm(struct destination *file);
void destination_close(struct destination *file);

/* Each reports on standard error, once. */
void destination_report_broken(struct destination *file);
void destination_report_gap(struct destination *file);

/* ---- results_file.c ---- */

/* Appends one line, after any of this launch's records that the file has lost. "" appends only
 * those. While that takes long it calls `heartbeat`, which may be NULL. */
bool results_file_append(struct destination *file, const char *line, void (*heartbeat)(void));

/* The same, without ever holding more than a megabyte of it. It adds the line's size to `bytes`.
 * `heartbeat` may append a last record, if it then ends the process. */
bool results_file_append_long(struct destination *file, const struct long_line *line,
                              void (*heartbeat)(void), int64_t *bytes);

/* ---- put_back.c ---- */

/* Passes to `write` each record in the copy that the file lacks, and tells the user. */
bool put_back_records(struct destination *file,
                      bool (*write)(struct destination *, const char *line, void (*)(void)),
                      void (*heartbeat)(void));

/* ---- text_file.c ---- */

/* Empties the file. If another launch is still writing to it, a new file takes its name instead. */
bool text_file_start(struct destination *file);

/* Appends, after any of this launch's text that the file has lost. If it now holds other text, all
 * of this launch's goes to a file named after the launch. `count` may be 0. */
bool text_file_append(struct destination *file, const char *bytes, size_t count);

#endif
