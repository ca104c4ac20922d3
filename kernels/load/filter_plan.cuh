// A task of the full kernel, digested once for its fast path: what is read, from where, and what is done to it.
#ifndef SR_KERNELS_LOAD_FILTER_PLAN_CUH
#define SR_KERNELS_LOAD_FILTER_PLAN_CUH

#include "core/plan/filter.h"
#include "load/raw_batch.cuh"

struct Operand {
    Source source;
    double missing; // NaN if there is none
    IndexMap map;   // from x's elements to its own

    // False if the fast path cannot read it.
    SR_MEMBER bool set(const void *data, sr_dtype dtype, const sr_missing &values) {
        const bool has_own = values.own.high == values.own.high;
        source = {static_cast<const char *>(data), dtype, sr_dtype_size(dtype)};
        missing = values.listed_count ? values.listed[0].high : values.own.high;
        map.inner_axes = 0;
        map.outer_stride = 1;
        return values.listed_count + has_own <= 1;
    }

    SR_MEMBER bool set(const sr_broadcast &broadcast, uint64_t elements) {
        uint64_t start = 0;
        bool takes = set(broadcast.data ? broadcast.data : run.task.x, broadcast.dtype, broadcast.missing) &&
                     (!broadcast.data || map.set(broadcast.dims[0], broadcast.dims + 1, broadcast.rank, broadcast.first,
                                                 elements, &start));
        source.data += start * source.size;
        return takes;
    }
};

struct Condition {
    Operand operand;
    double bound;
    uint32_t accepts;
    bool is_absolute;
    uint8_t passes[256]; // if its elements are bytes
};

// What the fast path does besides feeding the accumulators.
enum Need : uint32_t {
    maps_positions = 1,
    reads_other = 1 << 1, // a partner or a weight
    maps_other = 1 << 2,
    weighs = 1 << 3,
    tests = 1 << 4,
    drops_nans = 1 << 5,
    drops_missing = 1 << 6,
    minds_missing_other = 1 << 7,
    takes_sizes = 1 << 8,
    has_short_sums = 1 << 9, // a double nearly always holds those of a batch
    has_short_products = 1 << 10,
    may_be_odd = 1 << 11, // not finite, or too large or small to multiply
    finds_gap = 1 << 12,
    counts_steps = 1 << 13, // of floats
    compares_bits = 1 << 14,
    tolerates = 1 << 15,
    reads_plainly = 1 << 16, // floats of one dtype and one shape, with at most a mask of bytes
    has_f16 = 1 << 17
};

// Values on either side of atol and rtol, by more than all that rounds or underflows in comparing with them.
template <class Value>
struct Tolerance {
    Value least[2], most[2];

    SR_MEMBER void set(const sr_spec &spec, double margin, Value tiny) {
        least[0] = (Value)(spec.atol * (1 - margin)) - tiny;
        least[1] = (Value)fmin(spec.rtol * (1 - margin), 0x1p100) - tiny;
        most[0] = (Value)(spec.atol * (1 + margin)) + tiny;
        most[1] = (Value)(spec.rtol * (1 + margin)) + tiny;
    }
};

struct FilterPlan {
    Operand x, other; // x's map is from positions to elements
    Condition conditions[SR_FAST_CONDITIONS];
    float byte_values[2][256]; // of x and the other
    Tolerance<float> narrow_tolerance;
    Tolerance<double> wide_tolerance;
    float scale_of_steps;
    uint32_t condition_count, needs, last_element;
    bool is_usable, is_wide; // then its values are doubles

    template <class Value>
    SR_MEMBER Tolerance<Value> tolerance() const {
        if constexpr (sizeof(Value) == 4)
            return narrow_tolerance;
        else
            return wide_tolerance;
    }
};

static SR_SHARED FilterPlan plan;

// Scaled by this, a narrow float has the steps of an f32 with some low bits left off. 0 if there is no such scale.
SR_INLINE float scale_of_steps(sr_dtype dtype) {
    return dtype == SR_F32 || dtype == SR_BF16     ? 1
           : dtype == SR_F16 || dtype == SR_F8E5M2 ? 0x1p-112F
           : dtype == SR_F8E4M3                    ? 0x1p-120F
                                                   : 0;
}

SR_INLINE bool plan_conditions(const sr_filter &filter, uint64_t elements) {
    bool takes = filter.condition_count <= SR_FAST_CONDITIONS;
    SR_ROLLED
    for (uint32_t i = 0; takes && i < filter.condition_count; i++) {
        const sr_broadcast &given = filter.conditions[i];
        Condition &own = plan.conditions[i];
        // A bound stands to the integers of a double as its high part does, unless that is one of them.
        takes = own.operand.set(given, elements) && (given.value.low == 0 || fabs(given.value.high) >= 0x1p53);
        own.bound = given.value.high;
        own.accepts = given.accepts;
        own.is_absolute = given.is_absolute;
        plan.is_wide |= !fits_float(given.dtype);
    }
    plan.condition_count = filter.condition_count;
    return takes;
}

