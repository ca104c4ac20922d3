// A result from sums of floats that one double each holds, in a fifth of the steps that intervals take. It serves where
// a double has bits to spare: for results narrower than f64, and for an exact sum or its mean.
#ifndef SR_KERNELS_ACCUMULATE_ROUGH_RESULTS_CUH
#define SR_KERNELS_ACCUMULATE_ROUGH_RESULTS_CUH

#include "accumulate/bounded_sum.cuh"
#include "accumulate/results.cuh"

// Whether the launch has one op, and that is such a result.
SR_INLINE bool has_rough_op(const sr_spec &spec) {
    const sr_finish op = spec.finish[0];
    return spec.ops == 1 && op.kind == SR_OF_SUM && sr_is_float((sr_dtype)op.type) &&
           (op.source == SR_SUM || (op.source == SR_SQUARES && op.type != SR_F64));
}

// For cells of n elements, which are under 2^31.
struct RoughOp {
    uint32_t steps = run.launch.spec.finish[0].steps;
    sr_dtype type = (sr_dtype)run.launch.spec.finish[0].type;
    uint8_t *results = run.task.results;
    double n, divisor, inverse;

    SR_MEMBER explicit RoughOp(uint32_t count)
        : n(count), divisor(steps & SR_CENTRE ? n * (n - (double)run.launch.spec.ddof) : n),
          inverse(steps & SR_DIVIDE ? 1 / divisor : 1) {}

    // As a function of accumulate/results.cuh. `plain` is the sum of the elements, which only SR_CENTRE reads.
    template <uint32_t MostSteps>
    SR_MEMBER bool write(uint32_t number, BoundedSum<1> own, BoundedSum<1> plain) const {
        double value = own.up, error = own.error_bound();
        if (steps & MostSteps & SR_CENTRE) {
            const double scaled = n * value, size = fabs(plain.up) + plain.error_bound();
            error = n * error + fabs(fma(n, value, -scaled)) + 2 * size * plain.error_bound();
            value = fma_up(-plain.up, plain.up, scaled);
            error += value - fma_down(-plain.up, plain.up, scaled);
        }
        double share = 0x1p-46; // of the value: half for `error`, and half for the few roundings from here on
        if (SR_RARELY(!(2 * error <= share * fabs(value))))
            share += 2 * error / fabs(value);
        bool exact = error == 0; // then a tie is settled here too
        const double quotient = steps & SR_DIVIDE ? divide(value) : value;
        if (type == SR_F64) {
            Result{results, number}.as<double>() = quotient;
            return exact && is_defined();
        }
        exact &= !(steps & SR_DIVIDE) || fma(quotient, divisor, -value) == 0;
        value = quotient;
        if (steps & MostSteps & SR_ROOT) {
            value = sqrt(quotient);
            exact &= fma(value, value, -quotient) == 0;
        }
        return write_between(number, value, exact ? 0 : share * fabs(value)) && share < 0x1p-10 && is_defined();
    }

  private:
    SR_MEMBER bool is_defined() const { return !(steps & SR_DIVIDE) || divisor > 0; }

    // Before the last rounding it is off by 2^-50 of a step. A double over a whole number under 2^31 is never that near
    // a tie, so such a quotient is rounded rightly.
    SR_MEMBER double divide(double x) const { return fma(fma(-(x * inverse), divisor, x), inverse, x * inverse); }

    SR_MEMBER bool write_between(uint32_t number, double value, double margin) const {
        auto write_as = [&](auto bits, sr_dtype format) {
            Result{results, number}.as<decltype(bits)>() = bits = (decltype(bits))sr_narrow(value + margin, format);
            return bits == sr_narrow(value - margin, format);
        };
        return type == SR_F32    ? write_as(uint32_t(), SR_F32)
               : type == SR_BF16 ? write_as(uint16_t(), SR_BF16)
                                 : write_as(uint16_t(), SR_F16);
    }
};

#endif
