#include "data/formats/arrow/batches.h"

#include <inttypes.h>

#include "base/tuning.h"
#include "data/formats/arrow/values.h"
#include "data/formats/table/dictionary.h"
#include "data/io/stream_source.h"

enum { VERSION_4 = 3, VERSION_5, FILE_TAIL_BYTES = 10 };

bool sr_arrow_fail_damaged(const sr_arrow_table *self, uint64_t byte, sr_error *error) {
    return SR_FAIL(error, "%s: byte %" PRIu64 ": Arrow's metadata is damaged; fetch or write it again",
                   self->source->name, byte);
}

bool sr_arrow_fail_cut_short(const sr_arrow_table *self, sr_error *error) {
    return SR_FAIL(error, "%s: the Arrow data is cut short; fetch or write it again", self->source->name);
}

static bool read_exactly(const sr_arrow_table *self, uint64_t offset, void *to, size_t size, sr_error *error) {
    size_t got;
    return sr_source_read(self->source, offset, to, size, &got, error) &&
           (got == size || sr_arrow_fail_cut_short(self, error));
}

/* Since 0.15 a word of ones comes before it. It is 0 at the end. */
static bool read_length(sr_arrow_table *self, uint32_t *length, sr_error *error) {
    size_t got;
    *length = 0;
    if (!sr_source_read(self->source, self->next, length, sizeof *length, &got, error))
        return false;
    self->next += got;
    if (got == 0 && !self->is_file)
        return self->may_lack_end ||
               SR_FAIL(
                   error,
                   "%s: the Arrow stream has no end marker, so it may be cut short; if it is whole, give --from arrow",
                   self->source->name);
    if (got < sizeof *length)
        return sr_arrow_fail_cut_short(self, error);
    return *length != UINT32_MAX || read_exactly(self, (self->next += got) - got, length, sizeof *length, error);
}

/* The buffer grows only as bytes really come. */
static bool read_metadata(sr_arrow_table *self, uint32_t length, sr_error *error) {
    for (self->metadata.size = 0; self->metadata.size < length;) {
        size_t more = sr_min(length - self->metadata.size, sr_max(self->metadata.size, SR_SKIP_PIECE));
        void *room = sr_bytes_extend(&self->metadata, more, error);
        if (!room || !read_exactly(self, self->next, room, more, error))
            return false;
        self->next += more;
    }
    return true;
}

bool sr_arrow_read_message(sr_arrow_table *self, sr_arrow_message *message, sr_error *error) {
    enum { VERSION, TYPE, HEADER, BODY_BYTES };
    uint32_t length;
    *message = (sr_arrow_message){.start = self->next};
    if (!read_length(self, &length, error))
        return false;
    if (length > SR_MOST_METADATA)
        return SR_FAIL(error, "%s: byte %" PRIu64 ": Arrow's metadata is damaged, or past the limit of 256 MiB",
                       self->source->name, message->start);
    if (!length || !read_metadata(self, length, error))
        return !length;
    message->buffer = (sr_flatbuffer){(const uint8_t *)self->metadata.data, length, false};
    const sr_flat_table root = sr_flat_root(&message->buffer);
    message->version = (int)sr_flat_integer(root, VERSION, 2, 0);
    message->type = (int)sr_flat_integer(root, TYPE, 1, 0);
    message->header = sr_flat_child(root, HEADER);
    message->body_bytes = (uint64_t)sr_flat_integer(root, BODY_BYTES, 8, 0);
    message->body = self->next;
    self->next += message->body_bytes;
    if (message->buffer.failed || !message->type || message->body_bytes > INT64_MAX || self->next > INT64_MAX)
        return sr_arrow_fail_damaged(self, message->start, error);
    return (message->version >= VERSION_4 && message->version <= VERSION_5) ||
           SR_FAIL(error, "%s: version %d of Arrow's metadata is not read, only 4 and 5; write it again",
                   self->source->name, message->version + 1);
}

static sr_arrow_column *column_at(const sr_arrow_table *self, size_t index) {
    return (sr_arrow_column *)self->table.columns.at[index];
}

