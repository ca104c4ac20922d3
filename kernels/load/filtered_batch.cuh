// Reads a batch of a full job, and applies its conditions, weights and missing values in the order of sr_add_filtered.
#ifndef SR_KERNELS_LOAD_FILTERED_BATCH_CUH
#define SR_KERNELS_LOAD_FILTERED_BATCH_CUH

#include "accumulate/batch_sums.cuh"
#include "load/filter_plan.cuh"

// A thread's share of the positions of one cell. Element j of its batch k has the place
// own_first + k * stride + j * step, and exists if that is from `first` up to `stop`. In a row, a batch is aligned
// neighbours. In a column it is the thread's next elements, so that the loads of neighbouring columns coalesce.
struct Walk {
    uint32_t base;   // the element at position 0
    uint32_t origin; // the position of place 0, which may have wrapped below 0
    uint32_t first, stop, own_first, stride, step;

    SR_MEMBER Walk(uint32_t batch, uint64_t element, uint64_t begin, uint64_t end, uint32_t lane, uint32_t lanes) {
        const bool in_row = run.task.columns == 1;
        base = (uint32_t)element;
        first = in_row && end - begin > 2 * batch ? (uint32_t)(element + begin) % batch : 0;
        origin = (uint32_t)begin - first;
        stop = first + (uint32_t)(end - begin);
        own_first = in_row ? lane * batch : lane;
        stride = lanes * batch;
        step = in_row ? 1 : lanes;
    }

    SR_MEMBER uint32_t first_whole() const { return own_first < first ? own_first + stride : own_first; }

    // If positions are not mapped.
    SR_MEMBER uint32_t element_at(uint32_t place) const { return base + (origin + place) * (uint32_t)run.task.columns; }
};

// A bit for each of the bytes that passes.
template <class Value>
SR_INLINE uint32_t passing(RawBatch<Value> &bytes, const Condition &condition) {
    uint32_t passes = 0;
    bytes.for_bytes([&](int j, uint32_t byte) { passes += condition.passes[byte] * (1U << j); });
    return passes;
}

template <class Value>
struct FilteredBatch {
    static constexpr int N = batch_of<Value>;
    static constexpr uint32_t all = (1 << N) - 1;
    Value x[N],
        other[N] = {};      // 0 for an element that takes no part; `other` is its partner or its weight, if it has one
    uint32_t live;          // a bit for each that takes part
    uint32_t present, nans; // how many exist, and how many were dropped as missing or NaN

    // The first step of reading. `ahead` is an element that is soon wanted. False if the batch must be added one
    // element at a time.
    SR_MEMBER bool load(const Walk &walk, uint32_t from, uint32_t ahead, uint32_t needs) {
        RawBatch<Value> raw_x, raw_other;
        const Indices<N> elements = locate(walk, from, needs);
        bool usual = true;
        present = count_bits(live);
        raw_x.load(plan.x.source, elements, live);
        fetch_ahead(plan.x.source, ahead);
        if (needs & reads_other) {
            Indices<N> own = elements;
            if (needs & maps_other)
                locate_other(own, walk, from, needs);
            else
                fetch_ahead(plan.other.source, ahead);
            raw_other.load(plan.other.source, own, live);
        }
        if (needs & tests) {
            SR_ROLLED
            for (uint32_t i = 0, exist = live; i < plan.condition_count; i++)
                usual &= test(plan.conditions[i], elements, exist, ahead);
        }
        decode(raw_x, plan.x.source, plan.byte_values[0], x);
        if (needs & reads_other)
            decode(raw_other, plan.other.source, plan.byte_values[1], other);
        return usual;
    }

    // The second step. False if the batch must be added one element at a time.
    SR_MEMBER bool choose(uint32_t needs) {
        bool usual = true;
        nans = 0;
        if (needs & (weighs | drops_nans | drops_missing | minds_missing_other | takes_sizes))
            usual = drop_elements(needs);
        if (live != all) {
            clear_others(x);
            if (needs & reads_other)
                clear_others(other);
        }
        return usual && (!(needs & may_be_odd) || (are_ordinary(x) & (!(needs & reads_other) || are_ordinary(other))));
    }

    SR_MEMBER void clear_others(Value (&values)[N]) const {
        if (live != all)
            each([&](int j) { values[j] = live >> j & 1 ? values[j] : 0; });
    }

    template <class Use>
    static SR_MEMBER void each(Use use) {
        SR_UNROLL
        for (int j = 0; j < N; j++)
            use(j);
    }

    // A bit for each element of which `holds` is true.
    template <class Test>
    static SR_MEMBER uint32_t those(Test holds) {
        uint32_t bits = 0;
        each([&](int j) { bits |= holds(j) ? 1U << j : 0; });
        return bits;
    }

  private:
    static SR_MEMBER void fetch_ahead(const Source &source, uint32_t element) {
        prefetch(source.data + (uint64_t)(element < plan.last_element ? element : plan.last_element) * source.size);
    }

