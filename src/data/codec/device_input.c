#include "data/codec/device_input.h"

#include "base/tuning.h"

static void free_window(sr_input_queue *device, sr_input_window *window) {
    device->release(device, window->host);
    device->release(device, window->device);
    window->host = window->device = NULL;
    window->capacity = 0;
}

/* It at least doubles, so that files of rising sizes do not each pin anew. */
static bool reserve_window(const sr_device_input *self, sr_input_window *window, size_t capacity, sr_error *error) {
    sr_input_queue *device = self->device;
    if (capacity <= window->capacity)
        return true;
    capacity = sr_max(capacity, sr_min(2 * window->capacity, self->margin + self->most_bytes));
    free_window(device, window);
    window->host = device->allocate(device, capacity, false, error);
    window->device = window->host ? device->allocate(device, capacity + SR_INPUT_PADDING, true, error) : NULL;
    window->capacity = window->device ? capacity : 0;
    return window->device != NULL;
}

/* A piece is on its way to the device while the next is read. */
static bool load(sr_device_input *self, sr_error *error) {
    sr_input_window *next = &self->next;
    size_t end = self->margin + self->wanted;
    for (size_t got; next->end < end; next->end += got) {
        size_t size = sr_min(SR_UPLOAD_PIECE, end - next->end);
        if (!sr_source_read(self->source, next->offset + next->end - self->margin, next->host + next->end, size, &got,
                            error))
            return false;
        if (got < size) {
            next->is_last = true;
            end = next->end + got;
        }
        if (!self->device->transfer(self->device, next->device + next->end, next->host + next->end, got, SR_TO_DEVICE,
                                    next->end + got == end, error))
            return false;
    }
    return true;
}

static void load_next(void *context, uint64_t index) {
    sr_device_input *self = context;
    (void)index;
    self->failed = !load(self, &self->error);
}

/* Pinning holds up every other call to the driver, so it is not left to the loader. */
static void start_loading(sr_device_input *self, uint64_t offset, size_t size) {
    sr_input_window *next = &self->next;
    uint64_t left = self->source->size - sr_min(self->source->size, offset);
    self->wanted = sr_min(sr_min(size, self->most_bytes), left);
    self->has_next = true;
    next->offset = offset;
    next->first = next->end = self->margin;
    next->is_last = left == self->wanted;
    self->failed = !reserve_window(self, next, self->margin + self->wanted, &self->error);
    if (!self->failed)
        sr_loop_start(&self->loader, 1, load_next, self);
}

void sr_device_input_wait(sr_device_input *self) {
    sr_loop_wait(&self->loader);
}

void sr_device_input_attach(sr_device_input *self, sr_source *source) {
    if (source == self->source)
        return;
    self->source = source;
    self->has_next = self->present.is_last = false;
    self->present.offset = SR_UNKNOWN;
    self->present.first = self->present.end = self->margin;
}

static uint64_t begin_of(const sr_device_input *self, const sr_input_window *window) {
    return window->offset + window->first - self->margin;
}

static uint64_t end_of(const sr_device_input *self, const sr_input_window *window) {
    return window->offset + window->end - self->margin;
}

static bool carry_over(sr_device_input *self, size_t size, sr_error *error) {
    sr_input_window *next = &self->next;
    if (size == 0)
        return true;
    next->first -= size;
    memcpy(next->host + next->first, self->present.host + self->present.end - size, size);
    return self->device->transfer(self->device, next->device + next->first, next->host + next->first, size,
                                  SR_TO_DEVICE, true, error);
}

/* The first window of a pipe is small, so that a short one pins little. */
static bool move_on(sr_device_input *self, uint64_t offset, sr_error *error) {
    uint64_t end = end_of(self, &self->present);
    size_t carried = offset >= begin_of(self, &self->present) && offset < end ? end - offset : 0;
    sr_device_input_wait(self);
    if (!self->has_next || offset + carried < self->next.offset || offset + carried > end_of(self, &self->next)) {
        start_loading(self, offset + carried, self->source->size == SR_UNKNOWN ? SR_FIRST_WINDOW : self->most_bytes);
        sr_device_input_wait(self);
    }
    self->has_next = false;
    if (self->failed) {
        *error = self->error;
        return false;
    }
    if (!carry_over(self, carried, error))
        return false;
    sr_input_window old = self->present;
    self->present = self->next;
    self->next = old;
    self->moves++;
    if (!self->present.is_last)
        start_loading(self, end_of(self, &self->present), self->most_bytes);
    return true;
}

bool sr_device_input_reach(sr_device_input *self, uint64_t offset, size_t least, sr_error *error) {
    const sr_input_window *present = &self->present;
    while (offset < begin_of(self, present) || (offset + least > end_of(self, present) && !present->is_last))
        if (!move_on(self, offset, error))
            return false;
    return true;
}

void sr_device_input_free(sr_device_input *self) {
    sr_device_input_wait(self);
    free_window(self->device, &self->present);
    free_window(self->device, &self->next);
}
