#include "query/scan/digest.h"

#include "core/ops/stored_cell.h"

#define PRIME (((uint64_t)1 << 61) - 1)

/* One-to-one in each argument, so a single changed word always shows. */
static uint64_t mix(uint64_t digest, uint64_t word) {
    digest = (digest ^ word) * 0x9e3779b97f4a7c15U;
    return digest ^ digest >> 32;
}

uint64_t sr_digest_bytes(uint64_t digest, const void *data, size_t size) {
    uint64_t word = 0;
    const char *next = data;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        digest = mix(digest, word);
    }
    if (size)
        memcpy(&word, next, size);
    return mix(digest, word);
}

/* x * 2^exponent modulo PRIME, in which 2^61 is 1. The residue of a sum is the sum of the residues. */
static uint64_t residue(int64_t x, int exponent) {
    uint64_t size = (x < 0 ? 0 - (uint64_t)x : (uint64_t)x) % PRIME;
    int turn = (exponent % 61 + 61) % 61;
    size = (size << turn & PRIME) | size >> (61 - turn);
    return x < 0 ? PRIME - size : size;
}

static uint64_t sum_residue(const sr_expansion *terms, int sum, const uint64_t *superacc) {
    uint64_t total = 0;
    for (int t = 0; t < SR_TERMS; t++) {
        int exponent;
        int64_t mantissa = (int64_t)sr_mantissa(terms->term[t], &exponent);
        total += mantissa ? residue(terms->term[t] < 0 ? -mantissa : mantissa, exponent) : 0;
    }
    for (int i = 0; superacc && i < sr_superacc_digits(sum); i++)
        total = total % PRIME + residue((int64_t)superacc[i], (i - sr_superacc_point(sum)) * SR_DIGIT_BITS);
    return total % PRIME;
}

/* Once a NaN has taken part, how much else was added depends on the order. */
static uint64_t digest_state(uint64_t digest, uint32_t accumulators, const uint64_t *words, const sr_pool *pool) {
    sr_cell cell;
    sr_cell_start(&cell, SR_ACC_ALL);
    uint32_t handle = sr_cell_unpack(&cell, accumulators, words, false), flags = cell.flags & SR_SAW_NON_FINITE;
    for (int k = 0; k < SR_SUMS; k++)
        if (sr_has_sum(accumulators, k) && (!(flags & SR_SAW_NAN) || sr_has_sum(SR_ACC_COMPARING, k)))
            digest = mix(digest, sum_residue(&cell.sum[k], k, handle ? sr_superacc_of(pool, handle, k) : NULL));
    for (int k = 0; k < SR_EXTREMES; k++)
        if (sr_has_extreme(accumulators, k))
            digest = mix(mix(digest, (uint64_t)cell.extreme[k].rank), (uint64_t)cell.extreme[k].index);
    for (int k = 0; k < SR_COUNTERS; k++)
        digest = mix(digest, cell.count[k]);
    return mix(digest, flags & SR_SAW_NAN ? SR_SAW_NAN : flags);
}

uint64_t sr_digest_block(uint64_t digest, const sr_spec *spec, const sr_block *block) {
    for (uint64_t cell = 0; block->states && cell < block->cells; cell++)
        digest = digest_state(digest, spec->accumulators, block->states + cell * spec->cell_words, &block->pool);
    for (uint32_t k = 0; !block->states && k < spec->ops; k++)
        digest = sr_digest_bytes(digest, block->column[k], block->cells * sr_dtype_size(spec->finish[k].type));
    return digest;
}
