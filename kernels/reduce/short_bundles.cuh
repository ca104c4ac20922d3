// The usual job of short cells: one sum or extreme of narrow floats. A thread takes a bundle of cells at once, which
// share the cost of finding out what to do.
#ifndef SR_KERNELS_REDUCE_SHORT_BUNDLES_CUH
#define SR_KERNELS_REDUCE_SHORT_BUNDLES_CUH

#include "accumulate/rough_results.cuh"
#include "load/class_loader.cuh"
#include "load/short_places.cuh"

SR_INLINE bool suits_bundles(const sr_spec &spec) {
    const bool is_extreme = spec.ops == 1 && spec.finish[0].kind == SR_OF_EXTREME;
    return (spec.dtype == SR_F32 || spec.dtype == SR_BF16 || spec.dtype == SR_F16) && !spec.skip_nan &&
           !has_missing() && (is_extreme || has_rough_op(spec));
}

// Its cells have up to N elements, and are SR_BLOCK apart.
template <int N>
struct ShortBundle {
    static constexpr int cells = SR_BUNDLED_ELEMENTS / N;
    float x[cells][N];

    // Cells from `end` on are read as the last one.
    template <sr_dtype Class>
    SR_MEMBER void load(const ShortPlaces &places, uint32_t first, uint32_t end) {
        using Loader = ClassLoader<Class>;
        typename Loader::Bits bits[cells * N];
        const void *array = run.task.x;
        SR_UNROLL
        for (uint32_t k = 0, cell = first; k < cells; k++, cell += SR_BLOCK)
            places.load<N, typename Loader::Stored>(bits + k * N, array, cell < end ? cell : end - 1);
        Loader::template visit<cells * N>([&](int i) { return bits[i]; },
                                          [&](const auto &values) { memcpy(x, values, sizeof x); });
    }

    // Gives a bit for each cell that it could not finish.
    SR_MEMBER uint32_t finish(const RoughOp &rough, uint32_t length, uint32_t first, uint32_t end) const {
        const sr_finish op = run.launch.spec.finish[0];
        auto each = [&](auto write) {
            uint32_t failed = 0;
            SR_UNROLL
            for (uint32_t k = 0, cell = first; k < cells; k++, cell += SR_BLOCK)
                failed |= cell < end && !write(x[k], cell) ? 1U << k : 0;
            return failed;
        };
        if (op.kind == SR_OF_EXTREME)
            return each([&](const auto &own, uint32_t cell) {
                return write_extreme(own, length, op.source, {rough.results, cell}, rough.type);
            });
        if (op.source == SR_SUM)
            return each([&](const auto &own, uint32_t cell) { return rough.write<SR_DIVIDE>(cell, sum_of(own), {}); });
        return each([&](const auto &own, uint32_t cell) {
            return rough.write<SR_CENTRE | SR_DIVIDE | SR_ROOT>(cell, squares_of(own),
                                                                op.steps & SR_CENTRE ? sum_of(own) : BoundedSum<1>());
        });
    }

  private:
    static SR_MEMBER BoundedSum<1> sum_of(const float (&values)[N]) {
        BoundedSum<1> sum;
        SR_UNROLL
        for (double value : values)
            sum.add(value);
        return sum;
    }

    static SR_MEMBER BoundedSum<1> squares_of(const float (&values)[N]) {
        BoundedSum<1> sum;
        SR_UNROLL
        for (double value : values)
            sum.add(value, value);
        return sum;
    }

    // A product with 0 shows a NaN or an infinity.
    static SR_MEMBER bool write_extreme(const float (&values)[N], uint32_t length, int tag, Result result,
                                        sr_dtype type) {
        const uint32_t kept = sr_has_extreme(SR_ACC_ABSOLUTE, tag) ? INT32_MAX : UINT32_MAX;
        const uint32_t flip = sr_has_extreme(SR_ACC_MINIMA, tag) ? 1U << 31 : 0;
        float best = (float)-SR_INFINITY, probe = 0;
        SR_UNROLL
        for (uint32_t j = 0; j < N; j++) {
            best = j < length ? larger(best, sr_float((sr_float_bits(values[j]) & kept) ^ flip)) : best;
            probe = fmaf(values[j], 0, probe);
        }
        result.write_float(sr_float(sr_float_bits(best) ^ flip), type);
        return probe == 0;
    }
};

// The first cell of a bundle, and a bit for each of its cells that is left to do.
struct LeftBundle {
    uint32_t first, failed;
};

// The whole warp calls it, and stops at the first bundle that some lane could not finish.
template <int N>
SR_COLD LeftBundle finish_bundles(ShortPlaces places, uint32_t first, uint32_t end) {
    const RoughOp rough(places.length);
    SR_ROLLED
    for (; first - thread_number() % SR_WARP < end; first += ShortBundle<N>::cells * SR_BLOCK) {
        ShortBundle<N> bundle;
        if (run.launch.spec.dtype == SR_F32)
            bundle.template load<SR_F32>(places, first, end);
        else
            bundle.template load<SR_BF16>(places, first, end);
        const uint32_t failed = bundle.finish(rough, places.length, first, end);
        if (warp_ballot(failed))
            return {first, failed};
    }
    return {first, 0};
}

#endif
