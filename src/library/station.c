#include "library/station.h"

#include "core/cuda/gpu.h"
#include "core/device/buffer.h"
#include "library/arrangement.h"

enum {
    ALIGNMENT = 256,
    ELEMENTS_A_SPILL = 1024, /* that the host's first try allows for */
    MOST_FIRST_SPILLS = 4096,
    CARD_POOL_BYTES = SR_TUNED(8 << 20, 1), /* enough for each block of a large card to spill a few cells */
    INPUT_A_POOL_BYTE = 16
};

/* Where the next bytes that are taken lie, unless they come from the heap. */
static void *next_room(const sr_station *self) {
    uintptr_t start = !self->queue     ? sr_round_up((uintptr_t)self->kit->room, ALIGNMENT)
                      : self->measures ? ALIGNMENT
                                       : (uintptr_t)self->queue->workspace;
    return (void *)(start + self->used); /* NOLINT(performance-no-int-to-ptr): there may be no workspace yet */
}

void *sr_station_take(sr_station *self, uint64_t size) {
    sr_heap_block block = {next_room(self), self->used};
    size = sr_round_up(sr_max(size, 1), ALIGNMENT);
    if (!self->queue && self->used + size > sizeof self->kit->room - ALIGNMENT) {
        if (!SR_RESERVE(&self->blocks, self->blocks.count + 1, self->error) ||
            !(block.at = self->backend->allocate(self->backend, size, self->error)))
            return NULL;
        self->blocks.at[self->blocks.count++] = block;
    }
    self->used += size;
    self->most_used = sr_max(self->most_used, self->used);
    return block.at;
}

void sr_station_give_back(sr_station *self, size_t used) {
    while (self->blocks.count && self->blocks.at[self->blocks.count - 1].used >= used)
        self->backend->release(self->backend, self->blocks.at[--self->blocks.count].at);
    self->used = used;
}

void *sr_station_put(sr_station *self, const void *data, size_t size) {
    void *room = sr_station_take(self, size);
    return room && (self->measures || sr_backend_send(self->backend, room, data, size, self->error)) ? room : NULL;
}

static bool reaches(sr_station *self, const char *name, const void *start, uint64_t size) {
    return size == 0 || sr_gpu_reaches(self->backend, start, size) ||
           SR_FAIL(self->error, "%s: it is not in memory that the card can reach", name);
}

bool sr_station_admit(sr_station *self, const char *name, const void *start, uint64_t size) {
    if (!self->measures)
        return true;
    if (self->queue->workspace && sr_overlap(start, size, self->queue->workspace, self->queue->workspace_size))
        return SR_FAIL(self->error, "%s: it overlaps the workspace", name);
    return reaches(self, name, start, size);
}

/* Calls tend to bring the same queue, and the driver need not be asked about that again. */
static bool admit_queue(sr_station *self, int card) {
    const sr_queue *queue = self->queue, *last = &self->kit->reached;
    if (card == self->kit->reached_card && queue->stream == last->stream && queue->workspace == last->workspace &&
        queue->workspace_size == last->workspace_size && queue->faults == last->faults && queue->zeros == last->zeros)
        return true;
    if (!reaches(self, "the workspace", queue->workspace, queue->workspace ? queue->workspace_size : 0) ||
        !sr_station_admit(self, "the faults word", queue->faults, queue->faults ? sizeof *queue->faults : 0) ||
        !sr_station_admit(self, "the zeros", queue->zeros, queue->zeros ? SR_ZEROS_SIZE : 0))
        return false;
    self->kit->reached = *queue;
    self->kit->reached_card = card;
    return true;
}

/* Fails unless the caller's queue has all that was measured. */
static bool check_queue(sr_station *self) {
    sr_queue *queue = self->queue;
    const size_t size = queue->workspace ? queue->workspace_size : 0;
    queue->workspace_needed = self->most_used;
    if (size < self->most_used) {
        self->call->code = SR_SMALL_WORKSPACE;
        return SR_FAIL(self->error, "the workspace has %zu bytes, but the job needs %zu", size, self->most_used);
    }
    if (((uintptr_t)queue->workspace | (uintptr_t)queue->zeros) % ALIGNMENT ||
        (uintptr_t)queue->faults % sizeof *queue->faults)
        return SR_FAIL(self->error, "the workspace or the zeros are not aligned to %d bytes, or the faults word to 4",
                       ALIGNMENT);
    return true;
}

static bool measure(sr_station *self, int card, sr_station_pass *pass, void *argument) {
    self->measures = true;
    bool fits = pass(self, argument) && check_queue(self) && admit_queue(self, card);
    self->measures = false;
    self->used = 0;
    return fits;
}

