/* The small text files of /proc and /sys, and the identity of files. */
#ifndef SHAKEDOWN_BASE_FILES_H
#define SHAKEDOWN_BASE_FILES_H

#include "base.h"

#include <glob.h>

/* The caller calls globfree. */
glob_t sysfs_find(const char *root, const char *pattern);

/* In the functions below, `directory` is NULL if `name` is a whole path. */

/* For reading by lines. NULL if the file cannot be opened. */
FILE *sysfs_stream(const char *directory, const char *name);

/* For reading again and again. sysfs_read and sysfs_close also take the -1 of a failure. */
int sysfs_open(const char *directory, const char *name);
struct text sysfs_read(int file);
void sysfs_close(int file);

/* The file's first line, or "" if it cannot be read. sysfs_read gives the same. */
struct text sysfs_line(const char *directory, const char *name);

/* The rest of the first line that starts with `key`, or "". */
struct text sysfs_value(const char *directory, const char *name, const char *key);

/* The whole number that the line starts with, or NaN. */
double number_of(struct text line);

enum { ABSENT = -1 };

/* sysfs_value as a whole number. It is ABSENT if the value is no number, such as the limit "max",
 * or if `name` or `key` is NULL. */
int64_t sysfs_field(const char *directory, const char *name, const char *key);

/* Whether two paths, or a descriptor and a path, lead to one regular file, by whatever links.
 * Devices and pipes hold nothing that could be lost, so they never count. `path` may be NULL. */
bool same_file(const char *path, const char *other_path);
bool is_stored_at(int descriptor, const char *path);

/* Whether this process has the shared library already. It never loads it. */
bool library_is_loaded(const char *name);

#endif
