#include "query/state/tallies.h"

/* The nearest double lacks no more than this of a 64-bit integer. */
enum { MOST_LOW = 1024 };

static const char wrong_type[] = "a value is not of its table's type";

void sr_emit_tally_head(sr_emitter *out, sr_tally_head head) {
    sr_emit_count(out, head.nans);
    sr_emit_count(out, head.outside);
    sr_emit_count(out, head.lines);
}

/* With its bytes reversed, a round number is a short count. */
void sr_emit_edge(sr_emitter *out, double edge) {
    sr_emit_count(out, __builtin_bswap64(sr_bits(edge)));
}

void sr_emit_tally_value(sr_emitter *out, sr_number value) {
    sr_emit_edge(out, value.high);
    sr_emit_count(out, (uint64_t)(value.low + MOST_LOW));
}

sr_tally_head sr_get_tally_head(sr_wire_reader *in) {
    sr_tally_head head;
    head.nans = sr_get_count(in, INT64_MAX);
    head.outside = sr_get_count(in, INT64_MAX);
    head.lines = sr_get_count(in, in->end);
    return head;
}

double sr_get_edge(sr_wire_reader *in) {
    double x = sr_double(__builtin_bswap64(sr_get_count(in, UINT64_MAX)));
    sr_wire_require(in, !isnan(x), "a value is NaN");
    return x;
}

/* A total of several dtypes may hold any 64-bit integer, signed or not, whatever type it counts as. */
static bool is_of_dtype(sr_number x, sr_dtype dtype) {
    if (dtype == SR_F64 && x.low == 0)
        return true;
    if (fabs(x.high) > 0x1p64 || x.high != floor(x.high) || x.high + x.low != x.high)
        return false;
    sr_i128 whole = sr_number_to_integer(x);
    return whole >= INT64_MIN && whole <= UINT64_MAX;
}

sr_number sr_get_tally_value(sr_wire_reader *in, const sr_array_header *header) {
    sr_number value = {0, 0};
    if (*header->text_keys) {
        sr_get_text(in);
        return value;
    }
    value.high = sr_get_edge(in);
    value.low = (double)sr_get_count(in, 2 * (uint64_t)MOST_LOW) - MOST_LOW;
    sr_wire_require(in, in->failed || is_of_dtype(value, header->key_dtype), wrong_type);
    return value;
}

void sr_check_tally(sr_wire_reader *in, const sr_state_job *job, const sr_array_header *header) {
    bool is_hist = job->kind == SR_STATE_OF_HIST;
    sr_tally_head head = sr_get_tally_head(in);
    sr_wire_require(in, is_hist || header->key_dtype == SR_F64 || head.nans == 0, wrong_type);
    sr_wire_require(in, !is_hist || (head.lines > 0 && head.lines <= UINT32_MAX), "it has no bins, or too many");
    for (uint64_t i = 0; is_hist && i <= head.lines && !in->failed; i++)
        sr_get_edge(in);
    for (uint64_t i = 0, left = INT64_MAX; i < head.lines && !in->failed; i++) {
        if (!is_hist)
            sr_get_tally_value(in, header);
        left -= sr_get_count(in, left);
    }
}
