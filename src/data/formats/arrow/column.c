#include "data/formats/arrow/column.h"

#include "data/formats/arrow/batches.h"
#include "data/formats/arrow/values.h"
#include "data/formats/table/dictionary.h"

enum { TEXT_BYTES = 48 }; /* a guess at what a text takes until it is numbered */

typedef struct {
    sr_page page;
    sr_arrow_batch *batch;
    uint64_t first, rows; /* in the batch */
} arrow_page;

typedef struct {
    sr_page_cursor cursor;
    size_t batch;
    uint64_t row;
} arrow_cursor;

/* A compressed buffer can only be decoded whole, and views may point anywhere. */
static void cut_page(const sr_arrow_column *own, arrow_cursor *self, sr_arrow_batch *batch, arrow_page *next) {
    const sr_paged_column *column = &own->column;
    const sr_arrow_field *leaf = &own->path[own->depth - 1];
    const bool has_texts =
        column->reading == SR_READ_VALUES && column->type.holds == SR_HOLDS_TEXT && leaf->layout != SR_ARROW_INDICES;
    const uint64_t length =
        column->length != SR_UNKNOWN ? column->length : sr_divide_up(batch->nodes[leaf->node].length, batch->rows);
    const uint64_t row_bytes = has_texts ? TEXT_BYTES : sr_max(1, sr_times(length, sr_dtype_size(column->dtype)));
    const uint64_t first = self->row - batch->first_row,
                   left = sr_min(batch->rows - first, self->cursor.end_row - self->row);
    const bool is_whole = batch->codec != SR_PAGE_STORED || (has_texts && leaf->layout == SR_ARROW_VIEWS);
    const uint64_t rows = is_whole ? left : sr_min(left, sr_divide_up(self->cursor.page_bytes, row_bytes));
    *next = (arrow_page){{self->row, sr_min(sr_times(rows, length), INT64_MAX / 8),
                          sr_min(sr_times(rows, row_bytes), INT64_MAX / 8), column->length == SR_UNKNOWN,
                          .has_texts = has_texts},
                         batch,
                         first,
                         rows};
    next->page.is_copy = !is_whole && !has_texts && batch->held.data;
    self->row += rows;
    self->batch += first + rows == batch->rows;
}

static bool next_page(sr_paged_column *column, sr_page_cursor *cursor, sr_page *page, bool *found, sr_error *error) {
    sr_arrow_table *table = (sr_arrow_table *)column->table;
    arrow_cursor *self = (arrow_cursor *)cursor;
    self->row = sr_max(self->row, cursor->first_row);
    for (;;) {
        sr_arrow_batch *batch = sr_arrow_batch_at(table, self->batch);
        if ((cursor->ended = self->row >= cursor->end_row || (!batch && !table->table.streams)) ||
            (!batch && cursor->is_ahead))
            return true;
        if (!batch && !sr_arrow_take_next(table, error))
            return false;
        if ((*found = batch && self->row < batch->first_row + batch->rows)) {
            cut_page((sr_arrow_column *)column, self, batch, (arrow_page *)page);
            return true;
        }
        self->batch += batch != NULL;
    }
}

static bool decode(sr_page_job *job, const sr_page *page) {
    const arrow_page *own = (const arrow_page *)page;
    return sr_arrow_decode_rows(job, own->batch, own->first, own->rows) ||
           SR_FAIL_IN(job->error, "the batch from row %llu", (unsigned long long)own->batch->first_row);
}

static void pass(sr_paged_column *column, const sr_page *page) {
    const arrow_page *own = (const arrow_page *)page;
    if (own->first + own->rows == own->batch->rows)
        sr_arrow_pass((sr_arrow_table *)column->table, own->batch);
}

static void free_dictionary(sr_paged_column *column) {
    sr_dictionary_release(((sr_arrow_column *)column)->dictionary);
}

const sr_paged_kind sr_arrow_kind = {sizeof(arrow_cursor),   sizeof(arrow_page), next_page, decode, pass,
                                     .free = free_dictionary};
