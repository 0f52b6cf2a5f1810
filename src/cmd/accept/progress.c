/* What a launch leaves behind in case it is killed: the `progress` records, the checkpoint and a
 * copy of the verdict. */
#include "acceptance.h"

#include "base/hash.h"
#include "comm.h"
#include "comm/stop.h"
#include "record/json.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- The record ---- */

/* Judging may reject a host, which the round that is about to begin does not expect. */
static struct verdict judged_copy(const struct verdict *verdict)
{
    struct verdict copy = *verdict;
    copy.hosts = allocate(copy.host_count, sizeof *copy.hosts);
    copy.gpus = allocate(copy.gpu_count, sizeof *copy.gpus);
    memcpy(copy.hosts, verdict->hosts, (size_t)copy.host_count * sizeof *copy.hosts);
    memcpy(copy.gpus, verdict->gpus, (size_t)copy.gpu_count * sizeof *copy.gpus);
    judge_hosts(&copy);
    return copy;
}

/* With short rounds or many hosts, the table in every record would be most of the file. */
enum { TABLE_GAP_SECONDS = 60 };

static bool is_news(struct progress_state *progress, const struct verdict *verdict, double now)
{
    uint64_t standing =
        hash_bytes(FIRST_HASH, &verdict->wrong_solves, sizeof verdict->wrong_solves);
    for (int i = 0; i < verdict->host_count; i++)
        standing = hash_bytes(standing, &verdict->hosts[i].status, sizeof(enum host_status));
    if (standing == progress->standing && now < progress->table_due)
        return false;
    progress->standing = standing;
    progress->table_due = now + TABLE_GAP_SECONDS;
    return true;
}

/* Under --json-detail hosts, the whole table comes only after a second for each host and GPU in it,
 * or if most hosts have changed. Returns NULL then, and otherwise which hosts have changed. */
static bool *changed_hosts(struct progress_state *progress, const struct verdict *verdict,
                           double now)
{
    int gap_seconds = verdict->host_count + verdict->gpu_count, count = 0;
    if (gap_seconds <= TABLE_GAP_SECONDS)
        return NULL;
    if (!progress->recorded) {
        progress->recorded = allocate(verdict->host_count, sizeof *progress->recorded);
        progress->whole_table_due = now + gap_seconds;
    }
    bool *changed = allocate(verdict->host_count, sizeof *changed);
    for (int i = 0; i < verdict->host_count; i++) {
        const struct host_verdict *host = &verdict->hosts[i];
        int64_t standing = host->suspicion.own.wrong * (HOST_SILENT + 1) + host->status;
        count += changed[i] = standing != progress->recorded[i];
        progress->recorded[i] = standing;
    }
    if (now < progress->whole_table_due && 2 * count <= verdict->host_count)
        return changed;
    progress->whole_table_due = now + gap_seconds;
    free(changed);
    return NULL;
}

/* Returns the list of hosts for its place. */
static struct item_list set_standing(json_t *record, struct acceptance *acceptance,
                                     const struct verdict *verdict)
{
    static const char *const left_out[] = {"format", "kind", "accepted", "reason"};
    const struct outputs *outputs = &acceptance->session.outputs;
    double now = outputs->clock();
    set_field(record, "so_far", json_null());
    if (!is_news(&acceptance->progress, verdict, now))
        return (struct item_list){0};
    bool *changed = outputs->detail.chosen == DETAIL_HOSTS
                        ? changed_hosts(&acceptance->progress, verdict, now)
                        : NULL;
    json_t *standing = verdict_json(verdict);
    for (int i = 0; i < COUNT_OF(left_out); i++)
        json_object_del(standing, left_out[i]);
    set_field(record, changed ? "changes" : "so_far", standing);
    struct item_list hosts = judged_hosts(verdict, changed);
    free(changed);
    return hosts;
}

void progress_write_record(struct acceptance *acceptance, int64_t round, const char *stage)
{
    struct outputs *outputs = &acceptance->session.outputs;
    if (!outputs_take_results(outputs))
        return;
    struct verdict verdict = judged_copy(&acceptance->verdict);
    json_t *object = new_record_in(verdict.criteria.precision, "progress");
    set_field(object, "round", json_integer(round));
    set_field(object, "stage", json_string(stage));
    set_field(object, "resumes", text_or_null(acceptance->progress.resumes));
    struct item_list hosts = set_standing(object, acceptance, &verdict);
    outputs_append_long(outputs, (struct long_line){record_line(object), {hosts}});
    verdict_free(&verdict);
}

/* ---- The checkpoint ---- */

/* Saving takes about 5% of the time at most. But if a host hangs, the others' results must be saved
 * well before the watchdog ends the launch. */
