#include "checkpoint.h"

#include "base/files.h"
#include "base/host_list.h"

#include <dirent.h>
#include <inttypes.h>
#include <math.h>

/* ---- Hosts by name ---- */

struct name_entry {
    const char *name;
    int host;
};

static int by_name(const void *first, const void *second)
{
    return strcmp(((const struct name_entry *)first)->name,
                  ((const struct name_entry *)second)->name);
}

/* `names` is the name in the first element of an array, whose elements have `size` bytes. The
 * caller frees the list. */
static struct name_entry *sort_names(const void *names, size_t size, int count)
{
    struct name_entry *entries = allocate(count, sizeof *entries);
    for (int i = 0; i < count; i++)
        entries[i] = (struct name_entry){(const char *)names + (size_t)i * size, i};
    qsort(entries, (size_t)count, sizeof *entries, by_name);
    return entries;
}

static int find_host(const struct name_entry *entries, int count, const char *name)
{
    const struct name_entry *found =
        bsearch(&(struct name_entry){name, 0}, entries, (size_t)count, sizeof *entries, by_name);
    return found ? found->host : -1;
}

/* ---- The hosts of the new launch ---- */

static struct text use_text(const struct verdict *verdict, int index, enum isa isa)
{
    const struct host_verdict *host = &verdict->hosts[index];
    struct text use =
        text_printf("%d rank%s and %d thread%s at %s", host->ranks, plural(host->ranks),
                    host->threads, plural(host->threads), isa_names[isa]);
    for (int i = 0; i < host->hardware.gpus; i++)
        text_append(&use, ", GPU %s", verdict->gpus[host->first_gpu + i].identity.pci);
    return use;
}

static void withdraw(struct host_verdict *host)
{
    if (!host->withdrawn && host->status <= HOST_OK) {
        host->status = HOST_UNKNOWN;
        snprintf(host->reason, sizeof host->reason, "it was left out after a launch had died");
    }
    host->withdrawn = true;
}

bool resume_match_hosts(const struct checkpoint *checkpoint, struct verdict *saved,
                        const struct verdict *launched, const struct capacity *capacities,
                        int *index, struct text *error)
{
    int count = saved->host_count;
    struct name_entry *names = sort_names(saved->hosts->name, sizeof *saved->hosts, count);
    bool *present = allocate(count, sizeof *present), ok = true;
    for (int i = 0; ok && i < launched->host_count; i++) {
        const char *name = launched->hosts[i].name;
        int host = index[i] = find_host(names, count, name);
        if (host < 0 || saved->hosts[host].ranks == 0) {
            ok = fail(error, "host %s was not in the first launch; leave it out", name);
            break;
        }
        struct text now = use_text(launched, i, capacities[i].isa);
        struct text before = use_text(saved, host, checkpoint->hosts[host].isa);
        ok = strcmp(now.text, before.text) == 0 ||
             fail(error, "host %s has %s, but in the first launch it had %s", name, now.text,
                  before.text);
        present[host] = true;
    }
    for (int host = 0; ok && host < count; host++)
        if (!present[host])
            withdraw(&saved->hosts[host]);
    free(present);
    free(names);
    return ok || fail(error, "--checkpoint '%s': %s", checkpoint->folder, error->text);
}

/* ---- The hosts that the folder names ---- */

static int is_visible(const struct dirent *entry)
{
    return *entry->d_name != '.';
}

/* The caller frees the files and their list. */
static int list_named(const char *folder, struct dirent ***files)
{
    struct text silent = text_printf("%s/" CHECKPOINT_SILENT, folder);
    *files = NULL;
    return (int)max64(scandir(silent.text, files, is_visible, alphasort), 0);
}

bool checkpoint_has_evidence(const char *folder)
{
    struct dirent **files;
    int count = list_named(folder, &files);
    for (int i = 0; i < count; i++)
        free(files[i]);
    free(files);
    return count > 0 || checkpoint_has(folder, CHECKPOINT_WRONG);
}

/* Frees `data`. */
static void *enlarged(void *data, int count, int new_count, size_t size)
{
    void *larger = allocate(new_count, size);
    if (count > 0)
        memcpy(larger, data, (size_t)count * size);
    free(data);
    return larger;
}

