#include "query/scan/host_groups.h"

static bool take_block(sr_sink *sink, const sr_block *block, sr_error *error) {
    sr_host_groups *self = (sr_host_groups *)sink;
    uint64_t groups = block->cells / self->cells;
    const uint64_t *state = block->states;
    sr_cell_table *table = &self->of[self->next].table;
    for (uint64_t i = 0; i < groups; i++)
        for (uint64_t cell = 0; cell < self->cells; cell++, state += table->spec->cell_words)
            if (!sr_cell_table_merge(table, self->awaited.at[i] * self->cells + cell, state, &block->pool, error))
                return false;
    self->next = (self->next + 1) % self->arrays;
    if (self->next)
        return true;
    self->awaited.count -= groups;
    memmove(self->awaited.at, self->awaited.at + groups, SR_BYTES_OF(&self->awaited));
    return true;
}

bool sr_host_groups_start(sr_host_groups *self, size_t arrays, uint64_t cells, sr_error *error) {
    *self = (sr_host_groups){{.write = take_block}, cells, .arrays = arrays};
    return (self->of = sr_new(arrays, sizeof *self->of, error)) != NULL;
}

static bool grow(sr_host_groups *self, uint32_t groups, sr_error *error) {
    for (size_t i = 0; i < self->arrays; i++)
        if (!sr_cell_table_grow(&self->of[i].table, groups * self->cells, error))
            return false;
    return true;
}

bool sr_host_groups_await_all(sr_host_groups *self, uint32_t groups, sr_error *error) {
    for (uint32_t group = 0; group < groups; group++)
        if (!SR_PUSH(&self->awaited, group, error))
            return false;
    return grow(self, groups, error);
}

bool sr_host_groups_await(sr_host_groups *self, uint32_t *numbers, uint64_t rows, uint32_t groups, uint32_t *count,
                          sr_error *error) {
    if (!grow(self, groups, error) || !SR_RESERVE(&self->local, groups, error) ||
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

void sr_host_groups_free(sr_host_groups *self) {
    for (size_t i = 0; self->of && i < self->arrays; i++)
        sr_cell_table_free(&self->of[i].table);
    free(self->of);
    SR_FREE(&self->awaited);
    SR_FREE(&self->local);
}
