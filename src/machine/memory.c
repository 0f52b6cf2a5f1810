/* How much memory this process can have: the host's, within the limit of every cgroup above it. */
#include "base/files.h"
#include "machine.h"

#include <limits.h>

/* The two versions of cgroups differ only in names. */
struct cgroup_version {
    const char *file_system, *controller;
    const char *limits[2], *usage;
    const char *inherited_limit, *page_cache[2]; /* keys in memory.stat */
};

static const struct cgroup_version versions[] = {
    {.file_system = "cgroup",
     .controller = "memory",
     .limits = {"memory.limit_in_bytes"},
     .usage = "memory.usage_in_bytes",
     .inherited_limit = "hierarchical_memory_limit ",
     .page_cache = {"total_active_file ", "total_inactive_file "}},
    {.file_system = "cgroup2",
     .controller = "",
     .limits = {"memory.max", "memory.high"},
     .usage = "memory.current",
     .page_cache = {"active_file ", "inactive_file "}},
};

/* This process's cgroup, from lines such as "4:memory:/slurm/job_7" and "0::/slurm/job_7". */
static bool find_cgroup(const char *root, const struct cgroup_version *version, char path[PATH_MAX])
{
    FILE *file = sysfs_stream(root, "proc/self/cgroup");
    if (!file)
        return false;
    bool found = false;
    char line[PATH_MAX];
    while (!found && fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        found = rest && (*version->controller ? components_name(controllers, version->controller)
                                              : !*controllers);
        if (found)
            snprintf(path, PATH_MAX, "%s", strsep(&rest, "\n"));
    }
    fclose(file);
    return found;
}

struct mount {
    char cgroup[1024], directory[1024]; /* which cgroup is mounted, and where */
};

static bool find_mount(const char *root, const struct cgroup_version *version, struct mount *mount)
{
    FILE *file = sysfs_stream(root, "proc/self/mountinfo");
    if (!file)
        return false;
    bool found = false;
    char line[PATH_MAX], type[32], options[256];
    while (!found && fgets(line, sizeof line, file)) {
        const char *tail = strstr(line, " - ");
        found = tail && sscanf(tail, " - %31s %*s %255s", type, options) == 2 &&
                strcmp(type, version->file_system) == 0 &&
                (!*version->controller || components_name(options, version->controller)) &&
                sscanf(line, "%*s %*s %*s %1023s %1023s", mount->cgroup, mount->directory) == 2;
    }
    fclose(file);
    return found;
}

/* What a cgroup holds and cannot give back. The kernel drops page cache before it kills. */
static int64_t held_bytes(const char *directory, const struct cgroup_version *version)
{
    int64_t bytes = sysfs_field(directory, version->usage, "");
    for (int i = 0; i < COUNT_OF(version->page_cache); i++)
        bytes -= max64(sysfs_field(directory, "memory.stat", version->page_cache[i]), 0);
    return max64(bytes, 0);
}

static void apply_cgroup(const char *directory, const struct cgroup_version *version,
                         struct host_memory *memory)
{
    const int64_t limits[] = {sysfs_field(directory, version->limits[0], ""),
                              sysfs_field(directory, version->limits[1], ""),
                              sysfs_field(directory, "memory.stat", version->inherited_limit)};
    for (int i = 0; i < COUNT_OF(limits); i++) {
        if (limits[i] == ABSENT)
            continue;
        int64_t room_bytes = max64(limits[i] - held_bytes(directory, version), 0);
        memory->total_bytes = min64(memory->total_bytes, limits[i]);
        memory->cgroup_limited |= room_bytes < memory->available_bytes;
        memory->available_bytes = min64(memory->available_bytes, room_bytes);
    }
}

/* From this process's cgroup up to the mounted one, which may be all that a container shows. */
static void apply_hierarchy(const char *root, const struct cgroup_version *version,
                            struct host_memory *memory)
{
    char cgroup[PATH_MAX], directory[2 * PATH_MAX];
    struct mount mount;
    if (!find_cgroup(root, version, cgroup) || !find_mount(root, version, &mount))
        return;
    char *below = starts_with(cgroup, mount.cgroup) ? cgroup + strlen(mount.cgroup) : cgroup;
    for (;;) {
        snprintf(directory, sizeof directory, "%s%s/%s", root, mount.directory, below);
        apply_cgroup(directory, version, memory);
        if (!*below)
            return;
        char *slash = strrchr(below, '/');
        *(slash ? slash : below) = '\0';
    }
}

bool host_memory_read(const char *root, struct host_memory *memory, struct text *error)
{
    int64_t total_kib = sysfs_field(root, "proc/meminfo", "MemTotal:");
    int64_t available_kib = sysfs_field(root, "proc/meminfo", "MemAvailable:");
    if (total_kib == ABSENT || available_kib == ABSENT)
        return fail(error, "cannot read MemTotal and MemAvailable from %s/proc/meminfo", root);
    *memory = (struct host_memory){1024 * total_kib, 1024 * available_kib, false};
    for (int i = 0; i < COUNT_OF(versions); i++)
        apply_hierarchy(root, &versions[i], memory);
    return true;
}
