#include "core/device/buffer.h"

void sr_buffer_free(sr_backend *backend, sr_buffer *buffer) {
    if (buffer->at)
        backend->release(backend, buffer->at);
    *buffer = (sr_buffer){0};
}

bool sr_buffer_reserve(sr_backend *backend, sr_buffer *buffer, size_t size, sr_error *error) {
    if (buffer->at && size <= buffer->size)
        return true;
    size = sr_round_up(size + (buffer->at ? size / 8 : 0) + 1, 256);
    sr_buffer_free(backend, buffer);
    buffer->at = backend->allocate(backend, size, error);
    buffer->size = buffer->at ? size : 0;
    return buffer->at != NULL;
}

bool sr_backend_send(sr_backend *backend, void *to, const void *data, size_t size, sr_error *error) {
    for (size_t done = 0, part; done < size; done += part) {
        part = size - done;
        void *room = backend->stage(backend, (char *)to + done, &part, error);
        if (!room)
            return false;
        sr_copy_on(backend->threads, room, (const char *)data + done, part);
        if (!backend->send(backend, (char *)to + done, part, error))
            return false;
    }
    return true;
}
