#include "query/state/merge_cells.h"

#include "base/tuning.h"
#include "core/state/cell_table.h"
#include "core/state/cells.h"
#include "data/catalog/null_keys.h"
#include "query/output/sort_by_key.h"
#include "query/state/merge.h"

typedef struct {
    sr_state_set *set;
    sr_error *error;
    sr_request request;
    const sr_joined_list *joined;
    sr_sink *sink;
    bool non_finite;
    size_t last_non_finite; /* the array that was found so last */
    const char *with_nan;   /* the label of an array in which a NaN makes a result nan, or NULL */
    size_t *part_of_state;  /* for the current array */

    /* The current table. */
    sr_spec spec;
    sr_table table;
    sr_array origin;
    sr_cell_table cell_table;
    sr_key_index key_index;
    sr_string_table labels;
    sr_loaded_cell loaded;
} merger;

/* Takes a flat index over some axes of a part to that over the same axes of the whole. */
typedef struct {
    uint64_t first;     /* where index 0 goes */
    uint64_t span, gap; /* after each `span` indices come `gap` of other parts */
} placement;

/* Reads one part of an array. */
typedef struct {
    sr_state_part *part;
    sr_wire_reader *in;
    sr_array_header header;
    sr_cell_form form;
    sr_shape held;
    placement cells, indices;
} reading;

static placement placement_of(const sr_array_header *whole, const sr_state_part *part, uint32_t axes) {
    int axis = sr_lengthened_axis(whole);
    if (whole->shape.rank == 0 || !(axes >> axis & 1))
        return (placement){0};
    uint64_t inner = sr_shape_product(&whole->shape, axes & ~1U << axis);
    uint64_t others = axis ? whole->shape.length[axis] - part->length : 0;
    return (placement){part->start * inner, part->length * inner, others * inner};
}

static uint64_t place(placement where, uint64_t index) {
    return where.first + index + (where.gap && where.span ? index / where.span * where.gap : 0);
}

static sr_joined *joined_at(const merger *self, size_t number) {
    return self->joined->at + number;
}

static size_t joined_count(const merger *self) {
    return self->joined->count;
}

/* Fails unless `cells` cells fit the memory, with their keys and `result_bytes` for each. */
static bool cells_fit(const merger *self, uint64_t cells, uint64_t result_bytes) {
    uint64_t word = sizeof(uint64_t), open = sr_times(cells, self->spec.cell_words * word + result_bytes);
    uint64_t others = SR_BYTES_OF(self->joined) +
                      self->cell_table.spills * word * sr_superacc_words(self->spec.accumulators, SR_SUMS) +
                      (self->key_index.count ? sr_key_index_bytes(&self->key_index) : 0) + self->labels.text.size;
    return sr_state_set_fits(self->set, sr_max(open, open + others));
}

static bool open_cells(merger *self, uint64_t cells) {
    return cells_fit(self, cells, 0) && sr_cell_table_grow(&self->cell_table, cells, self->error);
}

static reading start_reading(merger *self, const sr_joined *array, size_t number) {
    const sr_array_header *whole = &array->header;
    sr_state_part *part = sr_state_set_part(self->set, number);
    const sr_state_job *job = &sr_state_set_state(self->set, part->state)->job;
    sr_array_header header = *whole;
    header.shape.length[sr_lengthened_axis(whole)] = part->length;
    if (part->integer_keys) {
        header.key_dtype = part->integer_keys;
        *header.text_keys = '\0';
    }
    return (reading){part,
                     sr_state_set_read(self->set, part),
                     header,
                     sr_cell_form_of(job, &header),
                     sr_held_shape(job, &header),
                     placement_of(whole, part, ~whole->reduced),
                     placement_of(whole, part, whole->reduced)};
}

static void note_non_finite(merger *self, size_t array, uint32_t flags) {
    if (!self->with_nan && !self->request.partial && sr_nan_spoils(&self->spec, flags))
        self->with_nan = joined_at(self, array)->header.names.label;
    if (self->request.check_finite && (!self->non_finite || self->last_non_finite != array))
        sr_say(SR_NOTICE, "%s: --check-finite found a NaN or an infinity", joined_at(self, array)->header.names.label);
    self->non_finite = true;
    self->last_non_finite = array;
}

