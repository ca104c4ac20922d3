#include "query/scan/keeper.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/tuning.h"
#include "core/select/host_steps.h"
#include "data/io/spool.h"

/* Only --memory limits it, but the tests must reach the file too. */
#define BUDGET SR_TUNED(UINT64_MAX, 20000)

enum {
    SHARE_OF_MEMORY = 4,
    BOUNCE_BYTES = SR_TUNED(8 << 20, 1000),
    MOST_READERS = SR_TUNED(16384, 3), /* a process has only some 65,000 maps */
    ALIGNMENT = 256,
    PAGE_MULTIPLE = 64 << 10
};

struct sr_kept_block {
    enum { ON_DEVICE, ON_HEAP, IN_FILE } place;
    void *at;
    uint64_t offset, size;
};

/* A map of the file, which may reach past its end. Blocks never move, so a longer file gets another. */
struct sr_kept_extent {
    char *at;
    uint64_t offset, size;
};

static bool fetch_offsets(sr_keeper *self, const sr_task *task) {
    sr_selector *selector = self->selector;
    return SR_RESERVE(&self->offsets, task->segments + 1, selector->error) &&
           selector->backend->fetch(selector->backend, self->offsets.at, task->offsets,
                                    (task->segments + 1) * sizeof *task->offsets, selector->error);
}

bool sr_portion_of(sr_keeper *self, const sr_delivery *delivery, sr_portion *portion) {
    const sr_task *task = &delivery->task;
    const bool is_gpu = self->selector->backend->is_gpu;
    *portion = (sr_portion){.dtype = delivery->spec->dtype};
    if (sr_task_elements(task) == 0)
        return true;
    if (is_gpu && task->offsets && delivery->member == 0 && !fetch_offsets(self, task))
        return false;
    portion->task = *task;
    portion->is_mapped = delivery->is_mapped;
    portion->host_offsets = is_gpu ? self->offsets.at : task->offsets;
    return !task->filter || sr_selector_mask(self->selector, portion);
}

static bool map_to_end(sr_keeper *self, uint64_t offset) {
    const struct sr_kept_extent *last = self->extents.count ? &self->extents.at[self->extents.count - 1] : NULL;
    if (last && self->file_size <= last->offset + last->size)
        return true;
    struct sr_kept_extent extent = {.offset = offset - offset % PAGE_MULTIPLE};
    extent.size = self->file_size - extent.offset + offset / 8;
    if (!SR_RESERVE(&self->extents, self->extents.count + 1, self->selector->error))
        return false;
    extent.at = mmap(NULL, extent.size, PROT_READ, MAP_SHARED, self->fd, (off_t)extent.offset);
    return (extent.at != MAP_FAILED || sr_fail_temporary(self->selector->error)) &&
           SR_PUSH(&self->extents, extent, self->selector->error);
}

static bool write_to_file(sr_keeper *self, const char *data, sr_kept_block *block) {
    sr_backend *backend = self->selector->backend;
    sr_error *error = self->selector->error;
    if (self->file_size == 0 && (self->fd = sr_temporary_file(error)) < 0)
        return false;
    block->offset = sr_round_up(self->file_size, ALIGNMENT);
    self->file_size = block->offset + block->size;
    if (lseek(self->fd, (off_t)block->offset, SEEK_SET) < 0)
        return sr_fail_temporary(error);
    for (uint64_t done = 0, part; done < block->size; done += part) {
        part = sr_min(BOUNCE_BYTES, block->size - done);
        if (backend->is_gpu && (!sr_bytes_reserve(&self->bounce, part, error) ||
                                !backend->fetch(backend, self->bounce.data, data + done, part, error)))
            return false;
        if (!sr_write_all(self->fd, backend->is_gpu ? self->bounce.data : data + done, part))
            return sr_fail_temporary(error);
    }
    if (!map_to_end(self, block->offset))
        return false;
    const struct sr_kept_extent *last = &self->extents.at[self->extents.count - 1];
    block->at = last->at + (block->offset - last->offset);
    return true;
}

