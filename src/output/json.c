/* The records of the results file, as in doc/reference/results.md. fields.c has the fields of a
 * trial. */
#include "isa/output.h"
#include "output/build.h"
#include "output/fields.h"
#include "output/lines.h"

#include <time.h>

/* Results are handed to vendors, and launchers put the job's keys into the environment (as in
 * OMPI_MCA_orte_precondition_transports). So only these prefixes are recorded; one that ends in
 * "=" is a whole name. */
/* clang-format off */
static const char *const recorded_prefixes[] = {
    "SHAKEDOWN_", "OMP_", "GOMP_", "OPENBLAS_", "BLIS_", "MKL_", "NVBLAS_", "CUBLAS_", "CUSOLVER",
    "CUDA_", "NVIDIA_TF32_",
    "GLIBC_TUNABLES=", "LD_PRELOAD=", "LD_LIBRARY_PATH=", "OMPI_MCA_btl", "OMPI_MCA_pml",
    "OMPI_MCA_mtl", "OMPI_MCA_coll", "OMPI_MCA_smsc", "OMPI_MCA_op=", "OMPI_MCA_mpi_",
    "OMPI_MCA_hwloc_base_", "OMPI_MCA_rmaps_base_", "MPIR_CVAR_", "I_MPI_PIN", "I_MPI_FABRICS=",
    "I_MPI_SHM=", "UCX_TLS=", "UCX_NET_DEVICES=", "FI_PROVIDER=", "SLURM_JOB_ID=",
    "SLURM_JOB_NODELIST=", "SLURM_NTASKS", "SLURM_CPUS_PER_TASK=", "SLURM_CPU_BIND",
    "FI_SHM_", "FI_EFA_ENABLE_SHM_TRANSFER=", "MV2_ENABLE_AFFINITY=", "MV2_CPU_",
    "MVP_ENABLE_AFFINITY=", "MVP_CPU_", "MPICH_GPU_", "MV2_USE_CUDA=", "OMPI_MCA_opal_cuda_"};
/* clang-format on */

static const char *const secret_words[] = {"KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CRED"};

static bool is_recorded(const char *setting, const char *name)
{
    for (int64_t i = 0; i < COUNT_OF(secret_words); i++)
        if (strcasestr(name, secret_words[i]))
            return false;
    for (int64_t i = 0; i < COUNT_OF(recorded_prefixes); i++)
        if (starts_with(setting, recorded_prefixes[i]))
            return true;
    return false;
}

static json_t *environment_json(char *const *settings)
{
    json_t *environment = json_object();
    for (; *settings; settings++) {
        const char *equals = strchr(*settings, '=');
        char *name = equals ? strndup(*settings, (size_t)(equals - *settings)) : NULL;
        if (name && is_recorded(*settings, name)) {
            json_t *key = text_json(name);
            set_field(environment, json_string_value(key), text_json(equals + 1));
            json_decref(key);
        }
        free(name);
    }
    return environment;
}

static json_t *command_line_json(char *const *arguments)
{
    json_t *command_line = json_array();
    for (; *arguments; arguments++)
        json_array_append_new(command_line, text_json(*arguments));
    return command_line;
}

static json_t *build_json(const struct build_record *build)
{
    json_t *object = json_object();
    set_field(object, "commit", text_or_null(build ? build->commit : NULL));
    set_field(object, "compiler", text_or_null(build ? build->compiler : NULL));
    set_field(object, "flags", text_or_null(build ? build->flags : NULL));
    return object;
}

/* Stamps are in UTC, but netlib's text and most power meters give local time, and a long launch may
 * see the clocks change. They do so on a quarter of an hour. */
static json_t *time_zones_json(time_t started)
{
    enum { STEP_SECONDS = 15 * 60, SPAN_SECONDS = 31 * 24 * 3600 };
    json_t *zones = json_array();
    struct tm local;
    long offset = 0;
    tzset();
    for (time_t from = started; from <= started + SPAN_SECONDS && json_array_size(zones) < 2;
         from += STEP_SECONDS - from % STEP_SECONDS) {
        if (!localtime_r(&from, &local) || (from > started && local.tm_gmtoff == offset))
            continue;
        offset = local.tm_gmtoff;
        json_array_append_new(zones, json_pack("{so so sI}", "from", timestamp_json(from), "name",
                                               text_or_null(local.tm_zone), "utc_offset_seconds",
                                               (json_int_t)offset));
    }
    return zones;
}

static json_t *host_json(const struct item_list *hosts, int64_t index)
{
    const struct host_record *host = (const struct host_record *)hosts->source + index;
    json_t *object = json_object();
    set_field(object, "host", text_json(host->name));
    set_field(object, "cpu_model", text_or_null(host->summary.cpu_model));
    set_field(object, "packages", json_integer(host->summary.packages));
    set_field(object, "numa_nodes", json_integer(host->summary.numa_nodes));
    set_field(object, "cores", json_integer(host->summary.cores));
    set_field(object, "cpus", json_integer(host->summary.cpus));
    set_field(object, "memory_bytes", json_integer(host->memory_bytes));
    set_field(object, "ranks", json_integer(host->ranks));
    return object;
}

static json_t *gpu_json(const struct item_list *gpus, int64_t rank)
{
    const struct gpu_use *use = (const struct gpu_use *)gpus->source + rank;
    json_t *gpu = json_object();
    set_field(gpu, "name", text_json(use->identity.name));
    set_field(gpu, "pci", text_json(use->identity.pci));
    set_field(gpu, "uuid", text_json(use->identity.uuid));
    set_field(gpu, "rank", json_integer(rank));
    set_field(gpu, "host", text_json(use->host));
    set_field(gpu, "memory_bytes", json_integer(use->identity.memory_bytes));
    set_field(gpu, "ranks", json_integer(use->ranks));
    set_field(gpu, "busy", json_boolean(use->busy));
    return gpu;
}

