/* Edge i of N is (LO (N - i) + HI i) / N, worked out in big integers and rounded once. */
#include "query/order/edges.h"

#include <ctype.h>
#include <stdio.h>

#include "base/decimal.h"
#include "base/tuning.h"
#include "core/select/percentile.h"
#include "data/io/threads.h"
#include "query/filters.h"

enum { MOST_PLACES = 1100 }; /* any f64 has fewer, and with so many a finite end still fits its room */

typedef struct {
    sr_big big;
    int32_t room[SR_RATIO_DIGITS];
} number;

/* The divisor is `bins` times whatever the ends were scaled by. */
typedef struct {
    number low, high, divisor;
    uint32_t bins;
    double *edges;
} ruler;

static bool read_double(const char *text, const char *end, double *value) {
    return end > text && sr_parse_double(text, end, value) == end && !isnan(*value);
}

bool sr_edges_listed(sr_edges *edges, const char *list, sr_error *error) {
    for (const char *text = list, *end; text; text = *end ? end + 1 : NULL) {
        double edge;
        end = strchrnul(text, ',');
        if (!read_double(text, end, &edge))
            return SR_FAIL(error, "--edges: '%.*s' is not a number", (int)(end - text), text);
        if (edges->count && edge <= edges->at[edges->count - 1])
            return SR_FAIL(error, "--edges must rise, but %.*s is not above the edge before it", (int)(end - text),
                           text);
        if (!SR_PUSH(edges, edge, error))
            return false;
    }
    return edges->count > 1 || SR_FAIL(error, "--edges needs at least two, as in --edges 0,10,inf");
}

static void draw_piece(void *context, uint64_t piece) {
    const ruler *self = context;
    for (uint64_t i = piece * SR_PICK_PIECE; i < sr_min((piece + 1) * SR_PICK_PIECE, self->bins + 1); i++) {
        number sum;
        sr_leading quotient;
        sr_big_start(&sum.big, sum.room, self->low.big.point);
        sr_big_add_multiple(&sum.big, &self->low.big, self->bins - i);
        sr_big_add_multiple(&sum.big, &self->high.big, i);
        sr_big_normalize(&sum.big);
        bool negative = sum.big.negative;
        self->edges[i] = 0;
        if (sum.big.low == sum.big.high)
            continue;
        sr_big_divide(&quotient, &sum.big, &self->divisor.big);
        self->edges[i] = sr_double(sr_leading_round(&quotient, negative, false, SR_F64));
    }
}

static bool draw(ruler *self, sr_edges *edges, sr_error *error) {
    if (!(self->edges = SR_EXTEND(edges, self->bins + 1, error)))
        return false;
    sr_parallel(sr_divide_up(self->bins + 1, SR_PICK_PIECE), draw_piece, self);
    return true;
}

static bool refuse_long_decimals(sr_error *error) {
    return SR_FAIL(error,
                   "hist cannot place decimals exactly by edges of more than %d digits; give shorter --edges, or "
                   "use counts",
                   SR_BINNED_DIGITS);
}

bool sr_edges_in_units(sr_edges *to, const sr_edges *edges, int places, sr_error *error) {
    for (size_t i = 0; i < edges->count; i++) {
        char text[SR_DOUBLE_TEXT] = "";
        sr_print_double(text, edges->at[i]);
        sr_number edge = sr_among_integers(text, edges->at[i], places);
        if (edge.low != 0 && fabs(edge.high) <= 0x1p63)
            return refuse_long_decimals(error);
        if (!SR_PUSH(to, edge.high, error))
            return false;
    }
    return true;
}

/* The ends are short enough for an f64 to print as them. */
static bool draw_between_decimals(sr_edges *edges, double least, double most, int places, uint32_t bins,
                                  sr_error *error) {
    char range[2 * SR_DOUBLE_TEXT];
    if (fmax(-least, most) >= (double)sr_ten_to(SR_BINNED_DIGITS))
        return refuse_long_decimals(error);
    snprintf(range, sizeof range, "%.0fe-%d,%.0fe-%d", least, places, most, places);
    return sr_edges_of_range(edges, range, least == most ? 1 : bins, error);
}

