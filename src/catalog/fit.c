#include "catalog/fit.h"

#include "array/view.h"
#include "catalog/slice_item.h"
#include "catalog/text_condition.h"

static uint32_t low_bits(int count) {
    return (uint32_t)(((uint64_t)1 << count) - 1);
}

const char *sr_fitter_lacking_axis(const sr_fitter *fitter, const sr_array *array) {
    for (int i = 0; !fitter->listing && i < fitter->layout->axis_count; i++)
        if (fitter->layout->axis_names[i] && sr_array_axis_called(array, fitter->layout->axis_names[i]) < 0)
            return fitter->layout->axis_names[i];
    for (int i = 0; fitter->index && i < fitter->index->count; i++)
        if (fitter->index->entry[i].axis && sr_array_axis_called(array, fitter->index->entry[i].axis) < 0)
            return fitter->index->entry[i].axis;
    return NULL;
}

/* Of an axis that it lacks. */
static const char *other_cause(const sr_array *array) {
    if (!array->name)
        return " and --shape";
    return array->is_parsed ? ", or drop the header with --skip-lines to read a table of numbers as one matrix"
                            : ", or choose the arrays with --select";
}

static bool listed_axes(const sr_layout *layout, const sr_array *array, uint32_t *axes, sr_error *error) {
    const char *flag = layout->keeps_axes ? "--keep" : "--axis";
    int rank = array->shape.rank;
    *axes = 0;
    for (int i = 0; i < layout->axis_count; i++) {
        const char *name = layout->axis_names[i];
        int given = layout->axes[i], axis = name ? sr_array_axis_called(array, name) : given < 0 ? given + rank : given;
        if (name && axis < 0)
            return SR_FAIL(error, "%s names the axis '%s', which --slice drops; slice it as a range", flag, name);
        if (axis < 0 || axis >= rank)
            return SR_FAIL(error, "there is no axis %d: the array has %d; check %s%s", given, rank, flag,
                           other_cause(array));
        if (*axes >> axis & 1)
            return SR_FAIL(error, "axis %d is listed twice", axis);
        *axes |= 1U << axis;
    }
    return true;
}

static bool choose_axes(const sr_layout *layout, sr_item *item, sr_error *error) {
    bool by_rows = layout->every || item->operand[SR_OFFSETS] || item->operand[SR_KEYS] || item->operand[SR_GROUP];
    uint32_t listed, all = low_bits(item->array->shape.rank);
    if (!listed_axes(layout, item->array, &listed, error))
        return SR_FAIL_IN(error, "%s", item->array->title);
    item->reduced = layout->keeps_axes ? all & ~listed : layout->has_axes || by_rows ? listed : all;
    item->reduced |= by_rows;
    return true;
}

/* An operand on its way to x's axes. */
typedef struct {
    sr_array *x, *operand;
    const char *flag;
    const uint32_t *reduced; /* NULL if that cannot decide between places */
    bool has_told;
    sr_view view;
} fitting;

static bool misfit(const fitting *self, const char *advice, sr_error *error) {
    return SR_FAIL(error, "%s: its shape (%s) does not fit %s (%s) for %s; %s", self->operand->title,
                   sr_shape_spell(&self->operand->shape).text, self->x->title, sr_shape_spell(&self->x->shape).text,
                   self->flag, advice);
}

static bool fits_by_name(const sr_array *x, const sr_array *operand) {
    bool named = x->axes && operand->axes;
    for (int axis = 0; named && axis < operand->shape.rank; axis++)
        named = operand->axes[axis].name != NULL;
    return named;
}

static void put(fitting *self, int own, int axis) {
    self->view.from[axis] = own;
    self->view.shape.length[axis] = self->operand->shape.length[own];
}

static bool can_lie_along(const fitting *self, int own, int axis) {
    uint64_t length = self->operand->shape.length[own], wanted = self->x->shape.length[axis];
    return length == 1 || length == wanted || wanted == SR_UNKNOWN;
}

/* Two axes may have one name, as in a matrix of covariances. */
static int free_axis_called(const fitting *self, const char *name) {
    for (int axis = 0; axis < self->x->shape.rank; axis++)
        if (self->view.from[axis] == SR_NEW_AXIS && self->x->axes[axis].name &&
            strcmp(self->x->axes[axis].name, name) == 0)
            return axis;
    return -1;
}

static bool place_by_name(fitting *self, sr_error *error) {
    for (int own = 0; own < self->operand->shape.rank; own++) {
        const char *name = self->operand->axes[own].name;
        int axis = free_axis_called(self, name);
        if (axis < 0 && self->operand->shape.length[own] != 1)
            return SR_FAIL(error, "%s: %s does not fit %s, which has no axis '%s'; choose the arrays with --select",
                           self->operand->title, self->flag, self->x->title, name);
        if (axis >= 0 && !can_lie_along(self, own, axis))
            return misfit(self, "axes of one name need one length", error);
        if (axis >= 0)
            put(self, own, axis);
    }
    return true;
}

static bool place_axis_by_axis(fitting *self, sr_error *error) {
    for (int axis = 0; axis < self->x->shape.rank; axis++) {
        if (!can_lie_along(self, axis, axis))
            return misfit(self, "each length must be the array's or 1", error);
        put(self, axis, axis);
    }
    return true;
}

static bool equals_from(const sr_shape *part, const sr_shape *whole, int start) {
    return start + part->rank <= whole->rank &&
           memcmp(part->length, whole->length + start, (size_t)part->rank * sizeof *part->length) == 0;
}