static bool merge_cell(merger *self, const reading *from, uint64_t elements, uint64_t at) {
    sr_cell *cell = &self->loaded.cell;
    uint64_t stored[SR_MOST_CELL_WORDS];
    uint32_t spills = self->cell_table.spills;
    if (!sr_get_cell(from->in, &from->form, elements, &self->loaded))
        return false;
    if (cell->flags & SR_SAW_NON_FINITE)
        note_non_finite(self, from->part->array, cell->flags);
    for (int k = 0; k < SR_EXTREMES; k++)
        if (cell->extreme[k].rank != SR_RANK_EMPTY)
            cell->extreme[k].index = (int64_t)place(from->indices, (uint64_t)cell->extreme[k].index);
    sr_cell_pack(cell, self->spec.accumulators, self->loaded.handle, stored);
    return sr_cell_table_merge(&self->cell_table, at, stored, &self->loaded.pool, self->error) &&
           (self->cell_table.spills == spills || cells_fit(self, self->cell_table.count, 0));
}

/* Integers are spelt if the keys of another part are text. */
static bool number_key(merger *self, const reading *from, const sr_array_header *header, uint64_t *elements,
                       uint32_t *number) {
    sr_dtype integers = from->part->integer_keys;
    uint64_t key = sr_get_key(from->in, &from->header, elements);
    if (from->in->failed)
        return false;
    if (*header->text_keys) {
        sr_key_digits digits;
        const char *text = integers ? digits : from->in->text.data;
        size_t length = integers ? sr_spell_key(digits, integers, key) : from->in->text.size;
        self->labels.empty_is_null |= header->empty_is_null;
        if (!sr_string_table_intern(&self->labels, text, length, number, self->error))
            return false;
        key = *number;
    }
    return sr_key_index_number(&self->key_index, &key, sizeof key, 1, number, self->error);
}

/* For an array whose rows are reduced: every part adds to the same cells, or to those of its groups. */
static bool fold_parts(merger *self, const sr_joined *array, uint64_t first_index) {
    const sr_array_header *header = &array->header;
    uint64_t cells = sr_shape_product(&header->shape, ~header->reduced);
    for (size_t next = array->first_part; next != SIZE_MAX;) {
        reading from = start_reading(self, array, next);
        uint64_t own_cells = sr_shape_product(&from.held, ~header->reduced);
        from.indices.first += first_index;
        for (uint64_t group = 0; group < (header->key_dtype ? from.part->keys : 1); group++) {
            uint64_t elements = sr_shape_product(&from.held, header->reduced);
            uint32_t number = 0;
            if ((header->key_dtype && !number_key(self, &from, header, &elements, &number)) ||
                !open_cells(self, sr_max(self->cell_table.count, sr_times(number + (uint64_t)1, cells))))
                return false;
            for (uint64_t i = 0; i < own_cells; i++)
                if (!merge_cell(self, &from, elements, number * cells + place(from.cells, i)))
                    return false;
        }
        if (!sr_state_set_is_unchanged(self->set, from.part))
            return false;
        next = from.part->following;
    }
    return true;
}

static bool write_cells(merger *self) {
    uint64_t count = self->cell_table.count;
    bool written = true;
    for (uint64_t first = 0; written && first < count; first += SR_MERGED_CELLS)
        written =
            sr_write_cells(self->sink, &self->cell_table, first, sr_min(SR_MERGED_CELLS, count - first), self->error);
    sr_cell_table_free(&self->cell_table);
    return written;
}

static bool write_groups(merger *self) {
    self->key_index.threads = &sr_command_threads;
    sr_key_sorter sorter = sr_key_sorter_of(self->sink, &self->table, &self->key_index);
    return cells_fit(self, self->cell_table.count, self->spec.partial ? 0 : self->spec.result_bytes) &&
           sr_write_cells(&sorter.sink, &self->cell_table, 0, self->cell_table.count, self->error);
}

/* A block is written when it is full, or takes half of the memory with its superaccumulators. */
static bool copy_cells(merger *self, const reading *from, uint64_t cells) {
    uint64_t most_bytes =
        (self->spec.cell_words + sr_superacc_words(self->spec.accumulators, SR_SUMS)) * sizeof(uint64_t);
    uint64_t block = sr_min(SR_MERGED_CELLS, self->set->memory / 2 / most_bytes);
    for (uint64_t i = 0; i < cells; i++)
        if (!sr_cell_table_grow(&self->cell_table, self->cell_table.count + 1, self->error) ||
            !merge_cell(self, from, from->form.positions, self->cell_table.count - 1) ||
            (self->cell_table.count >= block && !write_cells(self)))
            return false;
    return true;
}

