#include "state/cells.h"

#include "ops/big_integer.h"
#include "state/dtypes.h"

/* A cell's first byte: the infinities among its elements, then those among its products. NAN_TOOK_PART stands alone. */
enum { PLUS_INFINITY = 1, MINUS_INFINITY = 2, BOTH_INFINITIES = 3, PRODUCT_SHIFT = 2, NAN_TOOK_PART = 16 };

/* A piece of a mantissa that a double holds. */
enum { PIECE_BYTES = 6 };

sr_cell_form sr_cell_form_of(const sr_request *job, const sr_array_header *header) {
    sr_cell_form form = {.accumulators = sr_request_accumulators(job),
                         .dtype = header->dtype,
                         .y_dtype = header->y_dtype,
                         .skip_nan = job->skip_nan,
                         .positions = sr_shape_product(&header->shape, header->reduced)};
    for (int k = 0; k < SR_EXTREMES; k++)
        form.indexed |= (uint32_t)sr_request_has(job, SR_OF_INDEX, k) << k;
    return form;
}

/* Infinities of both signs make a NaN, so a product that is NaN needs no bit of its own. */
static unsigned infinities_of(uint32_t saw) {
    return (saw & (SR_SAW_PLUS_INFINITY | SR_SAW_NAN) ? PLUS_INFINITY : 0U) |
           (saw & (SR_SAW_MINUS_INFINITY | SR_SAW_NAN) ? MINUS_INFINITY : 0U);
}

static uint32_t saw_of(unsigned infinities) {
    return (infinities & PLUS_INFINITY ? SR_SAW_PLUS_INFINITY : 0U) |
           (infinities & MINUS_INFINITY ? SR_SAW_MINUS_INFINITY : 0U);
}

static bool has_sum(const sr_cell_form *form, unsigned special, int sum) {
    return sr_has_sum(form->accumulators, sum) && special != NAN_TOOK_PART &&
           (sr_has_sum(SR_ACC_PAIRED, sum) ? special >> PRODUCT_SHIFT : special & BOTH_INFINITIES) == 0;
}

static uint8_t *put_extreme(uint8_t *to, const sr_cell_form *form, unsigned special, int k, sr_extreme best) {
    bool empty = best.rank == SR_RANK_EMPTY;
    if (special != NAN_TOOK_PART)
        to = sr_encode_element(
            to, (sr_number){empty ? SR_NAN : sr_extreme_sign(k) * sr_unrank(best.rank), sr_extreme_sign(k) * best.low});
    return form->indexed >> k & 1 && !empty ? sr_encode_count(to, (uint64_t)best.index) : to;
}

uint8_t *sr_encode_cell(uint8_t *to, const sr_cell_form *form, const sr_cell *cell, const sr_pool *pool,
                        uint32_t handle) {
    unsigned products = form->accumulators & SR_ACC_PAIRED ? infinities_of(cell->flags >> SR_PAIR_SHIFT) : 0;
    unsigned special =
        cell->flags & SR_SAW_NAN ? NAN_TOOK_PART : infinities_of(cell->flags) | products << PRODUCT_SHIFT;
    *to++ = (uint8_t)special;
    if (form->accumulators & SR_ACC_COUNT)
        to = sr_encode_count(to, cell->count[SR_NANS]);
    if (form->accumulators & SR_ACC_INFS_NONZEROS)
        to = sr_encode_count(sr_encode_count(to, cell->count[SR_INFINITIES]), cell->count[SR_NONZEROS]);
    for (int k = 0; k < SR_SUMS; k++)
        if (has_sum(form, special, k))
            to = sr_encode_sum(to, k, &cell->sum[k], handle ? sr_superacc_of(pool, handle, k) : NULL);
    for (int k = 0; k < SR_EXTREMES; k++)
        if (sr_has_extreme(form->accumulators, k))
            to = put_extreme(to, form, special, k, cell->extreme[k]);
    return to;
}

