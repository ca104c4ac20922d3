#include "query/order/cells.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/tuning.h"
#include "core/keys/key_index.h"

bool sr_cuts_rows(const sr_request *request, const sr_item *item) {
    return request->every || item->operand[SR_OFFSETS] || item->operand[SR_KEYS] || item->operand[SR_GROUP];
}

/* Fastest first, with neighbours joined. There is at least one. */
static uint32_t find_dims(sr_dim *dims, const sr_shape *shape, uint32_t axes) {
    uint32_t rank = 0;
    uint64_t stride = 1;
    dims[0] = (sr_dim){1, 1};
    for (int axis = shape->rank - 1; axis >= 0; stride *= shape->length[axis--]) {
        if (!(axes >> axis & 1) || shape->length[axis] == 1)
            continue;
        if (rank == 0 || dims[rank - 1].length * dims[rank - 1].stride != stride)
            dims[rank++] = (sr_dim){1, stride};
        dims[rank - 1].length *= shape->length[axis];
    }
    return rank ? rank : 1;
}

static bool add_cut(sr_cells *self, uint64_t row, sr_error *error) {
    return sr_spool_write(&self->cut_spool, &row, sizeof row, error);
}

/* Each part of joined offsets counts from its own first row. */
static bool cut_at_offsets(sr_cells *self, const sr_held *offsets, sr_error *error) {
    const sr_array *array = offsets->array;
    uint64_t last = 0, first = 0, count = sr_shape_elements(&offsets->shape);
    for (size_t part = 0; part < sr_max(1, array->part_count); part++) {
        uint64_t end = array->parts ? sr_min(count, first + array->parts[part]->shape.length[0]) : count, base = last;
        for (uint64_t i = first + 1; i < end; i++) {
            uint64_t offset = sr_bits_at(offsets->data, sr_dtype_size(array->dtype), i);
            last = sr_max(last, base + sr_min(offset, self->rows - base));
            if (!add_cut(self, last, error))
                return false;
        }
        first = end;
    }
    return true;
}

static bool cut_at_streaks(sr_cells *self, const sr_held *keys, sr_error *error) {
    uint64_t rows = sr_min(self->rows, sr_shape_elements(&keys->shape));
    uint32_t size = sr_dtype_size(keys->array->dtype);
    for (uint64_t row = 1; row <= rows; row++)
        if ((row == rows || sr_bits_at(keys->data, size, row) != sr_bits_at(keys->data, size, row - 1)) &&
            !add_cut(self, row, error))
            return false;
    return true;
}

typedef struct {
    sr_cells *cells;
    sr_worker *worker;
    const sr_held *keys;
    sr_key_index index;
    sr_words places; /* for each key number: how many rows it has, and then where the next one goes */
    sr_words rows, piece;
    SR_VECTOR(uint32_t) numbers;
} grouper;

/* Numbers the keys of the rows that are admitted. */
static bool number_piece(grouper *self, uint64_t first, uint64_t end) {
    const sr_input *input = self->cells->input;
    const uint64_t elements = self->cells->row_elements, limit = self->worker->schedule->memory;
    sr_error *error = self->worker->error;
    uint32_t size = sr_dtype_size(self->keys->array->dtype);
    self->rows.count = 0;
    for (uint64_t row = first; row < end; row++) {
        self->rows.at[self->rows.count] = row;
        self->piece.at[self->rows.count] = sr_bits_at(self->keys->data, size, row);
        self->rows.count += !input->item->condition_count || elements == 0 || sr_input_admits(input, row * elements);
    }
    if (!sr_key_index_number(&self->index, self->piece.at, sizeof(uint64_t), self->rows.count, self->numbers.at, error))
        return false;
    while (self->places.count < self->index.count)
        if (!SR_PUSH(&self->places, 0, error))
            return false;
    return sr_key_index_bytes(&self->index) + SR_BYTES_OF(&self->places) <= limit ||
           SR_FAIL(error, "%s: %" PRIu32 " distinct keys need more than the %" PRIu64 " bytes of --memory",
                   self->keys->array->title, self->index.count, limit);
}

/* Counts each key's rows, or with `order` puts them there. */
static bool visit_rows(grouper *self, uint64_t rows, uint64_t *order) {
    for (uint64_t first = 0; first < rows; first += SR_HASH_PIECE) {
        if (!number_piece(self, first, sr_min(rows, first + SR_HASH_PIECE)))
            return false;
        for (size_t i = 0; i < self->rows.count; i++) {
            uint64_t place = self->places.at[self->numbers.at[i]]++;
            if (order)
                order[place] = self->rows.at[i];
        }
    }
    return true;
}

static bool cut_at_groups(grouper *self) {
    sr_error *error = self->worker->error;
    uint32_t *sorted = sr_key_index_order(&self->index, self->keys->array->dtype, self->keys->array->labels, error);
    bool done = sorted != NULL;
    for (uint64_t i = 0, end = 0; done && i < self->index.count; i++) {
        uint64_t *place = &self->places.at[sorted[i]];
        end += *place;
        *place = end - *place;
        done = add_cut(self->cells, end, error);
    }
    free(sorted);
    return done;
}

