/* The steps that turn keys into offsets, on the device, before a launch reduces them. */
#ifndef SR_CORE_PLAN_RAGGED_H
#define SR_CORE_PLAN_RAGGED_H

#include "base/tuning.h"
#include "core/plan/launch.h"

/* Finds the rows whose key differs from the one before, each of which closes a streak. The streak that was open before
 * row 0 began `open_length` rows earlier with the key `open_key`; if that length is 0, there is none. Keys are equal
 * when their bits are. Each output needs room for `rows` streaks. */
typedef struct {
    const void *keys;
    uint64_t rows, open_key, open_length;
    uint32_t key_size;

    void *values; /* the key of each closed streak */
    sr_status *status;
    void *scratch; /* of sr_streak_scratch bytes */

    /* For --keys: 0, each closing row, and `rows`. The tasks get their segments and closed cells. */
    int64_t *offsets;
    sr_task *tasks;
    uint32_t task_count;

    /* For rle, when there are no offsets. Only streaks of `least` rows or more are listed. */
    int64_t *starts, *lengths;
    uint64_t first_row, least;
} sr_streak_search;

enum { SR_MOST_STREAK_BLOCKS = 2048 };

/* The closing rows of a block of rows. Only the blocks before it can tell how long its first streak is, so that one is
 * not among its `streaks`. */
typedef struct {
    uint64_t streaks;
    int64_t first, last; /* `first` is -1 if there are none */
} sr_streak_block;

/* Extends all that came before by a block. Before the first, `last` is where the open streak began. */
SR_INLINE sr_streak_block sr_join_streak_blocks(sr_streak_block before, sr_streak_block block, uint64_t least) {
    if (block.first >= 0) {
        before.streaks += block.streaks + ((uint64_t)(block.first - before.last) >= least);
        before.last = block.last;
    }
    return before;
}

SR_INLINE void sr_list_streak(const sr_streak_search *search, uint64_t number, int64_t start, int64_t end) {
    if (search->offsets) {
        search->offsets[number + 1] = end;
    } else {
        search->starts[number] = (int64_t)search->first_row + start;
        search->lengths[number] = end - start;
    }
}

SR_INLINE void sr_end_streak_search(const sr_streak_search *search, sr_streak_block total, uint64_t last_key) {
    search->status->streaks = total.streaks;
    search->status->open_row = total.last;
    search->status->open_key = last_key;
    if (search->offsets) {
        search->offsets[0] = 0;
        search->offsets[total.streaks + 1] = (int64_t)search->rows;
        for (sr_task *task = search->tasks; task < search->tasks + search->task_count; task++) {
            task->segments = total.streaks + 1;
            task->closed = total.streaks * task->outer * task->columns;
        }
    }
}

/* The blocks, then a bit for each row in whole tiles of 32768. */
SR_INLINE uint64_t sr_streak_scratch(uint64_t rows) {
    return SR_MOST_STREAK_BLOCKS * sizeof(sr_streak_block) + sr_round_up(rows, 32768) / 8;
}

/* How rows reach their groups' cells. Only a sort needs an order and offsets. A GPU can add rows into bins instead, and
 * the CPU straight into the open cells. */
typedef enum { SR_SORTED, SR_BINNED, SR_SCATTERED } sr_group_method;

/* A counting sort of rows by group. Rows of a group come in any order, which no exact result can show. */
typedef struct {
    const uint32_t *groups; /* of each row, below `count` */
    uint64_t rows, count;
    uint32_t *order;
    int64_t *offsets;      /* count + 1 */
    void *scratch;         /* of sr_sort_scratch bytes */
    uint32_t binned_words; /* of each group, if the rows are binned instead; else 0 */
} sr_group_sort;

/* Rows that go straight to their groups: SR_BINNED or SR_SCATTERED. */
typedef struct {
    sr_group_sort sort;
    sr_launch launch;
} sr_binning;

/* A group's words are its bins, and then counts of its elements, NaNs and two infinities. */
enum { SR_SORT_BLOCKS = 1024, SR_F32_BINS = 32, SR_F64_BINS = 68, SR_BINNED_COUNTS = 4 };

/* For rows of one element. */
SR_INLINE bool sr_can_bin(const sr_spec *spec) {
    return (spec->dtype == SR_F32 || spec->dtype == SR_F64) && sr_is_plain_sum(spec);
}

SR_INLINE uint32_t sr_binned_words(sr_dtype dtype) {
    return (dtype == SR_F64 ? SR_F64_BINS : SR_F32_BINS) + SR_BINNED_COUNTS;
}

SR_INLINE uint64_t sr_sort_scratch(const sr_group_sort *sort) {
    return sort->binned_words ? sort->count * sort->binned_words * sizeof(uint64_t)
                              : (sort->count + SR_SORT_BLOCKS) * sizeof(uint32_t);
}

#endif
