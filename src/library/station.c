#include "library/station.h"

#include "base/tuning.h"
#include "core/cuda/gpu.h"
#include "core/device/buffer.h"
#include "library/arrangement.h"

enum {
    ALIGNMENT = 256,
    ELEMENTS_A_SPILL = 1024, /* that the host's first try allows for */
    MOST_FIRST_SPILLS = 4096,
    CARD_POOL_BYTES = SR_TUNED(8 << 20, 1), /* enough for each block of a large card to spill a few cells */
    BLOCK_THREADS = 256,
    INPUT_A_POOL_BYTE = 16
};

void *sr_station_take(sr_station *self, uint64_t size) {
    if (self->queue) {
        uintptr_t start = (self->measures ? ALIGNMENT : (uintptr_t)self->queue->workspace) + self->used;
        self->used += sr_round_up(sr_max(size, 1), ALIGNMENT);
        self->most_used = sr_max(self->most_used, self->used);
        return (void *)start; /* NOLINT(performance-no-int-to-ptr): there may be no workspace yet */
    }
    if (!SR_RESERVE(&self->blocks, self->used + 1, self->error))
        return NULL;
    void *block = self->blocks.at[self->used] = self->backend->allocate(self->backend, sr_max(size, 1), self->error);
    self->used += block != NULL;
    return block;
}

void sr_station_give_back(sr_station *self, size_t used) {
    while (!self->queue && self->used > used)
        self->backend->release(self->backend, self->blocks.at[--self->used]);
    self->used = used;
}

void *sr_station_put(sr_station *self, const void *data, size_t size) {
    void *room = sr_station_take(self, size);
    return room && (self->measures || sr_backend_send(self->backend, room, data, size, self->error)) ? room : NULL;
}

const void *sr_station_fetch(sr_station *self, const void *from, size_t size, void **copy) {
    *copy = self->queue ? sr_new(1, size, self->error) : NULL;
    if (!self->queue)
        return from;
    return *copy && self->backend->fetch(self->backend, *copy, from, size, self->error) ? *copy : NULL;
}

bool sr_station_begin(sr_station *self, bool measures) {
    const uint64_t none = 0;
    self->measures = measures;
    sr_station_give_back(self, 0);
    self->faults = self->waits ? sr_station_put(self, &none, sizeof none) : self->queue->faults;
    return self->faults || !self->waits;
}

void sr_station_close(sr_station *self) {
    sr_station_give_back(self, 0);
    self->backend->close(self->backend);
    sr_work_plan_free(&self->plan);
    SR_FREE(&self->blocks);
}

bool sr_station_reaches(sr_station *self, const char *name, const void *start, uint64_t size) {
    return size == 0 || !self->queue || sr_gpu_reaches(self->backend, start, size) ||
           SR_FAIL(self->error, "%s: it is not in memory that the card can reach", name);
}

static bool ask_for_workspace(sr_station *self, size_t size) {
    self->queue->workspace_needed = size;
    self->call->code = SR_SMALL_WORKSPACE;
    return SR_FAIL(self->error, "the workspace has %zu bytes, but the job needs %zu",
                   self->queue->workspace ? self->queue->workspace_size : 0, size);
}

bool sr_station_check_queue(sr_station *self) {
    sr_queue *queue = self->queue;
    queue->workspace_needed = sr_max(self->most_used, ALIGNMENT);
    if (!queue->workspace || queue->workspace_size < queue->workspace_needed)
        return ask_for_workspace(self, queue->workspace_needed);
    if ((uintptr_t)queue->workspace % ALIGNMENT || (uintptr_t)queue->faults % sizeof *queue->faults)
        return SR_FAIL(self->error, "the workspace is not aligned to %d bytes, or the faults word to 4", ALIGNMENT);
    return sr_station_reaches(self, "the workspace", queue->workspace, queue->workspace_size) &&
           sr_station_reaches(self, "the faults word", queue->faults, queue->faults ? sizeof *queue->faults : 0);
}

bool sr_station_do(sr_station *self, sr_chore *chore) {
    sr_backend *backend = self->backend;
    const sr_step step = {SR_STEP_CHORE, .chore = chore};
    uint32_t faults;
    chore->faults = self->faults;
    if (self->measures || chore->count == 0)
        return true;
    return backend->execute(backend, &step, 1, self->error) &&
           (!self->waits || (backend->fetch(backend, &faults, self->faults, sizeof faults, self->error) &&
                             sr_call_check_faults(self->call, faults)));
}

