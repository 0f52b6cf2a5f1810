/* A buffer on the GPU that this rank has taken, for transfers outside a trial. No function here
 * involves another rank. */
#ifndef SHAKEDOWN_COMM_DEVICE_BUFFER_H
#define SHAKEDOWN_COMM_DEVICE_BUFFER_H

#include "comm.h"

/* To send from the buffer, give a transfer part of `host` as its data, and `memory` as its
 * memory. */
struct device_buffer {
    void *host;
    int64_t bytes;
    struct device_memory memory;
};

/* False, with nothing to close, if the host or the GPU has too little memory. */
bool device_buffer_open(struct device_buffer *buffer, int64_t bytes,
                        const struct gpu_method *method);
void device_buffer_close(struct device_buffer *buffer);

/* Copies all of it between `host` and the GPU, and waits for that. */
void device_buffer_copy(const struct device_buffer *buffer, enum direction direction);

#endif
