#include "output/new_file.h"

#include "base/files.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static FILE *open_beside(struct new_file *file, const char *path, mode_t mode)
{
    file->path = realpath(path, NULL);
    if (!file->path)
        file->path = strdup(path);
    char *name = NULL;
    if (!file->path || asprintf(&name, "%s.XXXXXX", file->path) < 0)
        return NULL;
    int descriptor = mkstemp(name);
    if (descriptor < 0) {
        free(name);
        return NULL;
    }
    file->draft = name;
    fchmod(descriptor, mode);
    return fdopen(descriptor, "w");
}

static FILE *open_stream(struct new_file *file, const char *path)
{
    struct stat old;
    if (stat(path, &old) != 0) {
        mode_t mask = umask(0);
        umask(mask);
        return open_beside(file, path, DEFFILEMODE & ~mask);
    }
    if (!S_ISREG(old.st_mode))
        return fopen(path, "we");
    /* /dev/stdout may lead to a job's log, which must not be replaced. */
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (is_stored_at(descriptor, path))
            return fdopen(dup(descriptor), "w");
    return access(path, W_OK) == 0 ? open_beside(file, path, old.st_mode & ACCESSPERMS) : NULL;
}

bool new_file_open(struct new_file *file, const char *path)
{
    *file = (struct new_file){0};
    file->stream = open_stream(file, path);
    if (!file->stream)
        new_file_discard(file);
    return file->stream;
}

/* link() never replaces a file. On a file system without links, check first and then rename. */
static bool put_in_place(const struct new_file *file, bool may_replace)
{
    if (!may_replace && link(file->draft, file->path) == 0)
        return true;
    struct stat other;
    if (!may_replace && lstat(file->path, &other) == 0) {
        errno = EEXIST;
        return false;
    }
    return rename(file->draft, file->path) == 0;
}

bool new_file_commit(struct new_file *file, bool may_replace)
{
    bool whole = fflush(file->stream) == 0 && !ferror(file->stream) &&
                 (!file->draft || fsync(fileno(file->stream)) == 0);
    whole &= fclose(file->stream) == 0;
    file->stream = NULL;
    whole = whole && (!file->draft || put_in_place(file, may_replace));
    new_file_discard(file);
    return whole;
}

void new_file_discard(struct new_file *file)
{
    int cause = errno;
    if (file->stream)
        fclose(file->stream);
    if (file->draft)
        unlink(file->draft);
    free(file->path);
    free(file->draft);
    *file = (struct new_file){0};
    errno = cause;
}
