/* Follows a template of interval arithmetic, and frees its names for the next use. */
#undef INTERVAL
#undef INTERVAL_OP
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
