/* Follows a template of ball arithmetic, and frees its names for the next use. */
#undef BALL
#undef BALL_OP
#undef REAL
#undef TRUTH
#undef EVERY
#undef PICK
#undef ANY
#undef ALWAYS
#undef ABS
#undef SQRT
#undef TWO_SUM
#undef MULTIPLY_SUBTRACT