/* The rows of a list are null or not whatever its items are. */
static bool needs_dictionary(const sr_arrow_column *own) {
    return own->path[own->depth - 1].layout == SR_ARROW_INDICES &&
           (own->column.reading == SR_READ_VALUES || (own->column.reading && !own->column.type.is_list));
}

void sr_arrow_start_batches(sr_arrow_table *self) {
    for (size_t i = 0; i < self->table.columns.count; i++) {
        sr_arrow_column *own = column_at(self, i);
        self->read_columns += own->column.reading != SR_READ_NOTHING;
        own->slot = self->dictionaries;
        self->dictionaries += needs_dictionary(own);
    }
}

static bool spool_body(sr_arrow_table *self, const sr_arrow_message *message, sr_error *error) {
    sr_bytes piece = {0};
    bool copied = sr_bytes_reserve(&piece, SR_READ_PIECE, error);
    for (uint64_t at = 0; copied && at < message->body_bytes; at += piece.size) {
        piece.size = sr_min(SR_READ_PIECE, message->body_bytes - at);
        copied = read_exactly(self, message->body + at, piece.data, piece.size, error) &&
                 sr_spool_write(&self->spool, piece.data, piece.size, error);
    }
    sr_bytes_free(&piece);
    return copied;
}

static bool hold_body(sr_arrow_table *self, const sr_arrow_message *message, sr_arrow_batch *batch, sr_error *error) {
    if (self->spare.count)
        batch->held = self->spare.at[--self->spare.count];
    if (batch->held.capacity < message->body_bytes + SR_SCRATCH_SLACK) /* growing it would copy it, and take more */
        sr_bytes_free(&batch->held);
    if (!sr_bytes_reserve(&batch->held, message->body_bytes + SR_SCRATCH_SLACK, error))
        return false;
    self->waiting += batch->held.capacity;
    return read_exactly(self, message->body, batch->held.data, message->body_bytes, error);
}

/* Of a body that is not read now. */
static bool check_body(const sr_arrow_table *self, const sr_arrow_message *message, sr_error *error) {
    char last;
    if (sr_source_is_random(self->source))
        return self->next <= self->source->size || sr_arrow_fail_cut_short(self, error);
    return !message->body_bytes || read_exactly(self, self->next - 1, &last, 1, error);
}

static bool place_body(sr_arrow_table *self, const sr_arrow_message *message, sr_arrow_batch *batch, sr_error *error) {
    batch->source = &self->source;
    batch->start = message->body;
    if (sr_source_is_random(self->source))
        return check_body(self, message, error);
    if (message->type == SR_DICTIONARY_MESSAGE)
        return message->body_bytes <= self->table.most_page_bytes
                   ? hold_body(self, message, batch, error)
                   : SR_FAIL(error, "%s: a dictionary takes more than --memory allows; raise it", self->source->name);
    if (!(self->spools |= self->waiting + message->body_bytes > self->most_waiting))
        return hold_body(self, message, batch, error);
    batch->source = &self->spooled;
    batch->start = self->spool.size;
    return spool_body(self, message, error);
}

static void free_batch(sr_arrow_table *self, sr_arrow_batch *batch, size_t dictionaries) {
    sr_error ignored;
    for (size_t i = 0; i < dictionaries; i++)
        sr_dictionary_release(batch->dictionaries[i].dictionary);
    self->waiting -= batch->held.capacity + batch->bytes;
    if (batch->held.data && !SR_PUSH(&self->spare, batch->held, &ignored))
        sr_bytes_free(&batch->held);
    free(batch);
}

static sr_arrow_batch *new_batch(sr_arrow_table *self, sr_arrow_message *message, sr_flat_table header,
                                 sr_arrow_counts counts, size_t dictionaries, sr_error *error) {
    sr_arrow_batch *batch = sr_arrow_batch_new(header, counts, dictionaries, message->body_bytes, error);
    if (!batch && message->buffer.failed)
        sr_arrow_fail_damaged(self, message->start, error);
    self->waiting += batch ? batch->bytes : 0;
    return batch;
}

