#include "data/formats/parquet/page.h"

#include "data/codec/codec.h"
#include "data/formats/parquet/encodings.h"
#include "data/formats/parquet/levels.h"
#include "data/formats/table/dictionary.h"
#include "data/formats/table/stored_values.h"

enum { USUAL_HEADER_BYTES = 256, MOST_HEADER_BYTES = 16 << 20 };

/* Where a field of the header of a type of page goes, if it is a count that is needed. */
static uint64_t *count_field(sr_page_header *header, bool is_second_version, int id) {
    uint64_t *const first[] = {
        &header->values, &header->encoding, &header->definition_encoding, &header->repetition_encoding, NULL, NULL};
    uint64_t *const second[] = {&header->values,          NULL, NULL, &header->encoding, &header->definition_bytes,
                                &header->repetition_bytes};
    return id < 1 || id > 6 ? NULL : is_second_version ? second[id - 1] : first[id - 1];
}

static void take_header(sr_thrift *in, sr_page_header *header) {
    enum { TYPE = 1, SIZE, STORED_SIZE, CRC, OF_DATA, OF_DICTIONARY = 7, OF_DATA_V2, IS_COMPRESSED = 7 };
    for (sr_thrift_field field = {0}; sr_thrift_next(in, &field);)
        if (field.id >= TYPE && field.id <= STORED_SIZE) {
            *(field.id == TYPE   ? &header->type
              : field.id == SIZE ? &header->size
                                 : &header->stored_size) = sr_thrift_count(in, &field);
        } else if (field.id == CRC) {
            header->has_checksum = true;
            header->checksum = (uint32_t)sr_thrift_integer(in, &field);
        } else if (field.id == OF_DATA || field.id == OF_DICTIONARY || field.id == OF_DATA_V2) {
            for (sr_thrift_field inner = sr_thrift_enter(in, &field); sr_thrift_next(in, &inner);) {
                uint64_t *count = count_field(header, field.id == OF_DATA_V2, inner.id);
                if (count && (field.id != OF_DICTIONARY || inner.id <= 2))
                    *count = sr_thrift_count(in, &inner);
                else if (field.id == OF_DATA_V2 && inner.id == IS_COMPRESSED)
                    header->is_stored = !sr_thrift_bool(in, &inner);
                else
                    sr_thrift_skip(in, &inner);
            }
        } else {
            sr_thrift_skip(in, &field);
        }
}

static bool makes_sense(const sr_page_header *header, const sr_parquet_chunk *chunk) {
    uint64_t level_bytes = header->definition_bytes + header->repetition_bytes;
    return header->type <= SR_DATA_PAGE_V2 && header->stored_size <= chunk->end - header->body &&
           header->size <= INT32_MAX && header->values <= INT32_MAX &&
           (!level_bytes || header->type == SR_DATA_PAGE_V2) &&
           level_bytes <= sr_min(header->size, header->stored_size);
}

/* Only parsing a header shows its length, which statistics can make long. */
bool sr_page_header_read(sr_page_header *header, const sr_parquet_chunk *chunk, uint64_t start, sr_error *error) {
    const uint64_t most = sr_min(MOST_HEADER_BYTES, chunk->end - start);
    sr_bytes bytes = {0};
    sr_thrift in = {.failed = true};
    bool is_read = true;
    for (uint64_t size = 0; is_read && in.failed && size < most;) {
        size = sr_min(most, sr_max(USUAL_HEADER_BYTES, 16 * size));
        is_read = sr_bytes_reserve(&bytes, size, error) &&
                  sr_source_read(chunk->source, start, bytes.data, size, &bytes.size, error);
        in = (sr_thrift){(const uint8_t *)bytes.data, (const uint8_t *)bytes.data + bytes.size, !is_read};
        *header = (sr_page_header){start, .type = SR_UNKNOWN};
        take_header(&in, header);
        header->body = start + (uint64_t)(in.next - (const uint8_t *)bytes.data);
    }
    sr_bytes_free(&bytes);
    return is_read && ((!in.failed && makes_sense(header, chunk)) ||
                       SR_FAIL(error, "the header of a page is damaged; fetch or write the file again"));
}

