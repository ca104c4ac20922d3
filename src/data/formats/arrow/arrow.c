#include "data/formats/arrow/arrow.h"

#include "base/tuning.h"
#include "data/formats/arrow/batches.h"
#include "data/formats/arrow/column.h"
#include "data/formats/table/paged_table.h"
#include "data/io/source_use.h"

enum {
    HEAD_BYTES = SR_TUNED(8 << 20, 2000),           /* a pipe that ends within them is as good as a file */
    MOST_WAITING_BYTES = SR_TUNED(160 << 20, 9000), /* of a pipe's batches */
    MAGIC_BYTES = 8,
    MOST_PADDING = 64,
    PROBED_BYTES = 4096,
    FILE_TAIL_BYTES = 10
};

static bool is_file(const uint8_t *head, size_t size) {
    return size >= MAGIC_BYTES && memcmp(head, "ARROW1\0\0", MAGIC_BYTES) == 0;
}

/* A stream has no magic number. It starts with the length of a message that holds a schema and no body. */
bool sr_is_arrow(const uint8_t *head, size_t size) {
    enum { VERSION, TYPE, HEADER, BODY_BYTES, LEAST_BYTES = 32, MOST_ROOT = 64 };
    if (size < LEAST_BYTES || is_file(head, size))
        return is_file(head, size);
    const size_t start = sr_little(head, 4) == UINT32_MAX ? 8 : 4;
    const uint64_t length = sr_little(head + start - 4, 4);
    sr_flatbuffer buffer = {head + start, sr_min(length, size - start), false};
    const sr_flat_table root = sr_flat_root(&buffer);
    const int64_t version = sr_flat_integer(root, VERSION, 2, 0);
    return length >= LEAST_BYTES && length <= SR_MOST_METADATA && (start + length) % 8 == 0 && root.at <= MOST_ROOT &&
           root.at % 4 == 0 && version >= 1 && version <= 7 && sr_flat_integer(root, TYPE, 1, 0) == SR_SCHEMA_MESSAGE &&
           sr_flat_child(root, HEADER).at && !sr_flat_integer(root, BODY_BYTES, 8, 0) && !buffer.failed;
}

static bool take_schema(sr_arrow_table *self, sr_flat_table schema, int version, uint64_t byte,
                        const sr_list_request *request, sr_error *error) {
    if (!sr_arrow_schema_read(&self->table, &sr_arrow_kind, schema, version, &self->counts, error))
        return schema.buffer->failed && sr_arrow_fail_damaged(self, byte, error);
    if (!sr_paged_choose_columns(&self->table, request, error))
        return false;
    sr_arrow_start_batches(self);
    return true;
}

static bool take_blocks(sr_arrow_table *self, sr_flat_table footer, int field, int type, sr_error *error) {
    enum { BLOCK_BYTES = 24, METADATA_AT = 8, BODY_AT = 16 };
    const sr_flat_vector blocks = sr_flat_vector_of(footer, field, BLOCK_BYTES);
    for (uint64_t i = 0; i < blocks.count; i++) {
        const uint8_t *block = blocks.items + i * BLOCK_BYTES;
        sr_arrow_message message;
        self->next = sr_min(sr_little(block, 8), self->source->size);
        if (!sr_arrow_read_message(self, &message, error))
            return false;
        if (message.type != type || message.body - message.start != sr_little(block + METADATA_AT, 4) ||
            message.body_bytes != sr_little(block + BODY_AT, 8))
            return sr_arrow_fail_damaged(self, message.start, error);
        if (!sr_arrow_take_message(self, &message, error))
            return false;
    }
    return true;
}

static bool take_footer(sr_arrow_table *self, sr_flatbuffer *buffer, uint64_t byte, const sr_list_request *request,
                        sr_error *error) {
    enum { VERSION, SCHEMA, DICTIONARIES, BATCHES };
    const sr_flat_table footer = sr_flat_root(buffer);
    return take_schema(self, sr_flat_child(footer, SCHEMA), (int)sr_flat_integer(footer, VERSION, 2, 0), byte, request,
                       error) &&
           take_blocks(self, footer, DICTIONARIES, SR_DICTIONARY_MESSAGE, error) &&
           take_blocks(self, footer, BATCHES, SR_BATCH_MESSAGE, error) &&
           (!buffer->failed || sr_arrow_fail_damaged(self, byte, error));
}

