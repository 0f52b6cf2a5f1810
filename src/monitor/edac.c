#include "monitor/edac.h"

#include "base/files.h"

#include <math.h>

#define CONTROLLERS "/sys/devices/system/edac/mc/mc[0-9]*/"

static double sum_of_files(const char *root, const char *pattern)
{
    glob_t found = sysfs_find(root, pattern);
    double sum = found.gl_pathc > 0 ? 0 : NAN;
    for (size_t i = 0; i < found.gl_pathc; i++)
        sum += number_of(sysfs_line(NULL, found.gl_pathv[i]));
    globfree(&found);
    return sum;
}

struct edac_counts edac_read(const char *root)
{
    return (struct edac_counts){sum_of_files(root, CONTROLLERS "ce_count"),
                                sum_of_files(root, CONTROLLERS "ue_count")};
}