bool sr_work_at_station(sr_call *call, sr_context *context, int card, sr_queue *queue, sr_station_pass *pass,
                        void *argument) {
    sr_kit *kit = sr_borrow_kit(context, card, queue, &call->error);
    if (!kit)
        return false;
    sr_station self = {call, &call->error, kit, kit->backend, .queue = card == SR_ON_HOST ? NULL : queue};
    bool done = (!self.queue || measure(&self, card, pass, argument)) && pass(&self, argument);
    sr_station_give_back(&self, 0);
    SR_FREE(&self.blocks);
    sr_return_kit(kit);
    return done;
}

bool sr_station_do(sr_station *self, sr_chore *chore) {
    const sr_step step = {SR_STEP_CHORE, .chore = chore};
    uint32_t faults = 0;
    if (self->measures || chore->count == 0)
        return true;
    chore->faults = self->queue ? self->queue->faults : &faults;
    bool done = self->backend->execute(self->backend, &step, 1, self->error);
    chore->faults = NULL;
    return done && sr_call_check_faults(self->call, faults);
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
                             uint64_t count, uint32_t unit) {
    const uint32_t size = sr_dtype_size(tensor->dtype);
    if (sr_is_dense(walk, size) && ((uintptr_t)(tensor->data + first * size) | count * size) % sr_max(size, unit) == 0)
        return tensor->data + first * size;
    sr_chore copy = {SR_CHORE_COPY, .unit_size = size, .from = tensor->data, .count = count, .first = first};
    copy.walk = *walk;
    copy.to = sr_station_take(self, count * size);
    widen_units(&copy);
    return copy.to && sr_station_do(self, &copy) ? copy.to : NULL;
}

/* If these run out, a card redoes the cells, which is slow. Cells that are stored keep theirs, and bins cannot be
 * redone, so both get one for each. */
static uint64_t spills_of_card(const sr_station *self, const sr_view *view) {
    const uint64_t elements = sr_task_elements(&view->task), each = sr_pool_bytes(view->spec, 0);
    if (view->method == SR_BINNED)
        return view->task.segments;
    const uint64_t bytes = sr_max(CARD_POOL_BYTES, elements * sr_dtype_size(view->spec->dtype) / INPUT_A_POOL_BYTE);
    const uint64_t likely = sr_max(SR_LEAST_REDO_SPILLS, sr_min(elements, bytes / sr_max(1, each)));
    return sr_min(self->kit->plan.most_spills, likely + (view->spec->partial ? view->task.closed : 0));
}

/* The pool takes all that is left of the workspace. */
static bool reduce_on_card(sr_station *self, const sr_work *work, sr_remains *remains) {
    const size_t before = self->used;
    remains->pool = sr_station_take(self, sr_pool_bytes(work->views->spec, spills_of_card(self, work->views)));
    return self->measures || sr_queue_work(&self->kit->plan, self->backend, remains->pool,
                                           self->queue->workspace_size - before, sr_can_redo(work), self->error);
}

static bool reduce_on_host(sr_station *self, const sr_work *work, sr_remains *remains) {
    const size_t before = self->used;
    const uint64_t elements = sr_task_elements(&work->views->task);
    sr_work_plan *plan = &self->kit->plan;
    double seconds;
    for (uint64_t spills = SR_LEAST_SPILLS + sr_min(elements / ELEMENTS_A_SPILL, MOST_FIRST_SPILLS);;) {
        const uint64_t bytes = sr_pool_bytes(work->views->spec, spills);
        if (!(remains->pool = sr_station_take(self, bytes)) ||
            !sr_queue_work(plan, self->backend, remains->pool, bytes, false, self->error) ||
            !self->backend->wait(self->backend, &seconds, self->error))
            return false;
        if (plan->status->spills <= spills)
            return true;
        spills = sr_more_spills(plan->status->spills);
        sr_station_give_back(self, before);
    }
}

bool sr_station_reduce(sr_station *self, sr_work *work, sr_remains *remains) {
    sr_work_plan *plan = &self->kit->plan;
    void *likely = next_room(self);
    work->device = self->backend;
    work->most_copied = UINT64_MAX;
    work->is_unwatched = self->queue != NULL;
    work->zeros = self->queue ? self->queue->zeros : NULL;
    work->zeros_size = SR_ZEROS_SIZE;
    void *room = sr_plan_work(plan, work, likely, self->error) ? sr_station_take(self, plan->size) : NULL;
    if (!room || (room != likely && !sr_plan_work(plan, work, room, self->error)))
        return false;
    remains->findings = plan->findings;
    return (self->queue ? reduce_on_card : reduce_on_host)(self, work, remains);
}
