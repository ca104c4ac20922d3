#include "state/merge.h"

#include "output/sort_by_key.h"
#include "state/cell_table.h"
#include "state/cells.h"
#include "state/match.h"
#include "state/writer.h"

enum { BLOCK_CELLS = 4096 };

typedef struct {
    sr_roster *roster;
    sr_error *error;
    sr_request request;
    sr_bytes joined;
    sr_sink *sink;
    bool non_finite;
    size_t *part_of_state; /* for the current array */

    /* The current table. */
    sr_rules rules;
    sr_table table;
    sr_tally tally;
    sr_keyring ring;
    sr_labels labels;
    sr_scanned_cell scanned;
} merger;

/* Reads one part of an array. */
typedef struct {
    sr_state_part *part;
    sr_scanner *in;
    sr_cell_form form;
    sr_shape held;
    uint64_t first_index;
} reading;

static sr_joined *joined_at(const merger *self, size_t number) {
    return (sr_joined *)self->joined.data + number;
}

static size_t joined_count(const merger *self) {
    return self->joined.size / sizeof(sr_joined);
}

/* Fails unless `cells` cells fit the memory, with their keys and `result_bytes` for each. */
static bool cells_fit(const merger *self, uint64_t cells, uint64_t result_bytes) {
    uint64_t word = sizeof(uint64_t), open = sr_times(cells, self->rules.cell_words * word + result_bytes);
    uint64_t others = self->joined.size + self->tally.spills * word * sr_wide_words(self->rules.needs, SR_SUMS) +
                      (self->ring.count ? sr_keyring_bytes(&self->ring) : 0) + self->labels.text.size;
    return sr_roster_fits(self->roster, sr_max(open, open + others));
}

static bool open_cells(merger *self, uint64_t cells) {
    return cells_fit(self, cells, 0) && sr_tally_grow(&self->tally, cells, self->error);
}

static reading start_reading(merger *self, const sr_joined *array, size_t number, uint64_t first_index) {
    sr_state_part *part = sr_roster_part(self->roster, number);
    const sr_state_job *job = &sr_roster_state(self->roster, part->state)->job;
    sr_state_head head = array->head;
    head.shape.length[0] = part->rows;
    if (head.reduced & 1)
        first_index += part->first_row * sr_shape_product(&head.shape, head.reduced & ~1U);
    return (reading){part, sr_roster_scan(self->roster, part), sr_cell_form_of(&job->request, &head),
                     sr_held_shape(job, &head), first_index};
}

/* The checksum was right when the state was checked, but the file has been opened again since. */
static bool is_unchanged(const reading *from) {
    sr_mark mark = sr_scan_mark(from->in), end = from->part->end;
    return sr_scan_require(from->in, mark.offset == end.offset && mark.crc == end.crc, "it changed while it was read");
}

static bool merge_cell(merger *self, const reading *from, uint64_t elements, uint64_t at) {
    sr_cell *cell = &self->scanned.cell;
    uint64_t stored[SR_MOST_CELL_WORDS];
    uint32_t spills = self->tally.spills;
    if (!sr_scan_cell(from->in, &from->form, elements, &self->scanned))
        return false;
    self->non_finite |= (cell->flags & SR_SAW_NON_FINITE) != 0;
    for (int k = 0; k < SR_EXTREMES; k++)
        if (cell->extreme[k].rank != SR_RANK_EMPTY)
            cell->extreme[k].index += (int64_t)from->first_index;
    sr_cell_pack(cell, self->rules.needs, self->scanned.handle, stored);
    return sr_tally_merge(&self->tally, at, stored, &self->scanned.pool, self->error) &&
           (self->tally.spills == spills || cells_fit(self, self->tally.count, 0));
}

static bool number_key(merger *self, const reading *from, const sr_state_head *head, uint64_t *elements,
                       uint32_t *number) {
    uint64_t key = sr_scan_key(from->in, head, elements);
    const sr_bytes *text = &from->in->text;
    if (from->in->failed)
        return false;
    if (head->text_keys) {
        if (!sr_labels_number(&self->labels, text->data, text->size, number, self->error))
            return false;
        key = *number;
    }
    return sr_keyring_number(&self->ring, &key, sizeof key, 1, number, self->error);
}