static double rest_seconds(const struct options *options, double save_seconds)
{
    double rest = 20 * save_seconds, limit = options_watchdog_seconds(options);
    return limit > 0 ? fmin(rest, limit / 4) : rest;
}

static void save(struct acceptance *acceptance)
{
    struct progress_state *progress = &acceptance->progress;
    double start = clock_seconds();
    struct text error;
    if (!checkpoint_save(&acceptance->checkpoint, &acceptance->verdict, acceptance->sizes.n,
                         &error) &&
        !progress->warned) {
        warning_printf(stderr, "%s; if this launch dies, the next may lack what is found from here",
                       error.text);
        progress->warned = true;
    }
    progress->unsaved = false;
    progress->save_due =
        clock_seconds() + rest_seconds(acceptance->session.options, clock_seconds() - start);
}

void progress_begin_round(struct acceptance *acceptance, int64_t round, const char *stage)
{
    struct checkpoint_head *head = &acceptance->checkpoint.head;
    if (acceptance->checkpoint.folder) {
        snprintf(head->launch, sizeof head->launch, "%s", acceptance->session.launch.id);
        head->round = round;
        save(acceptance);
    }
    progress_write_record(acceptance, round, stage);
}

void progress_save_if_due(struct acceptance *acceptance)
{
    const struct progress_state *progress = &acceptance->progress;
    if (acceptance->checkpoint.folder && progress->unsaved && clock_seconds() >= progress->save_due)
        save(acceptance);
}

/* If the network splits, each part finds the other silent, so the culprits count only if they are a
 * minority. A full list of culprits may be the start of a majority. */
static bool singles_out(const struct fault *fault, int hosts)
{
    int count = fault->culprit_count;
    return count == 1 || (2 * count < hosts && count < MAX_CULPRITS);
}

void progress_name_culprits(const struct acceptance *acceptance, const struct fault *fault)
{
    const struct hosts *hosts = &acceptance->session.launch.hosts;
    for (int i = 0; singles_out(fault, hosts->count) && i < fault->culprit_count; i++) {
        const char *name = fault->culprits[i].host;
        for (int host = 0; acceptance->nodes && host < hosts->count; host++)
            if (strcmp(hosts->names[host], fault->culprits[i].host) == 0)
                name = acceptance->nodes[host];
        struct verdict one = verdict_blank(1, 0, acceptance->verdict.criteria);
        memcpy(one.hosts->name, fault->culprits[i].host, HOST_NAME_SIZE);
        verdict_add_silence(&one, fault);
        checkpoint_note(acceptance->session.options->checkpoint,
                        text_printf(CHECKPOINT_SILENT "/%s", name).text, one.hosts->reason);
        verdict_free(&one);
    }
}

/* ---- The backup root's copy ---- */

void back_up_verdict(struct acceptance *acceptance)
{
    const struct launch *launch = &acceptance->session.launch;
    struct verdict *verdict = &acceptance->verdict;
    if (launch->backup_root == 0)
        return;
    if (launch->rank == 0) {
        comm_send(verdict, sizeof *verdict, launch->backup_root, launch->world);
        comm_send(verdict->hosts, verdict->host_count * (int64_t)sizeof *verdict->hosts,
                  launch->backup_root, launch->world);
        comm_send(verdict->gpus, verdict->gpu_count * (int64_t)sizeof *verdict->gpus,
                  launch->backup_root, launch->world);
    } else if (launch->rank == launch->backup_root) {
        /* The old copy is kept until the new one is complete, since rank 0 may stop in between. */
        struct verdict copy;
        comm_receive(&copy, sizeof copy, 0, launch->world);
        copy.hosts = allocate(copy.host_count, sizeof *copy.hosts);
        copy.gpus = allocate(copy.gpu_count, sizeof *copy.gpus);
        comm_receive(copy.hosts, copy.host_count * (int64_t)sizeof *copy.hosts, 0, launch->world);
        comm_receive(copy.gpus, copy.gpu_count * (int64_t)sizeof *copy.gpus, 0, launch->world);
        verdict_free(verdict);
        *verdict = copy;
    }
}

/* ---- A request to stop outlives the launch ---- */

static char stop_path[PATH_MAX];

static void on_request(int signal)
{
    int cause = errno;
    close(open(stop_path, O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE));
    errno = cause;
    stop_request(signal);
}

/* SIGTERM is not kept, since a launcher sends it to the ranks that are left when one has died. */
void progress_keep_requests(const char *folder)
{
    snprintf(stop_path, sizeof stop_path, "%s/" CHECKPOINT_STOP, folder);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_request, .sa_flags = SA_RESTART}, NULL);
}