/* Makes room for `count` hosts, which may be more than are added. */
static void make_room(struct checkpoint *checkpoint, struct verdict *verdict, int64_t **n,
                      int count)
{
    int before = verdict->host_count;
    verdict->hosts = enlarged(verdict->hosts, before, count, sizeof *verdict->hosts);
    checkpoint->hosts = enlarged(checkpoint->hosts, before, count, sizeof *checkpoint->hosts);
    *n = enlarged(*n, before, count, sizeof **n);
}

/* Nothing is known of it but its name, so it is nobody's peer. */
static int add_host(struct verdict *verdict, const char *name)
{
    struct verdict blank = verdict_blank(1, 0, verdict->criteria);
    int index = verdict->host_count++;
    struct host_verdict *host = &verdict->hosts[index];
    *host = blank.hosts[0];
    host->kind = index;
    host->withdrawn = true;
    snprintf(host->name, sizeof host->name, "%s", name);
    verdict_free(&blank);
    return index;
}

static void reject_as_silent(struct host_verdict *host, struct text reason)
{
    if (!*reason.text)
        reason = text_printf("it was named as the cause of a launch's death");
    if (host->status >= HOST_SUSPECT && host->status < HOST_WRONG)
        text_append(&reason, "; it was %s before: %s", host_status_names[host->status],
                    host->reason);
    reject(host, HOST_SILENT, "%s", reason.text);
}

/* Returns the hosts that no earlier launch has seen named, or "". */
static struct text take_named_hosts(struct checkpoint *checkpoint, struct verdict *verdict,
                                    int64_t **n)
{
    enum { LIST_BYTES = 200 };
    struct dirent **files;
    int file_count = list_named(checkpoint->folder, &files);
    int count = verdict->host_count, named = 0;
    make_room(checkpoint, verdict, n, count + file_count);
    struct name_entry *hosts = sort_names(verdict->hosts->name, sizeof *verdict->hosts, count);
    struct name_entry *nodes =
        sort_names(checkpoint->hosts->node, sizeof *checkpoint->hosts, count);
    const char **names = allocate(file_count, sizeof *names);
    for (int i = 0; i < file_count; i++) {
        const char *name = files[i]->d_name;
        int host = find_host(nodes, count, name);
        host = host >= 0 ? host : find_host(hosts, count, name);
        host = host >= 0 ? host : add_host(verdict, name);
        if (!checkpoint->hosts[host].named) {
            checkpoint->hosts[host].named = true;
            struct text file = text_printf(CHECKPOINT_SILENT "/%s", name);
            reject_as_silent(&verdict->hosts[host], sysfs_line(checkpoint->folder, file.text));
            names[named++] = verdict->hosts[host].name;
        }
        free(files[i]);
    }
    struct text list = host_list_text(names, named, LIST_BYTES);
    free(names);
    free(nodes);
    free(hosts);
    free(files);
    return list;
}

/* ---- The death ---- */

static struct text place_text(const struct checkpoint_head *head, const struct verdict *verdict)
{
    if (head->round == 0)
        return text_printf("before its first round");
    struct text place = text_printf("in round %" PRId64, head->round);
    if (!isnan(verdict->burn_in_seconds))
        text_append(&place, ", after %.0f s of burn-in", verdict->burn_in_seconds);
    return place;
}

void resume_after_death(struct checkpoint *checkpoint, struct verdict *verdict, int64_t **n)
{
    struct text named = take_named_hosts(checkpoint, verdict, n);
    verdict->cut_short = false;
    verdict->dead_launches++;
    struct text remark = text_printf(
        "launch %d died %s; %s%s", verdict->dead_launches,
        place_text(&checkpoint->head, verdict).text,
        *named.text ? "the evidence points to " : "nothing singles out a host", named.text);
    /* A system of fewer hosts starts a new score. */
    if (*named.text && isfinite(verdict->system.score.gflops))
        text_append(&remark, "; until then the system of %d host%s had reached %.2f GFLOP/s",
                    verdict->system.hosts, plural(verdict->system.hosts),
                    verdict->system.score.gflops);
    verdict_remark(verdict, "%s", remark.text);

    if (verdict->wrong_solves == 0 && checkpoint_has(checkpoint->folder, CHECKPOINT_WRONG)) {
        struct text host = sysfs_line(checkpoint->folder, CHECKPOINT_WRONG);
        verdict->wrong_solves = 1;
        verdict_remark(verdict,
                       "a solve whose first host was %s gave a wrong result, and the launch died "
                       "before it could be judged",
                       *host.text ? host.text : "not recorded");
    }
}