SR_INLINE uint32_t needs_of(const sr_filter &filter) {
    const sr_spec &spec = run.launch.spec;
    const Source x = plan.x.source, other = plan.other.source;
    const bool paired = spec.accumulators & SR_ACC_PAIRED;
    const bool whole = sr_is_integer(x.dtype) && sr_is_integer(other.dtype) && x.size < 8 && other.size < 8;
    const bool has_steps = spec.accumulators & SR_ACC_MAX_STEPS;
    auto need = [](Need which, bool applies) { return applies ? (uint32_t)which : 0; };
    return need(maps_positions, run.task.reduced_rank) | need(reads_other, paired || filter.weights.data) |
           need(maps_other, !plan.other.map.is_identity() || (paired && run.launch.pairing != SR_PAIR_SAME)) |
           need(weighs, filter.weights.data) | need(tests, filter.condition_count) |
           need(drops_nans, sr_is_float(x.dtype) && !spec.missing_is_nan && (spec.skip_nan || filter.x.own_nans)) |
           need(drops_missing, plan.x.missing == plan.x.missing) |
           need(minds_missing_other, plan.other.missing == plan.other.missing) | need(takes_sizes, spec.absolute) |
           need(has_short_sums, x.dtype != SR_F64 && other.dtype != SR_F64) |
           need(has_short_products, x.size + other.size <= 4) | need(may_be_odd, !whole) |
           need(finds_gap, spec.accumulators & SR_ACC_MAX_GAP || (has_steps && sr_is_integer(x.dtype))) |
           need(counts_steps, has_steps && sr_is_float(x.dtype)) | need(compares_bits, spec.bitwise) |
           need(has_f16, x.dtype == SR_F16) | need(tolerates, sr_bits(spec.atol) | sr_bits(spec.rtol));
}

SR_INLINE bool can_read_plainly() {
    const Source x = plan.x.source, other = plan.other.source;
    const Operand &mask = plan.conditions[0].operand;
    auto is_aligned = [](const Source &source) {
        return reinterpret_cast<uintptr_t>(source.data) % sizeof(Vector) == 0;
    };
    return sr_is_float(x.dtype) && x.size > 1 && x.dtype == other.dtype &&
           !(plan.needs & (maps_positions | maps_other)) && is_aligned(x) && is_aligned(other) &&
           (plan.condition_count == 0 ||
            (plan.condition_count == 1 && mask.source.size == 1 && mask.map.is_identity() && is_aligned(mask.source)));
}

SR_COLD bool plan_operands() {
    const sr_spec &spec = run.launch.spec;
    const sr_task &task = run.task;
    const sr_missing none = {{SR_NAN, 0}, false, 0, nullptr};
    const sr_filter filter =
        task.filter ? *task.filter : sr_filter{{spec.missing, false, 0, nullptr}, none, {}, nullptr, 0};
    const uint64_t elements = task.outer * task.length * task.columns;
    const bool paired = spec.accumulators & SR_ACC_PAIRED;
    uint64_t start;
    if (task.order || elements > IndexMap::largest_index + 1 ||
        (paired && (filter.weights.data || spec.accumulators & SR_ACC_ASUM)) ||
        !plan.x.set(task.x, spec.dtype, filter.x) ||
        !plan.x.map.set({task.stretch, task.columns}, task.dims + task.kept_rank, task.reduced_rank + 1, 0, task.length,
                        &start))
        return false;
    if (!(paired                ? plan.other.set(task.y, spec.y_dtype, filter.y)
          : filter.weights.data ? plan.other.set(filter.weights, elements)
                                : plan.other.set(task.x, spec.dtype, none)))
        return false;
    plan.is_wide = !fits_float(spec.dtype) || !fits_float(plan.other.source.dtype);
    plan.needs = needs_of(filter);
    plan.last_element = (uint32_t)elements - 1;
    plan.scale_of_steps = scale_of_steps(spec.dtype);
    plan.narrow_tolerance.set(spec, 0x1p-20, FLT_MIN);
    plan.wide_tolerance.set(spec, 0x1p-49, DBL_MIN);
    if (!plan_conditions(filter, elements))
        return false;
    plan.needs |= can_read_plainly() ? (uint32_t)reads_plainly : 0;
    return !(plan.needs & counts_steps) || (plan.is_wide ? spec.dtype == SR_F64 : plan.scale_of_steps != 0);
}

// The whole block calls it, once run.task is set. It ends with a barrier.
SR_COLD void plan_filter() {
    static_assert(SR_BLOCK == 256, "a thread takes each value of a byte");
    if (thread_number() == 0)
        plan.is_usable = plan_operands();
    sync_block();
    const uint64_t byte = thread_number();
    SR_ROLLED
    for (uint32_t i = 0; plan.is_usable && i < 2 + plan.condition_count; i++) {
        const Source &source = i == 0   ? plan.x.source
                               : i == 1 ? plan.other.source
                                        : plan.conditions[i - 2].operand.source;
        if (source.size != 1)
            continue;
        const sr_number value = sr_load_any(source.dtype, &byte, 0);
        if (i < 2)
            plan.byte_values[i][byte] = (float)value.high;
        else
            plan.conditions[i - 2].passes[byte] = sr_passes(&run.task.filter->conditions[i - 2], value);
    }
    sync_block();
}

#endif
