#include "data/formats/text/field_index.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* A bit for each byte of a comparison. */
static inline uint64_t bits_of(sr_byte_vector test) {
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)test);
#else
    uint64_t halves[2];
    memcpy(halves, &test, sizeof halves);
    return (halves[0] & 0x8040201008040201U) * 0x0101010101010101U >> 56 |
           (halves[1] & 0x8040201008040201U) * 0x0101010101010101U >> 56 << 8;
#endif
}

/* A bit for each of 64 bytes that is `a` or `b`. */
SR_INLINE uint64_t find(const char *at, char a, char b) {
    uint64_t bits = 0;
    SR_UNROLL
    for (size_t i = 0; i < SR_INDEX_WORD; i += sizeof(sr_byte_vector))
        bits |= bits_of((sr_load_bytes(at + i) == (int8_t)a) | (sr_load_bytes(at + i) == (int8_t)b)) << i;
    return bits;
}

SR_INLINE bool has_any(const char *at, char a, char b) {
    sr_byte_vector any = {0};
    SR_UNROLL
    for (size_t i = 0; i < SR_INDEX_WORD; i += sizeof(sr_byte_vector))
        any |= (sr_load_bytes(at + i) == (int8_t)a) | (sr_load_bytes(at + i) == (int8_t)b);
    return bits_of(any);
}

/* Each bit becomes the parity of those up to it. */
static inline uint64_t parities(uint64_t bits) {
    SR_UNROLL
    for (int shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* Of the last byte of the word before, each 0 or 1. */
typedef struct {
    uint64_t stop, cr, inside, closing;
} carry;

/* For a word with quotes or CRs. Takes those in quotes out of `stops`, and marks what no plain row has. */
SR_INLINE uint64_t find_faults(const char *at, bool heeds_quotes, uint64_t *stops, carry *last) {
    uint64_t lfs = find(at, '\n', '\n'), crs = find(at, '\r', '\r'), quotes = heeds_quotes ? find(at, '"', '"') : 0;
    uint64_t faults = (crs << 1 | last->cr) & ~lfs;
    last->cr = crs >> 63;
    if (!(quotes | last->inside | last->closing))
        return faults;
    uint64_t inside = parities(quotes) ^ -last->inside, closing = quotes & ~inside;
    *stops &= ~inside;
    faults |= quotes & inside & ~(*stops << 1 | last->stop);
    faults |= (closing << 1 | last->closing) & ~(*stops | crs);
    faults |= inside & (lfs | find(at, '\\', '\\'));
    last->inside = inside >> 63;
    last->closing = closing >> 63;
    return faults;
}

/* It writes twelve at a time, since a loop of just the right length would be mispredicted in most words. */
SR_INLINE uint32_t *list_starts(uint32_t *to, uint64_t stops, uint32_t offset) {
    uint32_t *end = to + __builtin_popcountll(stops);
    do {
        SR_UNROLL
        for (int i = 0; i < 12; i++, stops &= stops - 1)
            *to++ = offset + 1 + (uint32_t)__builtin_ctzll(stops | (uint64_t)1 << 63);
    } while (stops);
    return end;
}

/* Gives how many fields end before the first fault, or at least `wanted`. */
SR_INLINE size_t list_all_starts(sr_field_index *index, char separator, const char *limit, size_t wanted) {
    const char *text = index->text;
    uint32_t *next = index->starts + 1, *full = next + wanted;
    carry last = {.stop = 1};
    uint64_t faults = 0;
    for (const char *at = text; limit - at >= SR_INDEX_WORD && next < full && !faults; at += SR_INDEX_WORD) {
        uint64_t stops = find(at, separator, '\n');
        if (has_any(at, '"', '\r') || (last.cr | last.inside | last.closing))
            faults = find_faults(at, index->quotes, &stops, &last);
        last.stop = stops >> 63;
        next = list_starts(next, stops & ((faults & -faults) - 1), (uint32_t)(at - text));
    }
    return (size_t)(next - index->starts) - 1;
}

static size_t find_starts(sr_field_index *index, char separator, const char *limit, size_t wanted) {
    return list_all_starts(index, separator, limit, wanted);
}

#if SR_HAVE_AVX
SR_WITH_AVX2 static size_t find_starts_with_avx2(sr_field_index *index, char separator, const char *limit,
                                                 size_t wanted) {
    return list_all_starts(index, separator, limit, wanted);
}
#endif

/* And no comment, byte-order mark, or line of blanks and separators. `end` is past its line end. */
static inline bool is_row(const char *row, const char *end, char separator) {
    return sr_surely_starts_row(*row) || ((uint8_t)*row >= 0x80 && *row != '\xef') ||
           (*row == separator && end - row > 2 && sr_surely_starts_row(end[-2 - (end[-2] == '\r')]));
}

size_t sr_index_fields(sr_field_index *index, const sr_cursor *cursor, const char *limit, size_t columns, size_t rows) {
    const char *text = index->text = cursor->at;
    index->columns = columns;
    index->quotes = !cursor->options->no_quotes;
    index->starts[0] = 0;
    rows = sr_min(rows, SR_FASTEST(find_starts)(index, cursor->separator, limit, rows * columns) / columns);
    size_t plain = 0;
    const uint32_t *start = index->starts;
    for (; plain < rows; plain++, start += columns)
        if (text[start[columns] - 1] != '\n' || !is_row(text + *start, text + start[columns], cursor->separator))
            break;
    return sr_count_line_ends(text, text + *start) == plain ? plain : 0; /* two short lines can look like one row */
}