/* What follows the header, with its checksum verified. */
static const uint8_t *fetch_body(sr_page_job *job, const sr_parquet_chunk *chunk, const sr_page_header *header) {
    uint8_t *body = sr_page_scratch(job, SR_SCRATCH_STORED, header->stored_size);
    if (!body || !sr_page_fetch(job, chunk->source, header->body, body, header->stored_size))
        return NULL;
    bool is_sound = !header->has_checksum || sr_crc32(0, body, header->stored_size) == header->checksum;
    return is_sound || sr_page_damaged(job, "a page's checksum is wrong") ? body : NULL;
}

/* The body after the levels of version 2. It is decompressed to `room`, or to scratch memory if that is NULL. */
static bool unpack_body(sr_page_job *job, const sr_parquet_chunk *chunk, const sr_page_header *header,
                        const uint8_t *body, uint8_t *room, sr_thrift *data) {
    const uint64_t skipped = header->definition_bytes + header->repetition_bytes, size = header->size - skipped;
    *data = (sr_thrift){body + skipped, body + header->stored_size, false};
    if (chunk->codec == SR_PAGE_STORED || header->is_stored)
        return header->size == header->stored_size || sr_page_damaged(job, "a page is not of its stated size");
    room = room ? room : sr_page_scratch(job, SR_SCRATCH_DATA, size);
    if (!room || !sr_page_decompress(job, chunk->codec, data->next, header->stored_size - skipped, room, size))
        return false;
    *data = (sr_thrift){room, room + size, false};
    return true;
}

bool sr_decode_dictionary_page(sr_page_job *job, const sr_parquet_chunk *chunk, const sr_page_header *header,
                               sr_dictionary *dictionary) {
    const uint64_t bytes = header->values * sr_dtype_size(job->column->type.dtype);
    const uint8_t *body = sr_page_may_take(job, bytes) ? fetch_body(job, chunk, header) : NULL;
    sr_encoded_values values = {&chunk->layout, .count = header->values,
                                .encoding = header->encoding == SR_PLAIN_DICTIONARY ? SR_PLAIN : header->encoding};
    if (!body || !unpack_body(job, chunk, header, body, NULL, &values.data) ||
        !sr_bytes_reserve(&dictionary->elements, bytes + SR_SCRATCH_SLACK, job->error) ||
        !sr_decode_values(job, &values, dictionary->elements.data))
        return false;
    dictionary->elements.size = bytes;
    return true;
}

/* In version 1 each kind of levels comes after its length. */
static bool split_levels(const sr_page_job *job, sr_thrift *data, unsigned most, uint64_t encoding, sr_thrift *levels) {
    if (!most)
        return true;
    if (encoding != SR_RLE)
        return SR_FAIL(job->error, "its levels have the old bit-packed encoding, which is not read; write it again");
    *levels = sr_take_sized(data);
    return !data->failed || sr_page_damaged(job, "its levels run past a page's end");
}

static bool find_levels(sr_page_job *job, const sr_parquet_chunk *chunk, const sr_page_header *header,
                        const uint8_t *body, sr_page_levels *levels, sr_thrift *data) {
    const sr_leaf_layout *layout = &chunk->layout;
    const uint8_t *middle = body + header->repetition_bytes;
    *levels = (sr_page_levels){layout, header->values, .repetition = {body, middle, false},
                               .definition = {middle, middle + header->definition_bytes, false}};
    if (header->type == SR_DATA_PAGE_V2 || !layout->value_level)
        return true;
    return unpack_body(job, chunk, header, body, NULL, data) &&
           split_levels(job, data, layout->most_repetition, header->repetition_encoding, &levels->repetition) &&
           split_levels(job, data, layout->value_level, header->definition_encoding, &levels->definition);
}