static bool index_file(sr_arrow_table *self, const sr_list_request *request, sr_error *error) {
    sr_source *source = self->source;
    uint8_t tail[FILE_TAIL_BYTES] = {0};
    const uint64_t end = source->size - sr_min(source->size, sizeof tail);
    size_t got;
    if (!sr_source_read(source, end, tail, sizeof tail, &got, error))
        return false;
    if (memcmp(tail + 4, "ARROW1", 6) != 0)
        return sr_arrow_fail_cut_short(self, error);
    const uint64_t size = sr_little(tail, 4);
    if (size > sr_min(end, SR_MOST_METADATA))
        return sr_arrow_fail_damaged(self, end, error);
    uint8_t *bytes = sr_new(size, 1, error);
    bool indexed = bytes && sr_source_read(source, end - size, bytes, size, &got, error) &&
                   take_footer(self, &(sr_flatbuffer){bytes, got, false}, end - size, request, error);
    free(bytes);
    return indexed;
}

/* Until it has ended, only the schema can promise that a column has no nulls. */
static void claim_nulls(sr_arrow_table *self) {
    for (size_t i = 0; i < self->table.columns.count; i++) {
        sr_arrow_column *own = (sr_arrow_column *)self->table.columns.at[i];
        for (size_t k = 0; k < own->depth; k++)
            if (!own->column.claims.nulls && (own->path[k].is_nullable || own->path[k].layout == SR_ARROW_INDICES))
                own->column.claims.nulls = SR_UNKNOWN;
    }
}

static bool start_stream(sr_arrow_table *self, const sr_list_request *request, sr_error *error) {
    sr_arrow_message message;
    if (!sr_arrow_read_message(self, &message, error))
        return false;
    if (message.type != SR_SCHEMA_MESSAGE)
        return SR_FAIL(error, "%s: it does not start with Arrow's schema; check the input", self->source->name);
    if (!take_schema(self, message.header, message.version, message.start, request, error))
        return false;
    self->table.streams = true;
    while (self->table.streams && (self->next < HEAD_BYTES || sr_source_is_random(self->source)))
        if (!sr_arrow_take_next(self, error))
            return false;
    if (self->table.streams)
        claim_nulls(self);
    return true;
}

/* Some writers pad a file's magic number to 64 bytes. Polars leaves the length out of the message that follows, so only
 * the footer leads into its files. */
static bool find_start(sr_arrow_table *self, bool *starts_stream, sr_error *error) {
    size_t got;
    const uint8_t *head = sr_source_peek(self->source, PROBED_BYTES, &got, error);
    *starts_stream = true;
    if (!head || !(self->is_file = is_file(head, got)))
        return head != NULL;
    for (self->next = MAGIC_BYTES;
         self->next < MOST_PADDING && self->next + 8 <= got && !sr_little(head + self->next, 8);)
        self->next += 8;
    *starts_stream = sr_is_arrow(head + self->next, got - self->next);
    return true;
}

/* Many compressed files cannot all stay open, halfway through. */
static bool keep_source(sr_arrow_table *self, const sr_inputs *inputs, sr_error *error) {
    sr_source *source = self->source;
    bool starts_stream;
    if (!find_start(self, &starts_stream, error))
        return false;
    if (sr_source_is_random(source) || !starts_stream || (!source->once && inputs->path_count > 1))
        return sr_keep_random(source, error);
    sr_source_begin_read(source, false, false);
    return true;
}

bool sr_arrow_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    const sr_inputs *inputs = request->inputs;
    sr_arrow_table *self = sr_paged_table_new(store, sizeof *self, source->name, request, error);
    if (!self)
        return false;
    self->table.hold = sr_arrow_take_rest;
    self->table.free = sr_arrow_table_free;
    self->source = source;
    self->may_lack_end = inputs->format != NULL;
    self->most_waiting = sr_min(MOST_WAITING_BYTES, inputs->memory ? inputs->memory / 2 : UINT64_MAX);
    return keep_source(self, inputs, error) &&
           (self->is_file && sr_source_is_random(source) ? index_file : start_stream)(self, request, error) &&
           sr_paged_list_arrays(&self->table, request, error);
}
