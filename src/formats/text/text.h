/* Text: lists of numbers, matrices, and tables as spreadsheets and people save them. */
#ifndef SR_FORMATS_TEXT_TEXT_H
#define SR_FORMATS_TEXT_TEXT_H

#include "catalog/catalog.h"

typedef enum {
    SR_COLUMN_UNUSED,
    SR_COLUMN_VALUES,   /* to be reduced: f64, or the storage's dtype */
    SR_COLUMN_FLOATS,   /* f64 */
    SR_COLUMN_INTEGERS, /* i64 */
    SR_COLUMN_KEYS      /* kept as text: SR_U32 numbers of the request's labels */
} sr_column_use;

typedef struct {
    const sr_inputs *inputs;
    const sr_storage *storage; /* NULL for an operand's own file */
    sr_string_table *labels;
    sr_column_use whole; /* the use if the text is one array */
    bool by_column;      /* a column was picked by name or pattern */
    sr_column_use (*use)(void *context, const char *name);
    void *context;
} sr_text_request;

/* Adds one array with no name, or one for each column, of SR_NO_DTYPE if that is text or unused. One array is parsed as
 * it is read; a table is parsed here. */
bool sr_text_list(sr_store *store, sr_source *text, const sr_text_request *request, sr_error *error);

/* Whether the first bytes of what would be raw data look like text that holds numbers. */
bool sr_looks_like_text(const uint8_t *head, size_t size);

#endif