/* Whether all that is left of the page is the elements themselves, so that they can be decompressed in their place. */
static bool is_just_elements(const sr_page_job *job, const sr_page_header *header, const sr_encoded_values *values) {
    const sr_stored_type stored = values->layout->stored;
    return header->encoding == SR_PLAIN && sr_is_stored_as_elements(job->column, stored) &&
           header->size - header->definition_bytes - header->repetition_bytes == values->count * stored.size;
}

/* Moves the values that are there to their places, from the end. A null gets any bits. */
SR_INLINE void spread(uint32_t size, char *elements, const sr_page_slots *slots) {
    const uint8_t *valid = slots->valid;
    for (uint64_t at = slots->count, left = slots->present; at > left;) {
        left -= valid[--at];
        memmove(elements + at * size, elements + left * size, size);
    }
}

bool sr_decode_data_page(sr_page_job *job, const sr_parquet_chunk *chunk, const sr_page_header *header,
                         const sr_dictionary *dictionary) {
    sr_encoded_values values = {&chunk->layout, header->encoding, .dictionary = dictionary};
    sr_page_levels levels;
    sr_page_slots slots;
    const uint8_t *body = fetch_body(job, chunk, header);
    if (!body || !find_levels(job, chunk, header, body, &levels, &values.data) || !sr_find_slots(job, &levels, &slots))
        return false;
    if (job->column->reading == SR_READ_NULLS)
        return sr_page_put_rows(job, slots.valid, slots.count);
    if (!sr_lists_fit(job->column, &job->output->found.lists))
        return true;
    values.count = slots.present;
    uint8_t *elements = sr_page_room(job, slots.count);
    if (!elements ||
        (!values.data.next && !unpack_body(job, chunk, header, body,
                                           is_just_elements(job, header, &values) ? elements : NULL, &values.data)) ||
        (values.count && !sr_decode_values(job, &values, elements)))
        return false;
    SR_BY_SIZE(sr_dtype_size(job->column->type.dtype), spread, (char *)elements, &slots);
    sr_page_finish(job, elements, slots.valid, slots.count);
    return true;
}

/* How the levels of version 1 say that no value is null: their length, and one run. Gives the size of that. */
static uint32_t spell_full_levels(uint8_t *head, uint64_t count, uint8_t level) {
    uint32_t size = 4;
    for (uint64_t run = count << 1; run; run >>= 7)
        head[size++] = (uint8_t)(run > 0x7f ? run | 0x80 : run);
    head[size++] = level;
    memset(head, 0, 4);
    head[0] = (uint8_t)(size - 4);
    return size;
}

bool sr_leave_page_packed(sr_page_job *job, const sr_parquet_chunk *chunk, const sr_page_header *header,
                          sr_packed_page *packed) {
    const sr_leaf_layout *layout = &chunk->layout;
    const uint64_t skipped = header->definition_bytes + header->repetition_bytes, size = header->stored_size - skipped;
    const uint64_t bytes = header->values * layout->stored.size;
    const bool has_head = header->type == SR_DATA_PAGE && layout->value_level;
    packed->head_size = has_head ? spell_full_levels(packed->head, header->values, layout->value_level) : 0;
    if (header->encoding != SR_PLAIN || header->is_stored || !sr_is_stored_as_elements(job->column, layout->stored) ||
        (has_head && header->definition_encoding != SR_RLE) || header->size - skipped != packed->head_size + bytes ||
        !size || size > bytes)
        return true;
    const uint8_t *body = fetch_body(job, chunk, header);
    if (!body)
        return false;
    const sr_thrift levels = {body + header->repetition_bytes, body + skipped, false};
    if (layout->value_level && !has_head && !sr_is_one_run(levels, layout->value_level, header->values))
        return true;
    if (!(packed->at = sr_page_room(job, header->values)))
        return false;
    memcpy(packed->at, body + skipped, size);
    packed->size = (uint32_t)size;
    packed->element_bytes = (uint32_t)bytes;
    return true;
}
