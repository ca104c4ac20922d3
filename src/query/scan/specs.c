#include "query/scan/specs.h"

/* Arrays may each have a missing value of their own, so only the latest specs are searched. */
enum { MOST_SEARCHED = 64 };

/* What a spec takes from its item. */
typedef struct {
    sr_dtypes dtypes;
    bool is_filtered, skips, has_steps;
    bool nans_are_missing, flags_missing;
    sr_number missing;
} kind;

typedef struct sr_known_spec {
    kind kind;
    sr_spec spec;
} known_spec;

sr_dtypes sr_item_dtypes(const sr_item *item) {
    const sr_array *y = item->operand[SR_WITH];
    return (sr_dtypes){item->array->dtype,
                       y ? y->dtype : SR_NO_DTYPE,
                       item->weights ? item->weights->dtype : SR_NO_DTYPE,
                       {sr_array_scale(item->array), sr_array_scale(y), sr_array_scale(item->weights)}};
}

static bool is_same_kind(const kind *a, const kind *b) {
    return a->dtypes.x == b->dtypes.x && a->dtypes.y == b->dtypes.y && a->dtypes.weight == b->dtypes.weight &&
           sr_same_scales(a->dtypes.scales, b->dtypes.scales) && a->is_filtered == b->is_filtered &&
           a->skips == b->skips && a->has_steps == b->has_steps && a->nans_are_missing == b->nans_are_missing &&
           a->flags_missing == b->flags_missing && sr_bits(a->missing.high) == sr_bits(b->missing.high) &&
           a->missing.low == b->missing.low;
}

/* An array's own missing value is the same as --missing if no NaN can take part, and then needs no full cell. */
static bool skips_own_missing(const sr_request *request, const sr_item *item, const sr_missing *missing) {
    bool alone = !request->missing && !item->condition_count && !item->operand[SR_WITH] && !item->weights;
    return item->array->has_missing && alone && !request->is_filtered &&
           (missing->own_nans || request->skip_nan || sr_is_integer(item->array->dtype));
}

static bool skips_other_values(const sr_request *request, const sr_array *x, const sr_missing *missing) {
    return request->missing || (request->skip_nan && !missing->own_nans && sr_is_float(x->dtype));
}

/* Floats that are read wider have other steps between them. */
static bool share_steps(const sr_array *x, const sr_array *y) {
    return sr_arrays_share_type(x, y) && !sr_is_float(x->widened_from);
}

static bool check_shared_type(const sr_request *request, const sr_array *x, const sr_array *y, sr_error *error) {
    bool steps = sr_request_has(request, SR_OF_EXTREME, SR_MAX_STEPS) && !request->is_diff;
    if (share_steps(x, y) || !(steps || request->bitwise))
        return true;
    if (x->widened_from || y->widened_from)
        return SR_FAIL(error, "%s: %s needs its own bits, but it is read wider for its nulls; fill those in first",
                       (x->widened_from ? x : y)->title, steps ? "ulps" : "--bitwise");
    return SR_FAIL(error, "%s: %s needs both sides in one dtype, but this is %s and %s is %s", y->title,
                   steps ? "ulps" : "--bitwise", sr_array_type_name(y), x->title, sr_array_type_name(x));
}

static bool find_kind(kind *found, sr_specs *specs, const sr_item *item, sr_error *error) {
    const sr_request *request = specs->request;
    const sr_array *x = item->array, *y = item->operand[SR_WITH];
    sr_missing missing;
    if ((y && !check_shared_type(request, x, y, error)) || (!x->labels && !sr_missing_check(specs->lists, x, error)) ||
        !sr_missing_of(&missing, x, specs->lists, error))
        return false;
    *found = (kind){.dtypes = sr_item_dtypes(item), .has_steps = !y || (share_steps(x, y) && !item->total_lacks_ulps)};
    bool minds_missing = x->has_missing && !x->is_parsed && !request->is_diff && sr_request_has_plain_sum(request);
    found->flags_missing = minds_missing && skips_other_values(request, x, &missing);
    found->nans_are_missing = minds_missing && !found->flags_missing;
    found->skips = !found->flags_missing && skips_own_missing(request, item, &missing);
    found->is_filtered = request->is_filtered || (!found->skips && sr_item_is_filtered(request, item));
    found->missing = found->skips ? missing.own : missing.listed_count == 1 ? missing.listed[0] : sr_number_of(SR_NAN);
    return true;
}

static sr_spec spec_of(sr_request request, const kind *wanted) {
    request.is_filtered = wanted->is_filtered;
    request.skip_nan |= wanted->skips;
    request.partial |= request.total;
    request.counts_elements |= wanted->nans_are_missing || wanted->flags_missing;
    sr_spec spec = sr_spec_of(&request, wanted->dtypes);
    spec.nans_are_missing = wanted->nans_are_missing;
    spec.flags_missing = wanted->flags_missing;
    spec.missing = wanted->missing;
    if (!wanted->has_steps)
        sr_spec_drop_steps(&spec);
    return spec;
}

const sr_spec *sr_specs_for(sr_specs *specs, const sr_item *item, sr_error *error) {
    kind wanted;
    size_t count = specs->known.count;
    if (!find_kind(&wanted, specs, item, error))
        return NULL;
    for (size_t age = 1; age <= sr_min(count, MOST_SEARCHED); age++)
        if (is_same_kind(&specs->known.at[count - age]->kind, &wanted))
            return &specs->known.at[count - age]->spec;
    known_spec *made = SR_RESERVE(&specs->known, count + 1, error) ? sr_new(1, sizeof *made, error) : NULL;
    if (!made)
        return NULL;
    *made = (known_spec){wanted, spec_of(*specs->request, &wanted)};
    specs->known.at[specs->known.count++] = made;
    return &made->spec;
}

void sr_specs_free(sr_specs *specs) {
    for (size_t i = 0; i < specs->known.count; i++)
        free(specs->known.at[i]);
    SR_FREE(&specs->known);
}