/* The file's blocks are taken at once, since a full disk could otherwise show only as a signal. */
static bool allocate_order(sr_cells *self, uint64_t rows, const sr_worker *worker) {
    size_t size = rows * sizeof *self->order;
    if (size <= worker->schedule->memory / 4)
        return (self->order = sr_new(rows, sizeof *self->order, worker->error)) != NULL;
    int fd = sr_temporary_file(worker->error);
    if (fd < 0)
        return false;
    errno = posix_fallocate(fd, 0, (off_t)size);
    void *mapping = errno ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    bool mapped = mapping != MAP_FAILED || sr_fail_temporary(worker->error);
    close(fd);
    self->order = mapped ? mapping : NULL;
    self->order_mapped = mapped ? size : 0;
    return mapped;
}

static bool sort_groups(sr_cells *cells, const sr_held *keys, sr_worker *worker) {
    grouper self = {cells, worker, .keys = keys};
    uint64_t rows = sr_min(cells->rows, sr_shape_elements(&keys->shape)), piece = sr_min(rows, SR_HASH_PIECE);
    bool done = SR_RESERVE(&self.rows, piece, worker->error) && SR_RESERVE(&self.piece, piece, worker->error) &&
                SR_RESERVE(&self.numbers, piece, worker->error);
    done = done && visit_rows(&self, rows, NULL) && cut_at_groups(&self);
    done = done && allocate_order(cells, rows, worker) && visit_rows(&self, rows, cells->order);
    sr_key_index_free(&self.index);
    SR_FREE(&self.places);
    SR_FREE(&self.rows);
    SR_FREE(&self.piece);
    SR_FREE(&self.numbers);
    return done;
}

static bool find_cuts(sr_cells *self, sr_worker *worker) {
    sr_held *const *slots = self->input->slots;
    sr_error *error = worker->error;
    bool done = add_cut(self, 0, error) && (slots[SR_GROUP]  ? sort_groups(self, slots[SR_GROUP], worker)
                                            : slots[SR_KEYS] ? cut_at_streaks(self, slots[SR_KEYS], error)
                                                             : cut_at_offsets(self, slots[SR_OFFSETS], error));
    self->segments = self->cut_spool.size / sizeof *self->cuts - 1;
    return done && (self->cuts = sr_spool_map(&self->cut_spool, error)) != NULL;
}

bool sr_cells_find(sr_cells *self, const sr_input *input, sr_worker *worker) {
    const sr_shape *shape = &input->x.shape;
    const sr_item *item = input->item;
    bool is_cut = shape->rank && sr_cuts_rows(worker->request, item);
    uint32_t inner = is_cut ? ~1U : ~0U;
    *self = (sr_cells){.input = input,
                       .row_cells = sr_shape_product(shape, ~item->reduced),
                       .row_positions = sr_shape_product(shape, item->reduced & inner),
                       .row_elements = sr_shape_product(shape, inner),
                       .rows = is_cut ? shape->length[0] : 1,
                       .every = is_cut ? worker->request->every : 1};
    self->kept_rank = find_dims(self->kept, shape, ~item->reduced);
    self->reduced_rank = find_dims(self->reduced, shape, item->reduced & (item->operand[SR_GROUP] ? inner : ~0U));
    bool are_even = !item->operand[SR_GROUP] && self->reduced_rank == 1;
    self->are_contiguous = are_even && self->reduced[0].stride == 1 && (!is_cut || self->row_cells == 1);
    self->neighbours = are_even && !self->are_contiguous && self->kept[0].stride == 1 ? self->kept[0].length : 0;
    if (self->every)
        self->segments = sr_divide_up(self->rows, self->every);
    else if (!find_cuts(self, worker))
        return false;
    self->count = sr_times(self->segments, self->row_cells);
    /* Cells without elements are not backed by any input. */
    return self->count <= worker->schedule->memory / sizeof(uint64_t) || sr_shape_elements(shape) ||
           SR_FAIL(worker->error, "%s: its %" PRIu64 " empty cells take more than --memory allows", item->array->title,
                   self->count);
}

void sr_cells_free(sr_cells *self) {
    sr_spool_free(&self->cut_spool);
    if (self->order_mapped)
        munmap(self->order, self->order_mapped);
    else
        free(self->order);
}

sr_cell_place sr_cells_place(const sr_cells *self, uint64_t cell) {
    uint64_t segment = self->segments == 1 ? 0 : sr_divide(cell, self->row_cells);
    uint64_t first = self->every ? segment * self->every : self->cuts[segment];
    uint64_t rows = self->every ? sr_min(self->every, self->rows - first) : self->cuts[segment + 1] - first;
    uint64_t start = sr_dims_offset(self->kept, self->kept_rank, cell - segment * self->row_cells);
    return (sr_cell_place){rows * self->row_positions, start + (self->order ? 0 : first * self->row_elements), first};
}

uint64_t sr_cells_pick(const sr_cells *self, const sr_cell_place *place, const sr_form *form, uint64_t first,
                       uint64_t count, void *to) {
    const sr_dim fastest = self->reduced[0];
    const uint32_t size = sr_dtype_size(form->dtype);
    uint64_t picked = 0;
    for (uint64_t position = first, run; position < first + count; position += run) {
        uint64_t row = self->order ? sr_divide(position, self->row_positions) : 0;
        uint64_t within = position - row * self->row_positions;
        uint64_t at = place->start + sr_dims_offset(self->reduced, self->reduced_rank, within);
        at += self->order ? self->order[place->first_row + row] * self->row_elements : 0;
        within = within < fastest.length ? within : within % sr_max(1, fastest.length);
        run = sr_min(fastest.length - within, first + count - position);
        picked += sr_input_pick(self->input, form, at, fastest.stride, run, (char *)to + picked * size);
    }
    return picked;
}
