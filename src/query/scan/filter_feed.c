#include "query/scan/filter_feed.h"

#include "core/plan/geometry.h"

enum { ALIGNMENT_SLACK = 512 }; /* for the pieces of one operand */

static size_t operand_count(const sr_filter_feed *self) {
    return self->item ? 1 + self->item->condition_count : 0;
}

static bool refuse_rows(const sr_filter_feed *self, const sr_array *operand, bool fewer) {
    return sr_columns_refuse(self->columns, self->item->array, operand, SR_WEIGHTS_SLOT, fewer);
}

static void find_dims(sr_fed_operand *operand, const sr_shape *shape) {
    uint32_t varying = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        varying |= (uint32_t)(operand->array->shape.length[axis] != 1) << axis;
    uint32_t rank = sr_broadcast_dims(shape, varying, operand->dims);
    operand->broadcast.rank = rank;
    operand->repeat = operand->dims[rank - 1].stride != 1 || rank > 2 ? 0 : rank == 2 ? operand->dims[0].length : 1;
}

static bool hold_whole(sr_filter_feed *self, sr_fed_operand *operand) {
    sr_pipeline *p = self->columns->pipeline;
    if (operand->held == operand->array)
        return true;
    sr_reader *reader = sr_pipeline_drain(p) ? sr_reader_open(operand->array, (sr_selection){0}, p->error) : NULL;
    bool loaded =
        reader && sr_pipeline_load(p, &operand->whole, reader, operand->array) && sr_reader_finish(reader, p->error);
    sr_reader_close(reader);
    operand->held = operand->array;
    return loaded;
}

static bool open_array(sr_filter_feed *self, sr_fed_operand *operand, sr_selection selection) {
    sr_array *x = self->item->array, *array = operand->array;
    sr_error *error = self->columns->pipeline->error;
    if (sr_shape_elements(&x->shape) == 0)
        return true;
    find_dims(operand, &x->shape);
    if (array->shape.rank && array->shape.length[0] != 1 && (!operand->repeat || selection.some_rows)) {
        if (!sr_array_find_length(array, error) || !sr_array_find_length(x, error))
            return false;
        if (array->shape.length[0] != x->shape.length[0])
            return refuse_rows(self, array, array->shape.length[0] < x->shape.length[0]);
    }
    if (!operand->repeat)
        return hold_whole(self, operand);
    if (operand->repeat == 1)
        return sr_columns_open(self->columns, (sr_scan_column){array, .slot = SR_WEIGHTS_SLOT}, &selection,
                               &operand->column);
    return (operand->reader = sr_reader_open(array, selection, error)) != NULL;
}

/* All of an operand but its elements. `x` stands in for that of a condition on the element itself. */
static bool describe(sr_filter_feed *self, sr_broadcast *operand, const sr_array *x, const sr_condition *condition) {
    sr_error *error = self->columns->pipeline->error;
    const sr_array *array = condition ? condition->array : self->item->weights, *values = array ? array : x;
    bool heeds_missing = !array || (condition ? condition->heeds_missing : self->item->weights_heed_missing);
    if (condition && !array && x->labels)
        return SR_FAIL(error, "%s: it is text; name it in --where, as in ':NAME!=VALUE'", values->title);
    *operand = (sr_broadcast){.dtype = values->dtype};
    operand->admits = condition && self->item->operand[SR_GROUP] && sr_shape_product(&values->shape, ~1U) == 1;
    return sr_missing_of(&operand->missing, values, heeds_missing ? &self->lists : NULL, error) &&
           (!condition || sr_set_condition(operand, values, condition, error));
}

static bool open_operand(sr_filter_feed *self, sr_fed_operand *operand, const sr_condition *condition,
                         sr_selection selection) {
    operand->array = condition ? condition->array : self->item->weights;
    operand->repeat = operand->elements_read = operand->window.size = 0;
    if (!describe(self, &operand->broadcast, self->item->array, condition))
        return false;
    self->admits |= operand->broadcast.admits;
    return !operand->array || open_array(self, operand, selection);
}

