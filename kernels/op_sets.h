/* The sets of accumulators that have kernels of their own. */
#ifndef SR_KERNELS_OP_SETS_H
#define SR_KERNELS_OP_SETS_H

#include "core/ops/spec.h"

enum {
    SR_TUNED_SUM = SR_ACC_COUNT | SR_ACC_SUM,
    SR_TUNED_SQUARES = SR_ACC_COUNT | SR_ACC_SQUARES,
    SR_TUNED_SPREAD = SR_TUNED_SUM | SR_ACC_SQUARES,
    SR_TUNED_DOT = SR_ACC_COUNT | SR_ACC_DOT,
    SR_TUNED_RANGE = SR_ACC_COUNT | SR_ACC_MIN | SR_ACC_MAX,
    SR_TUNED_SUMMARY = SR_TUNED_SPREAD | SR_TUNED_RANGE,
    SR_TUNED_FLEXIBLE = SR_ACC_BASIC & ~SR_ACC_DOT /* any of them, on any dtype of a class */
};

#endif
