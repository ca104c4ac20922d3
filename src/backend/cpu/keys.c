/* Streaks and groups on the CPU. */
#include "backend/cpu/kernels.h"
#include "base/memory.h"
#include "base/thread_pool.h"
#include "base/tuning.h"

typedef struct {
    const sr_streak_search *search;
    sr_streak_block *blocks;
    uint64_t block_rows;
    bool writes; /* else it counts */
} streak_pass;

/* While counting, a block cannot know how long its first streak is, and leaves it to the scan. */
SR_INLINE void pass_block_as(const streak_pass *pass, uint64_t index, uint32_t size) {
    const sr_streak_search *search = pass->search;
    uint64_t row = index * pass->block_rows, end = sr_min(search->rows, row + pass->block_rows);
    uint64_t key = row || !search->open_length ? sr_bits_at(search->keys, size, row - (row > 0)) : search->open_key;
    sr_streak_block block = pass->writes ? pass->blocks[index] : (sr_streak_block){0, -1, -1};
    for (; row < end; row++) {
        uint64_t next = sr_bits_at(search->keys, size, row);
        if (next == key)
            continue;
        uint64_t length = row - (uint64_t)block.last;
        if (!pass->writes && block.first < 0) {
            block.first = (int64_t)row;
        } else if (length >= search->least) {
            if (pass->writes)
                memcpy((char *)search->values + block.streaks * size, &key, size);
            if (pass->writes)
                sr_list_streak(search, block.streaks, block.last, (int64_t)row);
            block.streaks++;
        }
        block.last = (int64_t)row;
        key = next;
    }
    if (!pass->writes)
        pass->blocks[index] = block;
}

static void pass_block(void *context, uint64_t index) {
    const streak_pass *pass = context;
    switch (pass->search->key_size) {
    case 1:
        pass_block_as(pass, index, 1);
        break;
    case 2:
        pass_block_as(pass, index, 2);
        break;
    case 4:
        pass_block_as(pass, index, 4);
        break;
    default:
        pass_block_as(pass, index, 8);
    }
}

void sr_cpu_find_streaks(const sr_streak_search *search) {
    uint64_t block_rows = sr_max(SR_CPU_STREAK_ROWS, sr_divide_up(search->rows, SR_MOST_STREAK_BLOCKS));
    uint64_t blocks = sr_divide_up(search->rows, block_rows);
    streak_pass pass = {search, search->scratch, block_rows, false};
    sr_parallel(blocks, pass_block, &pass);
    sr_streak_block total = {0, -1, -(int64_t)search->open_length};
    for (uint64_t i = 0; i < blocks; i++) {
        sr_streak_block block = pass.blocks[i];
        pass.blocks[i] = total;
        total = sr_join_streak_blocks(total, block, search->least);
    }
    sr_end_streak_search(search, total, sr_bits_at(search->keys, search->key_size, search->rows - 1));
    pass.writes = true;
    sr_parallel(blocks, pass_block, &pass);
}

void sr_cpu_sort_groups(const sr_group_sort *given) {
    const sr_group_sort copy = *given, *sort = &copy; /* which the stores cannot alias */
    uint32_t *next = sort->scratch, total = 0;
    memset(next, 0, sort->count * sizeof *next);
    for (uint64_t row = 0; row < sort->rows; row++)
        next[sort->groups[row]]++;
    for (uint64_t group = 0; group < sort->count; group++) {
        uint32_t rows = next[group];
        sort->offsets[group] = next[group] = total;
        total += rows;
    }
    sort->offsets[sort->count] = total;
    for (uint64_t row = 0; row < sort->rows; row++)
        sort->order[next[sort->groups[row]]++] = (uint32_t)row;
}