/* A mask can stand for them if they all admit or none does, and is worth it if it has fewer bytes. */
static bool is_worth_masking(const sr_filter_feed *self) {
    uint64_t bytes = 0;
    for (const sr_fed_operand *test = self->operands.at + 1; test < self->operands.at + operand_count(self); test++) {
        if (test->array && (test->repeat != 1 || test->broadcast.admits != self->admits))
            return false;
        bytes += test->array ? sr_dtype_size(test->broadcast.dtype) : 0;
    }
    return bytes > 1;
}

bool sr_filter_feed_open(sr_filter_feed *self, const sr_item *item, size_t members, sr_selection selection) {
    sr_error *error = self->columns->pipeline->error;
    const sr_fed_operand unused = {0};
    while (self->operands.count <= item->condition_count)
        if (!SR_PUSH(&self->operands, unused, error))
            return false;
    self->item = item;
    if (!SR_RESERVE(&self->sent, operand_count(self), error) || !SR_RESERVE(&self->own, operand_count(self), error))
        return false;
    for (size_t i = 0; i < operand_count(self); i++)
        if (!open_operand(self, &self->operands.at[i], i ? &item->conditions[i - 1] : NULL, selection))
            return false;
    self->tests_once = members > 1 && is_worth_masking(self);
    return true;
}

/* A list has at most a value for each two characters. x and y have one each. */
uint64_t sr_filter_feed_member_bytes(const sr_filter_feed *self) {
    uint64_t list = self->lists.text ? (strlen(self->lists.text) / 2 + 1) * sizeof(sr_number) : 0;
    return self->item ? sizeof(sr_filter) + (operand_count(self) + 2) * (list + sizeof(sr_broadcast)) : 0;
}

uint64_t sr_filter_feed_batch_bytes(const sr_filter_feed *self, uint64_t count) {
    uint64_t bytes = 2 * sr_filter_feed_member_bytes(self) + (self->tests_once ? count + ALIGNMENT_SLACK : 0);
    for (size_t i = 0; i < operand_count(self); i++) {
        const sr_fed_operand *operand = &self->operands.at[i];
        bytes += ALIGNMENT_SLACK + operand->broadcast.rank * sizeof(sr_dim);
        bytes += operand->repeat > 1 ? (count / operand->repeat + 2) * sr_dtype_size(operand->broadcast.dtype) : 0;
    }
    return bytes;
}

static bool send_list(sr_filter_feed *self, sr_missing *missing) {
    size_t size = missing->listed_count * sizeof(sr_number);
    return size == 0 || (missing->listed = sr_pipeline_put(self->columns->pipeline, missing->listed, size)) != NULL;
}

static const void *feed_repeated(sr_filter_feed *self, sr_fed_operand *operand, uint64_t done, uint64_t count) {
    sr_pipeline *p = self->columns->pipeline;
    sr_bytes *window = &operand->window;
    uint64_t size = sr_dtype_size(operand->broadcast.dtype), kept = done % operand->repeat ? size : 0, got;
    uint64_t wanted = sr_divide_up(done + count, operand->repeat) - operand->elements_read;
    if (kept)
        memmove(window->data, window->data + window->size - size, size);
    window->size = kept;
    if (!sr_bytes_extend(window, wanted * size, p->error) ||
        !sr_reader_read(operand->reader, window->data + kept, wanted, &got, p->error) ||
        (got < wanted && !refuse_rows(self, operand->array, true)))
        return NULL;
    operand->elements_read += got;
    p->outcome->profile.input_bytes += got * size;
    return sr_pipeline_put(p, window->data, window->size);
}

static bool feed_operand(sr_filter_feed *self, sr_fed_operand *operand, sr_broadcast *sent, uint64_t first,
                         uint64_t done, uint64_t count) {
    *sent = operand->broadcast;
    if (operand->array) {
        sent->first = operand->repeat ? done % operand->repeat : first;
        sent->data = operand->repeat == 0   ? operand->whole.at
                     : operand->repeat == 1 ? self->columns->list.at[operand->column].at
                                            : feed_repeated(self, operand, done, count);
        if (!sent->data ||
            !(sent->dims = sr_pipeline_put(self->columns->pipeline, operand->dims, sent->rank * sizeof(sr_dim))))
            return false;
    }
    return send_list(self, &sent->missing);
}

