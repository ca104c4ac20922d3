/* A percentile's place in a sorted cell, and its value from the two neighbours there. For both devices. */
#ifndef SR_CORE_SELECT_PERCENTILE_H
#define SR_CORE_SELECT_PERCENTILE_H

#include "core/ops/big_integer.h"

typedef enum { SR_LINEAR, SR_LOWER, SR_HIGHER } sr_method;

/* An op of order. A cell's results are a record of words, with one for each op, or three for an SR_I192. */
typedef struct {
    uint64_t top, bottom; /* in lowest terms; `bottom` is 0 for distinct */
    uint32_t word;
    sr_dtype type;
    sr_method method;
    int places; /* of decimals: a float result is divided by 10^places */
} sr_quantile;

/* `rest` / `bottom` of the way from one position to the next. */
typedef struct {
    uint64_t position, rest;
} sr_place;

SR_COLD sr_place sr_far_place(uint64_t last, uint64_t top, uint64_t bottom) {
    sr_u128 product = (sr_u128)last * top;
    sr_place place = {(uint64_t)(product / bottom), (uint64_t)(product % bottom)};
    return place;
}

/* The cell is not empty. */
SR_INLINE sr_place sr_place_of(const sr_quantile *quantile, uint64_t count) {
    uint64_t product = (count - 1) * quantile->top;
    sr_place place = {0, 0};
    if ((count | quantile->bottom | product) >> 32) {
        place = sr_far_place(count - 1, quantile->top, quantile->bottom);
    } else {
        place.position = (uint32_t)product / (uint32_t)quantile->bottom;
        place.rest = product - place.position * quantile->bottom;
    }
    place.position += quantile->method == SR_HIGHER && place.rest;
    place.rest = quantile->method == SR_LINEAR ? place.rest : 0;
    return place;
}

SR_INLINE void sr_put_nan(const sr_quantile *quantile, uint64_t *record) {
    uint64_t *to = record + quantile->word;
    to[0] = quantile->type == SR_I192 ? 0 : sr_nan_bits(quantile->type);
    if (quantile->type == SR_I192) {
        to[1] = 0;
        to[2] = SR_I192_NAN;
    }
}

/* For a cell that is empty or has a NaN. Until the host clears it, the lowest bit of the result tells the latter. */
SR_INLINE void sr_put_marked_nan(const sr_quantile *quantile, bool has_nan, uint64_t *record) {
    sr_put_nan(quantile, record);
    record[quantile->word] |= has_nan;
}

SR_INLINE void sr_put_element(const sr_quantile *quantile, sr_number x, uint64_t *record) {
    uint64_t *to = record + quantile->word;
    if (quantile->type == SR_I192) {
        sr_i192 whole = sr_i192_of(sr_number_to_integer(x));
        to[0] = whole.word[0];
        to[1] = whole.word[1];
        to[2] = whole.word[2];
    } else if (quantile->places) {
        *to = sr_round_decimal(x, quantile->places, quantile->type);
    } else {
        *to = x.low == 0 ? sr_narrow(x.high, quantile->type) : sr_round_pair(x.high, x.low, quantile->type);
    }
}

/* Adds a * `weight` to digits that are yet to be normalized. */
SR_INLINE void sr_big_add_multiple(sr_big *sum, const sr_big *a, uint64_t weight) {
    int32_t room[SR_WHOLE_DIGITS];
    sr_big whole;
    sr_big_of_whole(&whole, room, weight);
    sr_big_add_product(sum, a, &whole, false);
}

/* (a (bottom - rest) + b rest) / bottom / 10^places, rounded. */
SR_COLD uint64_t sr_interpolate(sr_number a, sr_number b, uint64_t rest, uint64_t bottom, int places, sr_dtype type) {
    int32_t room[SR_SUM_DIGITS], sum_room[SR_SUM_DIGITS + SR_WHOLE_DIGITS + 1];
    sr_big term, sum;
    sr_big_start(&sum, sum_room, SR_SUM_POINT);
    sr_big_of_number(&term, room, a);
    sr_big_add_multiple(&sum, &term, bottom - rest);
    sr_big_of_number(&term, room, b);
    sr_big_add_multiple(&sum, &term, rest);
    sr_big_normalize(&sum);
    if (places)
        sr_big_divide_by_tens(&sum, places);
    return sr_big_round(&sum, bottom, 1, false, type);
}

SR_INLINE bool sr_halves_exactly(sr_number x) {
    return x.low == 0 && (x.high == 0 || fabs(x.high) > 0x1p-1000);
}

/* Whether its product with a whole number under 2^20 is exact, and far from the ends of the range. */
SR_INLINE bool sr_is_short(sr_number x) {
    return x.low == 0 && (uint32_t)sr_bits(x.high) << 12 == 0 && (x.high == 0 || fabs(x.high) > 0x1p-500) &&
           fabs(x.high) < 0x1p500;
}

/* If the sum of the two products is exact too, only the division rounds. For a narrower type its exact remainder
 * makes it round to odd. */
SR_COLD uint64_t sr_interpolate_short(double a, double b, uint64_t rest, uint64_t bottom, sr_dtype type) {
    double lost, divisor = (double)bottom, sum = sr_two_sum(a * (double)(bottom - rest), b * (double)rest, &lost);
    if (lost != 0)
        return sr_interpolate(sr_number_of(a), sr_number_of(b), rest, bottom, 0, type);
    double quotient = sum / divisor, remainder = type == SR_F64 ? 0 : fma(-quotient, divisor, sum);
    uint64_t bits = sr_bits(quotient);
    return sr_narrow(sr_double(remainder != 0 ? (bits - ((bits ^ sr_bits(remainder)) >> 63)) | 1 : bits), type);
}

/* `b` counts only if there is a rest. */
SR_INLINE void sr_put_percentile(const sr_quantile *quantile, sr_number a, sr_number b, uint64_t rest,
                                 uint64_t *record) {
    if (rest == 0 || (sr_bits(a.high) == sr_bits(b.high) && a.low == b.low))
        sr_put_element(quantile, a, record);
    else if (!sr_is_finite(a.high) && !sr_is_finite(b.high))
        sr_put_nan(quantile, record);
    else if (!sr_is_finite(a.high) || !sr_is_finite(b.high))
        record[quantile->word] = sr_infinity_bits(sr_is_finite(b.high), quantile->type);
    else if (!quantile->places && rest == quantile->bottom - rest && sr_halves_exactly(a) && sr_halves_exactly(b))
        record[quantile->word] = sr_round_pair(a.high / 2, b.high / 2, quantile->type);
    else if (!quantile->places && quantile->bottom < 1U << 20 && sr_is_short(a) && sr_is_short(b))
        record[quantile->word] = sr_interpolate_short(a.high, b.high, rest, quantile->bottom, quantile->type);
    else
        record[quantile->word] = sr_interpolate(a, b, rest, quantile->bottom, quantile->places, quantile->type);
}

#endif
