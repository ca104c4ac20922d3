/* Streaks and groups on the CPU. */
#include "base/memory.h"
#include "base/thread_pool.h"
#include "base/tuning.h"
#include "core/cpu/kernels.h"

enum { PLACES_AHEAD = 16, WORD_ROWS = 64 };

typedef struct {
    const sr_streak_search *search;
    sr_streak_block *blocks;
    uint64_t block_rows;
    bool writes; /* else it counts */
} streak_pass;

/* A bit for each of up to 64 rows whose key is not that of the row before, which must exist. */
SR_INLINE uint64_t changes_at(const void *keys, uint32_t size, uint64_t first, uint64_t count) {
    const char *before = (const char *)keys + (first - 1) * size;
    _Alignas(uint64_t) uint8_t changed[WORD_ROWS] = {0};
    uint64_t bits = 0;
    if (count == WORD_ROWS)
        for (uint32_t i = 0; i < WORD_ROWS; i++)
            changed[i] = sr_bits_at(before, size, i) != sr_bits_at(before + size, size, i);
    else
        for (uint32_t i = 0; i < count; i++)
            changed[i] = sr_bits_at(before, size, i) != sr_bits_at(before + size, size, i);
    SR_UNROLL
    for (uint32_t i = 0; i < WORD_ROWS / 8; i++) /* the product has a bit of each byte in its top one */
        bits |= sr_bits_at(changed, 8, i) * 0x0102040810204080U >> 56 << 8 * i;
    return bits;
}

/* While counting, a block cannot know how long its first streak is, and leaves it to the scan. */
SR_INLINE void end_streak(const streak_pass *pass, sr_streak_block *block, uint64_t row, uint32_t size) {
    const sr_streak_search *search = pass->search;
    if (!pass->writes && block->first < 0) {
        block->first = (int64_t)row;
    } else if (row - (uint64_t)block->last >= search->least) {
        if (pass->writes) {
            uint64_t key = row ? sr_bits_at(search->keys, size, row - 1) : search->open_key;
            memcpy((char *)search->values + block->streaks * size, &key, size);
            sr_list_streak(search, block->streaks, block->last, (int64_t)row);
        }
        block->streaks++;
    }
    block->last = (int64_t)row;
}

SR_INLINE void pass_block_as(const streak_pass *shared, uint64_t index, uint32_t size) {
    const sr_streak_search own = *shared->search, *search = &own; /* copies, which the stores cannot alias */
    const streak_pass copy = {search, shared->blocks, shared->block_rows, shared->writes}, *pass = &copy;
    const uint64_t first = index * pass->block_rows, end = sr_min(search->rows, first + pass->block_rows);
    sr_streak_block block = pass->writes ? pass->blocks[index] : (sr_streak_block){0, -1, -1};
    if (first == 0 && search->open_length && sr_bits_at(search->keys, size, 0) != search->open_key)
        end_streak(pass, &block, 0, size);
    for (uint64_t row = sr_max(1, first); row < end; row += WORD_ROWS)
        for (uint64_t bits = changes_at(search->keys, size, row, sr_min(WORD_ROWS, end - row)); bits; bits &= bits - 1)
            end_streak(pass, &block, row + (uint64_t)__builtin_ctzll(bits), size);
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

void sr_cpu_find_streaks(const sr_streak_search *search, sr_thread_pool *threads) {
    uint64_t block_rows = sr_max(SR_CPU_STREAK_ROWS, sr_divide_up(search->rows, SR_MOST_STREAK_BLOCKS));
    uint64_t blocks = sr_divide_up(search->rows, block_rows);
    streak_pass pass = {search, search->scratch, block_rows, false};
    sr_run_loop(threads, blocks, pass_block, &pass);
    sr_streak_block total = {0, -1, -(int64_t)search->open_length};
    for (uint64_t i = 0; i < blocks; i++) {
        sr_streak_block block = pass.blocks[i];
        pass.blocks[i] = total;
        total = sr_join_streak_blocks(total, block, search->least);
    }
    sr_end_streak_search(search, total, sr_bits_at(search->keys, search->key_size, search->rows - 1));
    pass.writes = true;
    sr_run_loop(threads, blocks, pass_block, &pass);
}

/* Each part of the rows has a count, and then a next place, for each group. */
typedef struct {
    sr_group_sort sort;
    uint32_t *next;
    uint64_t part_rows;
} sort_pass;

/* These two work on copies, which the stores cannot alias. */
static void count_part(void *context, uint64_t part) {
    const sort_pass pass = *(const sort_pass *)context;
    uint32_t *counts = pass.next + part * pass.sort.count;
    memset(counts, 0, pass.sort.count * sizeof *counts);
    for (uint64_t row = part * pass.part_rows, end = sr_min(pass.sort.rows, row + pass.part_rows); row < end; row++)
        counts[pass.sort.groups[row]]++;
}

static void place_part(void *context, uint64_t part) {
    const sort_pass pass = *(const sort_pass *)context;
    const uint32_t *groups = pass.sort.groups;
    uint32_t *next = pass.next + part * pass.sort.count;
    for (uint64_t row = part * pass.part_rows, end = sr_min(pass.sort.rows, row + pass.part_rows); row < end; row++) {
        if (row + PLACES_AHEAD < end)
            __builtin_prefetch(&pass.sort.order[next[groups[row + PLACES_AHEAD]]], 1);
        pass.sort.order[next[groups[row]]++] = (uint32_t)row;
    }
}

/* The parts' counts take no more memory than the order does. Without that memory, one part does all. */
void sr_cpu_sort_groups(const sr_group_sort *sort, sr_thread_pool *threads) {
    uint64_t parts = sr_min(sr_thread_count(threads), sort->rows / sr_max(sort->count, SR_CPU_STREAK_ROWS));
    uint32_t *own = parts > 1 ? malloc(parts * sort->count * sizeof *own) : NULL, total = 0;
    parts = own ? parts : 1;
    sort_pass pass = {*sort, own ? own : sort->scratch, sr_divide_up(sort->rows, parts)};
    sr_run_loop(threads, parts, count_part, &pass);
    for (uint64_t group = 0; group < sort->count; group++) {
        sort->offsets[group] = total;
        for (uint64_t part = 0; part < parts; part++) {
            uint32_t *next = &pass.next[part * sort->count + group], rows = *next;
            *next = total;
            total += rows;
        }
    }
    sort->offsets[sort->count] = total;
    sr_run_loop(threads, parts, place_part, &pass);
    free(own);
}
