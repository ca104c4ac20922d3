#include "query/scan/filter_feed.h"

enum { ALIGNMENT_SLACK = 512 }; /* for the pieces of one operand */

static size_t operand_count(const sr_filter_feed *self) {
    return self->item ? 1 + self->item->condition_count : 0;
}

static bool refuse_rows(const sr_filter_feed *self, const sr_array *operand, bool fewer) {
    return SR_FAIL(self->pipeline->error, "%s: it does not fit %s (shape %s), because it has %s rows", operand->title,
                   self->item->array->title, sr_shape_spell(&self->item->array->shape).text, fewer ? "fewer" : "more");
}

/* Joins neighbouring axes along which it varies, and those along which it does not. */
static void find_dims(sr_fed_operand *operand, const sr_shape *shape) {
    uint32_t rank = 0;
    uint64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        uint64_t length = shape->length[axis];
        bool varies = operand->array->shape.length[axis] != 1;
        if (length == 1 && !varies)
            continue;
        if (rank == 0 || varies != (operand->dims[rank - 1].stride != 0))
            operand->dims[rank++] = (sr_dim){1, varies ? stride : 0};
        operand->dims[rank - 1].length = sr_times(operand->dims[rank - 1].length, length);
        stride = varies ? sr_times(stride, length) : stride;
    }
    if (rank == 0)
        operand->dims[rank++] = (sr_dim){1, 1};
    operand->broadcast.rank = rank;
    operand->repeat = operand->dims[rank - 1].stride != 1 || rank > 2 ? 0 : rank == 2 ? operand->dims[0].length : 1;
}

static bool hold_whole(sr_filter_feed *self, sr_fed_operand *operand) {
    sr_pipeline *p = self->pipeline;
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
    sr_error *error = self->pipeline->error;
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
    return (operand->reader = sr_reader_open(array, selection, error)) != NULL;
}

static bool open_operand(sr_filter_feed *self, sr_fed_operand *operand, sr_array *array, bool heeds_missing,
                         sr_selection selection) {
    const sr_array *values = array ? array : self->item->array;
    operand->array = array;
    operand->broadcast = (sr_broadcast){.dtype = values->dtype};
    operand->repeat = operand->elements_read = operand->window.size = 0;
    return sr_missing_of(&operand->broadcast.missing, values, heeds_missing || !array ? &self->lists : NULL,
                         self->pipeline->error) &&
           (!array || open_array(self, operand, selection));
}

static bool open_condition(sr_filter_feed *self, sr_fed_operand *operand, const sr_condition *condition,
                           sr_selection selection) {
    const sr_array *values = condition->array ? condition->array : self->item->array;
    if (!open_operand(self, operand, condition->array, condition->heeds_missing, selection))
        return false;
    operand->broadcast.admits = self->item->operand[SR_GROUP] && sr_shape_product(&values->shape, ~1U) == 1;
    self->admits |= operand->broadcast.admits;
    return sr_set_condition(&operand->broadcast, condition, self->pipeline->error);
}

bool sr_filter_feed_open(sr_filter_feed *self, const sr_item *item, sr_selection selection) {
    sr_error *error = self->pipeline->error;
    const sr_array *y = item->operand[SR_WITH];
    const sr_fed_operand unused = {0};
    while (self->operands.count <= item->condition_count)
        if (!SR_PUSH(&self->operands, unused, error))
            return false;
    self->item = item;
    self->y = (sr_missing){0};
    if (!SR_RESERVE(&self->sent, operand_count(self), error) ||
        !sr_missing_of(&self->x, item->array, &self->lists, error) ||
        (y && !sr_missing_of(&self->y, y, &self->lists, error)) ||
        !open_operand(self, self->operands.at, item->weights, item->weights_heed_missing, selection))
        return false;
    for (size_t i = 0; i < item->condition_count; i++)
        if (!open_condition(self, &self->operands.at[1 + i], &item->conditions[i], selection))
            return false;
    return true;
}

uint64_t sr_filter_feed_element_bytes(const sr_filter_feed *self) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < operand_count(self); i++)
        bytes += self->operands.at[i].repeat == 1 ? sr_dtype_size(self->operands.at[i].broadcast.dtype) : 0;
    return bytes;
}

uint64_t sr_filter_feed_extra_bytes(const sr_filter_feed *self, uint64_t count) {
    uint64_t bytes = self->item ? ((uint64_t)self->x.listed_count + self->y.listed_count) * sizeof(sr_number) : 0;
    for (size_t i = 0; i < operand_count(self); i++) {
        const sr_fed_operand *operand = &self->operands.at[i];
        bytes += ALIGNMENT_SLACK + sizeof(sr_broadcast) + operand->broadcast.rank * sizeof(sr_dim) +
                 operand->broadcast.missing.listed_count * sizeof(sr_number);
        bytes += operand->repeat > 1 ? (count / operand->repeat + 2) * sr_dtype_size(operand->broadcast.dtype) : 0;
    }
    return bytes;
}

static bool send_list(sr_filter_feed *self, sr_missing *missing) {
    size_t size = missing->listed_count * sizeof(sr_number);
    return size == 0 || (missing->listed = sr_pipeline_put(self->pipeline, missing->listed, size)) != NULL;
}

static const void *feed_alongside(sr_filter_feed *self, sr_fed_operand *operand, uint64_t count) {
    uint64_t got = count;
    const void *data = sr_pipeline_feed(self->pipeline, operand->reader, operand->array, &got);
    return data && (got == count || refuse_rows(self, operand->array, true)) ? data : NULL;
}

static const void *feed_repeated(sr_filter_feed *self, sr_fed_operand *operand, uint64_t done, uint64_t count) {
    sr_pipeline *p = self->pipeline;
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
                     : operand->repeat == 1 ? feed_alongside(self, operand, count)
                                            : feed_repeated(self, operand, done, count);
        if (!sent->data || !(sent->dims = sr_pipeline_put(self->pipeline, operand->dims, sent->rank * sizeof(sr_dim))))
            return false;
    }
    return send_list(self, &sent->missing);
}

const sr_filter *sr_filter_feed_next(sr_filter_feed *self, uint64_t first, uint64_t done, uint64_t count) {
    sr_broadcast *sent = self->sent.at;
    for (size_t i = 0; i < operand_count(self); i++)
        if (!feed_operand(self, &self->operands.at[i], &sent[i], first, done, count))
            return NULL;
    sr_filter filter = {self->x, self->y, sent[0], NULL, (uint32_t)self->item->condition_count};
    if (!send_list(self, &filter.x) || !send_list(self, &filter.y) ||
        (filter.condition_count &&
         !(filter.conditions = sr_pipeline_put(self->pipeline, sent + 1, filter.condition_count * sizeof *sent))))
        return NULL;
    return sr_pipeline_put(self->pipeline, &filter, sizeof filter);
}

bool sr_filter_feed_finish(sr_filter_feed *self) {
    sr_error *error = self->pipeline->error;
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
    self->admits = false;
}

void sr_filter_feed_free(sr_filter_feed *self) {
    for (size_t i = 0; i < self->operands.count; i++) {
        sr_bytes_free(&self->operands.at[i].window);
        sr_buffer_free(self->pipeline->backend, &self->operands.at[i].whole);
    }
    SR_FREE(&self->operands);
    SR_FREE(&self->sent);
    sr_missing_lists_free(&self->lists);
}