static unsigned scan_special(sr_scanner *in, const sr_cell_form *form, sr_cell *cell) {
    unsigned special = (unsigned)sr_scan_count(in, NAN_TOOK_PART);
    bool nan = special == NAN_TOOK_PART, floats = sr_is_float(form->dtype);
    bool float_products = form->accumulators & SR_ACC_PAIRED && (floats || sr_is_float(form->y_dtype));
    bool possible = nan ? floats && !form->skip_nan
                        : (floats || !(special & BOTH_INFINITIES)) && (float_products || !(special >> PRODUCT_SHIFT));
    sr_scan_require(in, possible && (cell->count[SR_ELEMENTS] || !special),
                    "a cell has a NaN or an infinity that it cannot have");
    cell->flags = nan ? SR_SAW_NAN : saw_of(special) | saw_of(special >> PRODUCT_SHIFT) << SR_PAIR_SHIFT;
    return special;
}

/* How many elements took part; if no op counts them, the most that can have. */
static uint64_t took_part(const sr_cell_form *form, const sr_cell *cell) {
    return cell->count[SR_ELEMENTS] - (form->skip_nan ? cell->count[SR_NANS] : 0);
}

static void scan_counts(sr_scanner *in, const sr_cell_form *form, sr_cell *cell) {
    if (form->accumulators & SR_ACC_COUNT) {
        cell->count[SR_NANS] = sr_scan_count(in, cell->count[SR_ELEMENTS]);
        sr_scan_require(in, form->skip_nan || (cell->count[SR_NANS] > 0) == (cell->flags == SR_SAW_NAN),
                        "a cell's count of NaNs is impossible");
    }
    uint64_t count = took_part(form, cell);
    if (form->accumulators & SR_ACC_INFS_NONZEROS) {
        cell->count[SR_INFINITIES] = sr_scan_count(in, sr_is_float(form->dtype) ? count : 0);
        cell->count[SR_NONZEROS] = sr_scan_count(in, count);
        sr_scan_require(in, cell->count[SR_INFINITIES] <= cell->count[SR_NONZEROS],
                        "a cell has more infinities than nonzeros");
    }
}

static sr_dtype dtype_of_factor(const sr_cell_form *form, int sum, int which) {
    sr_factor factor = sr_factor_of(sum, which);
    return factor == SR_ONE ? SR_NO_DTYPE : factor == SR_Y ? form->y_dtype : form->dtype;
}

static bool is_possible_sum(const sr_cell_form *form, int sum, uint64_t count, const sr_exact *x) {
    sr_dtype own = dtype_of_factor(form, sum, 0), other = dtype_of_factor(form, sum, 1);
    const sr_state_dtype *a = sr_state_dtype_of(own), *b = sr_state_dtype_of(other);
    bool is_unsigned = sr_is_unsigned(own) && (!other || sr_is_unsigned(other));
    if (x->size == 0)
        return x->kind == SR_FINITE && !x->negative;
    return count > 0 && !(x->negative && (sr_has_sum(SR_ACC_NEVER_NEGATIVE, sum) || is_unsigned)) &&
           x->exponent >= a->bottom + b->bottom && x->top <= a->top + b->top + sr_bit_length(count - 1);
}

static void scan_sum(sr_scanner *in, const sr_cell_form *form, int sum, uint64_t count, sr_scanned_cell *scanned) {
    sr_spill spill = {&scanned->pool, &scanned->handle};
    sr_exact x;
    sr_scan_exact(in, &x);
    if (!sr_scan_require(in, is_possible_sum(form, sum, count, &x), "a sum is impossible for its dtype and count"))
        return;
    for (int first = 0; first < x.size; first += PIECE_BYTES) {
        int exponent = x.exponent + 8 * first;
        double piece = (x.negative ? -1 : 1) * (double)sr_exact_bytes(&x, first, PIECE_BYTES);
        double term = ldexp(piece, exponent);
        if (fabs(term) > SR_SMALLEST_PRODUCT && fabs(term) < SR_LARGEST_ADDEND) {
            sr_cell_add_term(&scanned->cell, sum, term, spill);
        } else if (piece != 0) {
            sr_spill_add(spill, sum, piece, exponent);
            scanned->cell.flags |= SR_SPILLED;
        }
    }
}

static void big_of(sr_big *big, int32_t *room, const sr_scanned_cell *scanned, int sum) {
    sr_big_of(big, room, sum, &scanned->cell.sum[sum],
              scanned->handle ? sr_superacc_of(&scanned->pool, scanned->handle, sum) : NULL);
}

/* Whether count * squares >= sum^2. If that holds for two cells it holds for their merge, by Cauchy-Schwarz. The
 * difference is taken modulo a power of two with one digit to spare, which only a negative one fills. */
