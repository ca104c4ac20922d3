#include "data/formats/parquet/parquet.h"

#include "data/formats/folder.h"
#include "data/formats/parquet/footer.h"
#include "data/formats/parquet/partitions.h"
#include "data/formats/parquet/parts.h"
#include "data/formats/table/paged_table.h"
#include "data/io/file_source.h"

/* A page's header or the footer follows, with an integer or a list as its first field. */
bool sr_is_parquet(const uint8_t *head, size_t size) {
    return size > 4 && memcmp(head, "PAR1", 4) == 0 && (head[4] == 0x15 || head[4] == 0x19);
}

typedef struct {
    sr_paged_table *table;
    const sr_list_request *request;
    const sr_source *first;
    size_t folder_length; /* of the start of each part's path; 0 for a lone file */
    size_t leaves;
    sr_parquet_column **matched; /* the column of each leaf of the part in hand */
    sr_error *error;
} lister;

static bool add_columns(lister *self, const sr_parquet_footer *footer) {
    self->first = footer->source;
    self->leaves = footer->schema.count;
    for (size_t i = 0; i < self->leaves; i++)
        if (!sr_paged_add_column(self->table, &sr_parquet_kind, sizeof(sr_parquet_column), footer->schema.at[i].name,
                                 footer->schema.at[i].type, self->error))
            return false;
    return (self->matched = sr_new(self->leaves, sizeof(sr_parquet_column *), self->error)) &&
           (!self->folder_length ||
            sr_add_partition_columns(self->table, self->first->name + self->folder_length, self->error)) &&
           sr_paged_choose_columns(self->table, self->request, self->error);
}

/* A part may have the columns in another order. `columns` has those that are still unmatched from `index` on. */
static bool match_leaf(const lister *self, const sr_parquet_footer *footer, size_t index) {
    const sr_parquet_leaf *leaf = &footer->schema.at[index];
    sr_parquet_column **columns = self->matched;
    size_t found = index;
    while (found < self->leaves && strcmp(columns[found]->column.name, leaf->name) != 0)
        found++;
    if (found == self->leaves || !sr_column_types_agree(&columns[found]->column.type, &leaf->type))
        return SR_FAIL(self->error, "%s: its column '%s' %s %s; write all parts with one schema, or name them apart",
                       footer->source->name, leaf->name,
                       found == self->leaves ? "is not in" : "has another type than in", self->first->name);
    sr_parquet_column *column = columns[found];
    columns[found] = columns[index];
    columns[index] = column;
    column->column.type.digits = (uint8_t)sr_max(column->column.type.digits, leaf->type.digits);
    return true;
}

static bool match_columns(const lister *self, const sr_parquet_footer *footer) {
    for (size_t i = 0; i < self->leaves; i++)
        self->matched[i] = (sr_parquet_column *)self->table->columns.at[i];
    for (size_t i = 0; i < footer->schema.count; i++)
        if (!match_leaf(self, footer, i))
            return false;
    return footer->schema.count == self->leaves ||
           SR_FAIL(self->error,
                   "%s: it lacks the column '%s' of %s; write all parts with one schema, or name them apart",
                   footer->source->name, self->matched[footer->schema.count]->column.name, self->first->name);
}

static bool add_rows(const lister *self, const sr_parquet_footer *footer) {
    sr_paged_table *table = self->table;
    if (self->folder_length && !sr_add_partition(table, footer->source->name + self->folder_length,
                                                 self->first->name + self->folder_length, footer->rows, self->error))
        return false;
    table->rows += footer->rows;
    return table->rows <= INT64_MAX || SR_FAIL(self->error, "%s: it is past the limit of 2^63 rows", table->owner.name);
}

static bool add_part(lister *self, sr_source *source) {
    sr_parquet_footer footer = {0};
    bool added = sr_keep_random(source, self->error) &&
                 sr_parquet_footer_read(&footer, source, self->table->most_page_bytes, self->error) &&
                 (self->first || add_columns(self, &footer)) && match_columns(self, &footer) &&
                 sr_parquet_footer_give_chunks(&footer, self->matched, self->error) && add_rows(self, &footer);
    sr_parquet_footer_free(&footer);
    return added;
}

static bool add_folder(lister *self, const char *folder) {
    sr_part_paths paths = {0};
    self->folder_length = strlen(folder) + (folder[strlen(folder) - 1] != '/');
    bool added = sr_find_parts(folder, &paths, self->error);
    for (size_t i = 0; added && i < paths.count; i++) {
        sr_source *part = sr_store_keep(self->table->store, sr_source_of_path(paths.at[i], self->error), self->error);
        added = part && add_part(self, part);
        sr_source_suspend(part);
    }
    sr_part_paths_free(&paths);
    return added;
}

bool sr_parquet_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    lister self = {sr_paged_table_new(store, sizeof(sr_paged_table), source->name, request, error), request,
                   .error = error};
    bool listed = self.table &&
                  (sr_source_is_folder(source) ? add_folder(&self, source->name) : add_part(&self, source)) &&
                  sr_paged_list_arrays(self.table, request, error);
    free(self.matched);
    return listed;
}