struct long_line setup_line(const struct setup_record *setup)
{
    json_t *object = new_record("setup");
    set_field(object, "version", json_string(SHAKEDOWN_VERSION));
    set_field(object, "started", timestamp_json(setup->started));
    set_field(object, "command_line", command_line_json(setup->command_line));
    set_field(object, "input", text_or_null(setup->input));
    set_field(object, "mpi", text_or_null(setup->mpi));
    set_field(object, "blas", text_or_null(setup->blas));
    set_field(object, "blas_file", text_or_null(setup->blas_file));
    set_field(object, "hosts", item_list_place());
    set_field(object, "gpus", setup->gpus ? item_list_place() : json_null());
    set_field(object, "cuda", text_or_null(setup->cuda));
    /* A launch refuses a GPU whose libraries cannot be held to native FP64. */
    set_field(object, "fp64_emulation", setup->gpus ? json_false() : json_null());
    set_field(object, "auto", text_or_null(setup->backend_choice));
    set_field(object, "gpu_paths", text_or_null(setup->gpu_paths));
    set_field(object, "ceiling", ceiling_json(&setup->ceiling));
    set_field(object, "environment", environment_json(setup->environment));
    set_field(object, "rpeak_gflops",
              number_json(setup->rpeak_gflops > 0 ? setup->rpeak_gflops : NAN));
    set_field(object, "build", build_json(&this_build));
    set_field(object, "time_zones", time_zones_json(setup->started));
    return (struct long_line){
        record_line(object),
        {{setup->host_count, host_json, .source = setup->hosts},
         {setup->ranks, setup->gpus ? gpu_json : NULL, .source = setup->gpus}}};
}

static json_t *listed_rank_json(const struct item_list *ranks, int64_t rank)
{
    return rank_json(ranks->source, (int)rank);
}

/* `ranks` becomes null, so that nobody takes the outliers for all of them. */
static struct item_list set_summary(json_t *object, const struct trial_record *record,
                                    enum trial_form form)
{
    set_field(object, "json_detail", json_string(json_detail_names[DETAIL_HOSTS]));
    if (record->rank_count == 0)
        return (struct item_list){0};
    struct host_table *table = table_of_hosts(record);
    set_field(object, "ranks", json_null());
    set_rank_summary(object, record, table->count, form == WITH_HOSTS ? MAX_RANKS_NAMED : 1);
    return set_host_table(object, table, form == WITH_HOSTS || table->count <= MAX_HOSTS_NAMED);
}

struct item_list set_ranks(json_t *object, const struct trial_record *record, enum trial_form form)
{
    if (form != WITH_RANKS)
        return set_summary(object, record, form);
    set_field(object, "ranks", item_list_place());
    return (struct item_list){record->rank_count, listed_rank_json, .source = record};
}

struct long_line trial_line(struct trial_entry trial, enum trial_form form)
{
    json_t *object = trial_json(trial.record, trial.memory);
    if (trial.stage) {
        set_field(object, "stage", json_string(trial.stage));
        set_field(object, "round", json_integer(trial.round));
    }
    struct item_list list = set_ranks(object, trial.record, form);
    return (struct long_line){record_line(object), {list}};
}

char *trial_json_line(const struct trial_record *record, struct trial_memory memory)
{
    return whole_line(trial_line((struct trial_entry){record, .memory = memory}, WITH_RANKS));
}

static bool is_first_on_host(const struct fault *fault, int index)
{
    for (int i = 0; i < index; i++)
        if (strcmp(fault->culprits[i].host, fault->culprits[index].host) == 0)
            return false;
    return true;
}

char *fault_json_line(const struct fault *fault)
{
    json_t *hosts = json_array(), *ranks = json_array();
    for (int i = 0; i < fault->culprit_count; i++) {
        const struct culprit *culprit = &fault->culprits[i];
        if (is_first_on_host(fault, i))
            json_array_append_new(hosts, text_json(culprit->host));
        if (culprit->rank >= 0)
            json_array_append_new(ranks, json_pack("{s:i, s:o}", "rank", culprit->rank, "host",
                                                   text_json(culprit->host)));
    }

    json_t *object = new_record("fault");
    set_field(object, "cause", json_string(fault_cause_names[fault->cause]));
    set_field(object, "step", fault->step >= 0 ? json_integer(fault->step) : json_null());
    set_field(object, "phase", text_or_null(fault->phase));
    set_field(object, "culprits", hosts);
    set_field(object, "ranks", ranks);
    set_field(object, "detail", text_json(fault->detail.text));
    return record_line(object);
}

char *end_json_line(enum exit_status status)
{
    json_t *object = new_record("end");
    set_field(object, "status", json_integer(status));
    return record_line(object);
}

/* The id comes early, so that even a torn line tells whose it was. */
char *line_with_launch(char *line, const char *launch_id)
{
    static const char kind[] = "\"kind\":\"";
    char *whole = NULL;
    if (line) {
        const char *rest = strchr(strstr(line, kind) + strlen(kind), '"') + 1;
        if (asprintf(&whole, "%.*s,\"launch\":\"%s\"%s", (int)(rest - line), line, launch_id,
                     rest) < 0)
            whole = NULL;
    }
    free(line);
    return whole;
}
