#include "data/formats/parquet/partitions.h"

#include <ctype.h>

#include "data/formats/table/page_job.h"
#include "data/formats/table/paged_table.h"

/* Rows that have one value. */
typedef struct {
    uint64_t first_row, rows;
    uint32_t label;
    bool is_null;
} stretch;

typedef struct {
    sr_paged_column column;
    SR_VECTOR(stretch) stretches;
} partition_column;

typedef struct {
    sr_page page;
    const stretch *stretch;
} partition_page;

typedef struct {
    sr_page_cursor cursor;
    size_t stretch;
    uint64_t row;
} partition_cursor;

static bool next_page(sr_paged_column *column, sr_page_cursor *cursor, sr_page *page, bool *found, sr_error *error) {
    const partition_column *own = (const partition_column *)column;
    partition_cursor *self = (partition_cursor *)cursor;
    (void)error;
    self->row = sr_max(self->row, cursor->first_row);
    for (; !(cursor->ended = self->stretch == own->stretches.count); self->stretch++) {
        const stretch *next = &own->stretches.at[self->stretch];
        if ((*found = self->row < next->first_row + next->rows)) {
            uint64_t rows = sr_min(next->first_row + next->rows - self->row, cursor->page_bytes / sizeof next->label);
            *(partition_page *)page = (partition_page){{self->row, .count = rows}, next};
            self->row += rows;
            break;
        }
    }
    return true;
}

static bool decode(sr_page_job *job, const sr_page *page) {
    const stretch *own = ((const partition_page *)page)->stretch;
    uint8_t *valid = own->is_null ? sr_page_scratch(job, 0, page->count) : NULL;
    if (own->is_null && !valid)
        return false;
    if (valid)
        memset(valid, 0, page->count);
    if (job->column->reading == SR_READ_NULLS)
        return sr_page_put_rows(job, valid, page->count);
    uint32_t *labels = sr_page_room(job, page->count);
    for (uint64_t i = 0, label = own->label; labels && i < page->count; i++)
        labels[i] = (uint32_t)label;
    if (labels)
        sr_page_finish(job, labels, valid, page->count);
    return labels != NULL;
}

static void free_stretches(sr_paged_column *column) {
    SR_FREE(&((partition_column *)column)->stretches);
}

static const sr_paged_kind partition_kind = {sizeof(partition_cursor), sizeof(partition_page), next_page, decode,
                                             .free = free_stretches};

/* Both are percent-decoded, and end with a NUL that their sizes do not count. */
typedef struct {
    sr_bytes key, value;
} pair;

static bool percent_decode(sr_bytes *to, const char *text, const char *end, sr_error *error) {
    if (!sr_bytes_reserve(to, (size_t)(end - text) + 1, error))
        return false;
    for (to->size = 0; text < end; text++) {
        bool is_escape =
            *text == '%' && end - text > 2 && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        to->data[to->size++] = is_escape ? (char)strtol((char[]){text[1], text[2], 0}, NULL, 16) : *text;
        text += is_escape ? 2 : 0;
    }
    to->data[to->size] = '\0';
    return true;
}

/* Moves *path to the start of the next folder that is a pair, and gives its `=`; or NULL. */
static const char *find_pair(const char **path) {
    for (const char *end; (end = strchr(*path, '/')); *path = end + 1) {
        const char *sign = memchr(*path, '=', (size_t)(end - *path));
        if (sign && sign > *path)
            return sign;
    }
    return NULL;
}

static bool have_same_keys(const char *a, const char *b) {
    for (;; a = strchr(a, '/') + 1, b = strchr(b, '/') + 1) {
        const char *sign = find_pair(&a), *other = find_pair(&b);
        if (!sign || !other || strncmp(a, b, (size_t)(sign + 1 - a)) != 0)
            return !sign && !other;
    }
}

typedef bool pair_visitor(sr_paged_table *table, sr_paged_column *column, const pair *own, uint64_t rows,
                          sr_error *error);

/* Each pair comes with the column of its key, or NULL. */
static bool visit_pairs(sr_paged_table *table, const char *path, pair_visitor *visit, uint64_t rows, sr_error *error) {
    pair own = {0};
    bool visited = true;
    for (const char *sign; visited && (sign = find_pair(&path)); path = strchr(sign, '/') + 1) {
        visited = percent_decode(&own.key, path, sign, error) &&
                  percent_decode(&own.value, sign + 1, strchr(sign, '/'), error);
        sr_paged_column *column = NULL;
        for (size_t i = table->columns.count; visited && !column && i-- > 0;)
            column = strcmp(table->columns.at[i]->name, own.key.data) == 0 ? table->columns.at[i] : NULL;
        visited = visited && visit(table, column, &own, rows, error);
    }
    sr_bytes_free(&own.key);
    sr_bytes_free(&own.value);
    return visited;
}

static bool add_column(sr_paged_table *table, sr_paged_column *column, const pair *own, uint64_t rows,
                       sr_error *error) {
    (void)rows;
    if (column)
        return column->kind != &partition_kind ||
               SR_FAIL(error, "%s: the key '%s' is in a part's path twice", table->owner.name, own->key.data);
    column =
        sr_paged_add_column(table, &partition_kind, sizeof(partition_column), own->key.data, sr_type_of_text(), error);
    if (column)
        column->claims.are_binding = column->spells_integers = true;
    return column != NULL;
}

bool sr_add_partition_columns(sr_paged_table *table, const char *path, sr_error *error) {
    return visit_pairs(table, path, add_column, 0, error);
}

static bool add_value(sr_paged_table *table, sr_paged_column *column, const pair *own, uint64_t rows, sr_error *error) {
    if (!column || column->kind != &partition_kind || !column->reading || !rows)
        return true;
    const char *text = own->value.data, *digits = text + (*text == '-');
    stretch next = {table->rows, rows, .is_null = strcmp(text, "__HIVE_DEFAULT_PARTITION__") == 0};
    column->claims.nulls += next.is_null;
    column->spells_integers &= next.is_null || (*digits && !digits[strspn(digits, "0123456789")]);
    return (next.is_null || sr_string_table_intern(table->labels, text, own->value.size, &next.label, error)) &&
           SR_PUSH(&((partition_column *)column)->stretches, next, error);
}

bool sr_add_partition(sr_paged_table *table, const char *path, const char *first_path, uint64_t rows, sr_error *error) {
    if (!have_same_keys(path, first_path))
        return SR_FAIL(error, "%s: the folders of %s have other keys than those of %s; name one table's folder",
                       table->owner.name, path, first_path);
    return visit_pairs(table, path, add_value, rows, error);
}
