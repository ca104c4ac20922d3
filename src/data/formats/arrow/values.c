#include "data/formats/arrow/values.h"

#include "data/formats/table/dictionary.h"
#include "data/formats/table/stored_values.h"

/* Slots `first` to `first` + `count` - 1 of a field, and of the structs around it. */
typedef struct {
    sr_page_job *job;
    const sr_arrow_batch *batch;
    uint64_t first, count;
    int scratch;    /* for the next */
    uint8_t *valid; /* NULL while none may be null */
} slots;

/* Of a field's buffer, which has `size` bytes for each slot and `more` after the last. */
static const uint8_t *load(const slots *self, const sr_arrow_field *field, size_t buffer, uint64_t size, uint64_t more,
                           void *place) {
    return sr_arrow_load(self->job, self->batch, sr_arrow_first_buffer(self->batch, field) + buffer,
                         sr_times(self->first, size), sr_min(sr_times(self->count, size), INT64_MAX) + more, place,
                         SR_SCRATCH_VALUES);
}

/* A byte for each slot's bit. */
static uint8_t *load_bits(const slots *self, const sr_arrow_field *field, size_t buffer) {
    const unsigned skipped = self->first % 8;
    const uint8_t *bits = sr_arrow_load(self->job, self->batch, sr_arrow_first_buffer(self->batch, field) + buffer,
                                        self->first / 8, sr_divide_up(skipped + self->count, 8), NULL, SR_SCRATCH_BITS);
    uint8_t *bytes = bits ? sr_page_scratch(self->job, SR_SCRATCH_EXPANDED, self->count) : NULL;
    if (bytes)
        sr_expand_bits(bytes, bits, skipped, self->count);
    return bytes;
}

static bool allow_nulls(slots *self) {
    if (!self->valid && (self->valid = sr_page_scratch(self->job, self->scratch, self->count)))
        memset(self->valid, 1, self->count);
    return self->valid != NULL;
}

static bool take_nulls(slots *self, const sr_arrow_field *field) {
    const sr_arrow_node node = self->batch->nodes[field->node];
    if (self->first > node.length || self->count > node.length - self->first)
        return sr_page_damaged(self->job, "a field has too few values");
    if (!self->count || field->layout == SR_ARROW_OPAQUE || (!node.nulls && field->layout != SR_ARROW_NULLS))
        return true;
    if (!allow_nulls(self))
        return false;
    if (field->layout == SR_ARROW_NULLS)
        return memset(self->valid, 0, self->count) != NULL;
    const uint8_t *own = load_bits(self, field, 0);
    for (uint64_t at = 0; own && at < self->count; at += sizeof(uint64_t))
        *(uint64_t *)(self->valid + at) &= *(const uint64_t *)(own + at);
    return own != NULL;
}

static bool is_valid(const slots *self, uint64_t i) {
    return !self->valid || self->valid[i];
}

SR_INLINE uint64_t number_at(uint32_t size, const uint8_t *numbers, uint64_t i, bool is_signed) {
    uint64_t bits = 0, sign = (uint64_t)is_signed << (8 * size - 1);
    memcpy(&bits, numbers + i * size, size);
    return (bits ^ sign) - sign;
}

/* Where each slot's items or bytes start, and the last one's end. */
static uint64_t *load_offsets(const slots *self, const sr_arrow_field *field, int scratch) {
    const bool is_fixed = field->layout == SR_ARROW_FIXED_LIST;
    const uint8_t *stored = is_fixed ? NULL : load(self, field, 1, field->width, field->width, NULL);
    uint64_t *offsets = is_fixed || stored ? sr_page_scratch(self->job, scratch, sr_times(self->count + 1, 8)) : NULL;
    bool rise = true;
    for (uint64_t i = 0; offsets && i <= self->count; i++) {
        offsets[i] =
            is_fixed ? sr_times(self->first + i, field->width) : SR_BY_SIZE(field->width, number_at, stored, i, true);
        rise &= offsets[i] <= INT64_MAX && (!i || offsets[i] >= offsets[i - 1]);
    }
    return rise || sr_page_damaged(self->job, "its offsets do not rise") ? offsets : NULL;
}

