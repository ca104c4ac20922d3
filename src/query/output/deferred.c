/* A block is spooled as its keys, and then its columns, or its states and the superaccumulators that they name. */
#include "query/output/deferred.h"

typedef struct {
    uint64_t place, cells, bare_rows;
    uint32_t spills;
} spooled_block;

typedef struct sr_deferred_table {
    sr_sink sink;
    sr_deferrer *owner;
    const sr_table *table;
    SR_VECTOR(spooled_block) blocks;
} deferred_table;

static uint64_t padded(uint64_t size) {
    return sr_round_up(size, sizeof(uint64_t));
}

static bool put(sr_deferrer *self, const void *data, uint64_t size, sr_error *error) {
    static const uint64_t zero = 0;
    return size == 0 || (sr_spool_write(&self->spool, data, size, error) &&
                         sr_spool_write(&self->spool, &zero, padded(size) - size, error));
}

static uint64_t key_bytes(const sr_table *table, const sr_block *block) {
    return table->key_dtype ? sr_block_rows(table, block) * sr_dtype_size(table->key_dtype) : 0;
}

/* The block's pool is that of other tables too, so its cells get one of their own. It starts with the dump. */
static bool put_states(sr_deferrer *self, const sr_spec *spec, const sr_block *block, uint32_t *spills,
                       sr_error *error) {
    const uint64_t words = block->cells * spec->cell_words, each = sr_superacc_words(spec->accumulators, SR_SUMS);
    sr_words *copy = &self->states;
    if (!SR_RESERVE(copy, words + each, error))
        return false;
    copy->count = words + each;
    memset(mempcpy(copy->at, block->states, words * sizeof *copy->at), 0, each * sizeof *copy->at);
    for (uint64_t word = 0; word < words; word += spec->cell_words) {
        uint32_t handle = (uint32_t)(copy->at[word] >> 32);
        if (handle == SR_NO_HANDLE)
            continue;
        uint64_t *to = SR_EXTEND(copy, each, error);
        if (!to)
            return false;
        memcpy(to, sr_superacc_of(&block->pool, handle, 0), each * sizeof *to);
        copy->at[word] = (uint64_t)(SR_FIRST_HANDLE + (*spills)++) << 32 | (uint32_t)copy->at[word];
    }
    return put(self, copy->at, SR_BYTES_OF(copy), error);
}

static bool keep(sr_sink *sink, const sr_block *block, sr_error *error) {
    deferred_table *self = (deferred_table *)sink;
    const sr_table *table = self->table;
    spooled_block kept = {self->owner->spool.size, block->cells, block->bare_rows, 0};
    bool done = put(self->owner, block->keys, key_bytes(table, block), error) &&
                (!block->states || put_states(self->owner, table->origin.spec, block, &kept.spills, error));
    for (int k = 0; done && !block->states && k < table->columns; k++)
        done = put(self->owner, block->column[k], block->cells * sr_dtype_size(table->column[k].type), error);
    return done && SR_PUSH(&self->blocks, kept, error);
}

static bool write_block(const deferred_table *self, const spooled_block *kept, const char *spooled, sr_sink *sink,
                        sr_error *error) {
    const sr_table *table = self->table;
    const sr_spec *spec = table->origin.spec;
    sr_block block = {kept->cells, kept->bare_rows, .keys = table->key_dtype ? spooled + kept->place : NULL};
    const char *next = spooled + kept->place + padded(key_bytes(table, &block));
    if (spec->partial && block.cells) {
        block.states = (const uint64_t *)next;
        block.pool = (sr_pool){(uint64_t *)block.states + block.cells * spec->cell_words, NULL, kept->spills,
                               spec->accumulators};
    }
    for (int k = 0; !spec->partial && k < table->columns;
         next += padded(block.cells * sr_dtype_size(table->column[k++].type)))
        block.column[k] = next;
    bool written = sink->write(sink, &block, error);
    sr_spool_evict(&self->owner->spool, kept->place, (uint64_t)(next - spooled));
    return written;
}

bool sr_deferrer_start(sr_deferrer *self, size_t most_tables, sr_error *error) {
    return most_tables == 0 || (self->tables = sr_new(most_tables, sizeof *self->tables, error)) != NULL;
}

sr_sink *sr_defer(sr_deferrer *self, const sr_table *table) {
    self->tables[self->count] = (deferred_table){{.write = keep}, self, .table = table};
    return &self->tables[self->count++].sink;
}

bool sr_deferrer_write(sr_deferrer *self, sr_sink *sink, sr_error *error) {
    const char *spooled = sr_spool_map(&self->spool, error);
    bool done = spooled != NULL;
    for (const deferred_table *next = self->tables; done && next < self->tables + self->count; next++) {
        done = sink->begin(sink, next->table, error);
        for (size_t i = 0; done && i < next->blocks.count; i++)
            done = write_block(next, &next->blocks.at[i], spooled, sink, error);
        done = done && sink->end(sink, error);
    }
    return done;
}

void sr_deferrer_free(sr_deferrer *self) {
    for (size_t i = 0; i < self->count; i++)
        SR_FREE(&self->tables[i].blocks);
    free(self->tables);
    sr_spool_free(&self->spool);
    SR_FREE(&self->states);
}
