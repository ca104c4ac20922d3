/* What the templates of interval arithmetic need, for vectors: see core/exact/interval_arithmetic.h.
 * core/exact/interval_end.h undoes it. */
#define INTERVAL intervals
#define INTERVAL_OP(name) intervals_##name
#define REAL vector
#define TRUTH mask
#define EVERY splat
#define PICK pick_doubles
#define ANY any
#define ALWAYS all_if(true)
#define ABS size_of
#define SQRT square_root
#define TWO_SUM two_sum
#define MULTIPLY_SUBTRACT multiply_subtract
