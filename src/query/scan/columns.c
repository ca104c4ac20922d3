#include "query/scan/columns.h"

#include <inttypes.h>

#include "base/system.h"
#include "base/tuning.h"

/* What the columns of a table are read by, in turn. A format keeps that much for those that have yet to pass it. */
enum { TURN_BYTES_A_THREAD = SR_TUNED(1 << 20, 1000), MOST_TURN_BYTES = 16 << 20, ALIGNED_ROWS = 16 };

bool sr_columns_refuse(const sr_columns *self, const sr_array *x, const sr_array *operand, size_t slot,
                       bool has_fewer) {
    static const char *const units[SR_OPERANDS] = {"elements", "indices", "offsets", "keys", "keys"};
    sr_error *error = self->pipeline->error;
    const char *how = has_fewer ? "fewer" : "more";
    if (slot >= SR_OPERANDS)
        return SR_FAIL(error, "%s: it does not fit %s (shape %s), because it has %s rows", operand->title, x->title,
                       sr_shape_spell(&x->shape).text, how);
    return SR_FAIL(error, "%s: %s has %s %s than %s (%s) needs, which shows after element %" PRIu64, operand->title,
                   sr_operand_flags[slot], how, units[slot], x->title, sr_shape_spell(&x->shape).text,
                   self->elements_read);
}

static bool refuse(const sr_columns *self, const sr_scan_column *column, bool has_fewer) {
    return sr_columns_refuse(self, self->list.at[self->first_x].array, column->array, column->slot, has_fewer);
}

static bool is_keys(const sr_scan_column *column) {
    return column->slot == SR_KEYS || column->slot == SR_GROUP;
}

bool sr_columns_open(sr_columns *self, sr_scan_column wanted, const sr_selection *selection, size_t *number) {
    sr_error *error = self->pipeline->error;
    for (*number = 0; wanted.slot >= SR_OPERANDS && *number < self->shareable; ++*number)
        if (self->list.at[*number].array == wanted.array)
            return true;
    *number = self->list.count;
    if (!SR_PUSH(&self->list, wanted, error))
        return false;
    self->shareable += wanted.slot >= SR_OPERANDS && wanted.slot != SR_X_SLOT;
    return !selection || (self->list.at[*number].reader = sr_reader_open(wanted.array, *selection, error)) != NULL;
}

uint64_t sr_columns_element_bytes(const sr_columns *self) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < self->list.count; i++)
        bytes += is_keys(&self->list.at[i]) ? 0 : sr_dtype_size(self->list.at[i].array->dtype);
    return bytes;
}

/* The rows of a batch, and those of them that are being read. */
typedef struct {
    uint64_t rows, row_elements, first, count;
    bool has_places;
} turn;

static bool find_place(sr_columns *self, sr_scan_column *column, uint64_t count) {
    sr_pipeline *p = self->pipeline;
    uint64_t size = count * sr_dtype_size(column->array->dtype);
    column->at = NULL;
    if (column->reader && (column->is_on_host || !p->backend->is_gpu) &&
        !sr_pipeline_map(p, column->reader, count, &column->at))
        return false;
    column->is_mapped = column->at != NULL;
    if (column->is_mapped)
        return true;
    if (column->is_on_host && !sr_bytes_reserve(&column->room, size + 1, p->error))
        return false;
    column->at = column->is_on_host ? column->room.data : sr_pipeline_take(p, size);
    return true;
}

static bool read_on_host(const sr_columns *self, void *to, const sr_scan_column *column, uint64_t *count) {
    double start = sr_seconds();
    bool done = sr_reader_read(column->reader, to, *count, count, self->pipeline->error);
    self->pipeline->outcome->profile.phase[sr_array_is_decoded(column->array) ? SR_DECODE : SR_READ] +=
        sr_seconds() - start;
    return done;
}

