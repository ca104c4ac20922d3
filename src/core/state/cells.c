#include "core/state/cells.h"

#include "core/ops/gap.h"
#include "core/state/dtypes.h"

/* A cell's first byte: the infinities among its elements, then those among its products. NAN_TOOK_PART stands alone. */
enum { PLUS_INFINITY = 1, MINUS_INFINITY = 2, BOTH_INFINITIES = 3, PRODUCT_SHIFT = 2, NAN_TOOK_PART = 16 };

/* In full cells, those of the pairs that are compared are added to it. */
enum { ELEMENT_BITS = 31, ODD_PAIR = 32, LONE_NAN = 64, INFINITE_GAP = 128, PAIR_BITS = 224, PAIR_FLAG_SHIFT = 2 };
_Static_assert(ODD_PAIR << PAIR_FLAG_SHIFT == SR_SAW_ODD_PAIR && LONE_NAN << PAIR_FLAG_SHIFT == SR_SAW_LONE_NAN &&
                   INFINITE_GAP << PAIR_FLAG_SHIFT == SR_SAW_INFINITE_GAP,
               "they are a cell's flags, shifted");

/* These are for a cell of which no element took part. They spare sums a count that few of them need. */
enum { NONE_TOOK_PART = 256, SOME_MISSING = 512 };

/* A piece of a mantissa that a double holds. */
enum { PIECE_BYTES = 6 };

