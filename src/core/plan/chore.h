/* Small steps around a reduction of a caller's own memory, for both backends. Each treats its items one by one. */
#ifndef SR_CORE_PLAN_CHORE_H
#define SR_CORE_PLAN_CHORE_H

#include "core/plan/line.h"
#include "core/types/shape.h"
#include "splitred.h"

/* Where numbered items lie. There is at least one axis, and they go from the inside out. */
typedef struct {
    uint32_t rank;
    struct {
        uint64_t length;
        int64_t stride;
    } axis[SR_MOST_AXES];
} sr_walk;

/* Where the columns of a block of results go (see sr_spec). Those of SR_I192 are narrowed to 64 bits. */
typedef struct {
    uint32_t count;
    struct {
        void *to;
        uint16_t before;
        uint8_t type;
        bool is_unsigned;
    } column[SR_MOST_SPEC_OPS];
} sr_columns_out;

typedef enum {
    SR_CHORE_COPY,          /* item i is the unit at byte walk(first + i) of `from` */
    SR_CHORE_NUMBER_GROUPS, /* integers become 32-bit numbers below `limit`; a bad one becomes 0 */
    SR_CHORE_CHECK_OFFSETS, /* sets *is_broken unless they rise from 0 to `limit` */
    SR_CHORE_CUT_OFFSETS,   /* gives those of the `limit` rows from `first` on; if they are broken, any sound ones */
    SR_CHORE_EMIT,          /* cell i of a block of results goes to place walk(first + i) */
    SR_CHORE_OF_STATE       /* it is the start of an sr_state_chore */
} sr_chore_kind;

typedef struct sr_chore {
    sr_chore_kind kind;
    sr_dtype dtype;     /* of integers */
    uint32_t unit_size; /* of a copy: 1, 2, 4, 8 or 16. On a GPU, units are aligned */
    const void *from;
    void *to;
    uint64_t count, first, limit, capacity;
    uint32_t *faults; /* takes SR_FAULT bits, unless it is NULL */
    uint32_t *is_broken;
    const sr_findings *findings; /* of the results, or NULL */
    sr_walk walk;
    sr_columns_out out;
} sr_chore;

/* Bytes and zeros for a GPU's memory. They travel in a kernel's argument, so a CUDA graph captures them. */
enum { SR_PREPARED_PIECES = 8, SR_PREPARED_WORDS = 128 };
typedef struct {
    uint32_t count;
    struct {
        uint64_t *to;
        uint32_t words, first; /* `first` is SR_PREPARED_WORDS for zeros */
    } piece[SR_PREPARED_PIECES];
    uint64_t word[SR_PREPARED_WORDS];
} sr_preparation;

SR_INLINE int64_t sr_walk_to(const sr_walk *walk, uint64_t item) {
    int64_t place = 0;
    SR_ROLLED
    for (uint32_t d = 0; d + 1 < walk->rank; d++) {
        uint64_t above = sr_divide(item, walk->axis[d].length);
        place += (int64_t)(item - above * walk->axis[d].length) * walk->axis[d].stride;
        item = above;
    }
    return place + (int64_t)item * walk->axis[walk->rank - 1].stride;
}

/* A negative one comes out as 2^63 or more. */
SR_INLINE uint64_t sr_chore_integer(const sr_chore *chore, uint64_t i) {
    const void *all = chore->from;
    switch (chore->dtype) {
    case SR_I8:
        return (uint64_t)((const int8_t *)all)[i];
    case SR_I16:
        return (uint64_t)((const int16_t *)all)[i];
    case SR_I32:
        return (uint64_t)((const int32_t *)all)[i];
    case SR_U8:
        return ((const uint8_t *)all)[i];
    case SR_U16:
        return ((const uint16_t *)all)[i];
    case SR_U32:
        return ((const uint32_t *)all)[i];
    default:
        return ((const uint64_t *)all)[i];
    }
}

SR_INLINE uint32_t sr_number_group(const sr_chore *chore, uint64_t i) {
    uint64_t group = sr_chore_integer(chore, i);
    ((uint32_t *)chore->to)[i] = group < chore->limit ? (uint32_t)group : 0;
    return group < chore->limit ? 0 : SR_FAULT_GROUP;
}

SR_INLINE uint32_t sr_check_offset(const sr_chore *chore, uint64_t i) {
    uint64_t offset = sr_chore_integer(chore, i);
    bool rises = i + 1 < chore->count ? offset <= sr_chore_integer(chore, i + 1) : offset == chore->limit;
    return rises && (i > 0 || offset == 0) ? 0 : SR_FAULT_OFFSETS;
}

SR_INLINE void sr_cut_offset(const sr_chore *chore, uint64_t i) {
    uint64_t offset = !*chore->is_broken ? sr_chore_integer(chore, i) : i ? UINT64_MAX : 0;
    ((uint64_t *)chore->to)[i] = sr_min(sr_max(offset, chore->first) - chore->first, chore->limit);
}

SR_INLINE uint32_t sr_narrow_integer(const sr_i192 *from, bool is_unsigned, uint64_t *to) {
    uint64_t extension = is_unsigned ? 0 : (uint64_t)((int64_t)from->word[0] >> 63);
    *to = from->word[0];
    if (from->word[2] == SR_I192_NAN)
        return SR_FAULT_NO_VALUE;
    return from->word[1] == extension && from->word[2] == extension ? 0 : SR_FAULT_OVERFLOW;
}

/* Value i of those of column k. */
SR_INLINE uint32_t sr_emit_value(const sr_columns_out *out, uint32_t k, const void *from, uint64_t i, int64_t place) {
    void *to = out->column[k].to;
    const uint32_t size = sr_dtype_size((sr_dtype)out->column[k].type);
    if (size == sizeof(sr_i192))
        return sr_narrow_integer((const sr_i192 *)from + i, out->column[k].is_unsigned, (uint64_t *)to + place);
    if (size == 8)
        ((uint64_t *)to)[place] = ((const uint64_t *)from)[i];
    else if (size == 4)
        ((uint32_t *)to)[place] = ((const uint32_t *)from)[i];
    else
        ((uint16_t *)to)[place] = ((const uint16_t *)from)[i];
    return 0;
}

SR_INLINE uint32_t sr_emit(const sr_chore *chore, uint64_t i) {
    uint32_t faults = i == 0 && chore->findings && chore->findings->bad_weight ? SR_FAULT_WEIGHT : 0;
    int64_t place = sr_walk_to(&chore->walk, chore->first + i);
    SR_ROLLED
    for (uint32_t k = 0; k < chore->out.count; k++)
        faults |= sr_emit_value(&chore->out, k,
                                (const char *)chore->from + chore->out.column[k].before * chore->capacity, i, place);
    return faults;
}

/* Every `step`th item from `i` up to `end`, of any kind but a state's or a copy, which each backend does in
 * its own way. */
SR_INLINE void sr_do_chore(const sr_chore *chore, uint64_t i, uint64_t end, uint64_t step) {
    uint32_t faults = 0;
    for (; i < end; i += step) {
        if (chore->kind == SR_CHORE_NUMBER_GROUPS)
            faults |= sr_number_group(chore, i);
        else if (chore->kind == SR_CHORE_CHECK_OFFSETS)
            faults |= sr_check_offset(chore, i);
        else if (chore->kind == SR_CHORE_CUT_OFFSETS)
            sr_cut_offset(chore, i);
        else
            faults |= sr_emit(chore, i);
    }
    if (faults & SR_FAULT_OFFSETS)
        sr_launch_or(chore->is_broken, 1);
    if (faults && chore->faults)
        sr_launch_or(chore->faults, faults);
}

#endif