/* If x ends sooner, so does the turn. */
static bool read_turn(sr_columns *self, sr_scan_column *column, turn *next) {
    sr_pipeline *p = self->pipeline;
    const uint64_t each = is_keys(column) ? 1 : next->row_elements, size = sr_dtype_size(column->array->dtype);
    uint64_t asked = next->count * each, got = asked;
    if (next->first == 0 && !next->has_places && !find_place(self, column, next->rows * each))
        return false;
    char *to = (char *)column->at + next->first * each * size;
    if (column->reader && !column->is_mapped &&
        !(column->is_on_host ? read_on_host(self, to, column, &got)
                             : sr_pipeline_read(p, to, column->reader, column->array, &got)))
        return false;
    p->filling->input_bytes += column->is_on_host ? 0 : got * size;
    p->outcome->profile.input_bytes += got * size;
    if (column != &self->list.at[self->first_x])
        return got == asked || refuse(self, column, true);
    if (got >= asked)
        return true;
    next->count = got / each;
    if (next->first == 0 && !next->has_places)
        sr_pipeline_give_back(p, (next->rows - next->count) * each * size);
    next->rows = next->first + next->count;
    return true;
}

/* Then all columns are decoded at once, each straight into its place. */
static bool announce_reads(sr_columns *self, const turn *next) {
    for (sr_scan_column *column = self->list.at; column < self->list.at + self->list.count; column++) {
        uint64_t count = next->rows * (is_keys(column) ? 1 : next->row_elements);
        if (!find_place(self, column, count) ||
            !sr_reader_expect(column->reader, (void *)column->at, count, self->pipeline->error))
            return false;
    }
    return true;
}

/* An element may stand for a wider one of the table's, as a condition does for a key. */
static uint64_t rows_of_turn(const sr_columns *self, uint64_t row_elements) {
    uint64_t bytes = sr_min((uint64_t)sr_threads() * TURN_BYTES_A_THREAD, MOST_TURN_BYTES);
    uint64_t element_bytes = sr_max(sr_columns_element_bytes(self), self->list.count * sizeof(uint32_t));
    return sr_round_up(bytes / sr_max(1, element_bytes) / row_elements + 1, ALIGNED_ROWS);
}

bool sr_columns_read(sr_columns *self, uint64_t *rows, uint64_t row_elements) {
    sr_scan_column *x = &self->list.at[self->first_x];
    bool announces = !self->pipeline->backend->is_gpu && sr_reader_can_expect(x->reader);
    uint64_t most = announces || !x->array->table || self->list.count == 1 || row_elements == 0
                        ? UINT64_MAX
                        : rows_of_turn(self, row_elements);
    turn next = {*rows, row_elements, .has_places = announces};
    if (announces && !announce_reads(self, &next))
        return false;
    do {
        next.count = sr_min(most, next.rows - next.first);
        if (!read_turn(self, x, &next))
            return false;
        for (sr_scan_column *column = self->list.at; column < self->list.at + self->list.count; column++)
            if (column != x && !read_turn(self, column, &next))
                return false;
        next.first += next.count;
    } while (next.first < next.rows);
    *rows = next.rows;
    self->elements_read += next.rows * row_elements;
    return true;
}

bool sr_columns_finish(sr_columns *self) {
    sr_error *error = self->pipeline->error;
    sr_reader *x = self->list.at[self->first_x].reader;
    if (x && !sr_reader_finish(x, error))
        return false;
    for (const sr_scan_column *column = self->list.at; column < self->list.at + self->list.count; column++) {
        uint64_t extra, got;
        if (column->reader && column->reader != x &&
            (!sr_reader_read(column->reader, &extra, 1, &got, error) ||
             (got ? !refuse(self, column, false) : !sr_reader_finish(column->reader, error))))
            return false;
    }
    return true;
}

void sr_columns_close(sr_columns *self) {
    for (size_t i = 0; i < self->list.count; i++) {
        sr_reader_close(self->list.at[i].reader);
        sr_bytes_free(&self->list.at[i].room);
    }
    self->list.count = self->shareable = self->elements_read = 0;
}

void sr_columns_free(sr_columns *self) {
    SR_FREE(&self->list);
}
