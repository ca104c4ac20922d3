#include "data/formats/table/column_survey.h"

#include "base/tuning.h"
#include "data/formats/table/page_reader.h"

enum { HEAD_BYTES = SR_TUNED(64 << 10, 200) }; /* of elements, that claims must hold for */

static bool holds_numbers(const sr_paged_column *column) {
    return column->type.holds == SR_HOLDS_NUMBERS;
}

void sr_widen_column(sr_paged_column *column) {
    sr_column_type wider = sr_type_of_numbers(sr_wider_dtype(&column->type));
    if (wider.dtype) {
        column->dtype = wider.dtype;
        column->mark = sr_usual_mark(&wider);
    }
}

/* A zero would match the other zero too, and a NaN every NaN. */
static bool can_mark(sr_dtype dtype, uint64_t bits) {
    double value = sr_load(dtype, &(sr_element){bits}, 0).high;
    return !sr_is_float(dtype) || (value != 0 && sr_is_finite(value));
}

static void choose_mark(sr_paged_column *column) {
    uint64_t choices = column->dtype == SR_BOOL ? 0 : sr_dtype_size(column->dtype) == 1 ? 256 : SR_MARK_CHOICES;
    for (uint64_t choice = 0; choice < choices; choice++)
        if (!column->seen[choice] && can_mark(column->dtype, column->mark ^ choice)) {
            column->mark ^= choice;
            return;
        }
    sr_widen_column(column);
}

/* Whether the claims settle what the pages so far have not. */
static bool claims_suffice(const sr_paged_column *column, const sr_page_findings *found) {
    const sr_column_claims *claims = &column->claims;
    const sr_list_lengths *lists = &found->lists;
    bool lists_agree = claims->list_length != SR_UNKNOWN && !lists->has_nulls &&
                       (!lists->has_length || lists->length == claims->list_length);
    if (column->type.is_list && !lists_agree)
        return false;
    if (!found->has_null && (claims->nulls == 0 || claims->nulls == SR_UNKNOWN))
        return claims->nulls == 0;
    bool has_fixed_mark = !holds_numbers(column) || column->dtype == SR_BOOL;
    return has_fixed_mark || ((claims->lacks_mark || column->type.digits) && !(column->seen && column->seen[0]));
}

static void take_claims(sr_paged_column *column, bool has_null) {
    column->has_nulls = has_null || column->claims.nulls;
    column->length = column->type.is_list ? column->claims.list_length : 1;
    if (column->has_nulls && column->dtype == SR_BOOL)
        sr_widen_column(column);
}

static void take_findings(sr_paged_column *column, const sr_page_findings *found) {
    column->is_ragged = found->lists.is_ragged;
    column->has_null_lists = found->lists.has_nulls;
    column->has_nulls = found->has_null || found->lists.has_nulls;
    column->length = column->type.is_list ? found->lists.length : 1;
    if (column->has_nulls && holds_numbers(column))
        choose_mark(column);
}

/* Reads the first pages, and the others unless the claims then suffice. */
static bool survey(sr_paged_column *column, bool heeds_claims, sr_error *error) {
    sr_page_reader *reader = sr_page_reader_open(column, 0, SR_UNKNOWN, error);
    if (!reader)
        return false;
    const sr_page_findings *so_far = sr_page_reader_findings(reader);
    uint64_t got;
    bool is_read = sr_page_reader_read(reader, NULL, HEAD_BYTES, &got, error);
    bool is_whole = got < HEAD_BYTES || !heeds_claims || so_far->lists.is_ragged || !claims_suffice(column, so_far);
    is_read = is_read && (!is_whole || sr_page_reader_read(reader, NULL, UINT64_MAX, &got, error));
    sr_page_findings found = *so_far;
    sr_page_reader_close(reader);
    if (is_whole)
        take_findings(column, &found);
    else
        take_claims(column, found.has_null);
    return is_read;
}

static bool settle(sr_paged_column *column, bool heeds_claims, sr_error *error) {
    column->dtype = sr_page_dtype(column);
    column->mark = column->reading == SR_READ_NULLS ? UINT8_MAX : sr_usual_mark(&column->type);
    column->length = 1;
    if (column->reading == SR_READ_NULLS || column->table->streams) {
        column->has_nulls = column->reading == SR_READ_NULLS || column->claims.nulls;
        if (column->has_nulls && column->reading == SR_READ_VALUES)
            sr_widen_column(column);
        return true;
    }
    if (column->claims.are_binding && heeds_claims && claims_suffice(column, &(sr_page_findings){0})) {
        take_claims(column, false);
        return true;
    }
    column->length = column->type.is_list ? SR_UNKNOWN : 1;
    bool is_settled = (column->seen = sr_new(SR_MARK_CHOICES, 1, error)) && survey(column, heeds_claims, error);
    free(column->seen);
    column->seen = NULL;
    return is_settled;
}

bool sr_settle_column(sr_paged_column *column, bool heeds_claims, sr_error *error) {
    uint32_t label;
    if (!settle(column, heeds_claims, error))
        return false;
    if (!column->has_nulls || column->reading == SR_READ_NULLS || column->type.holds != SR_HOLDS_TEXT)
        return true;
    if (!sr_string_table_null(column->table->labels, &label, error))
        return false;
    column->mark = label;
    return true;
}
