/* Buffers in a backend's memory. */
#ifndef SR_CORE_DEVICE_BUFFER_H
#define SR_CORE_DEVICE_BUFFER_H

#include "core/device/backend.h"

/* Starts zeroed. */
typedef struct {
    void *at;
    size_t size;
} sr_buffer;

/* Makes a buffer at least `size` bytes long. Its contents are lost if it grows. */
bool sr_buffer_reserve(sr_backend *backend, sr_buffer *buffer, size_t size, sr_error *error);
void sr_buffer_free(sr_backend *backend, sr_buffer *buffer);
/* Queues a copy to the device. */
bool sr_backend_send(sr_backend *backend, void *to, const void *data, size_t size, sr_error *error);

#endif