/* With the conditions in `own`. */
static const sr_filter *send_filter(sr_filter_feed *self, sr_filter filter) {
    sr_pipeline *p = self->columns->pipeline;
    filter.condition_count = (uint32_t)self->own.count;
    if (!send_list(self, &filter.x) || !send_list(self, &filter.y) ||
        (self->own.count && !(filter.conditions = sr_pipeline_put(p, self->own.at, SR_BYTES_OF(&self->own)))))
        return NULL;
    return sr_pipeline_put(p, &filter, sizeof filter);
}

static bool queue_mask(sr_filter_feed *self, uint64_t count) {
    static const sr_dim dense = {1, 1};
    sr_pipeline *p = self->columns->pipeline;
    self->own.count = 0;
    for (size_t i = 1; i < operand_count(self); i++)
        if (self->operands.at[i].array)
            self->own.at[self->own.count++] = self->sent.at[i];
    p->filling->masking = (sr_masking){send_filter(self, (sr_filter){.conditions = NULL}), .count = count,
                                       .mask = sr_pipeline_take(p, count)};
    self->mask = (sr_broadcast){
        .data = p->filling->masking.mask, .rank = 1, .dtype = SR_BOOL, .accepts = SR_ABOVE, .admits = self->admits};
    self->mask.missing.own = sr_number_of(SR_NAN);
    self->mask.dims = sr_pipeline_put(p, &dense, sizeof dense);
    return p->filling->masking.filter && self->mask.dims;
}

bool sr_filter_feed_next(sr_filter_feed *self, uint64_t first, uint64_t done, uint64_t count) {
    for (size_t i = 0; i < operand_count(self); i++)
        if ((i == 0 || self->operands.at[i].array) &&
            !feed_operand(self, &self->operands.at[i], &self->sent.at[i], first, done, count))
            return false;
    return !self->tests_once || queue_mask(self, count);
}

const sr_filter *sr_filter_feed_for(sr_filter_feed *self, const sr_item *item) {
    sr_error *error = self->columns->pipeline->error;
    const sr_array *y = item->operand[SR_WITH];
    sr_filter filter = {.weights = self->sent.at[0]};
    self->own.count = 0;
    if (self->tests_once)
        self->own.at[self->own.count++] = self->mask;
    for (size_t i = 0; i < item->condition_count; i++) {
        sr_broadcast *test = &self->own.at[self->own.count];
        const sr_condition *condition = &item->conditions[i];
        *test = condition->array ? self->sent.at[1 + i] : (sr_broadcast){0};
        if (!condition->array && (!describe(self, test, item->array, condition) || !send_list(self, &test->missing)))
            return NULL;
        self->own.count += !condition->array || !self->tests_once;
    }
    if (!sr_missing_of(&filter.x, item->array, &self->lists, error) ||
        (y && !sr_missing_of(&filter.y, y, &self->lists, error)))
        return NULL;
    return send_filter(self, filter);
}

bool sr_filter_feed_finish(sr_filter_feed *self) {
    sr_error *error = self->columns->pipeline->error;
    for (size_t i = 0; i < operand_count(self); i++) {
        const sr_fed_operand *operand = &self->operands.at[i];
        uint64_t extra, got;
        if (!operand->reader)
            continue;
        if (!sr_reader_read(operand->reader, &extra, 1, &got, error))
            return false;
        if (got ? !refuse_rows(self, operand->array, false) : !sr_reader_finish(operand->reader, error))
            return false;
    }
    return true;
}

void sr_filter_feed_close(sr_filter_feed *self) {
    for (size_t i = 0; i < operand_count(self); i++) {
        sr_reader_close(self->operands.at[i].reader);
        self->operands.at[i].reader = NULL;
    }
    self->item = NULL;
    self->admits = self->tests_once = false;
}

void sr_filter_feed_free(sr_filter_feed *self) {
    for (size_t i = 0; i < self->operands.count; i++) {
        sr_bytes_free(&self->operands.at[i].window);
        sr_buffer_free(self->columns->pipeline->backend, &self->operands.at[i].whole);
    }
    SR_FREE(&self->operands);
    SR_FREE(&self->sent);
    SR_FREE(&self->own);
    sr_missing_lists_free(&self->lists);
}
