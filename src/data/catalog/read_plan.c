#include "data/catalog/read_plan.h"

#include "data/io/prefetch.h"

typedef struct {
    uint64_t item; /* counts from 1 */
    sr_source *first_packed, *last_packed;
} planner;

typedef enum { OWN = 1, PART = 2 } role;

/* A stream that is needed again can go on where it was, or start again for an operand that is all of it. Parts take
 * turns with those of every other input, and so many decoders cannot all stay open. */
static bool can_stream_again(const planner *plan, const sr_array *array, unsigned roles) {
    const sr_source *source = array->source;
    if (source->use.planned_item == plan->item || roles & PART)
        return false;
    sr_strided view = sr_array_view(array);
    if (roles & OWN)
        return source->use.reads_left && array->offset >= source->use.planned_end && sr_strided_rises(&view);
    return array->ends_source && !source->once && !source->use.reads_left;
}

static void list_for_decoding(planner *plan, sr_source *source) {
    sr_source *packed = sr_prefetch_candidate(source);
    if (!packed || packed->prefetch.is_listed)
        return;
    packed->prefetch.is_listed = true;
    *(plan->last_packed ? &plan->last_packed->prefetch.next : &plan->first_packed) = packed;
    plan->last_packed = packed;
}

static void plan_read(planner *plan, sr_array *array, unsigned roles) {
    sr_source *source = array->source;
    if (source->use.planned_item && !sr_source_is_random(source) && !can_stream_again(plan, array, roles))
        source->use.spools = true;
    /* No count tells when a file that holds only operands is needed for the last time. */
    source->use.keeps_spool |= source->use.spools && !source->use.reads_left && !(roles & OWN);
    source->use.planned_item = plan->item;
    source->use.planned_end = sr_array_end(array);
    list_for_decoding(plan, source);
    if (!(roles & OWN))
        return;
    array->is_planned = true;
    for (; source; source = source->parent)
        source->use.reads_left++;
}

/* Only the first read of an array can count as its own. */
static void plan_array(planner *plan, sr_array *array, unsigned roles) {
    if (!array)
        return;
    if (array->source)
        plan_read(plan, array, array->is_planned ? roles & ~(unsigned)OWN : roles);
    plan_array(plan, array->base, roles);
    for (size_t i = 0; i < array->part_count; i++)
        plan_array(plan, array->parts[i], roles | PART);
}

static bool is_same_shape(const sr_shape *a, const sr_shape *b) {
    return a->rank == b->rank && memcmp(a->length, b->length, (size_t)a->rank * sizeof *a->length) == 0;
}

static bool can_share_rows(sr_item *a, sr_item *b) {
    const sr_array *x = a->array, *next = b->array;
    bool can = x->table && x->table == next->table && is_same_shape(&x->shape, &next->shape) && !x->fortran &&
               !next->fortran && x->cut_axis == next->cut_axis && a->reduced == b->reduced && !a->operand[SR_WITH] &&
               a->condition_count == b->condition_count;
    for (size_t slot = 0; can && slot < sr_item_slots(a); slot++)
        can = *sr_item_slot(a, slot) == *sr_item_slot(b, slot);
    return can;
}

void sr_share_rows(sr_item *items, size_t count) {
    for (size_t i = 1; i < count; i++)
        items[i].shares_rows = can_share_rows(&items[i - 1], &items[i]);
}

/* Weights or a condition with the shape of x are read once, even if they are reduced or tested as well. */
static bool is_read_anyway(sr_item *first, const sr_item *end, size_t slot) {
    const sr_array *array = *sr_item_slot(first, slot);
    bool is = false;
    if (slot < SR_WEIGHTS_SLOT || !array || !is_same_shape(&array->shape, &first->array->shape))
        return false;
    for (const sr_item *item = first; item < end; item++)
        is |= item->array == array;
    for (size_t earlier = SR_WEIGHTS_SLOT; earlier < slot; earlier++)
        is |= *sr_item_slot(first, earlier) == array;
    return is;
}

void sr_read_plan(sr_item *items, size_t count, bool in_pairs, uint64_t memory) {
    planner plan = {0};
    for (sr_item *first = items, *end = items; first < items + count; first = end) {
        plan.item++;
        do
            plan_array(&plan, end->array, OWN);
        while (++end < items + count && end->shares_rows);
        for (size_t slot = 0; slot < sr_item_slots(first); slot++)
            if (!is_read_anyway(first, end, slot))
                plan_array(&plan, *sr_item_slot(first, slot), slot == SR_WITH && in_pairs ? OWN : 0);
    }
    sr_prefetch_share(plan.first_packed, memory);
}

void sr_read_plan_again(sr_item *items, size_t count, const sr_sources *sources, uint64_t memory) {
    for (size_t i = 0; i < sources->count; i++)
        sources->at[i]->use.planned_item = 0;
    sr_read_plan(items, count, false, memory);
}
