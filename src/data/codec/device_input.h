/* A window on compressed bytes, both on the host and on a device. The next window is read and uploaded meanwhile. */
#ifndef SR_DATA_CODEC_DEVICE_INPUT_H
#define SR_DATA_CODEC_DEVICE_INPUT_H

#include "data/codec/device_codec.h"

typedef struct {
    uint8_t *host, *device;
    size_t capacity;
    uint64_t offset;   /* in the source, of the byte at `margin` */
    size_t first, end; /* the bytes that it holds; those before `margin` were carried over from the window before */
    bool is_last;
} sr_input_window;

/* The caller sets the first three, and leaves the rest zero. It must stay in place. */
typedef struct {
    sr_input_queue *device;
    size_t margin, most_bytes; /* of a window; the first is a multiple of 16 */
    sr_source *source;
    sr_input_window present, next;
    uint64_t moves; /* counts the changes of `present` */

    sr_loop loader; /* of `next` */
    size_t wanted;
    bool has_next, failed;
    sr_error error;
} sr_device_input;

/* Keeps what it holds if the source is the same as before. */
void sr_device_input_attach(sr_device_input *self, sr_source *source);
/* Makes `present` hold the `least` bytes from `offset` on, or as many as there are. They must fit the margin. */
bool sr_device_input_reach(sr_device_input *self, uint64_t offset, size_t least, sr_error *error);
/* Returns when the source is no longer being read. */
void sr_device_input_wait(sr_device_input *self);
void sr_device_input_free(sr_device_input *self);

/* Between offsets in the source and in the present window. */
static inline uint64_t sr_window_origin(const sr_device_input *self) {
    return self->present.offset - self->margin;
}

/* After `offset` has been reached. */
static inline const uint8_t *sr_window_bytes(const sr_device_input *self, uint64_t offset, size_t *size) {
    size_t at = sr_min(offset - sr_window_origin(self), self->present.end);
    *size = self->present.end - at;
    return self->present.host + at;
}

#endif
