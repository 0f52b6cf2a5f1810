/* Whether two names lead to one file, through links or otherwise. */
#ifndef SHAKEDOWN_COMMAND_SAME_FILE_H
#define SHAKEDOWN_COMMAND_SAME_FILE_H

#include <stdbool.h>
#include <sys/stat.h>

/* Only for a regular file: devices and pipes hold nothing that could be lost. `path` may be NULL.
 */
static inline bool is_stored_at(int descriptor, const char *path)
{
    struct stat opened, named;
    return path && fstat(descriptor, &opened) == 0 && S_ISREG(opened.st_mode) &&
           stat(path, &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

#endif
