#include "query/order/request.h"

#include "data/io/log.h"

#include <ctype.h>

enum { USUAL_BINS = 10 };
enum { MOST_PLACES = 17 }; /* so that 100 in units of the last place fits a word */

static const char *const methods[] = {[SR_LINEAR] = "linear", [SR_LOWER] = "lower", [SR_HIGHER] = "higher"};

static bool spells(const char *word, size_t length, const char *name) {
    return strlen(name) == length && memcmp(name, word, length) == 0;
}

bool sr_is_order_op(const char *word, size_t length) {
    return spells(word, length, "median") || spells(word, length, "distinct") ||
           (length > 1 && *word == 'p' && strchr("0123456789.+-", word[1]));
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

static bool read_percentile(sr_order_op *op, const char *word, size_t length, sr_error *error) {
    const char *next = word + 1, *end = word + length, *point = memchr(word, '.', length);
    sr_u128 top = 0, bottom = 100;
    bool has_digits = false;
    if (length >= SR_ORDER_NAME || (point && end - point - 1 > MOST_PLACES))
        return SR_FAIL(error, "%.*s: a percentile has at most %d decimal places", (int)length, word, MOST_PLACES);
    for (; next < end && (next == point || isdigit((unsigned char)*next)); next++) {
        has_digits |= next != point;
        top = next == point ? top : top * 10 + (unsigned)(*next - '0');
        bottom *= point && next > point ? 10 : 1;
    }
    if (next < end || !has_digits || top > bottom)
        return SR_FAIL(error, "%.*s: a percentile is p and a number from 0 to 100, as in p25 or p99.9", (int)length,
                       word);
    uint64_t divisor = common_divisor((uint64_t)top, (uint64_t)bottom);
    op->top = (uint64_t)top / divisor;
    op->bottom = (uint64_t)bottom / divisor;
    return true;
}

bool sr_order_add(sr_order_request *order, const char *word, size_t length, int column, sr_error *error) {
    sr_order_op op = {.top = 1, .bottom = spells(word, length, "median") ? 2 : 0, .column = column};
    if (*word == 'p' && !read_percentile(&op, word, length, error))
        return false;
    memcpy(op.name, word, length);
    for (int k = 0; k < order->op_count; k++)
        if (strcmp(order->ops[k].name, op.name) == 0)
            return SR_FAIL(error, "the op %s is repeated; give it once", op.name);
    order->kind = SR_ORDER_OPS;
    order->ops[order->op_count++] = op;
    return true;
}

sr_method sr_order_method(const sr_order_request *order) {
    sr_method method = SR_HIGHER;
    while (method > SR_LINEAR && !(order->method && strcmp(order->method, methods[method]) == 0))
        method--;
    return method;
}

uint32_t sr_order_bins(const sr_order_request *order) {
    return order->bins ? order->bins : USUAL_BINS;
}

bool sr_order_edges(const sr_order_request *order, sr_edges *edges, sr_error *error) {
    return order->edges ? sr_edges_listed(edges, order->edges, error)
                        : sr_edges_of_range(edges, order->range, sr_order_bins(order), error);
}

static bool check_ops(const sr_order_request *order, const sr_request *request, sr_error *error) {
    const char *name = order->ops[0].name;
    if (request->partial)
        return SR_FAIL(error, "--partial cannot keep %s, which needs every element; counts and hist can be kept", name);
    return !request->weighted || SR_FAIL(error, "--weights: %s cannot be weighted; sum, mean and their like can", name);
}

static bool check_hist(const sr_order_request *order, const sr_request *request, sr_error *error) {
    if (order->edges && (order->range || order->bins))
        return SR_FAIL(error, "--edges and --%s both set the bins; give one", order->range ? "range" : "bins");
    if (!sr_order_has_edges(order))
        return !request->partial ||
               SR_FAIL(error, "hist --partial needs --range or --edges, so that all states have the same bins");
    sr_order_request one_bin = {.range = order->range, .edges = order->edges, .bins = 1};
    sr_edges edges = {0};
    bool is_sound = sr_order_edges(&one_bin, &edges, error);
    SR_FREE(&edges);
    return is_sound;
}

bool sr_order_check(const sr_order_request *order, const sr_request *request, sr_error *error) {
    bool has_percentile = false;
    for (int k = 0; k < order->op_count; k++)
        has_percentile |= order->ops[k].bottom != 0;
    if (order->method && strcmp(order->method, methods[sr_order_method(order)]) != 0)
        return SR_FAIL(error, "--method: '%s' is not linear, lower or higher", order->method);
    if (order->method && !has_percentile)
        sr_say(SR_NOTICE, "--method changes only percentiles, and none is among the ops");
    return order->kind == SR_ORDER_OPS ? check_ops(order, request, error)
                                       : order->kind != SR_ORDER_HIST || check_hist(order, request, error);
}

int sr_order_columns(const sr_order_request *order, const sr_request *request) {
    return order->kind == SR_ORDER_HIST ? 3 : order->kind == SR_ORDER_COUNTS ? 2 : order->op_count + request->op_count;
}
