/* Chooses among the paths of dense.h. The including file sets LANES. */
#define SR_BASIC_CELL
#include "core/cpu/column_sums.h"
#include "core/cpu/few_longs.h"
#include "core/cpu/short_peaks.h"
#include "core/cpu/wide_sums.h"

sr_dense_rest DENSE(sr_add_dense)(const sr_dense_sheet *sheet) {
    const uint32_t accumulators = sheet->launch->spec.accumulators;
    if (has_wide_sums(sheet)) {
        const uint32_t others = accumulators & ~(uint32_t)SR_ACC_SUMS;
        const bool is_finite = add_wide_sums(sheet);
        return (sr_dense_rest){is_finite && !(others & ~(uint32_t)SR_ACC_COUNT) ? sheet->rows : 0, others};
    }
    const uint64_t taken = sheet->expects_nans       ? 0
                           : has_column_sums(sheet)  ? add_column_sums(sheet)
                           : has_native_lanes(sheet) ? add_native_lanes(sheet)
                                                     : 0;
    return (sr_dense_rest){taken, accumulators};
}
