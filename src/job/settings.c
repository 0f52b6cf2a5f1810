#include "job/settings.h"

#include "comm.h"
#include "input.h"

#include <unistd.h>

/* Counts the strings that start with `prefix`, and adds their bytes. If `to` is not NULL, it also
 * copies them there, one after another. */
static int64_t pack(char *const *list, const char *prefix, char *to, int64_t *bytes)
{
    int64_t count = 0;
    for (; *list; list++) {
        if (!starts_with(*list, prefix))
            continue;
        size_t size = strlen(*list) + 1;
        if (to)
            memcpy(to + *bytes, *list, size);
        *bytes += (int64_t)size;
        count++;
    }
    return count;
}

static char **unpack(char **next, int64_t count)
{
    char **list = allocate(count + 1, sizeof *list);
    for (int64_t i = 0; i < count; i++) {
        list[i] = *next;
        *next += strlen(*next) + 1;
    }
    return list;
}

struct settings settings_broadcast(char *const *argv, MPI_Comm comm)
{
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    struct {
        int64_t words, variables, bytes;
    } size = {0};
    size.words = pack(argv, "", NULL, &size.bytes);
    size.variables = pack(environ, VARIABLE_PREFIX, NULL, &size.bytes);
    comm_broadcast(&size, sizeof size, 0, comm);

    struct settings settings = {.strings = allocate(size.bytes, 1)};
    if (rank == 0) {
        int64_t bytes = 0;
        pack(argv, "", settings.strings, &bytes);
        pack(environ, VARIABLE_PREFIX, settings.strings, &bytes);
    }
    comm_broadcast(settings.strings, size.bytes, 0, comm);
    char *next = settings.strings;
    settings.argv = unpack(&next, size.words);
    settings.environment = unpack(&next, size.variables);
    return settings;
}

void settings_free(struct settings *settings)
{
    free(settings->argv);
    free(settings->environment);
    free(settings->strings);
}
