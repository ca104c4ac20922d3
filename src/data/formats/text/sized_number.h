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

static inline const double *sr_tens(void) {
    static const double tens[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    return tens;
}

/* The last 16 of `count` digits before `end`, a byte each. All but the last `after` stand one byte earlier, before a
 * mark. False if any is no digit. */
SR_INLINE bool sr_line_up_digits(const char *end, int64_t count, int64_t after, __m128i *digits) {
    __m128i stays = sr_last_bytes(after), own = (stays & sr_load_16(end - 16)) | (~stays & sr_load_16(end - 17));
    *digits = (own ^ _mm_set1_epi8('0')) & sr_last_bytes(count);
    return !_mm_movemask_epi8(_mm_adds_epu8(*digits, _mm_set1_epi8(0x80 - 10)));
}

SR_INLINE __m128i sr_by_fours(__m128i digits) {
    __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(digits, _mm_set1_epi16(10 << 8 | 1)), 8);
    return _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
}

SR_INLINE __m128i sr_by_eights(__m128i first, __m128i second) {
    return _mm_madd_epi16(_mm_packs_epi32(first, second), _mm_set1_epi32(1 << 16 | 10000));
}

SR_INLINE bool sr_read_16_digits(const char *end, int64_t count, int64_t after, uint64_t *number) {
    __m128i digits;
    bool are_digits = sr_line_up_digits(end, count, after, &digits);
    uint64_t halves = (uint64_t)sr_by_eights(sr_by_fours(digits), sr_by_fours(digits))[0];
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
    double x = !is_long ? (double)(int64_t)digits / sr_tens()[places]
               : digits ? sr_divide_by_tens(digits, (int)places)
                        : 0;
    value->element = sr_bits(x) | (uint64_t)negative << 63;
    return !is_long || marked;
}

/* Up to 15 digits, in four lanes of four. */
typedef struct {
    __m128i fours;
    double divisor;
    uint64_t sign, if_whole; /* masks */
    bool is_plain;
} sr_short_number;

/* It finds the point without waiting for the sign. */
SR_INLINE sr_short_number sr_gather_digits(const char *text, const char *end) {
    const int64_t negative = *text == '-', size = (end - text - negative - 1) & 15, length = size + 1;
    const int64_t behind = __builtin_clz(sr_find_marks(end, SR_POINTS_ONLY) << 16 | 1 << 15);
    const int64_t marked = behind < size, count = length - marked;
    __m128i digits;
    bool are_digits = sr_line_up_digits(end, count, behind, &digits);
    return (sr_short_number){sr_by_fours(digits), sr_tens()[behind & -marked], (uint64_t)negative << 63,
                             (uint64_t)marked - 1,
                             are_digits & (length == end - text - negative) & (count < 16) & (behind != size)};
}

/* Reads two fields as f64 with SR_POINTS_ONLY, if both are such short numbers. It adds the whole ones to `whole`. */
SR_INLINE bool sr_read_two(const char *const text[2], const char *const end[2], char *to, uint64_t *whole) {
    const sr_short_number a = sr_gather_digits(text[0], end[0]), b = sr_gather_digits(text[1], end[1]);
    if (!(a.is_plain & b.is_plain))
        return false;
    const __m128i eights = sr_by_eights(a.fours, b.fours);
    const __m128i digits = _mm_add_epi64(_mm_mul_epu32(eights, _mm_set1_epi32(100000000)), _mm_srli_epi64(eights, 32));
    const __m128d big = _mm_set1_pd(0x1p52), x = (__m128d)(digits | (__m128i)big) - big;
    _mm_storeu_si128((__m128i *)to,
                     (__m128i)(x / (__m128d){a.divisor, b.divisor}) | (__m128i){(int64_t)a.sign, (int64_t)b.sign});
    *whole += ((uint64_t)digits[0] & a.if_whole) + ((uint64_t)digits[1] & b.if_whole);
    return true;
}

#else

SR_INLINE bool sr_read_two(const char *const text[2], const char *const end[2], char *to, uint64_t *whole) {
    (void)text, (void)end, (void)to, (void)whole;
    return false;
}

SR_INLINE bool sr_read_sized(const char *text, const char *end, sr_text_type type, sr_marks marks,
                             sr_text_value *value) {
    return sr_read_plain(text, type, marks, value) == end;
}

#endif
#endif
