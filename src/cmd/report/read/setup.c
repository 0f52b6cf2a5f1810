/* Turns a setup record into a launch's hosts, and into labelled lines that can be compared. */
#include "output/shell_word.h"
#include "reading.h"

#include <inttypes.h>
#include <stdlib.h>

/* ---- Software ---- */

static void read_command_line(struct reading *reading, const json_t *words)
{
    struct draft command;
    draft_start(&command);
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        fputs(i > 0 ? " " : "", command.stream);
        write_shell_word(command.stream, word);
        reading->launch->is_acceptance |= i == 1 && is(word, "accept");
    }
    launch_describe(reading->launch, "Command", draft_keep(&command, reading->results));
}

/* On one line: MPICH's account of itself is a table. */
static void describe_library(struct reading *reading, const json_t *record, const char *key,
                             const char *label)
{
    static const char blanks[] = " \t\r\n";
    const char *rest = json_string_value(field_of(reading, record, key, JSON_STRING));
    struct draft account;
    draft_start(&account);
    for (const char *gap = ""; rest && *(rest += strspn(rest, blanks)); gap = " ") {
        int bytes = (int)strcspn(rest, blanks);
        fprintf(account.stream, "%s%.*s", gap, bytes, rest);
        rest += bytes;
    }
    launch_describe(reading->launch, label, draft_keep(&account, reading->results));
}

static void read_ceiling(struct reading *reading, const json_t *ceiling)
{
    const json_t *layers = field_of(reading, ceiling, "layers", JSON_OBJECT);
    launch_describe(reading->launch, "Ceiling", field_text(reading, ceiling, "isa"));
    for (int i = 0; i < LAYER_COUNT; i++) {
        const json_t *layer = field_of(reading, layers, layer_names[i], JSON_OBJECT);
        launch_describe(reading->launch, keepf(reading->results, "Ceiling on %s", layer_names[i]),
                        field_text(reading, layer, "status"));
    }
}

static void read_environment(struct reading *reading, json_t *environment)
{
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(environment, name, value)
    {
        const char *setting = field_text(reading, environment, name);
        launch_describe(reading->launch, keepf(reading->results, "$%s", name),
                        setting ? setting : "''");
    }
}

/* ---- Hardware ---- */

static void add_count(FILE *stream, double count, const char *noun)
{
    if (!isnan(count))
        fprintf(stream, ", %.0f %s%s", count, noun, count == 1 ? "" : "s");
}

static void read_host(struct reading *reading, const json_t *object)
{
    const char *model = field_text(reading, object, "cpu_model");
    /* Hosts that are alike differ by the few pages that their firmware keeps. */
    double gibibytes = field_amount(reading, object, "memory_bytes") / 0x1p30;
    struct draft hardware;
    draft_start(&hardware);
    fputs(model ? model : "unknown processor", hardware.stream);
    add_count(hardware.stream, field_amount(reading, object, "packages"), "package");
    add_count(hardware.stream, field_amount(reading, object, "numa_nodes"), "NUMA node");
    add_count(hardware.stream, field_amount(reading, object, "cores"), "core");
    add_count(hardware.stream, field_amount(reading, object, "cpus"), "CPU");
    if (gibibytes > 0)
        fprintf(hardware.stream, ", %.*f GiB", gibibytes < 4, gibibytes);
    struct saved_host *host = field_host(reading, object);
    host->hardware = draft_keep(&hardware, reading->results);
    host->model = keepf(reading->results, "%s/%g", model ? model : "",
                        field_amount(reading, object, "cores"));
}

