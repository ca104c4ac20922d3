/* In the tensor's C order, each shard's elements come in its own C order, in runs of equal length. So the shards are
 * merged by the place at which each goes on. If none goes on where the last run ended, there is a gap; and one that has
 * been passed overlaps another. */
#include "data/formats/model/shard_reader.h"

#include "base/tuning.h"
#include "data/array/reader.h"
#include "data/formats/model/torch.h"
#include "data/formats/zip_window.h"

/* Bytes of a run, below which copying from a map beats a system call. */
enum { SHORT_RUN = SR_TUNED(64 << 10, 24) };

typedef struct {
    sr_saved_item item;
    uint64_t start;    /* the place of its first element in the tensor */
    size_t lengths_at; /* of its box, in `lengths` */
} shard;

typedef struct {
    sr_shape shape;            /* as it was saved; the array may be reshaped */
    uint64_t memory, elements; /* the latter of all shards */
    SR_VECTOR(shard) shards;   /* in the order of their starts, once they are checked */
    sr_words lengths;
} tensor;

typedef struct {
    sr_store store; /* of the item's sources and its one array */
    sr_reader *reader;
    sr_strided places; /* of its elements in the tensor, from `start` on */
    uint64_t start, run;
    uint64_t next, end; /* among its own elements */
    uint64_t place;     /* of the next one */
} open_shard;

typedef struct {
    sr_reader reader;
    const tensor *whole;
    uint64_t next, end;
    uint64_t first_row, end_row; /* as it was saved */
    size_t started, turn;        /* the latter is in `open` */
    SR_VECTOR(open_shard *) open;
    uint64_t unwanted; /* elements before the selection, in its first row */
} shard_reader;

bool sr_saved_item_list(sr_store *store, sr_saved_item item, const char *name, const sr_list_request *request,
                        sr_error *error) {
    sr_zip_member stretch = {.start = item.start, .size = item.size};
    sr_source *archive = sr_store_keep(store, sr_zip_window(item.file, &stretch, name, false, error), error);
    return archive && sr_torch_list(store, archive, request, error);
}

static bool fail_fit(const sr_array *array, bool overlap, sr_error *error) {
    return SR_FAIL(error, "%s: its shards %s; the checkpoint's .metadata is wrong, so save it again", array->title,
                   overlap ? "overlap" : "leave a gap");
}

static void close_shard(open_shard *own) {
    sr_reader_close(own->reader);
    sr_store_free(&own->store);
    free(own);
}

static sr_array *list_shard(const shard_reader *self, open_shard *own, sr_saved_item item, sr_error *error) {
    const sr_array *array = self->reader.array;
    const sr_inputs inputs = {.memory = self->whole->memory};
    own->store.most_bytes = inputs.memory;
    if (!sr_saved_item_list(&own->store, item, array->name, &(sr_list_request){.inputs = &inputs}, error))
        return NULL;
    sr_array *saved = sr_store_count(&own->store) == 1 ? sr_store_array(&own->store, 0) : NULL;
    if (saved && saved->dtype == array->dtype && sr_shapes_match(&saved->shape, &own->places.shape))
        return saved;
    sr_error_set(error, SR_BAD_INPUT, "%s: its shard in %s is not the tensor that .metadata describes; save it again",
                 array->title, item.file->name);
    return NULL;
}

static void move_to(open_shard *own, uint64_t next) {
    own->next = next;
    own->place = next < own->end ? own->start + sr_strided_place(&own->places, next) : UINT64_MAX;
}

/* A run takes in the last axes on which the box is whole, and one more. */
static uint64_t run_of(const sr_shape *box, const sr_shape *shape) {
    int axis = box->rank - 1;
    while (axis > 0 && box->length[axis] == shape->length[axis])
        axis--;
    return sr_shape_product(box, ~sr_first_axes(axis > 0 ? axis : 0));
}

/* Opens what it has of the wanted rows, if anything. */
static bool start_shard(shard_reader *self, const shard *next, sr_error *error) {
    const sr_shape *shape = &self->whole->shape;
    sr_strided places = sr_strided_dense(shape, 1, false);
    for (int axis = 0; axis < shape->rank; axis++)
        places.shape.length[axis] = self->whole->lengths.at[next->lengths_at + (size_t)axis];
    uint64_t top = next->start / sr_shape_product(shape, ~1U), rows = shape->rank ? places.shape.length[0] : 1;
    sr_selection wanted = {.first_row = sr_max(top, self->first_row) - top,
                           .end_row = sr_min(rows, self->end_row - top)};
    if (wanted.first_row >= rows)
        return true;
    wanted.some_rows = wanted.end_row - wanted.first_row < rows;
    open_shard *own = SR_RESERVE(&self->open, self->open.count + 1, error) ? sr_new(1, sizeof *own, error) : NULL;
    if (!own)
        return false;
    self->open.at[self->open.count++] = own;
    uint64_t row = sr_shape_product(&places.shape, ~1U);
    *own = (open_shard){
        .places = places, .start = next->start, .run = run_of(&places.shape, shape), .end = wanted.end_row * row};
    move_to(own, wanted.first_row * row);
    sr_array *saved = list_shard(self, own, next->item, error);
    return saved && (own->reader = sr_reader_open(saved, wanted, error));
}

static bool has_passed_one(const shard_reader *self) {
    for (size_t i = 0; i < self->open.count; i++)
        if (self->open.at[i]->place < self->next)
            return true;
    return self->started < self->whole->shards.count && self->whole->shards.at[self->started].start < self->next;
}

