#include "core/cpu/chores.h"

#include "base/tuning.h"
#include "core/state/state_chore.h"

SR_INLINE void copy_row_of(char *to, const char *from, int64_t stride, uint64_t count, size_t size) {
    for (uint64_t i = 0; i < count; i++)
        memcpy(to + i * size, from + (int64_t)i * stride, size);
}

static void copy_row(char *to, const char *from, int64_t stride, uint64_t count, uint32_t size) {
    if (stride == size)
        memcpy(to, from, count * size);
    else if (size == 8)
        copy_row_of(to, from, stride, count, 8);
    else if (size == 4)
        copy_row_of(to, from, stride, count, 4);
    else if (size == 2)
        copy_row_of(to, from, stride, count, 2);
    else if (size == 1)
        copy_row_of(to, from, stride, count, 1);
    else
        copy_row_of(to, from, stride, count, 16);
}

static void copy(const sr_chore *chore, uint64_t i, uint64_t end) {
    const uint64_t length = chore->walk.axis[0].length;
    for (uint64_t count; i < end; i += count) {
        count = sr_min(end - i, length - (chore->first + i) % length);
        copy_row((char *)chore->to + i * chore->unit_size,
                 (const char *)chore->from + sr_walk_to(&chore->walk, chore->first + i), chore->walk.axis[0].stride,
                 count, chore->unit_size);
    }
}

static void do_piece(void *context, uint64_t piece) {
    const sr_chore *chore = context;
    uint64_t first = piece * SR_GATHER_PIECE, end = sr_min(chore->count, first + SR_GATHER_PIECE);
    uint32_t handle;
    if (chore->kind == SR_CHORE_COPY)
        copy(chore, first, end);
    else if (chore->kind == SR_CHORE_OF_STATE)
        sr_do_state_chore(context, first, end, 1, &handle);
    else
        sr_do_chore(chore, first, end, 1);
}

void sr_cpu_do_chore(const sr_chore *chore, sr_thread_pool *threads) {
    sr_run_loop(threads, sr_divide_up(chore->count, SR_GATHER_PIECE), do_piece, (void *)chore);
}
