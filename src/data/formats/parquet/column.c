#include "data/formats/parquet/column.h"

#include <inttypes.h>

#include "data/formats/parquet/encodings.h"
#include "data/formats/table/dictionary.h"
#include "data/formats/table/stored_values.h"

typedef struct {
    sr_page page;
    const sr_parquet_chunk *chunk;
    sr_page_header header, dictionary_header;
} parquet_page;

typedef struct {
    sr_page_cursor cursor;
    size_t chunk;
    uint64_t chunk_row;      /* of its first */
    uint64_t offset, values; /* of the chunk, that are behind */
    sr_page_header dictionary_header;
} parquet_cursor;

static bool fail_at(const sr_paged_column *column, const sr_parquet_chunk *chunk, uint64_t byte, sr_error *error) {
    bool is_part = strcmp(chunk->source->name, column->table->owner.name) != 0;
    return SR_FAIL_IN(error, "%s%sbyte %" PRIu64, is_part ? chunk->source->name : "", is_part ? ": " : "", byte);
}

/* Texts are numbered on the thread that reads, so that the pages of their indices are like those of numbers. */
static bool number_dictionary(const sr_paged_column *column, const sr_parquet_chunk *chunk,
                              const sr_page_header *header, sr_dictionary *dictionary, sr_error *error) {
    sr_page_output output = {0};
    sr_page_job job = {column, &output, .error = error};
    dictionary->is_decoded = sr_decode_dictionary_page(&job, chunk, header, dictionary) &&
                             sr_texts_number(&output.texts, column->seen ? NULL : column->table->labels,
                                             (uint32_t *)dictionary->elements.data, header->values, error);
    sr_texts_free(&output.texts);
    sr_page_job_free(&job);
    return dictionary->is_decoded;
}

static bool take_dictionary(const sr_paged_column *column, parquet_cursor *self, const sr_parquet_chunk *chunk,
                            const sr_page_header *header, sr_error *error) {
    if (self->values || self->cursor.dictionary)
        return SR_FAIL(error, "it is damaged (a dictionary follows other pages); fetch or write it again");
    if (column->reading == SR_READ_NULLS)
        return true;
    self->dictionary_header = *header;
    return (self->cursor.dictionary = sr_dictionary_new(error)) &&
           (column->type.holds != SR_HOLDS_TEXT ||
            number_dictionary(column, chunk, header, self->cursor.dictionary, error));
}

static void describe_page(const sr_paged_column *column, const parquet_cursor *self, parquet_page *next) {
    const sr_page_header *header = &next->header;
    bool is_indexed = sr_needs_dictionary(header->encoding), has_values = column->reading == SR_READ_VALUES;
    bool has_bare_rows = column->has_null_lists || column->length == 0 || column->length == SR_UNKNOWN;
    next->dictionary_header = self->dictionary_header;
    next->page = (sr_page){self->chunk_row + self->values,
                           header->values,
                           header->size,
                           .is_estimate = column->type.is_list && (has_bare_rows || !has_values),
                           .has_texts = has_values && column->type.holds == SR_HOLDS_TEXT && !is_indexed,
                           .dictionary = is_indexed ? sr_dictionary_share(self->cursor.dictionary) : NULL};
}

/* Where the rows of lists start, only their pages' levels tell. */
static bool take_page(const sr_paged_column *column, parquet_cursor *self, parquet_page *next, bool *found,
                      sr_error *error) {
    const sr_parquet_chunk *chunk = next->chunk;
    sr_page_header *header = &next->header;
    if (!sr_page_codec_check(chunk->codec, error) ||
        !sr_page_header_read(header, chunk, chunk->start + self->offset, error))
        return false;
    self->offset = header->body + header->stored_size - chunk->start;
    if (header->type == SR_DICTIONARY_PAGE || header->type == SR_INDEX_PAGE)
        return header->type == SR_INDEX_PAGE || take_dictionary(column, self, chunk, header, error);
    if (header->values > chunk->values - self->values)
        return SR_FAIL(error, "it is damaged (its pages hold more values than it states); fetch or write it again");
    *found = header->values &&
             (column->type.is_list || self->chunk_row + self->values + header->values > self->cursor.first_row);
    if (*found)
        describe_page(column, self, next);
    self->values += header->values;
    return true;
}

static bool next_page(sr_paged_column *column, sr_page_cursor *cursor, sr_page *page, bool *found, sr_error *error) {
    const sr_parquet_column *own = (const sr_parquet_column *)column;
    parquet_cursor *self = (parquet_cursor *)cursor;
    while (!*found && !(cursor->ended = self->chunk == own->chunks.count || self->chunk_row >= cursor->end_row)) {
        const sr_parquet_chunk *chunk = ((parquet_page *)page)->chunk = &own->chunks.at[self->chunk];
        const uint64_t byte = chunk->start + self->offset;
        if (self->values == chunk->values || self->chunk_row + chunk->rows <= cursor->first_row) {
            sr_dictionary_release(cursor->dictionary);
            cursor->dictionary = NULL;
            *self = (parquet_cursor){*cursor, self->chunk + 1, .chunk_row = self->chunk_row + chunk->rows};
        } else if (!take_page(column, self, (parquet_page *)page, found, error)) {
            return fail_at(column, chunk, byte, error) || sr_fail_in_column(column, error);
        }
    }
    return true;
}

/* Other pages of the chunk wait meanwhile. If it fails, each meets the fault for itself. */
static bool await_dictionary(sr_page_job *job, const parquet_page *page) {
    sr_dictionary *dictionary = page->page.dictionary;
    pthread_mutex_lock(&dictionary->lock);
    bool is_decoded =
        dictionary->is_decoded ||
        (dictionary->is_decoded = sr_decode_dictionary_page(job, page->chunk, &page->dictionary_header, dictionary));
    pthread_mutex_unlock(&dictionary->lock);
    return is_decoded || fail_at(job->column, page->chunk, page->dictionary_header.start, job->error);
}

static bool decode(sr_page_job *job, const sr_page *page) {
    const parquet_page *own = (const parquet_page *)page;
    return (!page->dictionary || await_dictionary(job, own)) &&
           (sr_decode_data_page(job, own->chunk, &own->header, page->dictionary) ||
            fail_at(job->column, own->chunk, own->header.start, job->error));
}

/* Its first chunk stands for all. */
static const sr_codec *device_codec(const sr_paged_column *column) {
    const sr_parquet_column *own = (const sr_parquet_column *)column;
    return own->chunks.count && sr_is_stored_as_elements(column, own->chunks.at->layout.stored)
               ? sr_page_codec_on_device(own->chunks.at->codec)
               : NULL;
}

static bool leave_packed(sr_page_job *job, const sr_page *page, sr_packed_page *packed) {
    const parquet_page *own = (const parquet_page *)page;
    return own->chunk->codec != ((const sr_parquet_column *)job->column)->chunks.at->codec ||
           sr_leave_page_packed(job, own->chunk, &own->header, packed) ||
           fail_at(job->column, own->chunk, own->header.start, job->error);
}

static void free_chunks(sr_paged_column *column) {
    SR_FREE(&((sr_parquet_column *)column)->chunks);
}

const sr_paged_kind sr_parquet_kind = {
    sizeof(parquet_cursor),       sizeof(parquet_page),        next_page, decode, .free = free_chunks,
    .device_codec = device_codec, .leave_packed = leave_packed};
