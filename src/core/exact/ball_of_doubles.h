/* What the templates of ball arithmetic need, for plain doubles: see ball_arithmetic.h. ball_end.h undoes it. */
#define BALL sr_ball
#define BALL_OP(name) sr_ball_##name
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
