#include "query/output/sort_by_key.h"

#include "base/tuning.h"
#include "core/ops/request.h"
#include "data/io/threads.h"

enum { PICKS_A_TURN = SR_TUNED(4096, 7) };

typedef struct {
    char *to;
    const char *records;
    size_t stride, size;
    const uint32_t *chosen;
    uint64_t count;
} picking;

SR_INLINE void pick_as(picking job, uint64_t first, size_t size) {
    for (uint64_t i = first; i < sr_min(job.count, first + PICKS_A_TURN); i++)
        memcpy(job.to + i * size, job.records + job.chosen[i] * job.stride, size);
}

static void pick_some(void *context, uint64_t turn) {
    const picking *job = context;
    if (job->size == sizeof(uint64_t))
        pick_as(*job, turn * PICKS_A_TURN, sizeof(uint64_t));
    else
        pick_as(*job, turn * PICKS_A_TURN, job->size);
}

/* Copies the first `size` bytes of each chosen record into *room, and moves *room past them. */
static const void *pick(char **room, const void *records, size_t stride, size_t size, const uint32_t *chosen,
                        uint64_t count) {
    picking job = {*room, records, stride, size, chosen, count};
    sr_parallel(sr_divide_up(count, PICKS_A_TURN), pick_some, &job);
    *room += sr_round_up(count * size, sizeof(uint64_t));
    return job.to;
}

static size_t cell_bytes(const sr_table *table, const sr_block *all) {
    size_t bytes = all->states ? sr_closed_cell_bytes(table->origin.spec) : 0;
    for (int k = 0; !all->states && k < table->columns; k++)
        bytes += sr_dtype_size(table->column[k].type);
    return bytes;
}

bool sr_write_in_order(const sr_key_sorter *self, const sr_block *all, const uint32_t *order, uint64_t groups,
                       sr_error *error) {
    const sr_table *table = self->table;
    uint64_t cells = all->cells / sr_max(1, self->key_index->count),
             step = sr_divide_up(SR_SORTED_CELLS * sr_min(sr_threads(), 16), sr_max(1, cells));
    size_t row_size = cells * cell_bytes(table, all), padding = (SR_MOST_OPS + 1) * sizeof(uint64_t);
    char *room = sr_new(1, sr_min(step, groups) * (row_size + sizeof(uint64_t)) + padding, error);
    bool written = room != NULL;
    for (uint64_t first = 0; written && first < groups; first += step) {
        uint64_t count = sr_min(step, groups - first);
        sr_block block = {.cells = count * cells, .bare_rows = cells ? 0 : count, .pool = all->pool};
        char *next = room;
        block.keys = pick(&next, self->key_index->keys.at, sizeof(uint64_t), sr_dtype_size(table->key_dtype),
                          order + first, count);
        if (all->states)
            block.states = pick(&next, all->states, row_size, row_size, order + first, count);
        for (int k = 0; cells && !all->states && k < table->columns; k++) {
            size_t size = cells * sr_dtype_size(table->column[k].type);
            block.column[k] = pick(&next, all->column[k], size, size, order + first, count);
        }
        written = self->next->write(self->next, &block, error);
    }
    free(room);
    return written;
}

static bool write_sorted(sr_sink *sink, const sr_block *all, sr_error *error) {
    const sr_key_sorter *self = (sr_key_sorter *)sink;
    uint32_t *order = sr_key_index_order(self->key_index, self->table->key_dtype, self->table->labels, error);
    bool written = order && sr_write_in_order(self, all, order, self->key_index->count, error);
    free(order);
    return written;
}

sr_key_sorter sr_key_sorter_of(sr_sink *next, const sr_table *table, const sr_key_index *key_index) {
    return (sr_key_sorter){{.write = write_sorted}, next, table, key_index};
}
