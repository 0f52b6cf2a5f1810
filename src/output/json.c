/* The records of the results file. doc/results.schema.json describes them. */
#include "record/json.h"
#include "internal.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* ---- Values ---- */

/* 0 stands for never. */
static json_t *timestamp(int64_t epoch_seconds)
{
    time_t when = (time_t)epoch_seconds;
    struct tm utc;
    char date[64];
    if (epoch_seconds == 0 || !gmtime_r(&when, &utc))
        return json_null();
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", &utc);
    return json_string(date);
}

/* ---- Setup ---- */

/* Results are handed to vendors, and launchers put the job's keys into the environment (as in
 * OMPI_MCA_orte_precondition_transports). So only these prefixes are recorded; one that ends in
 * "=" is a whole name. */
static const char *const recorded_prefixes[] = {"SHAKEDOWN_",
                                                "OMP_",
                                                "GOMP_",
                                                "OPENBLAS_",
                                                "BLIS_",
                                                "MKL_",
                                                "NVBLAS_",
                                                "CUBLAS_",
                                                "CUSOLVER",
                                                "CUDA_",
                                                "GLIBC_TUNABLES=",
                                                "LD_PRELOAD=",
                                                "LD_LIBRARY_PATH=",
                                                "OMPI_MCA_btl",
                                                "OMPI_MCA_pml",
                                                "OMPI_MCA_mtl",
                                                "OMPI_MCA_coll",
                                                "OMPI_MCA_smsc",
                                                "OMPI_MCA_op=",
                                                "OMPI_MCA_mpi_",
                                                "OMPI_MCA_hwloc_base_",
                                                "OMPI_MCA_rmaps_base_",
                                                "MPIR_CVAR_",
                                                "I_MPI_PIN",
                                                "I_MPI_FABRICS=",
                                                "I_MPI_SHM=",
                                                "UCX_TLS=",
                                                "UCX_NET_DEVICES=",
                                                "FI_PROVIDER=",
                                                "SLURM_JOB_ID=",
                                                "SLURM_JOB_NODELIST=",
                                                "SLURM_NTASKS",
                                                "SLURM_CPUS_PER_TASK=",
                                                "SLURM_CPU_BIND"};

static const char *const secret_words[] = {"KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CRED"};

static bool is_recorded(const char *setting, const char *name)
{
    for (int64_t i = 0; i < COUNT_OF(secret_words); i++)
        if (strcasestr(name, secret_words[i]))
            return false;
    for (int64_t i = 0; i < COUNT_OF(recorded_prefixes); i++)
        if (strncmp(setting, recorded_prefixes[i], strlen(recorded_prefixes[i])) == 0)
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
            json_t *key = text(name);
            set(environment, json_string_value(key), text(equals + 1));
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
        json_array_append_new(command_line, text(*arguments));
    return command_line;
}

static json_t *host_json(const struct host_record *host)
{
    json_t *object = json_object();
    set(object, "host", text(host->name));
    set(object, "cpu_model", text_or_null(host->summary.cpu_model));
    set(object, "packages", json_integer(host->summary.packages));
    set(object, "numa_nodes", json_integer(host->summary.numa_nodes));
    set(object, "cores", json_integer(host->summary.cores));
    set(object, "cpus", json_integer(host->summary.cpus));
    set(object, "memory_bytes", json_integer(host->memory_bytes));
    set(object, "ranks", json_integer(host->ranks));
    return object;
}

char *setup_json_line(const struct setup_record *setup)
{
    json_t *hosts = json_array();
    for (int i = 0; i < setup->host_count; i++)
        json_array_append_new(hosts, host_json(&setup->hosts[i]));

    json_t *object = new_record("setup");
    set(object, "version", json_string(SHAKEDOWN_VERSION));
    set(object, "started", timestamp(setup->started));
    set(object, "command_line", command_line_json(setup->command_line));
    set(object, "input", text_or_null(setup->input));
    set(object, "mpi", text_or_null(setup->mpi));
    set(object, "blas", text_or_null(setup->blas));
    set(object, "blas_file", text_or_null(setup->blas_file));
    set(object, "hosts", hosts);
    set_gpus(object, setup);
    set(object, "auto", text_or_null(setup->backend_choice));
    set(object, "ceiling", ceiling_json(&setup->ceiling));
    set(object, "environment", environment_json(setup->environment));
    return line_of(object);
}

/* ---- Trial ---- */

static json_t *phases_json(const double seconds[PHASE_COUNT])
{
    json_t *phases = json_object();
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        set(phases, phase_names[phase], number(seconds[phase]));
    return phases;
}

