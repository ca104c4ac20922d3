#include "query/scan/host_groups.h"

#include "core/ops/cell.h"

static bool take_block(sr_sink *sink, const sr_block *block, sr_error *error) {
    sr_host_groups *self = (sr_host_groups *)sink;
    uint64_t groups = block->cells / self->cells;
    const uint64_t *state = block->states;
    for (uint64_t i = 0; i < groups; i++)
        for (uint64_t cell = 0; cell < self->cells; cell++, state += self->table.spec->cell_words)
            if (!sr_cell_table_merge(&self->table, self->awaited.at[i] * self->cells + cell, state, &block->pool,
                                     error))
                return false;
    self->awaited.count -= groups;
    memmove(self->awaited.at, self->awaited.at + groups, SR_BYTES_OF(&self->awaited));
    return true;
}

sr_host_groups sr_host_groups_of(const sr_spec *spec, uint64_t cells) {
    return (sr_host_groups){.sink = {.write = take_block}, .table = {.spec = spec}, .cells = cells};
}

bool sr_host_groups_await_all(sr_host_groups *self, uint32_t groups, sr_error *error) {
    for (uint32_t group = 0; group < groups; group++)
        if (!SR_PUSH(&self->awaited, group, error))
            return false;
    return sr_cell_table_grow(&self->table, groups * self->cells, error);
}

bool sr_host_groups_await(sr_host_groups *self, uint32_t *numbers, uint64_t rows, uint32_t groups, uint32_t *count,
                          sr_error *error) {
    if (!sr_cell_table_grow(&self->table, groups * self->cells, error) || !SR_RESERVE(&self->local, groups, error) ||
        !SR_RESERVE(&self->awaited, self->awaited.count + rows, error))
        return false;
    while (self->local.count < groups)
        self->local.at[self->local.count++] = 0;
    uint32_t *local = self->local.at, *met = self->awaited.at + self->awaited.count;
    *count = 0;
    for (uint64_t row = 0; row < rows; row++) {
        if (local[numbers[row]] == 0) {
            met[*count] = numbers[row];
            local[numbers[row]] = ++*count;
        }
        numbers[row] = local[numbers[row]] - 1;
    }
    for (uint32_t i = 0; i < *count; i++)
        local[met[i]] = 0;
    self->awaited.count += *count;
    return true;
}

/* A stored cell starts with its flags. */
void sr_host_groups_keep_admitted(sr_host_groups *self, sr_key_index *key_index) {
    uint64_t words = self->cells * self->table.spec->cell_words, *cells = self->table.cells.at;
    uint32_t kept = 0;
    for (uint32_t group = 0; group < key_index->count; group++) {
        if (!(cells[group * words] & SR_ADMITTED))
            continue;
        memmove(cells + kept * words, cells + group * words, words * sizeof *cells);
        key_index->keys.at[kept++] = key_index->keys.at[group];
    }
    key_index->count = kept;
    self->table.count = kept * self->cells;
}

void sr_host_groups_free(sr_host_groups *self) {
    sr_cell_table_free(&self->table);
    SR_FREE(&self->awaited);
    SR_FREE(&self->local);
}
