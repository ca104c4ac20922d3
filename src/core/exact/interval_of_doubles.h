/* What the templates of interval arithmetic need, for plain doubles: see interval_arithmetic.h. interval_end.h undoes
 * it. */
#define INTERVAL sr_interval
#define INTERVAL_OP(name) sr_interval_##name
#define REAL double
#define TRUTH bool
#define EVERY(x) ((double)(x))
#define PICK(where, yes, no) ((where) ? (yes) : (no))
#define ANY(where) (where)
#define ALWAYS true
#define ABS fabs
#define SQRT sqrt
#define TWO_SUM sr_two_sum
#define MULTIPLY_SUBTRACT(a, b, c) fma(a, b, -(c))
