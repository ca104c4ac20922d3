#include "equal_pairs.h"

#include <stdatomic.h>

#include "base/tuning.h"
#include "data/array/reader.h"
#include "data/io/threads.h"

enum { PAGE = 4096 };

typedef struct {
    char *side[2]; /* each starts a page: some processors copy from the page cache at half the speed otherwise */
    size_t most;
    size_t size;
    atomic_bool differs;
} comparison;

static void compare_piece(void *context, uint64_t piece) {
    comparison *self = context;
    size_t at = piece * SR_COMPARE_PIECE;
    if (memcmp(self->side[0] + at, self->side[1] + at, sr_min(SR_COMPARE_PIECE, self->size - at)) != 0)
        self->differs = true;
}

/* Stops at the first difference. */
static bool compare_readers(comparison *self, sr_reader *const readers[2], uint32_t element_size, sr_error *error) {
    self->differs = false;
    do {
        uint64_t got[2];
        for (int i = 0; i < 2; i++)
            if (!sr_reader_read(readers[i], self->side[i], self->most / element_size, &got[i], error))
                return false;
        self->size = got[0] * element_size;
        sr_parallel(sr_divide_up(self->size, SR_COMPARE_PIECE), compare_piece, self);
    } while (self->size && !self->differs);
    return self->differs || (sr_reader_finish(readers[0], error) && sr_reader_finish(readers[1], error));
}

static bool compare_arrays(comparison *self, sr_array *x, sr_array *y, sr_error *error) {
    sr_selection selection = {.as_stored = sr_array_is_transposed(x) && sr_array_is_transposed(y)};
    sr_reader *readers[2] = {sr_reader_open(x, selection, error)};
    readers[1] = readers[0] ? sr_reader_open(y, selection, error) : NULL;
    bool compared = readers[1] && compare_readers(self, readers, sr_dtype_size(x->dtype), error);
    sr_reader_close(readers[0]);
    sr_reader_close(readers[1]);
    return compared;
}

/* What must be decoded is not, since a late difference would have it decoded twice. */
static bool reads_cheaply(const sr_array *array) {
    return array->source && !array->is_encoded && sr_source_is_random(array->source);
}

static bool is_worth_comparing(const sr_array *x, const sr_array *y) {
    return reads_cheaply(x) && reads_cheaply(y) && sr_arrays_share_type(x, y) && x->has_missing == y->has_missing &&
           x->missing_bits == y->missing_bits;
}

/* One thread reads pieces that stay in its cache, and several need enough to share. */
bool drop_equal_pairs(sr_catalog *catalog, sr_error *error) {
    comparison self = {.most = sr_threads() == 1 ? SR_COMPARE_PIECE : (size_t)sr_threads() * SR_READ_PIECE};
    size_t room = sr_round_up(self.most, PAGE);
    if (!(self.side[0] = aligned_alloc(PAGE, 2 * room))) {
        sr_out_of_memory(error, 2 * room);
        return false;
    }
    self.side[1] = self.side[0] + room;
    size_t kept = 0;
    bool done = true;
    for (const sr_item *item = catalog->items; done && item < catalog->items + catalog->count; item++) {
        sr_array *x = item->array, *y = item->operand[SR_WITH];
        self.differs = true;
        done = !is_worth_comparing(x, y) || compare_arrays(&self, x, y, error);
        if (self.differs)
            catalog->items[kept++] = *item;
    }
    catalog->count = kept;
    free(self.side[0]);
    return done;
}