static sr_kept_block *new_block(sr_keeper *self, uint64_t size) {
    sr_kept_block *block = SR_EXTEND(&self->fresh, 1, self->selector->error);
    if (block)
        *block = (sr_kept_block){ON_HEAP, .size = size};
    return block;
}

/* On the CPU the arrays of a batch share a block, which is then large enough for huge pages. */
static void *new_device_block(sr_keeper *self, uint64_t size) {
    sr_backend *backend = self->selector->backend;
    size = sr_round_up(size, ALIGNMENT);
    if (size > self->room) {
        sr_kept_block *block = new_block(self, 0);
        self->room = backend->is_gpu ? size : size * self->members_left;
        if (!block || !(block->at = backend->allocate(backend, self->room, self->selector->error)))
            return NULL;
        if (!backend->is_gpu)
            sr_use_huge_pages(block->at, self->room);
        block->place = ON_DEVICE;
    }
    sr_kept_block *last = &self->fresh.at[self->fresh.count - 1];
    self->room -= size;
    self->resident += size;
    last->size += size;
    return (char *)last->at + last->size - size;
}

static void *copy_to_file(sr_keeper *self, const void *from, uint64_t size) {
    sr_kept_block *block = new_block(self, size);
    if (!block)
        return NULL;
    block->place = IN_FILE;
    return write_to_file(self, from, block) ? block->at : NULL;
}

/* Points *data, a pointer to the device's memory or NULL, at a copy. */
static bool keep(sr_keeper *self, void *data, uint64_t size) {
    sr_backend *backend = self->selector->backend;
    const void *from;
    memcpy(&from, data, sizeof from);
    if (!from)
        return true;
    void *copy = self->spills ? copy_to_file(self, from, size) : new_device_block(self, size);
    memcpy(data, &copy, sizeof copy);
    return copy && (self->spills || backend->copy(backend, copy, from, size, self->selector->error));
}

/* Likewise for an array with something for each of the task's elements. */
static bool keep_elements(sr_keeper *self, void *data, sr_dtype dtype, const sr_task *task) {
    const uint64_t size = sr_task_elements(task) * sr_dtype_size(dtype);
    const void *from;
    memcpy(&from, data, sizeof from);
    if (!from || !self->reorders)
        return keep(self, data, size);
    void *copy = new_device_block(self, size);
    if (copy)
        sr_copy_in_order(copy, from, dtype, task->order, task->length, self->selector->backend->threads);
    memcpy(data, &copy, sizeof copy);
    return copy != NULL;
}

/* What all arrays of the batch have in common. */
static bool keep_cut(sr_keeper *self, sr_portion *portion) {
    sr_task *task = &portion->task;
    uint64_t offset_bytes = (task->segments + 1) * sizeof *task->offsets;
    if (!keep(self, &task->dims, (task->kept_rank + task->reduced_rank) * sizeof *task->dims) ||
        !keep(self, &task->offsets, offset_bytes) ||
        !keep(self, &task->order, task->length / task->row_positions * sizeof *task->order))
        return false;
    if (!task->offsets || self->spills || !self->selector->backend->is_gpu) {
        portion->host_offsets = task->offsets;
        return true;
    }
    sr_kept_block *block = new_block(self, offset_bytes);
    if (!block || !(block->at = sr_new(1, offset_bytes, self->selector->error)))
        return false;
    portion->host_offsets = memcpy(block->at, portion->host_offsets, offset_bytes);
    return true;
}

/* Axis 0 is the slowest, so the rows of a segment lie together. */
static void drop_all_but_last(sr_portion *portion) {
    sr_task *task = &portion->task;
    uint64_t positions = (uint64_t)portion->host_offsets[task->segments - 1] * task->row_positions;
    uint64_t elements = positions * task->outer * task->columns;
    task->x = (const char *)task->x + elements * sr_dtype_size(portion->dtype);
    portion->mask = portion->mask ? portion->mask + elements : NULL;
    task->length -= positions;
    task->segments = 1;
    task->offsets = NULL;
}