static json_t *traffic_json(const struct traffic sent[TRAFFIC_COUNT])
{
    json_t *kinds = json_object();
    for (int kind = 0; kind < TRAFFIC_COUNT; kind++)
        set(kinds, traffic_names[kind],
            json_pack("{s:I, s:I}", "messages", (json_int_t)sent[kind].messages, "bytes",
                      (json_int_t)sent[kind].bytes));
    return kinds;
}

static json_t *shm_json(enum shm in_force)
{
    return in_force == SHM_AUTO ? json_null() : json_string(shm_names[in_force]);
}

/* Of a trial that did not run, what was asked for. */
static void set_transport(json_t *object, const struct trial_record *record)
{
    bool ran = record->rank_count > 0;
    set(object, "shm", ran ? shm_json(record->shm) : json_string(shm_names[record->spec.shm]));
    set(object, "shm_isa", isa_json(ran ? record->shm_isa : record->spec.shm_isa));
}

static json_t *rank_json(const struct rank_record *rank)
{
    json_t *object = json_object();
    set(object, "rank", json_integer(rank->rank));
    set(object, "host", text(rank->host));
    set(object, "cpus", text_or_null(rank->cpus));
    set(object, "threads", json_integer(rank->threads));
    set(object, "kernel", text_or_null(rank->kernel));
    set(object, "shm", shm_json(rank->shm));
    set(object, "peak_gflops", number(rank->peak_gflops));
    set(object, "update_gflops", number(rank->update_gflops));
    set(object, "seconds", phases_json(rank->seconds));
    set(object, "sent", traffic_json(rank->sent));
    set(object, "gpu", gpu_json(&rank->gpu));
    return object;
}

static json_t *norms_json(const struct norms *norms)
{
    json_t *object = json_object();
    set(object, "a_inf", number(norms->a_inf));
    set(object, "a_one", number(norms->a_one));
    set(object, "x_inf", number(norms->x_inf));
    set(object, "x_one", number(norms->x_one));
    set(object, "b_inf", number(norms->b_inf));
    return object;
}

static void set_request(json_t *object, const struct trial_spec *spec, struct trial_memory memory)
{
    set(object, "n", json_integer(spec->n));
    set(object, "nb", json_integer(spec->nb));
    set(object, "p", json_integer(spec->p));
    set(object, "q", json_integer(spec->q));
    set(object, "variant", json_string(variant_code(&spec->variant).text));
    set(object, "swap", json_string(swap_names[spec->variant.swap]));
    set(object, "swap_threshold", json_integer(spec->variant.swap_threshold));
    set(object, "threshold", number(spec->threshold));
    set(object, "guard", json_boolean(spec->guard));
    set(object, "backend", json_string(backend_names[spec->backend]));
    set_gpu_method(object, spec);
    set(object, "rank_memory_bytes", whole_number(memory.rank_bytes));
    set(object, "total_memory_bytes", whole_number(memory.total_bytes));
    set(object, "gpu_memory_bytes", whole_number(memory.gpu_bytes));
}

static void set_outcome(json_t *object, const struct trial_record *record)
{
    static const char *const statuses[] = {
        [TRIAL_PASSED] = "passed",   [TRIAL_FAILED] = "failed",   [TRIAL_UNCHECKED] = "unchecked",
        [TRIAL_SKIPPED] = "skipped", [TRIAL_PLANNED] = "planned", [TRIAL_STOPPED] = "stopped"};
    set(object, "status", json_string(statuses[record->status]));
    set(object, "reason", text_or_null(record->reason.text));
    set(object, "isa", isa_json(record->isa));
    set(object, "threads", record->threads > 0 ? json_integer(record->threads) : json_null());
    set(object, "started", timestamp(record->started));
    set(object, "seconds", number(record->seconds));
    set(object, "generate_seconds", number(record->generate_seconds));
    set(object, "check_seconds", number(record->check_seconds));
    set(object, "gflops", number(record->gflops));
    set(object, "peak_gflops", number(record->peak_gflops));
    set(object, "residual", number(record->residual));
    set(object, "norms", norms_json(&record->norms));
}

json_t *trial_json(const struct trial_record *record, struct trial_memory memory)
{
    json_t *ranks = json_array();
    for (int i = 0; i < record->rank_count; i++) {
        json_t *rank = rank_json(&record->ranks[i]);
        set_rank_monitoring(rank, record, i);
        json_array_append_new(ranks, rank);
    }

    json_t *object = new_record("trial");
    set_request(object, &record->spec, memory);
    set_outcome(object, record);
    set_transport(object, record);
    set_trial_monitoring(object, record);
    set_trial_ceiling(object, record);
    set(object, "ranks", ranks);
    return object;
}

char *trial_json_line(const struct trial_record *record, struct trial_memory memory)
{
    return line_of(trial_json(record, memory));
}