sr_cell_form sr_cell_form_of(const sr_state_job *state_job, const sr_array_header *header) {
    const sr_request *job = &state_job->request;
    sr_cell_form form = {.accumulators = sr_request_accumulators(job),
                         .dtype = header->dtype,
                         .y_dtype = header->y_dtype,
                         .weight_dtype = header->weight_dtype,
                         .skip_nan = job->skip_nan,
                         .absolute = job->absolute,
                         .marks_empty = sr_marks_empty_cells(job) && state_job->version == SR_STATE_VERSION,
                         .extras = state_job->extras,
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
    if (sr_has_sum(form->accumulators & SR_ACC_COMPARING, sum))
        return true;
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

static uint8_t *put_gap(uint8_t *to, const sr_cell_form *form, const sr_cell *cell) {
    sr_extreme best = cell->extreme[SR_MAX_GAP];
    if (best.rank == SR_RANK_EMPTY)
        return sr_encode_element(to, sr_number_of(SR_NAN));
    if (best.rank < SR_RANK_INFINITE_GAP) {
        sr_gap gap = sr_gap_of_rank(best.rank, best.low, sr_double(cell->count[SR_GAP_TAIL]));
        const sr_expansion high = {{gap.high, gap.halved ? gap.high : 0, 0}};
        to = sr_encode_sum(to, SR_SUM, &high, NULL);
        to = sr_encode_element(to, sr_number_of(gap.low));
        to = sr_encode_element(to, sr_number_of(gap.tail));
    }
    return form->indexed >> SR_MAX_GAP & 1 ? sr_encode_count(to, (uint64_t)best.index) : to;
}

static uint8_t *put_steps(uint8_t *to, sr_extreme best) {
    if (best.rank == SR_RANK_NAN)
        return to;
    return sr_encode_element(to, (sr_number){best.rank == SR_RANK_EMPTY ? 0 : sr_unrank(best.rank), best.low});
}

static bool has_left_out(const sr_cell_form *form) {
    return sr_state_has_counter(form->accumulators, SR_LEFT_OUT);
}

static uint8_t *put_counts(uint8_t *to, const sr_cell_form *form, const sr_cell *cell) {
    if (has_left_out(form))
        to = sr_encode_count(to, cell->count[SR_LEFT_OUT]);
    for (int k = SR_NANS; k < SR_GAP_TAIL; k++)
        if (k != SR_LEFT_OUT && sr_has_counter(form->accumulators, k))
            to = sr_encode_count(to, cell->count[k]);
    return to;
}

static unsigned emptiness_of(const sr_cell_form *form, const sr_cell *cell) {
    if (!form->marks_empty || cell->count[SR_ELEMENTS] == 0 || sr_cell_count(cell, form->skip_nan) > 0)
        return 0;
    return NONE_TOOK_PART | (cell->flags & SR_SAW_MISSING ? SOME_MISSING : 0U);
}

uint8_t *sr_encode_cell(uint8_t *to, const sr_cell_form *form, const sr_cell *cell, const sr_pool *pool,
                        uint32_t handle) {
    unsigned products = form->accumulators & SR_ACC_DOT ? infinities_of(cell->flags >> SR_PAIR_SHIFT) : 0;
    unsigned special =
        cell->flags & SR_SAW_NAN ? NAN_TOOK_PART : infinities_of(cell->flags) | products << PRODUCT_SHIFT;
    to = sr_encode_count(to, special | (cell->flags >> PAIR_FLAG_SHIFT & PAIR_BITS) | emptiness_of(form, cell));
    to = put_counts(to, form, cell);
    for (int k = 0; k < SR_SUMS; k++)
        if (has_sum(form, special, k))
            to = sr_encode_sum(to, k, &cell->sum[k], handle ? sr_superacc_of(pool, handle, k) : NULL);
    for (int k = 0; k < SR_BASIC_ROWS; k++)
        if (sr_has_extreme(form->accumulators, k))
            to = put_extreme(to, form, special, k, cell->extreme[k]);
    if (form->accumulators & SR_ACC_MAX_GAP)
        to = put_gap(to, form, cell);
    return form->accumulators & SR_ACC_MAX_STEPS ? put_steps(to, cell->extreme[SR_MAX_STEPS]) : to;
}

static unsigned take_special(sr_wire_reader *in, const sr_cell_form *form, unsigned all, sr_cell *cell) {
    bool compares = form->accumulators & SR_ACC_COMPARING;
    unsigned special = all & ELEMENT_BITS, pairs = all & PAIR_BITS;
    bool nan = special == NAN_TOOK_PART, floats = sr_is_float(form->dtype);
    bool float_products = form->accumulators & SR_ACC_PAIRED && (floats || sr_is_float(form->y_dtype));
    bool possible = nan ? floats && !form->skip_nan
                        : (floats || !(special & BOTH_INFINITIES)) && (float_products || !(special >> PRODUCT_SHIFT));
    possible &= special <= NAN_TOOK_PART && (!pairs || (compares && float_products && pairs & ODD_PAIR));
    sr_wire_require(in, possible && (cell->count[SR_ELEMENTS] || !all),
                    "a cell has a NaN or an infinity that it cannot have");
    cell->flags = nan ? SR_SAW_NAN : saw_of(special) | saw_of(special >> PRODUCT_SHIFT) << SR_PAIR_SHIFT;
    cell->flags |= pairs << PAIR_FLAG_SHIFT;
    return special;
}

/* How many elements took part; if no op counts them, the most that can have. */
static uint64_t took_part(const sr_cell_form *form, const sr_cell *cell) {
    return sr_cell_count(cell, form->skip_nan);
}

static void get_counts(sr_wire_reader *in, const sr_cell_form *form, sr_cell *cell) {
    uint64_t elements = cell->count[SR_ELEMENTS], left_out = has_left_out(form) ? sr_get_count(in, elements) : 0;
    cell->count[SR_LEFT_OUT] = left_out;
    if (form->accumulators & SR_ACC_COUNT) {
        uint64_t nans = cell->count[SR_NANS] = sr_get_count(in, elements - (form->skip_nan ? left_out : 0));
        sr_wire_require(in, form->skip_nan || (cell->flags & SR_SAW_NAN ? nans > 0 : nans <= left_out),
                        "a cell's count of NaNs is impossible");
    }
    uint64_t count = took_part(form, cell);
    if (form->accumulators & SR_ACC_INFS_NONZEROS) {
        cell->count[SR_INFINITIES] = sr_get_count(in, sr_is_float(form->dtype) ? count : 0);
        cell->count[SR_NONZEROS] = sr_get_count(in, count);
        sr_wire_require(in, cell->count[SR_INFINITIES] <= cell->count[SR_NONZEROS],
                        "a cell has more infinities than nonzeros");
    }
    for (int k = SR_PAIRS; k <= SR_DIFFERING; k++)
        if (sr_has_counter(form->accumulators, k))
            cell->count[k] = sr_get_count(in, count);
}

static void take_emptiness(sr_wire_reader *in, const sr_cell_form *form, unsigned flags, sr_cell *cell) {
    if (!(form->accumulators & SR_ACC_COUNT))
        cell->count[SR_LEFT_OUT] = cell->count[SR_ELEMENTS];
    cell->flags |= flags & SOME_MISSING ? SR_SAW_MISSING : 0U;
    sr_wire_require(in, flags & NONE_TOOK_PART && took_part(form, cell) == 0, "a cell is both empty and not");
}

/* The values that a factor can have. */
typedef struct {
    int bottom, top;
    bool is_unsigned;
} extent;

static extent extent_of(const sr_cell_form *form, sr_factor factor) {
    const sr_state_dtype *x = sr_state_dtype_of(form->dtype), *y = sr_state_dtype_of(form->y_dtype);
    if (factor == SR_GAP)
        return (extent){x->bottom < y->bottom ? x->bottom : y->bottom, (x->top > y->top ? x->top : y->top) + 1, true};
    if (factor == SR_ONE)
        return (extent){0, 0, true};
    sr_dtype dtype = factor == SR_Y ? form->y_dtype : factor == SR_WEIGHT ? form->weight_dtype : form->dtype;
    return (extent){sr_state_dtype_of(dtype)->bottom, sr_state_dtype_of(dtype)->top,
                    factor == SR_WEIGHT || sr_is_unsigned(dtype)};
}

static bool is_possible_sum(const sr_cell_form *form, int sum, uint64_t count, const sr_exact *x) {
    extent all = {0, 0, true};
    for (int which = 0; which < SR_MOST_FACTORS; which++) {
        extent own = extent_of(form, sr_factor_of(sum, which));
        all = (extent){all.bottom + own.bottom, all.top + own.top, all.is_unsigned && own.is_unsigned};
    }
    if (x->size == 0)
        return x->kind == SR_FINITE && !x->negative;
    return count > 0 && !(x->negative && (sr_has_sum(SR_ACC_NEVER_NEGATIVE, sum) || all.is_unsigned)) &&
           x->exponent >= all.bottom && x->top <= all.top + sr_bit_length(count - 1);
}

static void get_sum(sr_wire_reader *in, const sr_cell_form *form, int sum, uint64_t count, sr_loaded_cell *loaded) {
    sr_spill spill = {&loaded->pool, &loaded->handle};
    sr_exact x;
    sr_get_exact(in, &x);
    if (!sr_wire_require(in, is_possible_sum(form, sum, count, &x), "a sum is impossible for its dtype and count"))
        return;
    for (int first = 0; first < x.size; first += PIECE_BYTES) {
        int exponent = x.exponent + 8 * first;
        double piece = (x.negative ? -1 : 1) * (double)sr_exact_bytes(&x, first, PIECE_BYTES);
        double term = ldexp(piece, exponent);
        if (fabs(term) > SR_SMALLEST_PRODUCT && fabs(term) < SR_LARGEST_ADDEND) {
            sr_cell_add_term(&loaded->cell, sum, term, spill);
        } else if (piece != 0) {
            sr_spill_add(spill, sum, piece, exponent);
            loaded->cell.flags |= SR_SPILLED;
        }
    }
}

static void big_of(sr_big *big, int32_t *room, const sr_loaded_cell *loaded, int sum) {
    sr_big_of(big, room, sum, &loaded->cell.sum[sum],
              loaded->handle ? sr_superacc_of(&loaded->pool, loaded->handle, sum) : NULL);
}

/* Whether count * squares >= sum^2. If that holds for two cells it holds for their merge, by Cauchy-Schwarz. The
 * difference is taken modulo a power of two with one digit to spare, which only a negative one fills. */
static bool has_variance(const sr_loaded_cell *loaded, uint64_t count) {
    enum { COUNT_DIGITS = 3 };
    int32_t sum_room[SR_SUM_DIGITS], room[SR_PRODUCT_DIGITS + COUNT_DIGITS + 1];
    sr_big sum, squares;
    big_of(&sum, sum_room, loaded, SR_SUM);
    big_of(&squares, room, loaded, SR_SQUARES);
    if (sum.low == sum.high)
        return true;
    int high = 1 + (squares.high + COUNT_DIGITS > 2 * sum.high ? squares.high + COUNT_DIGITS : 2 * sum.high);
    sr_big_cover(&squares, 2 * sum.low, high);
    sr_big_spread(&squares, count, &sum);
    return squares.low == squares.high || squares.high < high;
}

static void get_extreme(sr_wire_reader *in, const sr_cell_form *form, int k, uint64_t count, sr_cell *cell) {
    static const char flaw[] = "an extreme is impossible";
    sr_extreme best = {SR_RANK_NAN, 0, 0};
    if (!(cell->flags & SR_SAW_NAN)) {
        bool absolute = sr_has_extreme(SR_ACC_ABSOLUTE, k) || form->absolute;
        sr_number x = sr_get_element(in, absolute && sr_is_integer(form->dtype) ? SR_U64 : form->dtype);
        if (isnan(x.high)) {
            bool may_drop = form->skip_nan || form->accumulators & SR_ACC_FULL;
            sr_wire_require(in, count == 0 || (may_drop && !(form->accumulators & SR_ACC_COUNT)), flaw);
            return;
        }
        bool fits = !isinf(x.high) || cell->flags & SR_SAW_SPECIAL;
        if (absolute && sr_is_integer(form->dtype))
            fits = x.high <= ldexp(1, sr_state_dtype_of(form->dtype)->top);
        sr_wire_require(in, fits && count > 0 && !(absolute && signbit(x.high)), flaw);
        best = (sr_extreme){sr_rank(sr_extreme_sign(k) * x.high), sr_extreme_sign(k) * x.low, 0};
    }
    if (form->indexed >> k & 1)
        best.index = (int64_t)sr_get_count(in, form->positions - 1);
    cell->extreme[k] = best;
}

/* A term of a gap, of which the first may be twice what a double holds. NaN if there is none. */
static double get_gap_term(sr_wire_reader *in, const sr_cell_form *form, bool *halved) {
    extent range = extent_of(form, SR_GAP);
    sr_exact x;
    sr_get_exact(in, &x);
    bool fits = x.kind != SR_INFINITE && x.exponent >= range.bottom &&
                x.top <= range.top + (range.top <= DBL_MAX_EXP) && x.top - x.exponent <= DBL_MANT_DIG;
    if (!sr_wire_require(in, fits, "a gap is impossible") || x.kind == SR_ABSENT)
        return SR_NAN;
    *halved = x.top > DBL_MAX_EXP;
    return (x.negative ? -1 : 1) * ldexp((double)sr_exact_bytes(&x, 0, 8), x.exponent - *halved);
}

static void get_gap(sr_wire_reader *in, const sr_cell_form *form, uint64_t count, sr_cell *cell) {
    sr_extreme best = {cell->flags & SR_SAW_LONE_NAN ? SR_RANK_NAN : SR_RANK_INFINITE_GAP, 0, 0};
    if (!(cell->flags & (SR_SAW_LONE_NAN | SR_SAW_INFINITE_GAP))) {
        sr_gap gap = {0};
        bool large = false;
        if (isnan(gap.high = get_gap_term(in, form, &gap.halved)))
            return;
        best.low = get_gap_term(in, form, &large);
        gap.tail = get_gap_term(in, form, &large);
        bool whole = sr_is_integer(form->dtype) && sr_is_integer(form->y_dtype);
        bool falls = fabs(best.low) <= ldexp(gap.high, 1 - DBL_MANT_DIG) && fabs(gap.tail) <= fabs(best.low);
        if (!sr_wire_require(in, count > 0 && falls && !signbit(gap.high) && (!whole || gap.high < 0x1p65),
                             "a gap is impossible"))
            return;
        best.rank = sr_gap_rank(gap);
        cell->count[SR_GAP_TAIL] = sr_bits(gap.tail);
    }
    if (form->indexed >> SR_MAX_GAP & 1)
        best.index = (int64_t)sr_get_count(in, form->positions - 1);
    cell->extreme[SR_MAX_GAP] = best;
}

static void get_steps(sr_wire_reader *in, sr_cell *cell) {
    sr_extreme best = {SR_RANK_NAN, 0, 0};
    if (!(cell->flags & SR_SAW_LONE_NAN)) {
        sr_number steps = sr_get_element(in, SR_U64);
        sr_wire_require(in, !isnan(steps.high), "a cell has no steps");
        best = (sr_extreme){sr_rank(steps.high), steps.low, 0};
    }
    cell->extreme[SR_MAX_STEPS] = best;
}

bool sr_get_cell(sr_wire_reader *in, const sr_cell_form *form, uint64_t elements, sr_loaded_cell *loaded) {
    sr_cell *cell = &loaded->cell;
    loaded->pool = (sr_pool){loaded->superacc, &loaded->spills, 1, form->accumulators};
    loaded->handle = SR_NO_HANDLE;
    loaded->spills = 0;
    sr_cell_start(cell, SR_ACC_ALL);
    cell->count[SR_ELEMENTS] = elements;
    unsigned flags = (unsigned)sr_get_count(in, (form->marks_empty ? 2 * SOME_MISSING : NONE_TOOK_PART) - 1);
    unsigned special = take_special(in, form, flags, cell);
    get_counts(in, form, cell);
    if (flags >= NONE_TOOK_PART)
        take_emptiness(in, form, flags, cell);
    uint64_t count = took_part(form, cell);
    for (int k = 0; k < SR_SUMS; k++)
        if (has_sum(form, special, k))
            get_sum(in, form, k, count, loaded);
    for (int k = 0; k < SR_BASIC_ROWS; k++)
        if (sr_has_extreme(form->accumulators, k))
            get_extreme(in, form, k, count, cell);
    if (form->accumulators & SR_ACC_MAX_GAP)
        get_gap(in, form, count, cell);
    if (form->accumulators & SR_ACC_MAX_STEPS)
        get_steps(in, cell);
    for (uint64_t k = 0; k < form->extras && !in->failed; k++)
        sr_get_text(in);
    return !in->failed;
}

static void check_cell(sr_wire_reader *in, const sr_cell_form *form, uint64_t elements) {
    sr_loaded_cell loaded;
    if (sr_get_cell(in, form, elements, &loaded) && form->accumulators & SR_ACC_SUM &&
        form->accumulators & SR_ACC_SQUARES)
        sr_wire_require(in, has_variance(&loaded, took_part(form, &loaded.cell)), "a variance would be negative");
}

uint64_t sr_get_key(sr_wire_reader *in, const sr_array_header *header, uint64_t *elements) {
    sr_i128 key = 0;
    if (*header->text_keys)
        sr_get_text(in);
    else if (sr_is_unsigned(header->key_dtype))
        key = sr_get_count(in, UINT64_MAX);
    else
        key = sr_get_signed(in);
    sr_wire_require(in, sr_dtype_holds_integer(header->key_dtype, key), "a key does not fit its dtype");
    *elements = sr_get_count(in, sr_shape_product(&header->shape, header->reduced));
    return (uint64_t)(key & (((sr_i128)1 << sr_state_dtype_of(header->key_dtype)->top) - 1));
}

/* Every cell takes a byte or more, so the file's size bounds these loops. */
void sr_check_cells(sr_wire_reader *in, const sr_state_job *job, const sr_array_header *head) {
    static const char flaw[] = "its groups do not add up to its rows";
    sr_cell_form form = sr_cell_form_of(job, head);
    sr_shape held = sr_held_shape(job, head);
    uint64_t cells = sr_shape_product(&held, ~head->reduced), left = sr_shape_product(&held, head->reduced);
    sr_wire_require(in, cells > 0 || head->keys == 0, flaw);
    for (uint64_t group = 0; group < (head->key_dtype ? head->keys : 1) && !in->failed; group++) {
        uint64_t elements = left;
        if (head->key_dtype)
            sr_get_key(in, head, &elements);
        sr_wire_require(in, elements <= left, flaw);
        left -= elements;
        for (uint64_t i = 0; i < cells && !in->failed; i++)
            check_cell(in, &form, elements);
    }
    sr_wire_require(in, left == 0 || cells == 0 || (head->key_dtype && job->request.is_filtered), flaw);
}
