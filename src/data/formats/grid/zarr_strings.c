#include "data/formats/grid/zarr_strings.h"

#include "data/formats/grid/strings.h"
#include "data/formats/grid/zarr_folder.h"
#include "data/formats/header_tokens.h"

static bool fail_size(sr_error *error) {
    return SR_FAIL(error, "its strings do not fill it; fetch or write it again");
}

/* A count of 4 bytes comes first, and a length of 4 bytes before each string. */
static bool number_counted(const uint8_t *bytes, uint64_t size, sr_raw_chunk *raw, sr_error *error) {
    uint64_t count = raw->size / sizeof(uint32_t), at = 4;
    if (size < 4 || sr_little(bytes, 4) != count)
        return fail_size(error);
    for (uint64_t i = 0; i < count; i++) {
        if (size - at < 4 || sr_little(bytes + at, 4) > size - at - 4)
            return fail_size(error);
        uint64_t length = sr_little(bytes + at, 4);
        if (!sr_number_string(raw->chunks, (const char *)bytes + at + 4, length, (uint32_t *)raw->data + i, error))
            return false;
        at += 4 + length;
    }
    return at == size || fail_size(error);
}

static bool spell(const sr_zarr_strings *strings, const uint8_t *item, sr_bytes *text, sr_error *error) {
    uint64_t size = strings->size;
    while (size && !item[size - 1])
        size--;
    text->size = 0;
    if (strings->kind == SR_BYTE_STRINGS)
        return sr_bytes_append(text, item, size, error);
    for (uint64_t at = 0; at < size; at += 4)
        if (!sr_append_character(text, (uint32_t)sr_as_stored(sr_little(item + at, 4), 4, strings->big_endian), error))
            return false;
    return true;
}

static bool number_padded(const sr_zarr_strings *strings, const uint8_t *bytes, uint64_t size, sr_raw_chunk *raw,
                          sr_error *error) {
    uint64_t count = raw->size / sizeof(uint32_t);
    sr_bytes text = {0};
    bool numbered = size == sr_times(count, strings->size) || fail_size(error);
    for (uint64_t i = 0; numbered && i < count; i++)
        numbered = spell(strings, bytes + i * strings->size, &text, error) &&
                   sr_number_string(raw->chunks, text.data, text.size, (uint32_t *)raw->data + i, error);
    sr_bytes_free(&text);
    return numbered;
}

/* Nothing says how large counted strings are once decoded, so the room grows until they fit or --memory is reached. */
bool sr_zarr_fetch_strings(const sr_chunks *chunks, const sr_zarr_strings *strings, int fd, uint64_t offset,
                           uint64_t size, sr_raw_chunk *raw, sr_error *error) {
    enum { GROWTH = 16, LEAST_ROOM = 16 << 20 };
    bool is_counted = strings->kind == SR_COUNTED_STRINGS, fetched = false;
    uint64_t most = sr_max(chunks->memory / 3, LEAST_ROOM);
    sr_chunks written = *chunks->as_written;
    sr_bytes buffer = {0}, spare = {0};
    sr_raw_chunk text;
    if (size > most)
        return SR_FAIL(error, "it needs more than --memory allows");
    written.bytes = is_counted ? size + chunks->bytes : chunks->library_bytes / GROWTH + 1;
    do {
        written.bytes = sr_min(written.bytes * GROWTH, most);
        text = (sr_raw_chunk){.size = size, .chunks = &written, .buffer = &buffer};
        if (!sr_bytes_reserve(&buffer, size, error) || !sr_zarr_read(fd, offset, buffer.data, size, error))
            break;
        text.data = (uint8_t *)buffer.data;
        fetched = sr_raw_chunk_undo(&text, 0, &spare, error);
    } while (!fetched && is_counted && written.bytes < most);
    fetched = fetched && sr_raw_chunk_reserve(raw, chunks->bytes, error) &&
              (is_counted ? number_counted(text.data, text.size, raw, error)
                          : number_padded(strings, text.data, text.size, raw, error));
    sr_bytes_free(&buffer);
    sr_bytes_free(&spare);
    return fetched;
}