/* Neighbouring elements are copied in pairs for as long as those stay whole and aligned. */
static void widen_units(sr_chore *copy) {
    sr_walk *walk = &copy->walk;
    uint64_t strides = (uintptr_t)copy->from;
    for (uint32_t d = 1; d < walk->rank; d++)
        strides |= (uint64_t)walk->axis[d].stride;
    while (copy->unit_size < SR_VECTOR_BYTES && walk->axis[0].stride == copy->unit_size &&
           !(strides & copy->unit_size) && (walk->axis[0].length | copy->first | copy->count) % 2 == 0) {
        walk->axis[0].stride = copy->unit_size *= 2;
        walk->axis[0].length /= 2;
        copy->first /= 2;
        copy->count /= 2;
    }
}

const void *sr_station_dense(sr_station *self, const sr_strided *tensor, const sr_walk *walk, uint64_t first,
                             uint64_t count, bool whole_vectors) {
    const uint32_t size = sr_dtype_size(tensor->dtype), unit = self->queue && whole_vectors ? SR_VECTOR_BYTES : size;
    if (sr_is_dense(walk, size) && ((uintptr_t)(tensor->data + first * size) | count * size) % unit == 0)
        return tensor->data + first * size;
    sr_chore copy = {SR_CHORE_COPY, .unit_size = size, .from = tensor->data, .count = count, .first = first};
    copy.walk = *walk;
    copy.to = sr_station_take(self, count * size);
    widen_units(&copy);
    return copy.to && sr_station_do(self, &copy) ? copy.to : NULL;
}

/* A card that does not wait redoes cells if these run out, which is slow. Bins and open cells cannot be redone, so
 * they get all that they could need. */
static uint64_t first_spills(const sr_station *self, const sr_view *view) {
    const uint64_t elements = sr_task_elements(&view->task), each = sr_pool_bytes(view->spec, 0);
    if (!self->queue)
        return SR_LEAST_SPILLS + sr_min(elements / ELEMENTS_A_SPILL, MOST_FIRST_SPILLS);
    if (view->method == SR_BINNED)
        return view->task.segments;
    if (view->task.closed == 0) /* the end of an array: one cell, in one block */
        return BLOCK_THREADS;
    uint64_t bytes = sr_max(CARD_POOL_BYTES, elements * sr_dtype_size(view->spec->dtype) / INPUT_A_POOL_BYTE);
    return sr_max(SR_LEAST_REDO_SPILLS, sr_min(elements, bytes / sr_max(1, each)));
}

/* On a card it takes all that is left of the workspace. */
static bool try_with_pool(sr_station *self, const sr_work *work, uint64_t *bytes, sr_remains *remains) {
    sr_backend *backend = self->backend;
    const size_t before = self->used;
    const bool redoes = !self->waits && work->views->spec->accumulators & SR_ACC_SUMS && sr_can_redo(work);
    sr_status status;
    double seconds;
    remains->pool = sr_station_take(self, *bytes);
    remains->spills = 0;
    if (!remains->pool || self->measures)
        return remains->pool != NULL;
    *bytes = self->queue ? self->queue->workspace_size - before : *bytes;
    if (!sr_queue_work(&self->plan, backend, remains->pool, *bytes, redoes, self->error))
        return false;
    if (!self->waits)
        return true;
    if (!backend->wait(backend, &seconds, self->error) ||
        !backend->fetch(backend, &status, self->plan.status, sizeof status, self->error))
        return false;
    remains->spills = status.spills;
    return true;
}

bool sr_station_reduce(sr_station *self, sr_work *work, sr_remains *remains) {
    const sr_spec *spec = work->views->spec;
    work->device = self->backend;
    void *room = sr_plan_work(&self->plan, work, NULL, self->error) ? sr_station_take(self, self->plan.size) : NULL;
    if (!room || (!self->measures && !sr_plan_work(&self->plan, work, room, self->error)))
        return false;
    remains->findings = self->plan.findings;
    const size_t before = self->used;
    for (uint64_t bytes = sr_pool_bytes(spec, first_spills(self, work->views));;) {
        if (!try_with_pool(self, work, &bytes, remains))
            return false;
        if (sr_pool_bytes(spec, remains->spills) <= bytes)
            return true;
        bytes = sr_pool_bytes(spec, (uint64_t)remains->spills + remains->spills / 4 + SR_LEAST_SPILLS);
        if (self->queue)
            return ask_for_workspace(self, before + bytes);
        sr_station_give_back(self, before);
    }
}