/* For an array whose rows are reduced: every part adds to the same cells, or to those of its groups. */
static bool fold_parts(merger *self, const sr_joined *array, uint64_t first_index) {
    const sr_state_head *head = &array->head;
    uint64_t cells = sr_shape_product(&head->shape, ~head->reduced);
    for (size_t next = array->first_part; next != SIZE_MAX;) {
        reading from = start_reading(self, array, next, first_index);
        for (uint64_t group = 0; group < (head->key_dtype ? from.part->keys : 1); group++) {
            uint64_t elements = sr_shape_product(&from.held, head->reduced);
            uint32_t number = 0;
            if ((head->key_dtype && !number_key(self, &from, head, &elements, &number)) ||
                !open_cells(self, sr_max(self->tally.count, (number + (uint64_t)1) * cells)))
                return false;
            for (uint64_t i = 0; i < cells; i++)
                if (!merge_cell(self, &from, elements, number * cells + i))
                    return false;
        }
        if (!is_unchanged(&from))
            return false;
        next = from.part->following;
    }
    return true;
}

static bool write_tally(merger *self) {
    uint64_t count = self->tally.count;
    bool written = true;
    for (uint64_t first = 0; written && first < count; first += BLOCK_CELLS)
        written =
            sr_tally_write(&self->tally, first, sr_min(BLOCK_CELLS, count - first), NULL, self->sink, self->error);
    sr_tally_free(&self->tally);
    return written;
}

static bool write_groups(merger *self) {
    sr_sorter sorter = sr_sorter_of(self->sink, &self->table, &self->ring);
    return cells_fit(self, self->tally.count, self->rules.partial ? 0 : self->rules.result_bytes) &&
           sr_tally_write(&self->tally, 0, self->tally.count, NULL, &sorter.sink, self->error);
}

/* A block is written when it is full, or takes half of the memory with its full accumulators. */
static bool copy_cells(merger *self, const reading *from, uint64_t cells, uint64_t elements) {
    uint64_t most_bytes = (self->rules.cell_words + sr_wide_words(self->rules.needs, SR_SUMS)) * sizeof(uint64_t);
    uint64_t block = sr_min(BLOCK_CELLS, self->roster->memory / 2 / most_bytes);
    for (uint64_t i = 0; i < cells; i++)
        if (!sr_tally_grow(&self->tally, self->tally.count + 1, self->error) ||
            !merge_cell(self, from, elements, self->tally.count - 1) ||
            (self->tally.count >= block && !write_tally(self)))
            return false;
    return true;
}

/* For an array whose rows are kept: the cells pass through in the order of their rows. */
static bool append_parts(merger *self, const sr_joined *array) {
    const sr_state_head *head = &array->head;
    const sr_stretch *stretches = self->roster->stretches.data;
    for (size_t next = array->first_part; next != SIZE_MAX; next = sr_roster_part(self->roster, next)->following)
        self->part_of_state[sr_roster_part(self->roster, next)->state] = next;
    for (size_t i = 0; i < self->roster->stretches.size / sizeof *stretches; i++) {
        const sr_state_job *job = &sr_roster_state(self->roster, stretches[i].state)->job;
        sr_state_part *part = sr_roster_part(self->roster, self->part_of_state[stretches[i].state]);
        reading from = {part, sr_roster_scan(self->roster, part), sr_cell_form_of(&job->request, head), head->shape, 0};
        uint32_t shards = job->request.shards;
        from.held.length[0] = shards ? sr_rows_in_range(part->rows, stretches[i].range, shards) : part->rows;
        if (!copy_cells(self, &from, sr_shape_product(&from.held, ~head->reduced), from.form.positions))
            return false;
        part->next = sr_scan_mark(from.in);
        const sr_shard_range *ranges = job->ranges.data;
        bool is_last = !shards || ranges[job->ranges.size / sizeof *ranges - 1].end == stretches[i].range.end;
        if (is_last && !is_unchanged(&from))
            return false;
    }
    return true;
}

/* Elements are always counted, since a state gives the size of each group. */
static void start_table(merger *self, const char *name, sr_dtype dtype, sr_dtype y_dtype) {
    self->rules = sr_rules_of(&self->request, dtype, y_dtype);
    self->rules.needs |= SR_NEED_COUNT;
    self->rules.cell_words = sr_cell_words(self->rules.needs);
    self->table = (sr_table){.name = name};
    sr_table_set_rules(&self->table, &self->rules);
}

static void free_table(merger *self) {
    sr_tally_free(&self->tally);
    sr_keyring_free(&self->ring);
    sr_labels_free(&self->labels);
}

