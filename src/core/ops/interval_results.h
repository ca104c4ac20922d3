/* From the intervals of a cell's sums to the interval of an op's result. It is a template like
 * core/exact/interval_arithmetic.h, and every fast finish on either device goes through it. A function's TRUTH says
 * where the interval can be trusted. */

/* Takes an op's steps on its sum, of n elements. `plain` is the sum of the elements, and `free` is n - ddof; only
 * SR_CENTRE reads them. Both counts are from 1 to 2^53, and their product is a double if they are under 2^26. */
SR_INLINE TRUTH INTERVAL_OP(take_steps)(INTERVAL *interval, INTERVAL plain, uint32_t steps, REAL n, REAL free) {
    TRUTH sure = steps ? INTERVAL_OP(is_moderate)(*interval) : ALWAYS;
    REAL divisor = n;
    if (steps & SR_CENTRE) {
        sure &= INTERVAL_OP(is_moderate)(plain);
        *interval = INTERVAL_OP(spread)(n, *interval, plain);
        divisor = n * free;
        if (ANY(n >= 0x1p26)) {
            *interval = INTERVAL_OP(divide)(*interval, n);
            divisor = free;
        }
    }
    if (steps & SR_DIVIDE)
        *interval = INTERVAL_OP(divide)(*interval, divisor);
    if (steps & SR_ROOT)
        sure &= INTERVAL_OP(root)(interval);
    return sure;
}

/* The rest need ATOMS, a type from which INTERVAL_OP(of_atom)(const ATOMS *, int atom) gives an atom of
 * core/ops/ratios.h. In C++ that may be any such type, and then ANY_ATOMS is the head of a template. */
#ifdef ATOMS
ANY_ATOMS SR_INLINE TRUTH INTERVAL_OP(of_term)(INTERVAL *result, const ATOMS *atoms, int term) {
    TRUTH sure = ALWAYS;
    *result = INTERVAL_OP(exact)(EVERY(0));
    SR_ROLLED
    for (const uint32_t *product = sr_products_of(term); *product; product++) {
        INTERVAL value = *result;
        SR_ROLLED
        for (uint32_t all = sr_atoms_of(*product), left = all; left; left = sr_later_atoms(left)) {
            const INTERVAL factor = INTERVAL_OP(of_atom)(atoms, sr_first_atom(left));
            if (left != all)
                sure &= INTERVAL_OP(is_moderate)(value) & INTERVAL_OP(is_moderate)(factor);
            value = left == all ? factor : INTERVAL_OP(times)(value, factor);
        }
        if (product != sr_products_of(term))
            value = INTERVAL_OP(minus)(*result, *product & SR_SUBTRACTED ? value : INTERVAL_OP(negated)(value));
        *result = value;
    }
    return sure & INTERVAL_OP(is_moderate)(*result) & INTERVAL_OP(has_sign)(*result);
}

/* A ratio that is undefined or infinite is that, with a radius of 0. */
ANY_ATOMS SR_INLINE TRUTH INTERVAL_OP(of_ratio)(INTERVAL *result, const ATOMS *atoms, sr_finish op) {
    INTERVAL top = INTERVAL_OP(exact)(EVERY(0)), divisor = INTERVAL_OP(exact)(EVERY(1));
    TRUTH sure = ALWAYS, has_divisor = ALWAYS;
    int terms = 0;
    SR_ROLLED
    for (; terms < SR_RATIO_TERMS && sr_term_of(op.source, terms) != SR_TERM_ONE; terms++) {
        INTERVAL term;
        sure &= INTERVAL_OP(of_term)(&term, atoms, sr_term_of(op.source, terms));
        if (terms == 0) {
            top = term;
            continue;
        }
        has_divisor &= term.high > 0;
        divisor = terms == 1 ? term : INTERVAL_OP(times)(divisor, term);
    }
    TRUTH has_roots = op.steps & SR_ROOT_OF_DIVISOR ? INTERVAL_OP(root)(&divisor) : ALWAYS;
    INTERVAL ratio = terms > 1 ? INTERVAL_OP(over)(top, divisor) : top;
    if (op.steps & SR_ROOT)
        has_roots &= INTERVAL_OP(root)(&ratio);
    const TRUTH is_zero = top.high == 0, is_degenerate = is_zero | (has_divisor == 0);
    const REAL undefined = op.steps & SR_DISTANCE ? PICK(is_zero, EVERY(0), EVERY(SR_INFINITY)) : EVERY(SR_NAN);
    *result = INTERVAL_OP(pick)(is_degenerate, INTERVAL_OP(exact)(PICK(has_divisor, EVERY(0), undefined)), ratio);
    return sure & (has_roots | is_degenerate);
}
#undef ATOMS
#undef ANY_ATOMS
#endif
