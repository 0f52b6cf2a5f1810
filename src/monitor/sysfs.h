/* Files of /sys that hold one word. */
#ifndef SHAKEDOWN_MONITOR_SYSFS_H
#define SHAKEDOWN_MONITOR_SYSFS_H

#include <glob.h>

/* "" if the file cannot be read. */
struct word {
    char text[64];
};

/* The caller calls globfree. */
glob_t sysfs_find(const char *root, const char *pattern);

/* A descriptor or -1, either of which the others take. */
int sysfs_open(const char *directory, const char *name);
void sysfs_close(int file);

/* Each call gives a fresh value. */
struct word word_from(int file);
struct word word_at(const char *path);
struct word word_in(const char *directory, const char *name);

/* The whole number that it starts with, or NaN. */
double number_of(struct word word);

#endif
