/* Reads a plain number whose end is known, with no branch on its digits. */
#ifndef SR_DATA_FORMATS_TEXT_SIZED_NUMBER_H
#define SR_DATA_FORMATS_TEXT_SIZED_NUMBER_H

#include "core/exact/round.h"
#include "data/formats/text/value.h"

/* So many bytes before a field's end must be there to read. */
enum { SR_NUMBER_REACH = 33 };

#ifdef __SSE2__
#include <emmintrin.h>

static inline __m128i sr_load_16(const void *at) {
    return _mm_loadu_si128((const __m128i *)at);
}

/* Ones in the last `count` of 16 bytes, for a count from -16 to 32. */
static inline __m128i sr_last_bytes(int64_t count) {
    static const int64_t ramp[8] = {0, 0, 0, 0, -1, -1, -1, -1};
    return sr_load_16((const char *)ramp + 16 + count);
}

/* A bit for each decimal mark in the 16 bytes before `end`. */
SR_INLINE uint32_t sr_find_marks(const char *end, sr_marks marks) {
    __m128i text = sr_load_16(end - 16);
    return (uint32_t)_mm_movemask_epi8(_mm_or_si128(_mm_cmpeq_epi8(text, _mm_set1_epi8(marks.point ? '.' : ',')),
                                                    _mm_cmpeq_epi8(text, _mm_set1_epi8(marks.comma ? ',' : '.'))));
}

/* The last 16 of `count` digits before `end`. All but the last `after` stand one byte earlier, before a mark. False if
 * any is no digit. */
SR_INLINE bool sr_read_16_digits(const char *end, int64_t count, int64_t after, uint64_t *number) {
    __m128i stays = sr_last_bytes(after);
    __m128i own =
        _mm_or_si128(_mm_and_si128(stays, sr_load_16(end - 16)), _mm_andnot_si128(stays, sr_load_16(end - 17)));
    own = _mm_and_si128(_mm_xor_si128(own, _mm_set1_epi8('0')), sr_last_bytes(count));
    bool are_digits = !_mm_movemask_epi8(_mm_adds_epu8(own, _mm_set1_epi8(0x80 - 10)));
    own = _mm_srli_epi16(_mm_mullo_epi16(own, _mm_set1_epi16(10 << 8 | 1)), 8);
    own = _mm_madd_epi16(own, _mm_set1_epi32(1 << 16 | 100));
    own = _mm_madd_epi16(_mm_packs_epi32(own, own), _mm_set1_epi32(1 << 16 | 10000));
    uint64_t halves = (uint64_t)_mm_cvtsi128_si64(own);
    *number = (halves & UINT32_MAX) * 100000000 + (halves >> 32);
    return are_digits;
}

/* Of a number with no sign, of `size` bytes up to 16 times `words`, which is a constant. */
SR_INLINE bool sr_read_sized_digits(const char *end, int64_t size, int words, sr_marks marks, uint64_t *digits,
                                    int64_t *whole_digits) {
    uint64_t found = sr_find_marks(end, marks), high = 0;
    found = words == 1 ? found : found << 16 | sr_find_marks(end - 16, marks);
    *whole_digits = __builtin_ctzll((found | (uint64_t)1 << 16 * words) >> (16 * words - size));
    int64_t marked = *whole_digits < size, count = size - marked, after = count - (*whole_digits & -marked);
    if (!sr_read_16_digits(end, count, after, digits) ||
        (words == 2 && (!sr_read_16_digits(end - 16, count - 16, after - 16, &high) || high >= 1000)))
        return false;
    *digits += high * 10000000000000000U;
    return *whole_digits > 0;
}

/* As sr_read_plain, of a whole field. It leaves to that what has an exponent, is too long, or is of another type than
 * f64, i64 or decimals. */
SR_INLINE bool sr_read_sized(const char *text, const char *end, sr_text_type type, sr_marks marks,
                             sr_text_value *value) {
    bool negative = *text == '-';
    const char *first = text + negative;
    int64_t size = end - first, whole_digits;
    uint64_t digits;
    bool is_long = size > 16;
    if (is_long ? size > SR_MOST_PLACES || !sr_read_sized_digits(end, size, 2, marks, &digits, &whole_digits)
                : !sr_read_sized_digits(end, size, 1, marks, &digits, &whole_digits))
        return false;
    bool marked = whole_digits < size;
    int64_t places = size - whole_digits - marked;
    value->whole = digits & ((uint64_t)marked - 1);
    if (value->whole >> 53)
        return false;
    value->facts = SR_FIELD_NUMBER;
    if (marks.tells_marks)
        value->facts |= marked ? sr_mark_fact(first, first + whole_digits, places) : SR_WHOLE;
    if (marks.tells_codes && !marked)
        value->facts |= sr_code_facts(text, end);
    if (type != SR_F64) {
        bool fits =
            type == SR_I64 ? !marked : type >= SR_DECIMALS && sr_shift_digits(&digits, type - SR_DECIMALS - places);
        value->element = negative ? -digits : digits;
        return fits;
    }
    static const double tens[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    double x = !is_long ? (double)(int64_t)digits / tens[places] : digits ? sr_divide_by_tens(digits, (int)places) : 0;
    value->element = sr_bits(x) | (uint64_t)negative << 63;
    return !is_long || marked;
}

#else

SR_INLINE bool sr_read_sized(const char *text, const char *end, sr_text_type type, sr_marks marks,
                             sr_text_value *value) {
    return sr_read_plain(text, type, marks, value) == end;
}

#endif
#endif