/* Of the entries only the outermost field is ever read, so a nested one may have any others. */
static sr_arrow_counts counts_of_entries(const sr_arrow_column *own, sr_flat_table header) {
    enum { NODES = 1, BUFFERS, ADDED_BUFFERS = 4 };
    const sr_arrow_layout layout = own->entries.layout;
    sr_arrow_counts counts = {1,
                              layout == SR_ARROW_NULLS   ? 0
                              : layout == SR_ARROW_BYTES ? 3
                                                         : 2,
                              layout == SR_ARROW_VIEWS};
    if (own->column.type.holds == SR_HOLDS_UNREADABLE)
        counts = (sr_arrow_counts){sr_max(1, sr_flat_vector_of(header, NODES, 1).count),
                                   sr_max(1, sr_flat_vector_of(header, BUFFERS, 1).count),
                                   sr_flat_vector_of(header, ADDED_BUFFERS, 1).count};
    return counts;
}

/* Columns that share a dictionary must agree on its layout. */
static bool take_dictionary(sr_arrow_table *self, sr_arrow_message *message, sr_error *error) {
    enum { ID, DATA, IS_DELTA };
    const sr_flat_table header = sr_flat_child(message->header, DATA);
    const int64_t id = sr_flat_integer(message->header, ID, 8, 0);
    const bool is_delta = sr_flat_integer(message->header, IS_DELTA, 1, 0);
    const sr_arrow_column *first = NULL;
    sr_arrow_batch *batch = NULL;
    bool taken = true;
    for (size_t i = 0; taken && i < self->table.columns.count; i++) {
        sr_arrow_column *own = column_at(self, i);
        if (!needs_dictionary(own) || own->dictionary_id != id)
            continue;
        if (!first)
            taken = (batch = new_batch(self, message, header, counts_of_entries(first = own, header), 0, error)) &&
                    place_body(self, message, batch, error);
        else if (own->entries.layout != first->entries.layout)
            taken = sr_arrow_fail_damaged(self, message->start, error);
        taken = taken && sr_arrow_take_dictionary(own, batch, is_delta, error);
    }
    if (batch)
        free_batch(self, batch, 0);
    return taken && (first || check_body(self, message, error));
}

static bool has_nulls(const sr_arrow_column *own, const sr_arrow_batch *batch, size_t depth) {
    bool found = false;
    for (size_t i = 0; i < depth; i++)
        found |= batch->nodes[own->path[i].node].nulls != 0;
    return found;
}

/* The counts of nulls are binding: where one is 0, there is no buffer of validity to go by. */
static void add_claims(sr_arrow_column *own, const sr_arrow_batch *batch) {
    sr_column_claims *claims = &own->column.claims;
    if (has_nulls(own, batch, own->depth))
        claims->nulls = claims->nulls || !own->column.type.is_list ? 1 : SR_UNKNOWN;
    else if (own->dictionary_has_nulls && !claims->nulls)
        claims->nulls = SR_UNKNOWN;
    if (!own->column.type.is_list)
        return;
    const sr_arrow_field *list = &own->path[own->list];
    uint64_t items = batch->nodes[list[1].node].length, length = items % batch->rows ? SR_UNKNOWN : items / batch->rows;
    length = has_nulls(own, batch, own->list + 1) ? SR_UNKNOWN : list->layout == SR_ARROW_LIST ? length : list->width;
    claims->list_length = !batch->first_row || length == claims->list_length ? length : SR_UNKNOWN;
    claims->are_binding = list->layout == SR_ARROW_FIXED_LIST;
}

static void note_batch(sr_arrow_table *self, sr_arrow_batch *batch) {
    for (size_t i = 0; i < self->table.columns.count; i++) {
        sr_arrow_column *own = column_at(self, i);
        if (own->column.reading)
            add_claims(own, batch);
        if (needs_dictionary(own) && own->dictionary)
            batch->dictionaries[own->slot] = (sr_arrow_dictionary){
                sr_dictionary_share(own->dictionary), own->dictionary->valid.size, own->dictionary_has_nulls};
    }
}

static bool take_rows(sr_arrow_table *self, sr_arrow_message *message, sr_error *error) {
    sr_arrow_batch *batch = new_batch(self, message, message->header, self->counts, self->dictionaries, error);
    if (!batch)
        return false;
    batch->first_row = self->table.rows;
    self->table.rows += batch->rows;
    const bool is_wanted = batch->rows && self->read_columns;
    if (self->table.rows > INT64_MAX || !is_wanted || !SR_PUSH(&self->batches, batch, error)) {
        free_batch(self, batch, 0);
        return self->table.rows > INT64_MAX ? sr_arrow_fail_damaged(self, message->start, error)
                                            : !is_wanted && check_body(self, message, error);
    }
    note_batch(self, batch);
    return place_body(self, message, batch, error) &&
           (batch->held.data || sr_store_charge(self->table.store, batch->bytes, self->source->name, error));
}