    // No gap, product or error of either overflows or underflows.
    static SR_MEMBER bool are_ordinary(const float (&values)[N]) {
        return total_of<N>([&](int j) { return fabsf(values[j]); }) < 0x1p125F;
    }

    static SR_MEMBER bool are_ordinary(const double (&values)[N]) {
        constexpr double most = SR_ACC_QUADRUPLES != 0 ? 0x1p200 : 0x1p280;
        bool ordinary = true;
        each([&](int j) { ordinary &= (values[j] == 0) | ((fabs(values[j]) > 1 / most) & (fabs(values[j]) < most)); });
        return ordinary;
    }

    // It sets `live` to those that exist.
    SR_MEMBER Indices<N> locate(const Walk &walk, uint32_t from, uint32_t needs) {
        const auto columns = (uint32_t)run.task.columns;
        Indices<N> indices = {{walk.origin + from}, columns == 1};
        live = all;
        if (from < walk.first || from + (N - 1) * walk.step >= walk.stop) {
            live = those([&](int j) { return from + j * walk.step - walk.first < walk.stop - walk.first; });
            indices.dense = false;
        }
        if (!(needs & maps_positions)) {
            indices.at[0] = walk.base + indices.at[0] * columns;
            if (!indices.dense)
                indices.set(indices.at[0], walk.step * columns);
            return indices;
        }
        if (!indices.dense)
            indices.set(indices.at[0], walk.step);
        plan.x.map.apply(indices);
        each([&](int j) { indices.at[j] += walk.base; });
        return indices;
    }

    SR_MEMBER void locate_other(Indices<N> &indices, const Walk &walk, uint32_t from, uint32_t needs) const {
        if (needs & weighs) {
            plan.other.map.apply(indices);
        } else if (run.launch.pairing == SR_PAIR_GATHER) {
            indices.spread();
            each([&](int j) { indices.at[j] = live >> j & 1 ? read_only(run.task.gather + indices.at[j]) : 0; });
        } else if (indices.dense) {
            indices.at[0] = walk.origin + from;
        } else {
            indices.set(walk.origin + from, walk.step);
        }
    }

    static SR_MEMBER void decode(RawBatch<Value> &raw, const Source &source, const float *byte_values, Value (&to)[N]) {
        if (source.size == 1)
            raw.for_bytes([&](int j, uint32_t byte) { to[j] = byte_values[byte]; });
        else
            raw.decode(source.dtype, to);
    }

    // The bound is a value of the dtype, or else stands to all 16-bit integers as its nearest float does.
    SR_MEMBER bool test(const Condition &condition, Indices<N> indices, uint32_t exist, uint32_t ahead) {
        const Source source = condition.operand.source;
        RawBatch<Value> raw;
        if (condition.operand.map.is_identity())
            fetch_ahead(source, ahead);
        else
            condition.operand.map.apply(indices);
        raw.load(source, indices, exist);
        if (source.size == 1) {
            live &= passing(raw, condition);
            return true;
        }
        Value values[N];
        const auto bound = (Value)condition.bound, missing = (Value)condition.operand.missing;
        const bool below = condition.accepts & SR_BELOW, same = condition.accepts & SR_SAME;
        const bool above = condition.accepts & SR_ABOVE;
        raw.decode(source.dtype, values);
        live &= those([&](int j) {
            const Value value = condition.is_absolute ? fabs(values[j]) : values[j];
            return (values[j] != missing) &
                   (((value < bound) & below) | ((value == bound) & same) | ((value > bound) & above));
        });
        return N == 8 || !sr_is_integer(source.dtype) || !those([&](int j) { return values[j] == SR_INFINITY; });
    }

    // False if a weight is negative. One that is missing or not finite is found later.
    SR_MEMBER bool drop_weightless() {
        Value least = -1; // negated
        clear_others(other);
        each([&](int j) { least = larger(least, -other[j]); });
        if (least >= 0)
            live &= those([&](int j) { return other[j] != 0; });
        return least <= 0;
    }

    SR_MEMBER bool drop_elements(uint32_t needs) {
        bool usual = !(needs & weighs) || drop_weightless();
        uint32_t absent = 0;
        if (needs & drops_nans)
            absent = those([&](int j) { return x[j] != x[j]; });
        if (needs & drops_missing)
            absent |= those([&, missing = (Value)plan.x.missing](int j) { return x[j] == missing; });
        absent &= live;
        nans = count_bits(absent);
        const uint32_t others_count = needs & weighs ? live : live & ~absent; // a bad weight is named beside any x
        if (needs & minds_missing_other)
            usual &= !(others_count &
                       those([&, missing = (Value)plan.other.missing](int j) { return other[j] == missing; }));
        if (absent)
            usual &= !run.launch.spec.missing_is_nan && (!(needs & weighs) || are_ordinary(other));
        live &= ~absent;
        if (absent && live == 0) // only then can it matter which of them were missing and which were skipped
            usual &= !run.launch.spec.flags_missing;
        if (needs & takes_sizes)
            each([&](int j) { x[j] = fabs(x[j]); });
        return usual;
    }
};

#endif