static bool merge_array(merger *self, const sr_joined *array) {
    const sr_state_head *head = &array->head;
    sr_table *table = &self->table;
    sr_shape held = sr_held_shape(&self->roster->job, head);
    bool folds = head->reduced & 1 || head->shape.rank == 0;
    start_table(self, head->names.label, head->dtype, head->y_dtype);
    self->rules.missing = head->missing;
    if (folds && !fold_parts(self, array, 0))
        return false;
    table->origin.shape = head->shape;
    table->origin.reduced = head->reduced;
    table->shape = sr_shape_pick(&held, ~head->reduced | (head->key_dtype ? 1 : 0));
    if (head->key_dtype) {
        table->key_dtype = head->key_dtype;
        table->labels = head->text_keys ? &self->labels : NULL;
        table->shape.length[0] = self->ring.count;
    }
    bool done = self->sink->begin(self->sink, table, self->error) && (folds || append_parts(self, array)) &&
                (head->key_dtype ? write_groups(self) : write_tally(self)) && self->sink->end(self->sink, self->error);
    free_table(self);
    return done;
}

static bool merge_total(merger *self) {
    sr_dtype dtype = SR_NO_DTYPE, y_dtype = SR_NO_DTYPE;
    uint64_t elements = 0;
    sr_u128 bytes = 0;
    for (size_t i = 0; i < joined_count(self); i++) {
        const sr_state_head *head = &joined_at(self, i)->head;
        dtype = sr_total_dtype(dtype, head->dtype);
        y_dtype = sr_total_dtype(y_dtype, head->y_dtype);
        bytes += (sr_u128)sr_shape_elements(&head->shape) * sr_dtype_size(head->dtype);
    }
    if (bytes > INT64_MAX)
        return SR_FAIL(self->error, "merge: the arrays of the total pass the limit of 2^63 bytes");
    start_table(self, "total", dtype, y_dtype);
    for (size_t i = 0; i < joined_count(self); elements += sr_shape_elements(&joined_at(self, i++)->head.shape))
        if (!fold_parts(self, joined_at(self, i), elements))
            return false;
    return self->sink->begin(self->sink, &self->table, self->error) && write_tally(self) &&
           self->sink->end(self->sink, self->error);
}

static sr_sink *open_state(const merger *self, const char *path) {
    sr_state_names *names = sr_new(joined_count(self), sizeof *names, self->error);
    if (!names)
        return NULL;
    for (size_t i = 0; i < joined_count(self); i++)
        names[i] = joined_at(self, i)->head.names;
    sr_sink *sink = sr_state_writer(&self->roster->job, names, joined_count(self), path, self->error);
    free(names);
    return sink;
}

/* A state has no keys for groups without cells. Only a NumPy header would show that they are gone. */
static bool check_bare_groups(const merger *self, const sr_output *output) {
    sr_output_format format;
    if (!sr_output_choose(output, &format, self->error))
        return false;
    for (size_t i = 0; i < joined_count(self) && (format == SR_TO_NPY || format == SR_TO_NPZ); i++) {
        const sr_state_head *head = &joined_at(self, i)->head;
        if (head->key_dtype && head->shape.length[0] && sr_shape_product(&head->shape, ~head->reduced) == 0)
            return SR_FAIL(self->error,
                           "merge: %s: its groups have no cells, so the states do not hold their keys; reduce it "
                           "without --partial",
                           head->names.label);
    }
    return true;
}

static bool write_output(merger *self, sr_output output) {
    bool total = self->request.total && !self->request.partial;
    output.tables = total ? 1 : joined_count(self);
    output.columns = self->request.op_count;
    if (!self->request.partial && !check_bare_groups(self, &output))
        return false;
    self->part_of_state = sr_new(self->roster->states.size / sizeof(sr_state), sizeof(size_t), self->error);
    if (self->part_of_state)
        self->sink = self->request.partial ? open_state(self, output.path) : sr_output_open(&output, self->error);
    bool done = self->sink && (!total || merge_total(self));
    for (size_t i = 0; done && !total && i < joined_count(self); i++)
        done = merge_array(self, joined_at(self, i));
    return done && self->sink->finish(self->sink, self->error);
}

bool sr_merge(sr_roster *roster, const sr_request *wishes, const sr_output *output, bool *non_finite) {
    if (!sr_roster_check(roster))
        return false;
    merger self = {.roster = roster, .error = roster->error, .request = roster->job.request};
    self.request.out_dtype = wishes->out_dtype;
    self.request.ddof = wishes->ddof;
    self.request.partial = wishes->partial;
    self.tally.rules = &self.rules;
    bool done = sr_match_arrays(roster, &self.joined) && (wishes->partial || sr_roster_require_all_shards(roster)) &&
                write_output(&self, *output);
    *non_finite = self.non_finite;
    if (self.sink)
        self.sink->close(self.sink);
    free_table(&self);
    free(self.part_of_state);
    sr_joined_free(&self.joined);
    return done;
}