static bool add_text(const slots *self, const uint8_t *text, uint64_t length, uint32_t *element) {
    return (length <= INT32_MAX || SR_FAIL(self->job->error, "a text is past the limit of 2 GiB")) &&
           sr_convert_values(self->job, (sr_stored_type){SR_STORED_TEXT, (uint32_t)length}, text, NULL, 1, element);
}

static bool decode_bytes(const slots *self, const sr_arrow_field *field, uint32_t *elements) {
    const uint64_t *offsets = load_offsets(self, field, SR_SCRATCH_PLACES);
    const uint8_t *text = offsets ? sr_arrow_load(self->job, self->batch, sr_arrow_first_buffer(self->batch, field) + 2,
                                                  *offsets, offsets[self->count] - *offsets, NULL, SR_SCRATCH_TEXT)
                                  : NULL;
    for (uint64_t i = 0; text && i < self->count; i++)
        if (is_valid(self, i) &&
            !add_text(self, text + (offsets[i] - *offsets), offsets[i + 1] - offsets[i], &elements[i]))
            return false;
    return text != NULL;
}

/* Puts the buffers of a field of views end to end, and gives where each starts, and the last one ends. */
static const uint64_t *load_viewed(const slots *self, const sr_arrow_field *field, size_t buffers) {
    sr_page_job *job = self->job;
    const size_t first = sr_arrow_first_buffer(self->batch, field) + 2;
    uint64_t *starts = sr_page_scratch(job, SR_SCRATCH_PLACES, (buffers + 1) * sizeof *starts), size;
    if (!starts)
        return NULL;
    *starts = 0;
    for (size_t i = 0; i < buffers; starts[i + 1] = starts[i] + size, i++) {
        uint8_t *all = sr_arrow_buffer_size(job, self->batch, first + i, &size)
                           ? sr_page_scratch(job, SR_SCRATCH_TEXT, starts[i] + size)
                           : NULL;
        const uint8_t *own =
            all ? sr_arrow_load(job, self->batch, first + i, 0, size, all + starts[i], SR_SCRATCH_VALUES) : NULL;
        if (!own)
            return NULL;
        memmove(all + starts[i], own, size);
    }
    return starts;
}

/* A view is a length, and then either the text, or its start, its buffer and its place there. */
static bool decode_views(const slots *self, const sr_arrow_field *field, uint32_t *elements) {
    enum { VIEW_BYTES = 16, MOST_INLINE = 12 };
    const size_t *added = &self->batch->added_buffers[field->views_before], buffers = added[1] - added[0];
    const uint64_t *starts = load_viewed(self, field, buffers);
    const uint8_t *view = starts ? load(self, field, 1, VIEW_BYTES, 0, NULL) : NULL;
    const uint8_t *all = (const uint8_t *)self->job->scratch[SR_SCRATCH_TEXT].data;
    for (uint64_t i = 0; view && i < self->count; i++, view += VIEW_BYTES) {
        uint64_t length = number_at(4, view, 0, false), buffer = number_at(4, view, 2, false),
                 place = number_at(4, view, 3, false);
        if (!is_valid(self, i))
            continue;
        if (length > MOST_INLINE && (buffer >= buffers || place + length > starts[buffer + 1] - starts[buffer]))
            return sr_page_damaged(self->job, "a text lies outside its buffer");
        if (!add_text(self, length > MOST_INLINE ? all + starts[buffer] + place : view + 4, length, &elements[i]))
            return false;
    }
    return view != NULL;
}

/* That of a null becomes 0. */
SR_INLINE void narrow_indices(uint32_t size, const slots *self, const uint8_t *stored, bool is_signed,
                              uint32_t *indices) {
    for (uint64_t i = 0, count = self->count; i < count; i++)
        indices[i] = (uint32_t)sr_min(number_at(size, stored, i, is_signed), UINT32_MAX) & -(uint32_t)is_valid(self, i);
}

