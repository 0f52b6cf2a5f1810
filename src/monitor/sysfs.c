#include "sysfs.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int sysfs_open(const char *directory, const char *name)
{
    char path[PATH_MAX];
    int size = snprintf(path, sizeof path, "%s/%s", directory, name);
    return size < PATH_MAX ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

void sysfs_close(int file)
{
    if (file >= 0)
        close(file);
}

struct word word_from(int file)
{
    struct word word = {""};
    if (file >= 0 && pread(file, word.text, sizeof word.text - 1, 0) > 0)
        word.text[strcspn(word.text, "\n")] = '\0';
    return word;
}

static struct word only_word_from(int file)
{
    struct word word = word_from(file);
    sysfs_close(file);
    return word;
}

struct word word_at(const char *path)
{
    return only_word_from(open(path, O_RDONLY | O_CLOEXEC));
}

struct word word_in(const char *directory, const char *name)
{
    return only_word_from(sysfs_open(directory, name));
}

double number_of(struct word word)
{
    char *end = NULL;
    double number = (double)strtoll(word.text, &end, 10);
    return end > word.text ? number : NAN;
}

glob_t sysfs_find(const char *root, const char *pattern)
{
    char path[PATH_MAX];
    glob_t found = {0};
    if (snprintf(path, sizeof path, "%s%s", root, pattern) < PATH_MAX)
        glob(path, 0, NULL, &found);
    return found;
}
