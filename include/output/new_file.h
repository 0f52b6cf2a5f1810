/* A file that is written beside its place and then renamed, so that it is never seen in part and a
 * full disk leaves the old one whole. After a failure, errno has the cause. */
#ifndef SHAKEDOWN_OUTPUT_NEW_FILE_H
#define SHAKEDOWN_OUTPUT_NEW_FILE_H

#include <stdbool.h>
#include <stdio.h>

struct new_file {
    FILE *stream;
    /* The final and the temporary path. Both are NULL for a device, a pipe or our own output, which
     * are written in place. */
    char *path, *draft;
};

/* After new_file_open succeeds, call either new_file_commit or new_file_discard. */
bool new_file_open(struct new_file *file, const char *path);
bool new_file_commit(struct new_file *file, bool may_replace);
void new_file_discard(struct new_file *file);

#endif
