#include "data/formats/text/column_source.h"

#include "base/tuning.h"
#include "data/io/stream_source.h"

/* A read copies from up to so many chunks at once, and gives each thread about so many bytes. */
enum { MOST_PARTS = SR_TUNED(128, 3), BYTES_A_TURN = SR_TUNED(128 << 10, 100) };

typedef struct {
    sr_stream stream;
    sr_text_table *table;
    uint32_t before, element_size;
    uint64_t place, handed; /* of the present chunk, and the column's bytes of it */
} column_reader;

typedef struct {
    struct {
        char *to;
        const char *from;
        size_t size;
    } parts[MOST_PARTS];
    size_t count, turns;
} copy;

static void copy_parts(void *context, uint64_t turn) {
    const copy *self = context;
    for (size_t i = self->count * turn / self->turns; i < self->count * (turn + 1) / self->turns; i++)
        memcpy(self->parts[i].to, self->parts[i].from, self->parts[i].size);
}

/* Parses on until `size` bytes of the column wait, unless that would spool them. */
static bool await_rows(const column_reader *self, size_t size, sr_error *error) {
    sr_text_table *table = self->table;
    const sr_chunk_queue *chunks = &table->chunks;
    uint64_t wanted =
        sr_min(sr_times((self->handed + size) / self->element_size, chunks->row_bytes), table->most_waiting / 2);
    while (!table->ended &&
           (chunks->end == self->place || (chunks->end - self->place < wanted && !sr_table_is_full(table))))
        if (!sr_table_parse_more(table, error))
            return false;
    return true;
}

static bool read_column(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    column_reader *self = (column_reader *)stream;
    sr_chunk_queue *chunks = &self->table->chunks;
    copy job = {.count = 0};
    *got = 0;
    if (!await_rows(self, size, error))
        return false;
    uint64_t place = self->place;
    for (; *got < size && place < chunks->end && job.count < MOST_PARTS; job.count++) {
        const char *chunk = sr_chunk_at(chunks, place);
        uint64_t rows = sr_chunk_rows(chunk), bytes = rows * self->element_size;
        job.parts[job.count].to = (char *)to + *got;
        job.parts[job.count].from = chunk + sizeof rows + rows * self->before + self->handed;
        *got += job.parts[job.count].size = sr_min(size - *got, bytes - self->handed);
        self->handed = (self->handed + job.parts[job.count].size) % bytes;
        place += self->handed ? 0 : sizeof rows + rows * chunks->row_bytes;
    }
    job.turns = sr_min(job.count, sr_divide_up(*got, BYTES_A_TURN));
    sr_parallel(job.turns, copy_parts, &job);
    while (self->place < place)
        if (!sr_chunks_pass(chunks, &self->place, error))
            return false;
    return true;
}

static void close_column(sr_stream *stream) {
    free(stream);
}

static sr_stream *open_column(sr_source *source, void *context, sr_error *error) {
    (void)source;
    column_reader *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = *(column_reader *)context;
    return &self->stream;
}

static sr_source *source_of(column_reader model, sr_error *error) {
    const sr_text_table *table = model.table;
    column_reader *start = sr_new(1, sizeof *start, error);
    if (!start)
        return NULL;
    *start = model;
    sr_source *source = sr_source_decoding(table->text, open_column, start, error);
    if (source) { /* the table holds the text */
        source->parent = NULL;
        source->once = !table->ended;
        source->size = table->ended ? table->rows * model.element_size : SR_UNKNOWN;
    }
    return source;
}

sr_source *sr_column_source(sr_text_table *table, const sr_text_column *column, sr_error *error) {
    return source_of(
        (column_reader){
            {read_column, close_column}, table, column->before, .element_size = sr_dtype_size(column->dtype)},
        error);
}

/* Or NULL, if it is no column. */
static const column_reader *start_of(const sr_array *array) {
    const sr_stream_source *source = (const sr_stream_source *)array->source;
    return source && source->source.kind == &sr_stream_kind && source->open == open_column ? source->context : NULL;
}

bool sr_column_streams(const sr_array *array) {
    return array->base ? sr_column_streams(array->base)
                       : start_of(array) && array->source->once && !sr_source_is_random(array->source);
}

sr_array *sr_column_twin(sr_store *store, sr_array *array, sr_error *error) {
    if (!sr_column_streams(array))
        return array;
    sr_array *twin = sr_store_new_like(store, array, error);
    if (!twin || !(twin->source = sr_store_keep(store, source_of(*start_of(array), error), error)))
        return NULL;
    start_of(array)->table->chunks.columns++;
    twin->shape = array->shape;
    twin->ends_source = true;
    return twin;
}

uint64_t sr_column_line(const sr_array *array, uint64_t row) {
    return start_of(array) ? sr_line_of_row(&start_of(array)->table->lines, row) : 0;
}
