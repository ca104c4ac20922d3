/* Gathers the elements of cells on the CPU. */
#include "base/memory.h"
#include "base/tuning.h"
#include "core/select/host_steps.h"
#include "core/select/steps.h"

enum { LEAST_COPY = 8, PLACES_AHEAD = 32, REORDERED_PIECE = SR_TUNED(8192, 50) };

/* `count` elements, `stride` apart from number `at` on; or, with an order, at those multiples of the stride. */
typedef struct {
    uint64_t at, stride, count;
    const uint32_t *order;
} stretch;

/* An element that is left out is written too, and then written over. */
SR_INLINE uint64_t pick_as(const sr_portion *portion, uint32_t size, stretch from, char *to) {
    const uint8_t *mask = portion->mask;
    const char *x = portion->task.x;
    uint64_t picked = 0;
    if (!mask && !from.order && from.stride == 1 && from.count >= LEAST_COPY) {
        memcpy(to, x + from.at * size, from.count * size);
        return from.count;
    }
    for (uint64_t i = 0; i < from.count; i++) {
        uint64_t at = from.at + (from.order ? from.order[i] : i) * from.stride;
        if (from.order && i + PLACES_AHEAD < from.count)
            __builtin_prefetch(x + (from.at + from.order[i + PLACES_AHEAD] * from.stride) * size);
        memcpy(to + picked * size, x + at * size, size);
        picked += !mask || mask[at];
    }
    return picked;
}

static uint64_t pick_converted(const sr_portion *portion, const sr_form *form, stretch from, char *to) {
    const uint32_t size = sr_dtype_size(form->dtype);
    uint64_t picked = 0, bits;
    for (uint64_t i = 0; i < from.count; i++) {
        uint64_t at = from.at + (from.order ? from.order[i] : i) * from.stride;
        if (sr_convert(form, sr_load(portion->dtype, portion->task.x, at), &bits) &&
            (!portion->mask || portion->mask[at]))
            memcpy(to + picked++ * size, &bits, size);
    }
    return picked;
}

SR_INLINE uint64_t pick(const sr_portion *portion, const sr_form *form, uint32_t size, stretch from, char *to) {
    if (form->dtype != portion->dtype || form->refines)
        return pick_converted(portion, form, from, to);
    return size == 8   ? pick_as(portion, 8, from, to)
           : size == 4 ? pick_as(portion, 4, from, to)
           : size == 2 ? pick_as(portion, 2, from, to)
                       : pick_as(portion, 1, from, to);
}

static uint64_t pick_box(const sr_portion *portion, const sr_form *form, sr_box box, char *to) {
    const sr_task *task = &portion->task;
    const uint32_t size = sr_dtype_size(form->dtype);
    if (task->order && task->row_positions == 1)
        return pick(portion, form, size,
                    (stretch){box.base, task->columns, box.end - box.begin, task->order + box.begin}, to);
    uint64_t picked = 0;
    for (uint64_t place = box.begin, count; place < box.end; place += count) {
        uint64_t position = sr_position_at(task, place);
        count =
            task->order ? sr_min(box.end - place, task->row_positions - place % task->row_positions) : box.end - place;
        count = sr_stretch_end(task, position, position + count) - position;
        stretch from = {box.base + sr_position_offset(task, position), task->columns, count, NULL};
        picked += pick(portion, form, size, from, to + picked * size);
    }
    return picked;
}

static void gather_turn(void *context, uint64_t turn) {
    const sr_gathering *job = context;
    const uint64_t size = sr_dtype_size(job->form.dtype), first = turn * job->turn;
    for (const sr_portion *portion = job->portions; portion < job->portions + job->portion_count; portion++) {
        uint64_t end = sr_min(job->first_cell + sr_min(job->cells, first + job->turn), sr_task_cells(&portion->task));
        for (uint64_t cell = job->first_cell + first; cell < end; cell++) {
            sr_span *span = &job->spans[cell - job->first_cell];
            span->length += (uint32_t)pick_box(portion, &job->form, sr_box_of_cell(&portion->task, cell),
                                               (char *)job->to + (span->start + span->length) * size);
        }
    }
}

enum { PIECES_A_TURN = 16 };

static void gather_pieces(void *context, uint64_t turn) {
    const sr_gathering *job = context;
    const uint64_t size = sr_dtype_size(job->form.dtype), turns = sr_divide_up(job->pieces, PIECES_A_TURN);
    const sr_portion *portion = &job->portions[turn / turns];
    uint32_t piece = (uint32_t)(turn % turns * PIECES_A_TURN),
             end = (uint32_t)sr_min(job->pieces, piece + PIECES_A_TURN);
    for (uint64_t picked[SR_GATHERED_PIECE]; job->first_cell < sr_task_cells(&portion->task) && piece < end; piece++) {
        sr_box box = sr_gathered_box(job, &portion->task, job->first_cell, piece);
        uint32_t count = (uint32_t)pick_box(portion, &job->form, box, (char *)picked);
        uint64_t place = job->spans->start + __atomic_fetch_add(&job->spans->length, count, __ATOMIC_RELAXED);
        memcpy((char *)job->to + place * size, picked, count * size);
    }
}

void sr_gather_cells(const void *gathering, sr_thread_pool *threads) {
    const sr_gathering *job = gathering;
    if (job->pieces)
        sr_run_loop(threads, job->portion_count * sr_divide_up(job->pieces, PIECES_A_TURN), gather_pieces, (void *)job);
    else
        sr_run_loop(threads, sr_divide_up(job->cells, job->turn), gather_turn, (void *)job);
}

typedef struct {
    sr_portion from;
    char *to;
} reordering;

static void reorder_piece(void *context, uint64_t piece) {
    const reordering *job = context;
    const sr_task *task = &job->from.task;
    const uint32_t size = sr_dtype_size(job->from.dtype);
    const uint64_t first = piece * REORDERED_PIECE;
    pick(&job->from, &(sr_form){.dtype = job->from.dtype}, size,
         (stretch){0, 1, sr_min(REORDERED_PIECE, task->length - first), task->order + first}, job->to + first * size);
}

void sr_copy_in_order(void *to, const void *from, sr_dtype dtype, const uint32_t *order, uint64_t count,
                      sr_thread_pool *threads) {
    reordering job = {{{.x = from, .order = order, .length = count}, .dtype = dtype}, to};
    sr_run_loop(threads, sr_divide_up(count, REORDERED_PIECE), reorder_piece, &job);
}
