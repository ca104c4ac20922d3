/* Every unit of device code. The Makefile, the embedded images, the host's choice of a kernel and the emulator all go
 * by these rows. The assembler reads it too, so it holds only macros. */
#ifndef SR_KERNELS_REGISTRY_H
#define SR_KERNELS_REGISTRY_H

/* X(name, shape, dtype, accumulators, blocks on a multiprocessor): reduce/kernel.cu, compiled for that row, which it
 * checks. A launch takes the first kernel of its shape that has its dtype, just its sums, and at least its other
 * accumulators; or a flexible one of its class of dtypes (load/dtype_class.h). Those of any dtype take groups that are
 * read through an order. `full` below takes what is left, and all full cells but those of `powers`. */
#define SR_REDUCTION_KERNELS(X)                                                                                        \
    X(rows_f32_sum, ROWS, SR_F32, SR_TUNED_SUM, 3)                                                                     \
    X(rows_f64_sum, ROWS, SR_F64, SR_TUNED_SUM, 3)                                                                     \
    X(rows_f16_sum, ROWS, SR_F16, SR_TUNED_SUM, 3)                                                                     \
    X(rows_bf16_sum, ROWS, SR_BF16, SR_TUNED_SUM, 3)                                                                   \
    X(rows_f32_squares, ROWS, SR_F32, SR_TUNED_SQUARES, 3)                                                             \
    X(rows_f64_squares, ROWS, SR_F64, SR_TUNED_SQUARES, 3)                                                             \
    X(rows_f32_spread, ROWS, SR_F32, SR_TUNED_SPREAD, 3)                                                               \
    X(rows_f64_spread, ROWS, SR_F64, SR_TUNED_SPREAD, 3)                                                               \
    X(rows_f32_dot, ROWS, SR_F32, SR_TUNED_DOT, 2)                                                                     \
    X(rows_f64_dot, ROWS, SR_F64, SR_TUNED_DOT, 2)                                                                     \
    X(rows_bf16_dot, ROWS, SR_BF16, SR_TUNED_DOT, 2)                                                                   \
    X(rows_f32_range, ROWS, SR_F32, SR_TUNED_RANGE, 4)                                                                 \
    X(rows_f64_range, ROWS, SR_F64, SR_TUNED_RANGE, 4)                                                                 \
    X(rows_f32_summary, ROWS, SR_F32, SR_TUNED_SUMMARY, 3)                                                             \
    X(rows_bytes, ROWS, SR_U8, SR_TUNED_FLEXIBLE, 3)                                                                   \
    X(rows_halves, ROWS, SR_BF16, SR_TUNED_FLEXIBLE, 3)                                                                \
    X(rows_floats, ROWS, SR_F32, SR_TUNED_FLEXIBLE, 3)                                                                 \
    X(rows_integers, ROWS, SR_I32, SR_TUNED_FLEXIBLE, 2)                                                               \
    X(rows_doubles, ROWS, SR_F64, SR_TUNED_FLEXIBLE, 2)                                                                \
    X(rows_longs, ROWS, SR_I64, SR_TUNED_FLEXIBLE, 2)                                                                  \
    X(segments_f32_sum, SEGMENTS, SR_F32, SR_TUNED_SUM, 3)                                                             \
    X(segments_f64_sum, SEGMENTS, SR_F64, SR_TUNED_SUM, 3)                                                             \
    X(segments_f32_dot, SEGMENTS, SR_F32, SR_TUNED_DOT, 3)                                                             \
    X(segments_f64_dot, SEGMENTS, SR_F64, SR_TUNED_DOT, 3)                                                             \
    X(segments_bytes, SEGMENTS, SR_U8, SR_TUNED_FLEXIBLE, 2)                                                           \
    X(segments_halves, SEGMENTS, SR_BF16, SR_TUNED_FLEXIBLE, 2)                                                        \
    X(segments_floats, SEGMENTS, SR_F32, SR_TUNED_FLEXIBLE, 2)                                                         \
    X(segments_integers, SEGMENTS, SR_I32, SR_TUNED_FLEXIBLE, 2)                                                       \
    X(segments_doubles, SEGMENTS, SR_F64, SR_TUNED_FLEXIBLE, 2)                                                        \
    X(segments_longs, SEGMENTS, SR_I64, SR_TUNED_FLEXIBLE, 2)                                                          \
    X(segments_any, SEGMENTS, SR_NO_DTYPE, SR_ACC_ALL, 2)                                                              \
    X(columns_f32_sum, COLUMNS, SR_F32, SR_TUNED_SUM, 3)                                                               \
    X(columns_f64_sum, COLUMNS, SR_F64, SR_TUNED_SUM, 3)                                                               \
    X(columns_f16_sum, COLUMNS, SR_F16, SR_TUNED_SUM, 3)                                                               \
    X(columns_bf16_sum, COLUMNS, SR_BF16, SR_TUNED_SUM, 3)                                                             \
    X(columns_f32_spread, COLUMNS, SR_F32, SR_TUNED_SPREAD, 3)                                                         \
    X(columns_f64_spread, COLUMNS, SR_F64, SR_TUNED_SPREAD, 3)                                                         \
    X(columns_f32_range, COLUMNS, SR_F32, SR_TUNED_RANGE, 4)                                                           \
    X(columns_bytes, COLUMNS, SR_U8, SR_TUNED_FLEXIBLE, 2)                                                             \
    X(columns_halves, COLUMNS, SR_BF16, SR_TUNED_FLEXIBLE, 2)                                                          \
    X(columns_floats, COLUMNS, SR_F32, SR_TUNED_FLEXIBLE, 2)                                                           \
    X(columns_integers, COLUMNS, SR_I32, SR_TUNED_FLEXIBLE, 2)                                                         \
    X(columns_doubles, COLUMNS, SR_F64, SR_TUNED_FLEXIBLE, 2)                                                          \
    X(columns_longs, COLUMNS, SR_I64, SR_TUNED_FLEXIBLE, 2)                                                            \
    X(columns_any, COLUMNS, SR_NO_DTYPE, SR_ACC_ALL, 2)

/* X(name, folder): kernels/FOLDER/NAME.cu. */
#define SR_OTHER_UNITS(X)                                                                                              \
    X(full, reduce)                                                                                                    \
    X(powers, reduce)                                                                                                  \
    X(short_cells, reduce)                                                                                             \
    X(short_pairs, reduce)                                                                                             \
    X(redo, reduce)                                                                                                    \
    X(mask, load)                                                                                                      \
    X(chores, load)                                                                                                    \
    X(full_states, load)                                                                                               \
    X(rearrange, load)                                                                                                 \
    X(streaks, keys)                                                                                                   \
    X(streak_sums, keys)                                                                                               \
    X(sort_groups, keys)                                                                                               \
    X(binned_groups, keys)                                                                                             \
    X(group_sums, keys)                                                                                                \
    X(order, order)                                                                                                    \
    X(inflate, inflate)                                                                                                \
    X(lz, lz)                                                                                                          \
    X(decode, decode)                                                                                                  \
    X(flush_l2, .)

#endif
