/* A table's columns as arrays: their names, what each is read as, and which are text. */
#ifndef SR_DATA_FORMATS_TEXT_COLUMNS_H
#define SR_DATA_FORMATS_TEXT_COLUMNS_H

#include "data/formats/text/table.h"

bool sr_list_columns(sr_store *store, sr_text_table *table, const sr_columns_seen *seen, const sr_list_request *request,
                     sr_error *error);

/* These serve a matrix too. */
sr_text_type sr_choose_text_type(const sr_list_request *request, sr_column_use use, const sr_column_survey *survey);
void sr_text_give_type(sr_array *array, sr_text_type type, const sr_text_options *options);
/* Whether f64 is only the default, so that a warning can offer another dtype. */
bool sr_text_is_watched(const sr_list_request *request, sr_column_use use, sr_dtype dtype);
sr_array *sr_text_array(sr_store *store, const char *file, const char *name, sr_error *error);
void sr_text_apply_shape(sr_array *array, const sr_storage *storage);

#endif
