#include "job/settings.h"

#include "comm.h"

#include <argz.h>

char **settings_broadcast(char *const *strings, const char *prefix)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    struct {
        int64_t count, bytes;
    } size = {0};
    for (char *const *string = strings; *string; string++) {
        if (starts_with(*string, prefix)) {
            size.count++;
            size.bytes += (int64_t)strlen(*string) + 1;
        }
    }
    comm_broadcast(&size, sizeof size, 0, MPI_COMM_WORLD);

    char **list = allocate((size.count + 1) * (int64_t)sizeof *list + size.bytes, 1);
    char *packed = (char *)(list + size.count + 1), *end = packed;
    for (char *const *string = strings; rank == 0 && *string; string++)
        if (starts_with(*string, prefix))
            end = stpcpy(end, *string) + 1;
    comm_broadcast(packed, size.bytes, 0, MPI_COMM_WORLD);
    argz_extract(packed, (size_t)size.bytes, list);
    return list;
}
