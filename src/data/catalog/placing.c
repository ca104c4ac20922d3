#include "data/catalog/placing.h"

#include "data/catalog/align.h"

/* An operand on its way to x's axes. */
typedef struct {
    sr_array *x, *operand;
    const char *flag;
    const sr_placer *placer;
    sr_view view;
} fitting;

static bool misfit(const fitting *self, const char *advice, sr_error *error) {
    return SR_FAIL(error, "%s: its shape (%s) does not fit %s (%s) for %s; %s", self->operand->title,
                   sr_shape_spell(&self->operand->shape).text, self->x->title, sr_shape_spell(&self->x->shape).text,
                   self->flag, advice);
}

bool sr_lies_by_name(const sr_array *x, const sr_array *operand) {
    bool named = x->axes && operand->axes;
    for (int own = 0; named && own < operand->shape.rank; own++)
        named = sr_axis_has_real_name(operand, own) ||
                (operand->axes[own].name && sr_array_axis_called(x, operand->axes[own].name) >= 0);
    return named;
}

static void put(fitting *self, int own, int axis) {
    self->view.from[axis] = own;
    self->view.shape.length[axis] = self->operand->shape.length[own];
}

/* Two axes may have one name, as in a matrix of covariances. */
static int free_axis_called(const fitting *self, const char *name) {
    for (int axis = 0; axis < self->x->shape.rank; axis++)
        if (self->view.from[axis] == SR_NEW_AXIS && self->x->axes[axis].name &&
            strcmp(self->x->axes[axis].name, name) == 0)
            return axis;
    return -1;
}

/* Gives the name of an axis that has no place, or NULL. One of length 1 needs none. */
static const char *place_by_name(fitting *self) {
    self->view = sr_view_across(&self->operand->shape, self->x->shape.rank);
    for (int own = 0; own < self->operand->shape.rank; own++) {
        int axis = free_axis_called(self, self->operand->axes[own].name);
        if (axis >= 0)
            put(self, own, axis);
        else if (self->operand->shape.length[own] != 1)
            return self->operand->axes[own].name;
    }
    return NULL;
}

static sr_view pair_in_order(const fitting *self, uint32_t axes) {
    const sr_array unnamed = {.shape = self->operand->shape};
    return sr_pair_along(self->x, axes, self->placer->no_align ? &unnamed : self->operand);
}