bool sr_edges_between(sr_edges *edges, sr_number least, sr_number most, int places, uint32_t bins, sr_error *error) {
    if (places)
        return draw_between_decimals(edges, least.high, most.high, places, bins, error);
    double low = least.low < 0 ? nextafter(least.high, -INFINITY) : least.high;
    double high = most.low > 0 ? nextafter(most.high, INFINITY) : most.high;
    ruler self = {.bins = low == high ? 1 : bins};
    sr_big_of_number(&self.low.big, self.low.room, sr_number_of(low));
    sr_big_of_number(&self.high.big, self.high.room, sr_number_of(high));
    sr_big_of_whole(&self.divisor.big, self.divisor.room, self.bins);
    return draw(&self, edges, error);
}

/* For a whole number whose digits start at 0. */
static void append_digit(sr_big *big, int digit) {
    int64_t carry = digit;
    for (int i = 0; i < big->high; i++, carry >>= SR_DIGIT_BITS) {
        carry += (int64_t)big->digit[i] * 10;
        big->digit[i] = (int32_t)(carry & SR_DIGIT_MASK);
    }
    if (carry)
        big->digit[big->high++] = (int32_t)carry;
}

/* A finite decimal: its digits, less the zeros at their end, times 10^power. */
typedef struct {
    const char *first, *end;
    long power;
    bool negative;
} decimal;

static bool read_decimal(decimal *x, const char *text, const char *end) {
    double value;
    if (!read_double(text, end, &value) || isinf(value))
        return false;
    *x = (decimal){text + strspn(text, "+-"), .negative = *text == '-'};
    x->end = x->first + strspn(x->first, "0123456789.");
    const char *point = memchr(x->first, '.', (size_t)(x->end - x->first));
    const long most = 1L << 30, exponent = x->end < end ? strtol(x->end + 1, NULL, 10) : 0;
    x->power = (exponent > most ? most : exponent < -most ? -most : exponent) - (point ? x->end - point - 1 : 0);
    for (; x->end > x->first && (x->end[-1] == '0' || x->end[-1] == '.'); x->end--)
        x->power += x->end[-1] == '0';
    x->power = x->end > x->first ? x->power : 0;
    return true;
}

static void scale_decimal(number *to, const decimal *x, long places) {
    sr_big_start(&to->big, to->room, 0);
    for (const char *next = x->first; next < x->end; next++)
        if (isdigit((unsigned char)*next))
            append_digit(&to->big, *next - '0');
    for (long i = 0; i < x->power + places; i++)
        append_digit(&to->big, 0);
    to->big.negative = x->negative;
}

static bool falls(const ruler *self) {
    number rise;
    sr_big low = self->low.big;
    low.negative = !low.negative;
    sr_big_start(&rise.big, rise.room, 0);
    sr_big_add_multiple(&rise.big, &self->high.big, 1);
    sr_big_add_multiple(&rise.big, &low, 1);
    sr_big_normalize(&rise.big);
    return rise.big.negative;
}

bool sr_edges_of_range(sr_edges *edges, const char *range, uint32_t bins, sr_error *error) {
    const char *comma = strchr(range, ',');
    decimal low, high;
    if (!comma || !read_decimal(&low, range, comma) || !read_decimal(&high, comma + 1, comma + strlen(comma)))
        return SR_FAIL(error, "--range: '%s' is not LO,HI, two finite numbers; --edges takes infinite ones", range);
    long least = low.power < high.power ? low.power : high.power, places = least < 0 ? -least : 0;
    if (places > MOST_PLACES)
        return SR_FAIL(error, "--range: an end has more than %d decimal places", MOST_PLACES);
    ruler self = {.bins = bins};
    scale_decimal(&self.low, &low, places);
    scale_decimal(&self.high, &high, places);
    if (falls(&self))
        return SR_FAIL(error, "--range: in '%s', LO is above HI", range);
    sr_big_of_whole(&self.divisor.big, self.divisor.room, bins);
    for (long i = 0; i < places; i++)
        append_digit(&self.divisor.big, 0);
    return draw(&self, edges, error);
}