/* As in "98 x this; 2 x that". */
static void describe_kinds(struct results *results, struct saved_launch *launch, const char *label,
                           json_t *kinds)
{
    const char *kind = NULL;
    const json_t *count = NULL;
    int64_t named = 0, others = 0;
    struct draft list;
    draft_start(&list);
    json_object_foreach(kinds, kind, count)
    {
        if (named < MAX_HOSTS_NAMED)
            fprintf(list.stream, "%s%lld x %s", named++ > 0 ? "; " : "", json_integer_value(count),
                    kind);
        else
            others += json_integer_value(count);
    }
    if (others > 0)
        fprintf(list.stream, "; %" PRId64 " of other kinds", others);
    launch_describe(launch, label, draft_keep(&list, results));
}

void describe_settings(struct results *results, struct saved_launch *launch)
{
    const char *label = NULL;
    json_t *kinds = NULL;
    json_object_foreach(launch->settings, label, kinds)
    {
        describe_kinds(results, launch, label, kinds);
    }
}

static void read_hosts(struct reading *reading, const json_t *hosts)
{
    struct saved_launch *launch = reading->launch;
    double ranks = 0;
    launch->cores = hosts ? 0 : NAN;
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        read_host(reading, json_array_get(hosts, i));
        ranks += field_amount(reading, json_array_get(hosts, i), "ranks");
        launch->cores += field_amount(reading, json_array_get(hosts, i), "cores");
    }
    launch->has_host_list = launch->host_count > 0;
    json_t *kinds = json_object();
    struct draft names;
    draft_start(&names);
    for (int64_t i = 0; i < launch->host_count; i++) {
        count_up(kinds, launch->hosts[i].hardware);
        fprintf(names.stream, "%s%s", i > 0 ? ", " : "", launch->hosts[i].name);
    }
    launch_describe(launch, "Hosts", draft_keep(&names, reading->results));
    launch_describe(launch, "Ranks", ranks > 0 ? keepf(reading->results, "%.0f", ranks) : NULL);
    describe_kinds(reading->results, launch, "Hardware", kinds);
    json_decref(kinds);
}

static void read_gpus(struct reading *reading, const json_t *gpus)
{
    json_t *kinds = json_object(), *seen = json_object();
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        const json_t *gpu = json_array_get(gpus, i);
        const char *uuid = field_text(reading, gpu, "uuid");
        struct saved_host *host = field_host(reading, gpu);
        const char *identity = keepf(reading->results, "%s %s", host->name, uuid ? uuid : "");
        if (count_up(seen, identity) > 1)
            continue; /* ranks share it */
        host->gpu_model = field_text(reading, gpu, "name");
        host->gpu_uuids = with_room(host->gpu_uuids, host->gpu_count, sizeof *host->gpu_uuids);
        host->gpu_uuids[host->gpu_count++] = uuid;
        count_up(kinds, host->gpu_model ? host->gpu_model : "unknown");
    }
    describe_kinds(reading->results, reading->launch, "GPUs", kinds);
    json_decref(kinds);
    json_decref(seen);
}

void read_setup(struct reading *reading, const json_t *record)
{
    struct saved_launch *launch = reading->launch = launch_add(reading->results, reading->file);
    const char *version = field_text(reading, record, "version");
    launch->has_setup = true;
    launch->started = field_text(reading, record, "started");
    launch_describe(launch, "Program",
                    keepf(reading->results, "Shakedown %s", version ? version : "(unknown)"));
    read_command_line(reading, field_strings(reading, record, "command_line"));
    launch_describe(launch, "Input file", field_text(reading, record, "input"));
    read_hosts(reading, field_of(reading, record, "hosts", JSON_ARRAY));
    read_gpus(reading, field_of(reading, record, "gpus", JSON_ARRAY));
    describe_library(reading, record, "mpi", "MPI");
    describe_library(reading, record, "blas", "BLAS");
    launch_describe(launch, "BLAS file", field_text(reading, record, "blas_file"));
    describe_library(reading, record, "cuda", "CUDA");
    launch_describe(launch, "Back end", field_text(reading, record, "auto"));
    read_ceiling(reading, field_of(reading, record, "ceiling", JSON_OBJECT));
    read_environment(reading, field_of(reading, record, "environment", JSON_OBJECT));
}