static bool decode_indices(slots *self, const sr_arrow_field *field, void *elements) {
    const sr_arrow_dictionary *own = &self->batch->dictionaries[((const sr_arrow_column *)self->job->column)->slot];
    if (self->valid && !memchr(self->valid, 1, self->count))
        return true;
    if (!own->dictionary)
        return SR_FAIL(self->job->error, "no dictionary comes before its rows; if it is an Arrow file, do not pipe it");
    const uint8_t *stored = load(self, field, 1, field->width, 0, NULL);
    uint32_t *indices = stored ? sr_page_scratch(self->job, SR_SCRATCH_PLACES, self->count * sizeof *indices) : NULL;
    if (!indices)
        return false;
    SR_BY_SIZE(field->width, narrow_indices, self, stored, field->is_signed, indices);
    if (!sr_dictionary_look_up(self->job, own->dictionary, own->entries, indices, self->count, elements) ||
        (own->has_nulls && !allow_nulls(self)))
        return false;
    for (uint64_t i = 0; own->has_nulls && i < self->count; i++)
        self->valid[i] &= (uint8_t)own->dictionary->valid.data[indices[i]];
    return true;
}

static bool decode_fixed(const slots *self, const sr_arrow_field *field, void *elements) {
    const sr_paged_column *column = self->job->column;
    const uint8_t *stored = column->type.dtype == SR_BOOL
                                ? load_bits(self, field, 1)
                                : load(self, field, 1, field->stored.size, 0,
                                       sr_is_stored_as_elements(column, field->stored) ? elements : NULL);
    const sr_stored_type type = column->type.dtype == SR_BOOL ? (sr_stored_type){SR_STORED_PLAIN, 1} : field->stored;
    return stored && sr_convert_values(self->job, type, stored, self->valid, self->count, elements);
}

/* Of a path of structs that ends in a leaf; or for SR_READ_NULLS, in anything. */
static bool decode_path(slots *self, const sr_arrow_field *field, const sr_arrow_field *last, void *elements) {
    for (; field <= last; field++)
        if (!take_nulls(self, field))
            return false;
    if (!self->count)
        return true;
    if (last->layout == SR_ARROW_INDICES)
        return decode_indices(self, last, elements);
    if (self->job->column->reading == SR_READ_NULLS)
        return memset(elements, 0, self->count) != NULL;
    if (last->layout == SR_ARROW_FIXED)
        return decode_fixed(self, last, elements);
    return (last->layout == SR_ARROW_BYTES ? decode_bytes : decode_views)(self, last, elements);
}

static bool put_path(slots *self, const sr_arrow_field *field, const sr_arrow_field *last) {
    void *elements = sr_page_room(self->job, self->count);
    if (!elements || !decode_path(self, field, last, elements))
        return false;
    sr_page_finish(self->job, elements, self->valid, self->count);
    return true;
}

/* A null list may have items of its own, and becomes a row of nulls. */
static bool put_rows_apart(const slots *rows, const uint64_t *offsets, slots *items) {
    sr_page_job *job = rows->job;
    const sr_arrow_column *column = (const sr_arrow_column *)job->column;
    const uint64_t size = sr_dtype_size(job->column->type.dtype),
                   length = job->column->length == SR_UNKNOWN ? 0 : job->column->length;
    char *all = sr_page_scratch(job, SR_SCRATCH_ITEMS, sr_times(items->count, size));
    if (!all || !decode_path(items, &column->path[column->list + 1], &column->path[column->depth - 1], all))
        return false;
    uint8_t *none = sr_page_scratch(job, SR_SCRATCH_EXPANDED, length);
    for (uint64_t row = 0; none && row < rows->count; row++) {
        const uint64_t at = offsets[row] - *offsets,
                       count = rows->valid[row] ? offsets[row + 1] - offsets[row] : length;
        void *elements = sr_page_room(job, count);
        if (!elements)
            return false;
        if (rows->valid[row])
            sr_page_finish(job, memcpy(elements, all + at * size, count * size),
                           items->valid ? items->valid + at : NULL, count);
        else
            sr_page_finish(job, elements, memset(none, 0, length), count);
    }
    return none != NULL;
}

