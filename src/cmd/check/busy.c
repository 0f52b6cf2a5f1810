/* Finds other work on this host: Slurm's jobs by their processes and cgroups, and anything else by
 * its load. It never asks Slurm's controller, which may be slow or out of reach. */
#include "busy.h"

#include "base/files.h"
#include "machine/mask.h"

#include <math.h>
#include <time.h>

/* ---- Processes ---- */

struct process {
    int id, parent;
    bool is_slurmstepd;
    int64_t ticks; /* with those of the children that it has waited for */
};

struct processes {
    size_t count;
    struct process *all; /* by id */
};

/* From "41 (name) S 1 ...", where the name may hold any character. */
static bool process_parse(const char *line, struct process *process)
{
    enum { PARENT = 4, USER_TICKS = 14, CHILDREN_SYSTEM_TICKS = 17 }; /* as proc(5) counts them */
    const char *name = strchr(line, '(');
    char *rest = strrchr(line, ')');
    if (!name || !rest || strlen(rest) < strlen(") S "))
        return false;
    *process = (struct process){.id = (int)strtol(line, NULL, 10),
                                .is_slurmstepd = starts_with(name, "(slurmstepd")};
    rest += strlen(") S ");
    for (int field = PARENT; field <= CHILDREN_SYSTEM_TICKS; field++) {
        int64_t value = strtoll(rest, &rest, 10);
        if (field == PARENT)
            process->parent = (int)value;
        if (field >= USER_TICKS)
            process->ticks += value;
    }
    return true;
}

static int by_id(const void *a, const void *b)
{
    return ((const struct process *)a)->id - ((const struct process *)b)->id;
}

/* The caller frees `all`. */
static struct processes processes_read(const char *root)
{
    glob_t found = sysfs_find(root, "/proc/[0-9]*");
    struct processes processes = {.all = allocate(found.gl_pathc + 1, sizeof *processes.all)};
    for (size_t i = 0; i < found.gl_pathc; i++)
        processes.count += process_parse(sysfs_line(found.gl_pathv[i], "stat").text,
                                         &processes.all[processes.count]);
    globfree(&found);
    qsort(processes.all, processes.count, sizeof *processes.all, by_id);
    return processes;
}

/* A process descends from itself. The ids were not all read at once, so they may form a cycle. */
static bool descends_from(struct processes processes, int id, int ancestor)
{
    for (size_t steps = 0; id != ancestor && steps < processes.count; steps++) {
        const struct process *process = bsearch(&(struct process){.id = id}, processes.all,
                                                processes.count, sizeof *process, by_id);
        if (!process)
            return false;
        id = process->parent;
    }
    return id == ancestor;
}

static struct text directory_of(const char *root, int id)
{
    return text_printf("%s/proc/%d", root, id);
}

/* ---- Slurm's jobs ---- */

/* A slurmstepd stays with each step, asleep or not, under a title such as "slurmstepd: [41.batch]".
 * One with no step in its title, such as "slurmstepd infinity", serves no job, and gives "". Only
 * their titles are read, since reading that of a process stuck in the kernel can hang. */
static struct text job_of(const char *root, const struct process *process)
{
    struct text job = {""};
    char dot = '\0';
    if (process->is_slurmstepd)
        sscanf(sysfs_line(directory_of(root, process->id).text, "cmdline").text,
               "%*[^:]: [%31[0-9A-Za-z]%c", job.text, &dot);
    return dot == '.' ? job : (struct text){""};
}

/* Text in which the check's own job appears as "/41/" or "/job_41/". The variables serve in an
 * epilog, and the rest where sudo or ssh has dropped them. */
static struct text own_job(const char *root, struct processes processes, int top)
{
    struct text own = text_printf("/%.31s/%.31s/", getenv_or_empty("SLURM_JOB_ID"),
                                  getenv_or_empty("SLURM_JOB_SLUID"));
    for (const struct process *at = processes.all; at < processes.all + processes.count; at++)
        if (at->is_slurmstepd && at->id > 1 && descends_from(processes, top, at->id))
            text_append(&own, "%s/", job_of(root, at).text);
    FILE *cgroups = sysfs_stream(directory_of(root, top).text, "cgroup");
    if (!cgroups)
        return own;
    for (struct text line; fgets(line.text, sizeof line.text, cgroups);)
        if (strstr(line.text, "/step_"))
            text_append(&own, "%s", line.text);
    fclose(cgroups);
    return own;
}

