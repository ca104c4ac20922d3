#include "query/order/input.h"

static sr_array *slot_array(const sr_input *self, size_t slot) {
    return *sr_item_slot((sr_item *)self->item, slot);
}

static bool choose_rows(const sr_input *self, const sr_request *request, sr_selection *selection, sr_error *error) {
    sr_array *x = self->item->array;
    bool is_broadcast = false;
    for (size_t i = 0; i < self->item->condition_count; i++)
        is_broadcast |= self->item->conditions[i].array != NULL;
    sr_array *offsets = self->item->operand[SR_OFFSETS];
    if (offsets && offsets->parts && !(sr_array_find_length(x, error) && sr_array_find_length(offsets, error)))
        return false;
    if (self->streams && (is_broadcast || (request->shards && sr_array_reads_twice(x))) &&
        !sr_array_find_length(x, error))
        return false;
    if (!request->shards)
        return true;
    if (x->shape.rank == 0)
        return SR_FAIL(error, "%s: a single value has no rows to cut", x->title);
    if (sr_shape_unknown_axis(&x->shape) >= 0)
        return SR_FAIL(error, "%s: --shard needs the row count; give the whole --shape", x->title);
    *selection = (sr_selection){.some_rows = true,
                                .first_row = sr_shard_start(x->shape.length[0], request->shard, request->shards),
                                .end_row = sr_shard_start(x->shape.length[0], request->shard + 1, request->shards)};
    return true;
}

static bool hold_arrays(sr_input *self, sr_selection selection, sr_error *error) {
    size_t slots = sr_item_slots(self->item);
    if (!sr_held_open(&self->x, self->item->array, selection, error))
        return false;
    for (size_t slot = 0; slot < slots; slot++)
        if (slot_array(self, slot) &&
            !sr_held_open(self->slots[slot], slot_array(self, slot), (sr_selection){0}, error))
            return false;
    if (self->streams)
        self->x.shape = self->item->array->shape;
    else if (!sr_held_fill(&self->x, error))
        return false;
    for (size_t slot = 0; slot < slots; slot++)
        if (slot_array(self, slot) && !sr_held_fill(self->slots[slot], error))
            return false;
    return true;
}

/* Joins neighbouring axes along which the operand varies, and those along which it does not. */
static void fit(sr_test *test, const sr_shape *own, const sr_shape *shape) {
    uint32_t rank = 0;
    uint64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        bool varies = own->length[axis] != 1;
        if (rank == 0 || varies != (test->dims[rank - 1].stride != 0))
            test->dims[rank++] = (sr_dim){1, varies ? stride : 0};
        test->dims[rank - 1].length *= shape->length[axis];
        stride *= own->length[axis];
    }
    test->broadcast.rank = rank ? rank : 1;
    test->broadcast.dims = test->dims;
}

static bool prepare_test(sr_input *self, sr_worker *worker, size_t i) {
    const sr_condition *condition = &self->item->conditions[i];
    const sr_held *held = condition->array ? self->slots[SR_CONDITION_SLOT + i] : &self->x;
    const sr_shape *shape = &self->x.shape;
    sr_test *test = &self->tests[i];
    if (!condition->array && held->array->labels)
        return SR_FAIL(worker->error, "%s: it is text; name it in --where, as in ':NAME!=VALUE'", held->array->title);
    if (shape->rank && held->shape.length[0] != 1 && held->shape.length[0] != shape->length[0])
        return SR_FAIL(worker->error, "%s: it does not fit %s (shape %s), because it has %s rows", held->array->title,
                       self->item->array->title, sr_shape_spell(shape).text,
                       held->shape.length[0] < shape->length[0] ? "fewer" : "more");
    test->broadcast = (sr_broadcast){.data = condition->array ? held->data : NULL,
                                     .dtype = held->array->dtype,
                                     .admits = sr_shape_product(&held->shape, ~1U) == 1};
    fit(test, &held->shape, shape);
    bool heeds_missing = condition->heeds_missing || !condition->array;
    return sr_missing_of(&test->broadcast.missing, held->array, heeds_missing ? &worker->lists : NULL, worker->error) &&
           sr_set_condition(&test->broadcast, condition, worker->error);
}

/* A total may have many thousand inputs, so each holds no more than it uses. */
static bool allocate(sr_input *self, sr_error *error) {
    size_t slots = sr_item_slots(self->item);
    if (!(self->slots = sr_new(slots, sizeof(sr_held *), error)))
        return false;
    for (size_t slot = 0; slot < slots; slot++)
        if (slot_array(self, slot) && !(self->slots[slot] = sr_new(1, sizeof(sr_held), error)))
            return false;
    return (self->conditions = sr_new(self->item->condition_count, sizeof *self->conditions, error)) != NULL;
}

bool sr_input_open(sr_input *self, sr_worker *worker) {
    const sr_array *x = self->item->array;
    sr_error *error = worker->error;
    sr_selection selection = {0};
    if ((!self->slots && !allocate(self, error)) ||
        (!self->tests && !(self->tests = sr_new(self->item->condition_count, sizeof *self->tests, error))) ||
        !choose_rows(self, worker->request, &selection, error) ||
        (!x->labels && !sr_missing_check(&worker->lists, x, error)) ||
        !sr_missing_of(&self->missing, x, &worker->lists, error) || !hold_arrays(self, selection, error))
        return false;
    self->data = self->x.data;
    self->first = selection.some_rows ? selection.first_row * sr_shape_product(&x->shape, ~1U) : 0;
    for (size_t i = 0; i < self->item->condition_count; i++)
        if (!prepare_test(self, worker, i))
            return false;
    return true;
}