/* Inputs that are joined along a later axis take turns, or share their cells, so all of those are held. */
static bool interleaves(const sr_joined *array) {
    return array->is_concatenated && array->header.join_axis > 0;
}

static bool place_cells(merger *self, const reading *from, uint64_t first, uint64_t cells) {
    for (uint64_t i = first; i < first + cells; i++)
        if (!merge_cell(self, from, from->form.positions, place(from->cells, i)))
            return false;
    return true;
}

static bool append_stretch(merger *self, const sr_joined *array, const sr_stretch *stretch) {
    const sr_state_job *job = &sr_state_set_state(self->set, stretch->state)->job;
    uint32_t shards = job->request.shards, kept = ~array->header.reduced;
    reading from = start_reading(self, array, self->part_of_state[stretch->state]);
    uint64_t rows = from.part->rows, row_cells = sr_shape_product(&from.held, kept & ~1U);
    uint64_t first = shards ? sr_shard_start(rows, stretch->range.first, shards) * row_cells : 0;
    uint64_t cells = (shards ? sr_rows_in_range(rows, stretch->range, shards) : rows) * row_cells;
    if (!(interleaves(array) ? place_cells(self, &from, first, cells) : copy_cells(self, &from, cells)))
        return false;
    from.part->next = sr_wire_mark(from.in);
    bool is_last = !shards || job->ranges.at[job->ranges.count - 1].end == stretch->range.end;
    return !is_last || sr_state_set_is_unchanged(self->set, from.part);
}

/* For an array whose rows are kept: the cells pass through in the order of their rows. */
static bool append_parts(merger *self, const sr_joined *array) {
    const sr_state_set *set = self->set;
    if (interleaves(array) && !open_cells(self, sr_shape_product(&array->header.shape, ~array->header.reduced)))
        return false;
    memset(self->part_of_state, UINT8_MAX, set->states.count * sizeof *self->part_of_state);
    for (size_t next = array->first_part; next != SIZE_MAX; next = sr_state_set_part(set, next)->following)
        self->part_of_state[sr_state_set_part(set, next)->state] = next;
    for (const sr_stretch *stretch = set->stretches.at; stretch < set->stretches.at + set->stretches.count; stretch++)
        if (self->part_of_state[stretch->state] != SIZE_MAX && !append_stretch(self, array, stretch))
            return false;
    return true;
}

static sr_dtypes dtypes_of(const sr_array_header *header) {
    return (sr_dtypes){header->dtype, header->y_dtype, header->weight_dtype, header->scales};
}

/* Elements are always counted, since a state gives the size of each group. */
static void start_table(merger *self, const char *name, sr_dtypes dtypes) {
    self->spec = sr_spec_of(&self->request, dtypes);
    self->spec.accumulators |= SR_ACC_COUNT;
    self->spec.cell_words = sr_cell_words(self->spec.accumulators);
    self->table = (sr_table){.name = name};
    sr_table_set_ops(&self->table, &self->request, &self->spec);
}

static void free_table(merger *self) {
    sr_cell_table_free(&self->cell_table);
    sr_key_index_free(&self->key_index);
    sr_string_table_free(&self->labels);
}

/* The output takes names and coordinates from it. States before version 3 gave it none. */
static const sr_array *origin_of(merger *self, const sr_joined *array) {
    const sr_array_header *header = &array->header;
    size_t state = sr_state_set_part(self->set, array->first_part)->state;
    self->origin = header->grid ? *header->grid : (sr_array){.shape = header->shape};
    self->origin.name = header->names.name;
    self->origin.cut_axis = header->cut_axis;
    return sr_state_set_state(self->set, state)->job.version == SR_STATE_VERSION ? &self->origin : NULL;
}

static bool merge_array(merger *self, const sr_joined *array) {
    const sr_array_header *header = &array->header;
    sr_table *table = &self->table;
    sr_shape held = sr_held_shape(&self->set->job, header);
    bool folds = header->reduced & 1 || header->shape.rank == 0;
    start_table(self, header->names.label, dtypes_of(header));
    self->spec.missing = header->missing;
    if (folds && !fold_parts(self, array, 0))
        return false;
    table->origin.shape = header->shape;
    table->origin.reduced = header->reduced;
    table->origin.array = origin_of(self, array);
    table->shape = sr_shape_pick(&held, ~header->reduced | (header->key_dtype ? 1 : 0));
    if (header->key_dtype) {
        table->key_dtype = header->key_dtype;
        memcpy(self->labels.parts, sr_key_parts(header), strlen(sr_key_parts(header)) + 1);
        table->labels = *header->text_keys ? &self->labels : NULL;
        table->shape.length[0] = self->key_index.count;
    }
    bool done = self->sink->begin(self->sink, table, self->error) && (folds || append_parts(self, array)) &&
                (header->key_dtype ? write_groups(self) : write_cells(self)) &&
                self->sink->end(self->sink, self->error);
    free_table(self);
    return done;
}