static bool check_lengths(const fitting *self, const char *advice, sr_error *error) {
    for (int axis = 0; axis < self->x->shape.rank; axis++) {
        uint64_t length = self->view.shape.length[axis], wanted = self->x->shape.length[axis];
        if (length != 1 && length != wanted && wanted != SR_UNKNOWN)
            return misfit(self, advice, error);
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
    const uint32_t *reduced = self->placer->reduced;
    int places = 0, chosen = -1, last = -1;
    for (int start = 0; start < self->x->shape.rank; start++) {
        if (!equals_from(shape, &self->x->shape, start))
            continue;
        places++;
        last = start;
        chosen = reduced && *reduced == sr_first_axes(shape->rank) << start ? start : chosen;
    }
    if (!places)
        return misfit(self, "it must have the shape of neighbouring axes, or as many axes", error);
    if (places == 1 || sr_shape_elements(shape) == 1)
        chosen = last;
    else if (chosen < 0)
        return misfit(self, "it is ambiguous which axes it lies along, so give it all of them, with lengths of 1",
                      error);
    else if (!*self->placer->has_told) {
        sr_say(SR_NOTICE, "%s: its shape fits %s in several places; it is taken along the reduced axes",
               self->operand->title, self->x->title);
        *self->placer->has_told = true;
    }
    self->view = sr_view_across(shape, self->x->shape.rank);
    for (int own = 0; own < shape->rank; own++)
        put(self, own, chosen + own);
    return true;
}

/* x may go on streaming if its first length decides nothing, and so may another column of its table. */
static bool place(fitting *self, sr_error *error) {
    int rank = self->x->shape.rank;
    bool may_stream = self->operand->shape.rank == rank && sr_shape_unknown_axis(&self->x->shape) == 0;
    bool is_beside = may_stream && rank == 1 && self->x->table && self->x->table == self->operand->table;
    if ((!is_beside && !sr_array_find_length(self->operand, error)) ||
        (!may_stream && !sr_array_find_length(self->x, error)))
        return false;
    bool by_name = sr_lies_by_name(self->x, self->operand);
    const char *stray = by_name ? place_by_name(self) : NULL;
    if (by_name && !stray)
        return check_lengths(self, "axes of one name need one length", error);
    if (self->operand->shape.rank == rank) {
        self->view = pair_in_order(self, UINT32_MAX);
        return check_lengths(self, "each length must be the array's or 1", error);
    }
    return stray && !self->placer->no_align
               ? SR_FAIL(error,
                         "%s: %s does not fit %s, which has no axis '%s'; choose the arrays with --select, or give "
                         "--no-align",
                         self->operand->title, self->flag, self->x->title, stray)
               : place_among_neighbours(self, error);
}

/* Reverses the view along the axes whose coordinates call for that. */
static bool align(fitting *self, uint32_t exempt, sr_error *error) {
    sr_alignment alignment = {.view = self->view};
    bool aligned =
        self->placer->no_align ||
        (sr_align_coordinates(self->placer->store, self->x, self->operand, exempt, &alignment, error) &&
         sr_alignment_check(&alignment, self->x, self->operand, self->flag, error) &&
         sr_check_positions(self->placer->store, self->x, self->operand, &alignment.view, exempt, self->flag, error));
    self->view = alignment.view;
    return aligned;
}

sr_array *sr_place_broadcast(const sr_placer *placer, sr_array *operand, const char *flag, int filled,
                             sr_error *error) {
    fitting self = {placer->x, operand, flag, .placer = placer};
    if (!place(&self, error) || !align(&self, 0, error))
        return NULL;
    if (filled >= 0 && filled < self.view.shape.rank && self.view.shape.length[filled] == 1) {
        self.view.from[filled] = SR_NEW_AXIS;
        self.view.shape.length[filled] = self.x->shape.length[filled];
    }
    return sr_view_apply(placer->store, operand, &self.view, error);
}

/* False if it has no place. */
static bool place_pair(fitting *self) {
    const uint32_t *reduced = self->placer->reduced;
    int rank = self->operand->shape.rank;
    bool by_name = !self->placer->no_align && sr_lies_by_name(self->x, self->operand);
    if (by_name && !place_by_name(self))
        return true;
    if (rank != self->x->shape.rank && !(reduced && rank == __builtin_popcount(*reduced)))
        return false;
    self->view = pair_in_order(self, rank == self->x->shape.rank ? UINT32_MAX : *reduced);
    return true;
}

static sr_view without_new_axes(const sr_view *view) {
    sr_view own = {.slice = view->slice};
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (view->from[axis] != SR_NEW_AXIS) {
            own.reversed |= (view->reversed >> axis & 1) << own.shape.rank;
            own.from[own.shape.rank] = view->from[axis];
            own.shape.length[own.shape.rank++] = view->shape.length[axis];
        }
    return own;
}

sr_array *sr_place_paired(const sr_placer *placer, sr_array *operand, const char *flag, bool may_be_vector,
                          sr_error *error) {
    fitting self = {placer->x, operand, flag, .placer = placer};
    if (!self.x->axes)
        return operand;
    if (!sr_array_find_length(operand, error))
        return NULL;
    if (!place_pair(&self))
        return operand;
    uint32_t taken = 0;
    bool fits = true;
    for (int axis = 0; axis < self.x->shape.rank; axis++) {
        taken |= (uint32_t)(self.view.from[axis] != SR_NEW_AXIS) << axis;
        fits &= !(taken >> axis & 1) || self.view.shape.length[axis] == self.x->shape.length[axis];
    }
    if (!fits && operand->axes && !placer->no_align) {
        misfit(&self, "axes that pair need one length", error);
        return NULL;
    }
    if (!fits)
        return operand;
    if (!align(&self, sr_time_axes(self.x), error))
        return NULL;
    self.view.shape = self.x->shape;
    if (may_be_vector && placer->reduced && taken == *placer->reduced)
        self.view = without_new_axes(&self.view);
    return sr_view_apply(placer->store, operand, &self.view, error);
}