/* Where one element lies makes no difference. */
static bool place_among_neighbours(fitting *self, sr_error *error) {
    const sr_shape *shape = &self->operand->shape;
    int places = 0, chosen = -1, last = -1;
    for (int start = 0; start < self->x->shape.rank; start++) {
        if (!equals_from(shape, &self->x->shape, start))
            continue;
        places++;
        last = start;
        chosen = self->reduced && *self->reduced == low_bits(shape->rank) << start ? start : chosen;
    }
    if (!places)
        return misfit(self, "it must have the shape of neighbouring axes, or as many axes", error);
    if (places == 1 || sr_shape_elements(shape) == 1)
        chosen = last;
    else if (chosen < 0)
        return misfit(self, "it is ambiguous which axes it lies along, so give it all of them, with lengths of 1",
                      error);
    else if (!self->has_told) {
        sr_say(SR_NOTICE, "%s: its shape fits %s in several places; it is taken along the reduced axes",
               self->operand->title, self->x->title);
        self->has_told = true;
    }
    for (int own = 0; own < shape->rank; own++)
        put(self, own, chosen + own);
    return true;
}

/* x may go on streaming if its first length decides nothing. */
static bool place(fitting *self, sr_error *error) {
    int rank = self->x->shape.rank;
    bool may_stream = self->operand->shape.rank == rank && sr_shape_unknown_axis(&self->x->shape) == 0;
    if (!sr_array_settle(self->operand, error) || (!may_stream && !sr_array_settle(self->x, error)))
        return false;
    self->view = (sr_view){.slice = sr_slice_whole(&self->operand->shape), .shape.rank = rank};
    for (int axis = 0; axis < rank; axis++) {
        self->view.from[axis] = SR_NEW_AXIS;
        self->view.shape.length[axis] = 1;
    }
    if (fits_by_name(self->x, self->operand))
        return place_by_name(self, error);
    return self->operand->shape.rank == rank ? place_axis_by_axis(self, error) : place_among_neighbours(self, error);
}

bool sr_operand_leads(const sr_array *x, const sr_array *operand, bool all) {
    if (fits_by_name(x, operand))
        return !all && x->shape.rank && sr_array_axis_name(x, 0) && sr_array_axis_called(operand, x->axes[0].name) == 0;
    sr_shape first = sr_shape_pick(&operand->shape, 1);
    return all ? equals_from(&operand->shape, &x->shape, 0) : first.rank && equals_from(&first, &x->shape, 0);
}

sr_array *sr_fit_to_part(sr_store *store, sr_array *x, sr_array *operand, const char *flag, bool every_row,
                         sr_error *error) {
    fitting self = {.x = x, .operand = operand, .flag = flag};
    if (!place(&self, error))
        return NULL;
    if (every_row && x->shape.rank && self.view.shape.length[0] == 1) {
        self.view.from[0] = SR_NEW_AXIS;
        self.view.shape.length[0] = x->shape.length[0];
    }
    return sr_view_apply(store, operand, &self.view, error);
}

static bool fit_operands(sr_fitter *fitter, sr_item *item, sr_error *error) {
    for (size_t slot = SR_WEIGHTS_SLOT; slot < sr_item_slots(item); slot++) {
        sr_array **operand = sr_item_slot(item, slot);
        fitting self = {.x = item->array,
                        .operand = *operand,
                        .flag = sr_slot_flag(slot),
                        .reduced = fitter->index ? NULL : &item->reduced,
                        .has_told = fitter->has_told};
        if (*operand &&
            !(place(&self, error) && (*operand = sr_view_apply(fitter->store, *operand, &self.view, error))))
            return false;
        fitter->has_told = self.has_told;
    }
    return true;
}

static bool slice_item(sr_fitter *fitter, sr_item *item, sr_error *error) {
    for (size_t slot = 0; slot < sr_item_slots(item); slot++)
        if (*sr_item_slot(item, slot) && !sr_array_settle(item->array, error))
            return false;
    sr_slice slice;
    if (!fit_operands(fitter, item, error) || !sr_index_apply(fitter->index, item->array, &slice, error))
        return false;
    return sr_slice_item(fitter->store, item, &slice, error);
}

/* y and keys go by position, which lengths alone may not show to be wrong. */
static void mention_crossed_axes(const sr_array *x, const sr_array *operand, bool any_other_name) {
    for (int own = 0; operand && own < operand->shape.rank; own++) {
        const char *name = sr_array_axis_name(operand, own);
        const char *met = own < x->shape.rank ? sr_array_axis_name(x, own) : NULL;
        if (name && met && strcmp(name, met) != 0 && (any_other_name || sr_array_axis_called(x, name) >= 0)) {
            sr_say(SR_NOTICE, "%s: its axis '%s' is matched by position, with the axis '%s' of %s", operand->title,
                   name, met, x->title);
            return;
        }
    }
}

static void check_order_of_axes(const sr_item *item) {
    const sr_array *y = item->operand[SR_WITH];
    if (y && sr_shapes_match(&y->shape, &item->array->shape))
        mention_crossed_axes(item->array, y, false);
    mention_crossed_axes(item->array, item->operand[SR_KEYS], true);
    mention_crossed_axes(item->array, item->operand[SR_GROUP], true);
}

bool sr_fit_item(sr_fitter *fitter, sr_item *item, sr_error *error) {
    if (fitter->index && item->array->dtype && !item->array->is_plain_number && !slice_item(fitter, item, error))
        return false;
    if (fitter->listing)
        return true;
    check_order_of_axes(item);
    if (!choose_axes(fitter->layout, item, error) || (!fitter->index && !fit_operands(fitter, item, error)))
        return false;
    for (size_t i = 0; i < item->condition_count; i++)
        if (!sr_condition_bind(fitter->store, &item->conditions[i], fitter->missing, error))
            return false;
    return true;
}