static bool put_lists(slots *rows) {
    const sr_arrow_column *column = (const sr_arrow_column *)rows->job->column;
    sr_list_lengths *lists = &rows->job->output->found.lists;
    for (size_t i = 0; i <= column->list; i++)
        if (!take_nulls(rows, &column->path[i]))
            return false;
    const uint64_t *offsets = load_offsets(rows, &column->path[column->list], SR_SCRATCH_LISTS);
    if (!offsets)
        return false;
    for (uint64_t row = 0; row < rows->count; row++) {
        sr_lists_start_row(lists, !is_valid(rows, row));
        sr_lists_add_items(lists, is_valid(rows, row) ? offsets[row + 1] - offsets[row] : 0);
    }
    sr_lists_end_row(lists);
    slots items = {rows->job, rows->batch, *offsets, offsets[rows->count] - *offsets,
                   .scratch = SR_SCRATCH_VALID_ITEMS};
    if (!sr_lists_fit(&column->column, lists))
        return true;
    return rows->valid && memchr(rows->valid, 0, rows->count)
               ? put_rows_apart(rows, offsets, &items)
               : put_path(&items, &column->path[column->list + 1], &column->path[column->depth - 1]);
}

bool sr_arrow_decode_rows(sr_page_job *job, const sr_arrow_batch *batch, uint64_t first, uint64_t count) {
    const sr_arrow_column *column = (const sr_arrow_column *)job->column;
    slots rows = {job, batch, first, count, .scratch = SR_SCRATCH_VALID_ROWS};
    if (batch->nodes[column->path->node].length != batch->rows)
        return sr_page_damaged(job, "it has not as many rows as its batch");
    if (job->column->type.is_list && job->column->reading == SR_READ_VALUES)
        return put_lists(&rows);
    return put_path(&rows, column->path, &column->path[sr_min(column->list, column->depth - 1)]);
}

/* Other threads may be reading the old entries, so those must not move. */
static bool make_room(sr_arrow_column *column, uint64_t entries, bool is_delta, sr_error *error) {
    sr_dictionary *old = column->dictionary;
    const size_t size = sr_dtype_size(sr_page_dtype(&column->column)), kept = is_delta && old ? old->valid.size : 0;
    if (kept && kept + entries <= sr_min(old->valid.capacity, old->elements.capacity / size))
        return true;
    sr_dictionary *next = column->dictionary = sr_dictionary_new(error);
    bool is_made = next && sr_bytes_reserve(&next->elements, (2 * kept + entries) * size, error) &&
                   sr_bytes_reserve(&next->valid, 2 * kept + entries, error) &&
                   (!kept || (sr_bytes_append(&next->elements, old->elements.data, kept * size, error) &&
                              sr_bytes_append(&next->valid, old->valid.data, kept, error)));
    column->dictionary_has_nulls &= kept > 0;
    sr_dictionary_release(old);
    return is_made;
}

static bool add_entries(sr_arrow_column *column, slots *entries) {
    sr_dictionary *dictionary = column->dictionary;
    sr_page_job *job = entries->job;
    const uint64_t count = entries->count, bytes = count * sr_dtype_size(sr_page_dtype(job->column));
    void *elements = memset(dictionary->elements.data + dictionary->elements.size, 0, bytes);
    if (!decode_path(entries, &column->entries, &column->entries, elements) || !allow_nulls(entries) ||
        !sr_texts_number(&job->output->texts, job->column->table->labels, elements, count, job->error))
        return false;
    dictionary->elements.size += bytes;
    column->dictionary_has_nulls |= memchr(entries->valid, 0, count) != NULL;
    return sr_bytes_append(&dictionary->valid, entries->valid, count, job->error);
}

bool sr_arrow_take_dictionary(sr_arrow_column *column, const sr_arrow_batch *batch, bool is_delta, sr_error *error) {
    sr_page_output output = {0};
    sr_page_job job = {&column->column, &output, .error = error};
    slots entries = {&job, batch, 0, batch->rows, .scratch = SR_SCRATCH_VALID_ROWS};
    bool is_taken = sr_page_may_take(&job, sr_times(batch->rows, 8)) &&
                    make_room(column, batch->rows, is_delta, error) && add_entries(column, &entries);
    sr_texts_free(&output.texts);
    sr_page_job_free(&job);
    return is_taken ||
           SR_FAIL_IN(error, "%s:%s: its dictionary", column->column.table->owner.name, column->column.name);
}
