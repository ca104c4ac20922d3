#include "data/formats/parquet/footer.h"

enum { MAGIC_BYTES = 4, TAIL_BYTES = 8 };
/* Old versions of parquet-mr left the header of the dictionary out of a chunk's size. */
enum { UNCOUNTED_BYTES = 100 };

static bool fail_damaged(const sr_parquet_footer *footer, sr_error *error) {
    return SR_FAIL(error, "%s: Parquet's footer is damaged; fetch or write the file again", footer->source->name);
}

static bool load(sr_parquet_footer *footer, sr_error *error) {
    sr_source *source = footer->source;
    uint8_t tail[TAIL_BYTES] = {0};
    size_t got;
    if (source->size >= MAGIC_BYTES + TAIL_BYTES &&
        !sr_source_read(source, source->size - TAIL_BYTES, tail, TAIL_BYTES, &got, error))
        return false;
    if (memcmp(tail + 4, "PARE", MAGIC_BYTES) == 0)
        return SR_FAIL(error, "%s: it is encrypted Parquet, which is not read; decrypt it first", source->name);
    if (memcmp(tail + 4, "PAR1", MAGIC_BYTES) != 0)
        return SR_FAIL(error,
                       "%s: it does not end as Parquet does, so it is cut short or is none; fetch or write it again",
                       source->name);
    const uint64_t size = sr_little(tail, 4);
    if (size > source->size - MAGIC_BYTES - TAIL_BYTES)
        return fail_damaged(footer, error);
    if (size > SR_MOST_METADATA)
        return SR_FAIL(error, "%s: its footer is past the limit of 256 MiB; write larger row groups, or several parts",
                       source->name);
    footer->start = source->size - TAIL_BYTES - size;
    return sr_bytes_reserve(&footer->bytes, size, error) &&
           sr_source_read(source, footer->start, footer->bytes.data, size, &footer->bytes.size, error);
}

bool sr_parquet_footer_read(sr_parquet_footer *footer, sr_source *source, uint64_t memory, sr_error *error) {
    enum { SCHEMA = 2, ROWS, ROW_GROUPS };
    *footer = (sr_parquet_footer){source, .rows = SR_UNKNOWN};
    if (!load(footer, error))
        return false;
    const uint8_t *bytes = (const uint8_t *)footer->bytes.data;
    sr_thrift in = {bytes, bytes + footer->bytes.size, false};
    bool has_schema = false;
    for (sr_thrift_field field = {0}; sr_thrift_next(&in, &field);) {
        if (field.id == ROW_GROUPS) {
            footer->groups = in;
            footer->group_count = sr_thrift_structs(&footer->groups, &field);
        }
        if (field.id == ROWS)
            footer->rows = sr_thrift_count(&in, &field);
        else if (field.id != SCHEMA || has_schema)
            sr_thrift_skip(&in, &field);
        else if (!(has_schema =
                       sr_parquet_schema_read(&footer->schema, &in, sr_thrift_structs(&in, &field), memory, error)) &&
                 !in.failed)
            return SR_FAIL_IN(error, "%s", source->name);
    }
    return (!in.failed && has_schema && footer->groups.next && footer->rows != SR_UNKNOWN) ||
           fail_damaged(footer, error);
}

/* What a footer says of one chunk. */
typedef struct {
    int64_t physical;
    uint64_t codec, values, size, first_data, dictionary;
    uint64_t nulls;
    sr_thrift_bytes least, most;
    const char *obstacle; /* to reading it, or NULL */
} chunk_facts;

static void take_statistics(sr_thrift *in, const sr_thrift_field *outer, chunk_facts *facts) {
    enum { NULLS = 3, MOST = 5, LEAST };
    for (sr_thrift_field field = sr_thrift_enter(in, outer); sr_thrift_next(in, &field);)
        if (field.id == NULLS)
            facts->nulls = sr_min((uint64_t)sr_thrift_integer(in, &field), (uint64_t)INT64_MAX + 1);
        else if (field.id == MOST || field.id == LEAST)
            *(field.id == MOST ? &facts->most : &facts->least) = sr_thrift_binary(in, &field);
        else
            sr_thrift_skip(in, &field);
}

static void take_metadata(sr_thrift *in, const sr_thrift_field *outer, chunk_facts *facts) {
    enum { TYPE = 1, CODEC = 4, VALUES, SIZE = 7, FIRST_DATA = 9, DICTIONARY = 11, STATISTICS };
    uint64_t *const counts[STATISTICS] = {[CODEC] = &facts->codec,
                                          [VALUES] = &facts->values,
                                          [SIZE] = &facts->size,
                                          [FIRST_DATA] = &facts->first_data,
                                          [DICTIONARY] = &facts->dictionary};
    for (sr_thrift_field field = sr_thrift_enter(in, outer); sr_thrift_next(in, &field);)
        if (field.id == TYPE)
            facts->physical = sr_thrift_integer(in, &field);
        else if (field.id == STATISTICS)
            take_statistics(in, &field, facts);
        else if (field.id > 0 && field.id < STATISTICS && counts[field.id])
            *counts[field.id] = (uint64_t)sr_thrift_integer(in, &field);
        else
            sr_thrift_skip(in, &field);
}

static chunk_facts take_chunk(sr_thrift *in, bool is_read) {
    enum { FILE_PATH = 1, METADATA = 3, CRYPTO_METADATA = 8 };
    chunk_facts facts = {.physical = -1, .nulls = SR_UNKNOWN};
    for (sr_thrift_field field = {0}; sr_thrift_next(in, &field);) {
        if (field.id == CRYPTO_METADATA)
            facts.obstacle = "it is encrypted, which is not read; decrypt it first";
        if (field.id == METADATA && is_read)
            take_metadata(in, &field, &facts);
        else if (field.id != FILE_PATH)
            sr_thrift_skip(in, &field);
        else if (sr_thrift_binary(in, &field).size)
            facts.obstacle = "its pages are in another file; name that, or the folder";
    }
    return facts;
}