bool sr_arrow_take_message(sr_arrow_table *self, sr_arrow_message *message, sr_error *error) {
    if (message->type == SR_DICTIONARY_MESSAGE || message->type == SR_BATCH_MESSAGE)
        return (message->type == SR_BATCH_MESSAGE ? take_rows : take_dictionary)(self, message, error);
    return SR_FAIL(error, "%s: byte %" PRIu64 ": a message is no batch of the table; it is damaged, or joins several",
                   self->source->name, message->start);
}

/* What follows the end marker: nothing, or a file's footer, its size and the magic number. */
static bool check_tail(sr_arrow_table *self, sr_error *error) {
    uint8_t window[FILE_TAIL_BYTES + 4096] = {0};
    const size_t piece = self->is_file ? sizeof window - FILE_TAIL_BYTES : 1;
    uint64_t size = 0;
    for (size_t got = piece; got == piece && size <= (self->is_file ? SR_MOST_METADATA : 0); size += got) {
        if (!sr_source_read(self->source, self->next + size, window + FILE_TAIL_BYTES, piece, &got, error))
            return false;
        memmove(window, window + got, FILE_TAIL_BYTES);
    }
    if (self->is_file && memcmp(window + 4, "ARROW1", 6) != 0)
        return sr_arrow_fail_cut_short(self, error);
    return size == 0 || (self->is_file && size - sr_min(size, sr_little(window, 4)) < FILE_TAIL_BYTES + 64) ||
           SR_FAIL(error, "%s: more data follows byte %" PRIu64 ", where Arrow's ends; give each table as an input",
                   self->source->name, self->next);
}

static bool take_one(sr_arrow_table *self, sr_error *error) {
    sr_arrow_message message;
    if (!sr_arrow_read_message(self, &message, error))
        return false;
    if (message.type)
        return sr_arrow_take_message(self, &message, error);
    self->table.streams = false;
    return check_tail(self, error) &&
           (!self->spools || (self->spooled = sr_source_of_spool(self->source->name, &self->spool, error)));
}

bool sr_arrow_take_next(sr_arrow_table *self, sr_error *error) {
    return take_one(self, error) && (!self->spools || sr_arrow_take_rest(&self->table, error));
}

bool sr_arrow_take_rest(sr_paged_table *table, sr_error *error) {
    while (table->streams)
        if (!take_one((sr_arrow_table *)table, error))
            return false;
    return true;
}

sr_arrow_batch *sr_arrow_batch_at(const sr_arrow_table *self, size_t number) {
    return number - self->forgotten < self->batches.count ? self->batches.at[number - self->forgotten] : NULL;
}

/* Each column passes the batches in order, so the first is the one that all have passed. */
void sr_arrow_pass(sr_arrow_table *self, sr_arrow_batch *batch) {
    if (!self->table.is_read_once || ++batch->passed < self->read_columns)
        return;
    free_batch(self, batch, self->dictionaries);
    self->batches.at[self->dropped++] = NULL;
    if (2 * self->dropped < self->batches.count)
        return;
    self->batches.count -= self->dropped;
    memmove(self->batches.at, self->batches.at + self->dropped, SR_BYTES_OF(&self->batches));
    self->forgotten += self->dropped;
    self->dropped = 0;
}

void sr_arrow_table_free(sr_paged_table *table) {
    sr_arrow_table *self = (sr_arrow_table *)table;
    for (size_t i = self->dropped; i < self->batches.count; i++)
        free_batch(self, self->batches.at[i], self->dictionaries);
    for (size_t i = 0; i < self->spare.count; i++)
        sr_bytes_free(&self->spare.at[i]);
    SR_FREE(&self->batches);
    SR_FREE(&self->spare);
    sr_bytes_free(&self->metadata);
    sr_spool_free(&self->spool);
    sr_source_free(self->spooled);
}