static bool is_another(const char *job, const struct text *own)
{
    return job[0] && !strstr(own->text, text_printf("/%s/", job).text) &&
           !strstr(own->text, text_printf("/job_%s/", job).text);
}

/* For when hidepid or a container hides slurmstepd. A step's cgroup may outlive the step, so it
 * counts only while it holds a process. Newer Slurms name a job's folder by its SLUID. */
static struct text job_in_cgroups(const char *root, const struct text *own)
{
    static const struct {
        const char *steps, *file, *key;
    } layouts[] = {
        {"/sys/fs/cgroup/freezer/slurm*/uid_*/job_*/step_*", "cgroup.procs", ""},
        {"/sys/fs/cgroup/*/*slurmstepd.scope/*/step_*", "cgroup.events", "populated "},
    };
    struct text other = {""};
    for (int i = 0; i < COUNT_OF(layouts); i++) {
        glob_t steps = sysfs_find(root, layouts[i].steps);
        for (size_t j = 0; j < steps.gl_pathc && !other.text[0]; j++) {
            char *path = steps.gl_pathv[j];
            if (sysfs_field(path, layouts[i].file, layouts[i].key) <= 0)
                continue;
            *strrchr(path, '/') = '\0';
            const char *job = strrchr(path, '/') + 1;
            job += starts_with(job, "job_") ? strlen("job_") : 0;
            if (is_another(job, own))
                other = text_printf("%s", job);
        }
        globfree(&steps);
    }
    return other;
}

/* "" if there is none. */
static struct text other_job(const char *root, int top)
{
    struct processes processes = processes_read(root);
    struct text own = own_job(root, processes, top), other = {""};
    bool steps_are_visible = false;
    for (size_t i = 0; i < processes.count && !other.text[0]; i++) {
        struct text job = job_of(root, &processes.all[i]);
        steps_are_visible = steps_are_visible || job.text[0];
        if (is_another(job.text, &own))
            other = job;
    }
    free(processes.all);
    return steps_are_visible ? other : job_in_cgroups(root, &own);
}

/* ---- Load ---- */

struct cpu_ticks others_ticks_read(const char *root, int top)
{
    struct text list = sysfs_value(directory_of(root, top).text, "status", "Cpus_allowed_list:\t");
    struct cpu_mask cpus = mask_parse(list.text);
    struct processes processes = processes_read(root);
    struct cpu_ticks ticks = cpu_ticks_read(root, &cpus);
    for (size_t i = 0; i < processes.count; i++)
        if (descends_from(processes, processes.all[i].id, top))
            ticks.busy -= processes.all[i].ticks;
    free(processes.all);
    return ticks;
}

/* Daemons wake briefly, and so do the other scripts of an epilog. One thread that computes slows
 * a solve on any number of cores. */
static const double min_busy_cpus = 0.5;

/* The CPUs that other work keeps busy through every one of a few samples; otherwise 0. */
static double lasting_load(const char *root, int top)
{
    static const long milliseconds[] = {100, 250, 250, 250};
    struct cpu_ticks first = others_ticks_read(root, top), last = first;
    for (int i = 0; i < COUNT_OF(milliseconds); i++) {
        struct cpu_ticks before = last;
        nanosleep(&(struct timespec){.tv_nsec = 1000000 * milliseconds[i]}, NULL);
        last = others_ticks_read(root, top);
        if (!(cpus_busy_between(before, last) >= min_busy_cpus))
            return 0;
    }
    return cpus_busy_between(first, last);
}

/* Interrupts and kernel threads work for a solve on each of its CPUs, and no process is charged
 * for that. So on a large host it takes more to show that there was other work. */
static double past_load(const char *root, int top, struct cpu_ticks since)
{
    const double kernel_share = 0.02;
    double cpus = cpus_busy_between(since, others_ticks_read(root, top));
    return cpus >= fmax(min_busy_cpus, kernel_share * since.cpus) ? cpus : 0;
}

struct text host_busy_reason(const char *root, int top, const struct cpu_ticks *since)
{
    struct text job = other_job(root, top);
    if (job.text[0])
        return text_printf("Slurm job %s is on this host", job.text);
    double cpus = since ? past_load(root, top, *since) : 0;
    if (cpus > 0)
        return text_printf("other work used %.1f CPUs during the check", cpus);
    cpus = lasting_load(root, top);
    return cpus > 0 ? text_printf("other work is using %.1f CPUs", cpus) : (struct text){""};
}
