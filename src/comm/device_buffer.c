#include "comm/device_buffer.h"

#include "machine.h"

/* A word for checksums follows the caller's bytes. */
static int64_t mirrored_bytes(int64_t bytes)
{
    return round_up(bytes, sizeof(uint64_t)) + (int64_t)sizeof(uint64_t);
}

bool device_buffer_open(struct device_buffer *buffer, int64_t bytes,
                        const struct gpu_method *method)
{
    const struct backend *backend = backend_for(BACKEND_CUDA);
    int64_t all = mirrored_bytes(bytes);
    uint64_t *words = pages_allocate(all);
    struct device *device =
        words ? backend->open(NULL, ISA_C, (struct device_shape){.gpu = *method}) : NULL;
    if (device && backend->mirror(device, words, all)) {
        uint64_t *last = words + all / (int64_t)sizeof *words - 1;
        *buffer = (struct device_buffer){words, bytes,
                                         device_memory_of(backend->offload, device, method, last)};
        return true;
    }
    if (device)
        backend->close(device);
    pages_free(words, all);
    return false;
}

void device_buffer_close(struct device_buffer *buffer)
{
    const struct backend *backend = backend_for(BACKEND_CUDA);
    backend->unmirror(buffer->memory.device);
    backend->close(buffer->memory.device);
    pages_free(buffer->host, mirrored_bytes(buffer->bytes));
}

void device_buffer_copy(const struct device_buffer *buffer, enum direction direction)
{
    const struct device_memory *memory = &buffer->memory;
    int64_t number = memory->offload->stage(memory->device, direction, buffer->host, buffer->bytes,
                                            TRAFFIC_BROADCAST);
    comm_heartbeat();
    for (struct waiting waiting = {.for_device = true};
         !memory->offload->has_staged(memory->device, direction, number);)
        comm_poll(&waiting);
}