bool sr_keep_portion(sr_keeper *self, const sr_delivery *delivery, sr_portion portion, bool only_last,
                     sr_portions *portions) {
    const sr_selector *selector = self->selector;
    const bool is_gpu = selector->backend->is_gpu;
    if (only_last && portion.task.segments)
        drop_all_but_last(&portion);
    uint64_t elements = sr_task_elements(&portion.task);
    if (elements == 0)
        return true;
    if (delivery->member == 0) {
        self->members_left = 1;
        self->spills = self->resident >= sr_min(selector->memory / SHARE_OF_MEMORY, BUDGET);
        self->reorders = !is_gpu && !self->spills && !portion.is_mapped && portion.task.order &&
                         elements == portion.task.length && portion.task.row_positions == 1;
        self->shared = portion;
        self->shared.task.order = self->reorders ? NULL : portion.task.order;
        if (!keep_cut(self, &self->shared))
            return false;
    }
    self->members_left = delivery->members - delivery->member;
    sr_portion kept = self->shared;
    kept.task.x = portion.task.x;
    kept.task.filter = NULL;
    kept.mask = portion.mask;
    kept.dtype = portion.dtype;
    bool borrows = portion.is_mapped && !self->reorders && self->readers.count < MOST_READERS;
    self->borrows |= borrows;
    kept.is_mapped = borrows || self->spills;
    kept.mask_is_mapped = self->spills;
    return SR_RESERVE(&self->readers, self->readers.count + 1, selector->error) &&
           (borrows || keep_elements(self, &kept.task.x, kept.dtype, &portion.task)) &&
           keep_elements(self, &kept.mask, SR_U8, &portion.task) &&
           sr_portions_add(portions, &kept, is_gpu && self->spills ? SR_ON_HOST : SR_RESIDENT, selector->error);
}

/* Where a file system cannot punch holes, the file only takes more room. */
static void drop(sr_keeper *self, sr_kept_blocks *blocks) {
    sr_backend *backend = self->selector->backend;
    for (size_t i = 0; i < blocks->count; i++) {
        const sr_kept_block *block = &blocks->at[i];
        if (block->place == ON_HEAP) {
            free(block->at);
        } else if (block->place == ON_DEVICE) {
            backend->release(backend, block->at);
            self->resident -= block->size;
        } else if (self->file_size) {
            fallocate(self->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)block->offset, (off_t)block->size);
        }
    }
    blocks->count = 0;
}

bool sr_keeper_end_batch(sr_keeper *self, uint64_t piece, bool drops_earlier) {
    sr_error *error = self->selector->error;
    while (self->pieces.count <= piece)
        if (!SR_PUSH(&self->pieces, (sr_kept_blocks){0}, error))
            return false;
    sr_kept_blocks *blocks = &self->pieces.at[piece];
    self->room = 0;
    if (drops_earlier)
        drop(self, blocks);
    for (; self->fresh.count; self->fresh.count--)
        if (!SR_PUSH(blocks, self->fresh.at[self->fresh.count - 1], error))
            return false;
    return true;
}

void sr_keeper_adopt(sr_keeper *self, sr_reader **reader) {
    if (self->borrows) {
        self->readers.at[self->readers.count++] = *reader;
        *reader = NULL;
    }
    self->borrows = false;
}

void sr_keeper_clear(sr_keeper *self) {
    for (size_t i = 0; i < self->extents.count; i++)
        munmap(self->extents.at[i].at, self->extents.at[i].size);
    if (self->file_size)
        close(self->fd);
    self->file_size = 0;
    drop(self, &self->fresh);
    for (size_t i = 0; i < self->pieces.count; i++) {
        drop(self, &self->pieces.at[i]);
        SR_FREE(&self->pieces.at[i]);
    }
    for (size_t i = 0; i < self->readers.count; i++)
        sr_reader_close(self->readers.at[i]);
    SR_FREE(&self->extents);
    SR_FREE(&self->fresh);
    SR_FREE(&self->pieces);
    SR_FREE(&self->readers);
    SR_FREE(&self->offsets);
    sr_bytes_free(&self->bounce);
    *self = (sr_keeper){.selector = self->selector};
}
