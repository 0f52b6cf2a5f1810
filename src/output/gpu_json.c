/* GPUs in the results file. */
#include "internal.h"

static json_t *gpu_identity_json(const struct gpu_identity *identity)
{
    json_t *object = json_object();
    set(object, "name", text(identity->name));
    set(object, "pci", text(identity->pci));
    set(object, "uuid", text(identity->uuid));
    return object;
}

void set_gpus(json_t *object, const struct setup_record *setup)
{
    json_t *gpus = setup->gpus ? json_array() : json_null();
    for (int rank = 0; setup->gpus && rank < setup->ranks; rank++) {
        const struct gpu_use *use = &setup->gpus[rank];
        json_t *gpu = gpu_identity_json(&use->identity);
        set(gpu, "rank", json_integer(rank));
        set(gpu, "host", text(use->host));
        set(gpu, "memory_bytes", json_integer(use->identity.memory_bytes));
        set(gpu, "ranks", json_integer(use->ranks));
        set(gpu, "busy", use->busy ? json_true() : json_false());
        json_array_append_new(gpus, gpu);
    }
    set(object, "gpus", gpus);
    set(object, "cuda", text_or_null(setup->cuda));
    /* A GPU whose libraries' math mode cannot be set is refused. */
    set(object, "fp64_emulation", setup->gpus ? json_false() : json_null());
}

void set_gpu_method(json_t *object, const struct trial_spec *spec)
{
    bool on_gpu = spec->backend == BACKEND_CUDA;
    json_t *settings = on_gpu ? json_object() : json_null();
    for (int i = 0; on_gpu && i < GPU_SETTING_COUNT; i++)
        set(settings, gpu_setting_rows[i].name, json_integer(spec->gpu.settings[i]));
    set(object, "gpu_panel", text_or_null(on_gpu ? gpu_panel_names[spec->gpu.panel] : NULL));
    set(object, "gpu_settings", settings);
}

static void set_times(json_t *object, const struct gpu_times *times)
{
    json_t *parts = json_object(), *shares = json_array();
    for (int part = 0; part < PART_COUNT; part++)
        set(parts, gpu_part_names[part],
            json_pack("{s:o, s:o}", "seconds", number(times->seconds[part]), "exposed_seconds",
                      number(times->exposed_seconds[part])));
    for (int point = 0; point < SERIES_POINTS; point++)
        json_array_append_new(shares, number(times->gemm_shares[point]));
    set(object, "parts", parts);
    set(object, "gemm_shares", shares);
}

json_t *gpu_json(const struct gpu_record *gpu)
{
    if (!*gpu->identity.uuid)
        return json_null();
    json_t *object = gpu_identity_json(&gpu->identity);
    for (int i = 0; i < GPU_READING_COUNT; i++)
        set(object, gpu_reading_names[i], number(gpu->readings[i]));
    json_t *throttles = gpu->throttles >= 0 ? json_array() : json_null();
    for (int bit = 0; gpu->throttles > 0 && bit < THROTTLE_COUNT; bit++)
        if (gpu->throttles >> bit & 1)
            json_array_append_new(throttles, json_string(throttle_names[bit]));
    set(object, "throttles", throttles);
    set(object, "pinned", json_boolean(gpu->pinned));
    set(object, "dgemm_after_gflops", number(gpu->dgemm_after_gflops));
    set(object, "dgemm_nb_gflops", number(gpu->dgemm_nb_gflops));
    set_times(object, &gpu->times);
    return object;
}