static bool has_places_of(const sr_array_header *header, sr_scales total) {
    sr_scales own = header->scales;
    return own.x.places == total.x.places && own.y.places == total.y.places && own.weight.places == total.weight.places;
}

static bool merge_total(merger *self) {
    sr_dtypes dtypes = {0};
    uint64_t elements = 0;
    sr_u128 bytes = 0;
    for (size_t i = 0; i < joined_count(self); i++) {
        const sr_array_header *header = &joined_at(self, i)->header;
        dtypes = sr_total_dtypes(dtypes, dtypes_of(header));
        bytes += (sr_u128)sr_shape_elements(&header->shape) * sr_dtype_size(header->dtype);
    }
    for (size_t i = 0; i < joined_count(self) && !sr_request_only_counts(&self->request); i++)
        if (!has_places_of(&joined_at(self, i)->header, dtypes.scales))
            return SR_FAIL(self->error,
                           "merge: %s lacks the decimal places of the rest of the total; give all "
                           "states the same --dtype decimalN",
                           joined_at(self, i)->header.names.label);
    if (bytes > INT64_MAX)
        return SR_FAIL(self->error, "merge: the arrays of the total pass the limit of 2^63 bytes");
    start_table(self, "total", dtypes);
    for (size_t i = 0; i < joined_count(self); elements += sr_shape_elements(&joined_at(self, i++)->header.shape))
        if (!fold_parts(self, joined_at(self, i), elements))
            return false;
    return self->sink->begin(self->sink, &self->table, self->error) && write_cells(self) &&
           self->sink->end(self->sink, self->error);
}

/* A state has no keys for groups without cells. Only a NumPy header would show that they are gone. */
static bool check_bare_groups(const merger *self, const sr_output *output) {
    sr_output_format format;
    if (!sr_output_choose(output, &format, self->error))
        return false;
    for (size_t i = 0; i < joined_count(self) && (format == SR_TO_NPY || format == SR_TO_NPZ); i++) {
        const sr_array_header *header = &joined_at(self, i)->header;
        if (header->key_dtype && header->shape.length[0] && sr_shape_product(&header->shape, ~header->reduced) == 0)
            return SR_FAIL(self->error,
                           "merge: %s: its groups have no cells, so the states do not hold their keys; reduce it "
                           "without --partial",
                           header->names.label);
    }
    return true;
}

static bool write_output(merger *self, sr_output output) {
    bool total = self->request.total && !self->request.partial;
    output.tables = total ? 1 : joined_count(self);
    output.columns = self->request.op_count;
    for (size_t i = 0; !total && i < joined_count(self); i++)
        output.name_bytes += sr_name_room(joined_at(self, i)->header.names.label);
    if (!self->request.partial && !check_bare_groups(self, &output))
        return false;
    self->part_of_state = sr_new(self->set->states.count, sizeof(size_t), self->error);
    if (self->part_of_state)
        self->sink = self->request.partial ? sr_merged_state_open(self->set, self->joined, output.path)
                                           : sr_output_open(&output, self->error);
    bool done = self->sink && (!total || merge_total(self));
    for (size_t i = 0; done && !total && i < joined_count(self); i++)
        done = merge_array(self, joined_at(self, i));
    return done && self->sink->finish(self->sink, self->error);
}

bool sr_merge_cells(sr_state_set *set, const sr_joined_list *joined, const sr_output *output, bool *non_finite) {
    merger self = {.set = set, .error = set->error, .request = set->job.request, .joined = joined};
    self.cell_table.spec = &self.spec;
    bool done = write_output(&self, *output);
    if (done && self.with_nan)
        sr_say(SR_NOTICE, "%s: a NaN makes a result nan; make the states with --skip-nan to leave NaNs out",
               self.with_nan);
    *non_finite = self.non_finite;
    if (self.sink)
        self.sink->close(self.sink);
    free_table(&self);
    free(self.part_of_state);
    return done;
}
