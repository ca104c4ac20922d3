/* The steps by which a format lists a table: it adds the columns, has them chosen, finds their pages and their claims,
 * and has the arrays made. */
#ifndef SR_DATA_FORMATS_TABLE_PAGED_TABLE_H
#define SR_DATA_FORMATS_TABLE_PAGED_TABLE_H

#include "data/formats/table/paged.h"

/* A zeroed struct of `size` bytes that starts with a table. It belongs to the store. */
void *sr_paged_table_new(sr_store *store, size_t size, const char *file, const sr_list_request *request,
                         sr_error *error);
/* The same for a column, which belongs to the table. */
void *sr_paged_add_column(sr_paged_table *table, const sr_paged_kind *kind, size_t size, const char *name,
                          sr_column_type type, sr_error *error);
/* Sets each column's `reading`. */
bool sr_paged_choose_columns(sr_paged_table *table, const sr_list_request *request, sr_error *error);
/* An array for each column, in their order, after those that the store has. */
bool sr_paged_list_arrays(sr_paged_table *table, const sr_list_request *request, sr_error *error);

/* Before arrays are joined or read. If they are narrow columns with nulls, one may hold the mark of another, so all are
 * read wider. */
void sr_unite_marks(sr_array *const *parts, size_t count);

/* Makes a source random, and keeps it so for as long as the store has it. */
bool sr_keep_random(sr_source *source, sr_error *error);
/* Adds a field's name to the path of those around it, as a string. Its size does not count the NUL. */
bool sr_extend_column_path(sr_bytes *path, const void *name, size_t length, sr_error *error);

#endif