static bool has_variance(const sr_scanned_cell *scanned, uint64_t count) {
    enum { COUNT_DIGITS = 3 };
    int32_t sum_room[SR_SUM_DIGITS], room[SR_PRODUCT_DIGITS + COUNT_DIGITS + 1];
    sr_big sum, squares;
    big_of(&sum, sum_room, scanned, SR_SUM);
    big_of(&squares, room, scanned, SR_SQUARES);
    if (sum.low == sum.high)
        return true;
    int high = 1 + (squares.high + COUNT_DIGITS > 2 * sum.high ? squares.high + COUNT_DIGITS : 2 * sum.high);
    sr_big_cover(&squares, 2 * sum.low, high);
    sr_big_spread(&squares, count, &sum);
    return squares.low == squares.high || squares.high < high;
}

static void scan_extreme(sr_scanner *in, const sr_cell_form *form, int k, uint64_t count, sr_cell *cell) {
    static const char flaw[] = "an extreme is impossible";
    sr_extreme best = {SR_RANK_NAN, 0, 0};
    if (cell->flags != SR_SAW_NAN) {
        bool absolute = sr_has_extreme(SR_ACC_ABSOLUTE, k);
        sr_number x = sr_scan_element(in, absolute && sr_is_integer(form->dtype) ? SR_U64 : form->dtype);
        if (isnan(x.high)) {
            sr_scan_require(in, count == 0 || (form->skip_nan && !(form->accumulators & SR_ACC_COUNT)), flaw);
            return;
        }
        bool fits = !isinf(x.high) || cell->flags & SR_SAW_SPECIAL;
        if (absolute && sr_is_integer(form->dtype))
            fits = x.high <= ldexp(1, sr_state_dtype_of(form->dtype)->top);
        sr_scan_require(in, fits && count > 0 && !(absolute && signbit(x.high)), flaw);
        best = (sr_extreme){sr_rank(sr_extreme_sign(k) * x.high), sr_extreme_sign(k) * x.low, 0};
    }
    if (form->indexed >> k & 1)
        best.index = (int64_t)sr_scan_count(in, form->positions - 1);
    cell->extreme[k] = best;
}

bool sr_scan_cell(sr_scanner *in, const sr_cell_form *form, uint64_t elements, sr_scanned_cell *scanned) {
    sr_cell *cell = &scanned->cell;
    scanned->pool = (sr_pool){scanned->superacc, &scanned->spills, 1, form->accumulators};
    scanned->handle = SR_NO_HANDLE;
    scanned->spills = 0;
    sr_cell_start(cell, SR_ACC_ALL);
    cell->count[SR_ELEMENTS] = elements;
    unsigned special = scan_special(in, form, cell);
    scan_counts(in, form, cell);
    uint64_t count = took_part(form, cell);
    for (int k = 0; k < SR_SUMS; k++)
        if (has_sum(form, special, k))
            scan_sum(in, form, k, count, scanned);
    for (int k = 0; k < SR_EXTREMES; k++)
        if (sr_has_extreme(form->accumulators, k))
            scan_extreme(in, form, k, count, cell);
    return !in->failed;
}

void sr_check_cell(sr_scanner *in, const sr_cell_form *form, uint64_t elements) {
    sr_scanned_cell scanned;
    if (sr_scan_cell(in, form, elements, &scanned) && form->accumulators & SR_ACC_SUM &&
        form->accumulators & SR_ACC_SQUARES)
        sr_scan_require(in, has_variance(&scanned, took_part(form, &scanned.cell)), "a variance would be negative");
}

uint64_t sr_scan_key(sr_scanner *in, const sr_array_header *header, uint64_t *elements) {
    sr_i128 key = 0;
    if (header->text_keys)
        sr_scan_text(in);
    else if (sr_is_unsigned(header->key_dtype))
        key = sr_scan_count(in, UINT64_MAX);
    else
        key = sr_scan_signed(in);
    sr_scan_require(in, sr_dtype_holds_integer(header->key_dtype, key), "a key does not fit its dtype");
    *elements = sr_scan_count(in, sr_shape_product(&header->shape, header->reduced));
    return (uint64_t)(key & (((sr_i128)1 << sr_state_dtype_of(header->key_dtype)->top) - 1));
}