static double value_of(sr_dtype dtype, const void *bits) {
    sr_element element = {0};
    memcpy(&element, bits, sr_min(sizeof element, sr_dtype_size(dtype)));
    return sr_load(dtype, &element, 0).high;
}

/* Rounding keeps the order, so it can only make the answer no. */
static bool bounds_exclude_mark(const sr_column_type *type, const sr_leaf_layout *layout, const chunk_facts *facts) {
    const uint32_t size = layout->stored.size;
    const uint64_t mark = sr_usual_mark(type);
    if (layout->stored.form != SR_STORED_PLAIN || size < sr_dtype_size(type->dtype) || facts->least.size != size ||
        facts->most.size != size)
        return false;
    return value_of(type->dtype, facts->least.at) > value_of(type->dtype, &mark) ||
           value_of(type->dtype, facts->most.at) < value_of(type->dtype, &mark);
}

static void add_claims(sr_paged_column *column, const sr_parquet_chunk *chunk, const chunk_facts *facts,
                       bool is_first) {
    sr_column_claims *claims = &column->claims;
    const uint64_t length = chunk->values % chunk->rows ? SR_UNKNOWN : chunk->values / chunk->rows;
    const uint64_t nulls = !chunk->layout.value_level ? 0 : facts->nulls > INT64_MAX ? SR_UNKNOWN : facts->nulls;
    if (is_first)
        *claims = (sr_column_claims){nulls, true, .list_length = length};
    if (nulls && (!claims->nulls || claims->nulls == SR_UNKNOWN))
        claims->nulls = nulls;
    claims->lacks_mark &= nulls == chunk->values || bounds_exclude_mark(&column->type, &chunk->layout, facts);
    claims->list_length = length == claims->list_length ? length : SR_UNKNOWN;
}

static bool add_chunk(const sr_parquet_footer *footer, sr_parquet_column *own, const sr_leaf_layout *layout,
                      const chunk_facts *facts, uint64_t rows, sr_error *error) {
    sr_paged_column *column = &own->column;
    if (facts->obstacle)
        return SR_FAIL(error, "%s:%s: %s", footer->source->name, column->name, facts->obstacle);
    bool has_dictionary = facts->dictionary >= MAGIC_BYTES && facts->dictionary < facts->first_data;
    sr_parquet_chunk chunk = {footer->source,
                              has_dictionary ? facts->dictionary : facts->first_data,
                              .rows = rows,
                              .values = facts->values,
                              .codec = facts->codec < SR_PAGE_LZ4_FRAME ? (sr_page_codec)facts->codec
                                                                        : SR_PAGE_UNKNOWN_CODEC,
                              .layout = *layout};
    if (facts->physical != layout->physical || chunk.start < MAGIC_BYTES || chunk.start > footer->start ||
        facts->size > footer->start - chunk.start || chunk.values < rows ||
        (chunk.values > rows && !layout->most_repetition))
        return fail_damaged(footer, error);
    chunk.end = sr_min(footer->start, chunk.start + facts->size + UNCOUNTED_BYTES);
    add_claims(column, &chunk, facts, own->chunks.count == 0);
    return sr_store_charge(column->table->store, sizeof chunk, footer->source->name, error) &&
           SR_PUSH(&own->chunks, chunk, error);
}

/* Its count of rows comes after its chunks, so `facts` has room for those of each leaf. */
static bool take_group(const sr_parquet_footer *footer, sr_thrift *in, sr_parquet_column *const *columns,
                       chunk_facts *facts, uint64_t *rows_left, sr_error *error) {
    enum { CHUNKS = 1, ROWS = 3 };
    const size_t leaves = footer->schema.count;
    uint64_t rows = SR_UNKNOWN;
    size_t chunks = 0;
    for (sr_thrift_field field = {0}; sr_thrift_next(in, &field);)
        if (field.id == ROWS)
            rows = sr_thrift_count(in, &field);
        else if (field.id != CHUNKS)
            sr_thrift_skip(in, &field);
        else if (!(in->failed |= sr_thrift_structs(in, &field) != leaves))
            for (chunks = 0; chunks < leaves; chunks++)
                facts[chunks] = take_chunk(in, columns[chunks]->column.reading);
    if (in->failed || chunks != leaves || rows > *rows_left)
        return fail_damaged(footer, error);
    *rows_left -= rows;
    for (size_t i = 0; rows && i < leaves; i++)
        if (columns[i]->column.reading &&
            !add_chunk(footer, columns[i], &footer->schema.at[i].layout, &facts[i], rows, error))
            return false;
    return true;
}

bool sr_parquet_footer_give_chunks(const sr_parquet_footer *footer, sr_parquet_column *const *columns,
                                   sr_error *error) {
    sr_thrift in = footer->groups;
    uint64_t rows_left = footer->rows;
    chunk_facts *facts = sr_new(footer->schema.count, sizeof *facts, error);
    bool taken = facts != NULL;
    for (size_t i = 0; taken && i < footer->group_count; i++)
        taken = take_group(footer, &in, columns, facts, &rows_left, error);
    free(facts);
    return taken && (!rows_left || fail_damaged(footer, error));
}

void sr_parquet_footer_free(sr_parquet_footer *footer) {
    sr_bytes_free(&footer->bytes);
    sr_parquet_schema_free(&footer->schema);
}