/* Sets `turn` to the shard that holds the next element. That is mostly the one after the last. */
static bool find_turn(shard_reader *self, sr_error *error) {
    const tensor *whole = self->whole;
    while (self->started < whole->shards.count && whole->shards.at[self->started].start <= self->next)
        if (!start_shard(self, &whole->shards.at[self->started++], error))
            return false;
    for (size_t tried = 0; tried < self->open.count; tried++, self->turn++)
        if (self->open.at[self->turn %= self->open.count]->place == self->next)
            return true;
    return fail_fit(self->reader.array, has_passed_one(self), error);
}

static bool end_turn(shard_reader *self, sr_error *error) {
    open_shard **at = &self->open.at[self->turn];
    bool finished = sr_reader_finish((*at)->reader, error);
    close_shard(*at);
    memmove(at, at + 1, (--self->open.count - self->turn) * sizeof(open_shard *));
    return finished;
}

static bool copy_elements(shard_reader *self, char *to, uint64_t count, sr_error *error) {
    uint64_t size = sr_dtype_size(self->reader.array->dtype);
    for (uint64_t end = self->next + count, some; self->next < end; self->next += some, to += some * size) {
        if (!find_turn(self, error))
            return false;
        open_shard *own = self->open.at[self->turn];
        some = sr_min(sr_min(end - self->next, own->end - own->next), own->run - own->next % own->run);
        const void *mapped =
            own->run < own->end && own->run * size < SHORT_RUN ? sr_reader_map(own->reader, some) : NULL;
        if (mapped)
            memcpy(to, mapped, some * size);
        else if (!sr_reader_read(own->reader, to, some, &some, error))
            return false;
        move_to(own, own->next + some);
        if (own->next == own->end && !end_turn(self, error))
            return false;
    }
    return true;
}

static bool read_shards(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    shard_reader *self = (shard_reader *)reader;
    *got = sr_min(count, self->end - self->next - self->unwanted);
    for (uint64_t some; (some = sr_min(self->unwanted, *got)) > 0; self->unwanted -= some)
        if (!copy_elements(self, to, some, error))
            return false;
    return copy_elements(self, to, *got, error);
}

static bool finish_shards(sr_reader *reader, sr_error *error) {
    const shard_reader *self = (const shard_reader *)reader;
    return !self->started || !has_passed_one(self) || fail_fit(reader->array, true, error);
}

static void close_shards(sr_reader *reader) {
    shard_reader *self = (shard_reader *)reader;
    for (size_t i = 0; i < self->open.count; i++)
        close_shard(self->open.at[i]);
    SR_FREE(&self->open);
}

static sr_reader *open_shards(sr_array *array, sr_selection selection, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_shards, .finish = finish_shards, .close = close_shards};
    shard_reader *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->reader = (sr_reader){&kind, array, .selection = selection};
    self->whole = array->own;
    uint64_t row = sr_shape_product(&array->shape, ~1U),
             saved_row = sr_max(1, sr_shape_product(&self->whole->shape, ~1U));
    uint64_t first = selection.some_rows ? selection.first_row * row : 0;
    self->end = selection.some_rows ? selection.end_row * row : sr_shape_elements(&array->shape);
    self->first_row = first / saved_row;
    self->end_row = sr_divide_up(self->end, saved_row);
    self->unwanted = first % saved_row;
    self->next = first - self->unwanted;
    return &self->reader;
}

static void free_tensor(void *own) {
    tensor *whole = own;
    SR_FREE(&whole->shards);
    SR_FREE(&whole->lengths);
    free(whole);
}

bool sr_array_set_shards(sr_array *array, uint64_t memory, sr_error *error) {
    tensor *whole = array->own = sr_new(1, sizeof *whole, error);
    if (!whole)
        return false;
    *whole = (tensor){array->shape, .memory = memory};
    array->free_own = free_tensor;
    array->open_reader = open_shards;
    return sr_array_fit(array, error);
}

bool sr_array_add_shard(sr_store *store, sr_array *array, const sr_shape *first, const sr_shape *box,
                        sr_saved_item item, sr_error *error) {
    tensor *whole = array->own;
    const sr_shape *shape = &whole->shape;
    shard own = {item, 0, whole->lengths.count};
    bool fits = first->rank == shape->rank && box->rank == shape->rank;
    for (int axis = 0; fits && axis < shape->rank; axis++) {
        fits =
            box->length[axis] <= shape->length[axis] && first->length[axis] <= shape->length[axis] - box->length[axis];
        own.start = own.start * shape->length[axis] + first->length[axis];
        if (!SR_PUSH(&whole->lengths, box->length[axis], error))
            return false;
    }
    if (!fits)
        return SR_FAIL(error, "%s: a shard lies outside it; the checkpoint's .metadata is wrong, so save it again",
                       array->title);
    if ((whole->elements += sr_shape_elements(box)) > sr_shape_elements(shape))
        return fail_fit(array, true, error);
    return sr_store_charge(store, sizeof own + (size_t)shape->rank * sizeof(uint64_t), array->title, error) &&
           SR_PUSH(&whole->shards, own, error);
}

static int by_start(const void *left, const void *right) {
    const shard *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

bool sr_array_check_shards(sr_array *array, sr_error *error) {
    tensor *whole = array->own;
    if (whole->shards.count)
        qsort(whole->shards.at, whole->shards.count, sizeof(shard), by_start);
    return whole->elements == sr_shape_elements(&whole->shape) || fail_fit(array, false, error);
}