void sr_input_rest(sr_input *self) {
    sr_held_rest(&self->x);
    for (size_t slot = 0; self->slots && slot < sr_item_slots(self->item); slot++)
        if (self->slots[slot])
            sr_held_rest(self->slots[slot]);
    free(self->tests);
    self->tests = NULL;
}

void sr_input_free(sr_input *self) {
    sr_held_free(&self->x);
    for (size_t slot = 0; self->slots && slot < sr_item_slots(self->item); slot++) {
        if (self->slots[slot])
            sr_held_free(self->slots[slot]);
        free(self->slots[slot]);
    }
    free(self->slots);
    free(self->tests);
    free(self->conditions);
}

sr_item sr_input_item(sr_input *self) {
    sr_item item = *self->item;
    for (size_t i = 0; i < item.condition_count; i++)
        self->conditions[i] = item.conditions[i];
    item.conditions = self->conditions;
    item.array = sr_held_array(&self->x);
    for (size_t slot = 0; slot < sr_item_slots(&item); slot++)
        *sr_item_slot(&item, slot) = self->slots[slot] ? sr_held_array(self->slots[slot]) : NULL;
    return item;
}

bool sr_input_is_plain(const sr_input *self, const sr_form *form) {
    const sr_array *x = self->item->array;
    return !self->item->condition_count && !x->has_missing && !self->missing.listed_count && !form->refines &&
           form->dtype == x->dtype;
}

/* As sr_passes, but with no branch that depends on how the value stands. */
SR_INLINE bool passes(const sr_test *test, sr_number x, uint64_t at) {
    const sr_broadcast *broadcast = &test->broadcast;
    x = broadcast->data ? sr_load_broadcast(broadcast, at) : x;
    if (SR_RARELY(x.low != 0 || broadcast->value.low != 0))
        return sr_passes(broadcast, x);
    double own = broadcast->is_absolute ? fabs(x.high) : x.high, bound = broadcast->value.high;
    int stands = (own < bound) * SR_BELOW + (own == bound) * SR_SAME + (own > bound) * SR_ABOVE;
    return !sr_is_missing(&broadcast->missing, x) && (uint32_t)stands & broadcast->accepts;
}

SR_INLINE void copy_strided(void *to, const void *from, uint32_t size, uint64_t stride, uint64_t count) {
    for (uint64_t i = 0; i < count; i++)
        memcpy((char *)to + i * size, (const char *)from + i * stride * size, size);
}

static void copy_elements(void *to, const void *from, uint32_t size, uint64_t stride, uint64_t count) {
    if (size == 8)
        copy_strided(to, from, 8, stride, count);
    else if (size == 4)
        copy_strided(to, from, 4, stride, count);
    else if (size == 2)
        copy_strided(to, from, 2, stride, count);
    else
        copy_strided(to, from, 1, stride, count);
}

/* False if it has no part in a refinement. */
static bool convert(const sr_form *form, sr_number x, void *to) {
    if (form->refines) {
        x = form->absolute ? sr_size_of(x) : x;
        *(double *)to = x.low + 0.0;
        return x.high == form->high;
    }
    if (form->dtype == SR_F64)
        *(double *)to = x.high;
    else if (form->dtype == SR_F32)
        *(float *)to = (float)x.high;
    else
        *(uint64_t *)to = (uint64_t)sr_number_to_integer(x);
    return true;
}

/* It works on copies, which the stores cannot alias. */
SR_INLINE uint64_t choose(const sr_input *self, const sr_form *form, sr_dtype dtype, bool converts, uint64_t at,
                          uint64_t stride, uint64_t count, char *to) {
    const uint32_t size = sr_dtype_size(dtype), picked_size = converts ? sr_dtype_size(form->dtype) : size;
    const char *from = self->data + (at - self->first) * size;
    const sr_missing missing = self->missing;
    const sr_test *tests = self->tests;
    const size_t test_count = self->item->condition_count;
    uint64_t picked = 0;
    for (uint64_t i = 0; i < count; i++) {
        sr_number x = sr_load(dtype, from, i * stride);
        bool takes_part = !sr_is_missing(&missing, x);
        for (size_t k = 0; k < test_count; k++)
            takes_part &= passes(&tests[k], x, at + i * stride);
        if (converts)
            takes_part &= convert(form, x, to + picked * picked_size);
        else
            memcpy(to + picked * size, from + i * stride * size, size);
        picked += takes_part;
    }
    return picked;
}

uint64_t sr_input_pick(const sr_input *self, const sr_form *form, uint64_t at, uint64_t stride, uint64_t count,
                       void *to) {
    const sr_dtype dtype = self->item->array->dtype;
    const uint32_t size = sr_dtype_size(dtype);
    if (sr_input_is_plain(self, form)) {
        copy_elements(to, self->data + (at - self->first) * size, size, stride, count);
        return count;
    }
    if (form->dtype != dtype || form->refines)
        return choose(self, form, dtype, true, at, stride, count, to);
    if (dtype == SR_F32)
        return choose(self, form, SR_F32, false, at, stride, count, to);
    if (dtype == SR_F64)
        return choose(self, form, SR_F64, false, at, stride, count, to);
    return choose(self, form, dtype, false, at, stride, count, to);
}

bool sr_input_admits(const sr_input *self, uint64_t at) {
    for (const sr_test *test = self->tests; test < self->tests + self->item->condition_count; test++)
        if (test->broadcast.admits && !passes(test, sr_load_any(self->item->array->dtype, self->data, at), at))
            return false;
    return true;
}
