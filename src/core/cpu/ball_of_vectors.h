/* What the templates of ball arithmetic need, for vectors: see core/exact/ball_arithmetic.h. core/exact/ball_end.h
 * undoes it. */
#define BALL balls
#define BALL_OP(name) balls_##name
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
