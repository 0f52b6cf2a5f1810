/* A file that is written beside its place and then renamed, so that it is never seen in part and a
 * full disk leaves the old one whole. After a failure, errno has the cause. */
#ifndef SHAKEDOWN_OUTPUT_NEW_FILE_H
#define SHAKEDOWN_OUTPUT_NEW_FILE_H

#include <stdbool.h>
#include <stdio.h>

struct new_file {
    FILE *stream;
    char *path, *draft; /* NULL for what is written in place: a device, a pipe, our own output */
};

/* Call one of the others after this succeeds. */
bool new_file_open(struct new_file *file, const char *path);
bool new_file_commit(struct new_file *file, bool may_replace);
void new_file_discard(struct new_file *file);

#endif
