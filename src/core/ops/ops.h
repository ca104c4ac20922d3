/* The table of ops. Parsing, help, result types, state files and both devices go by its rows. */
#ifndef SR_CORE_OPS_OPS_H
#define SR_CORE_OPS_OPS_H

#include "core/ops/spec.h"

typedef struct {
    const char *name; /* also in state files, so it can never change */
    sr_finish_kind kind;
    uint8_t source, steps; /* as in sr_finish */
} sr_op;

extern const sr_op sr_ops[];
extern const size_t sr_op_count;

/* NULL if the `length` bytes name none. */
const sr_op *sr_op_named(const char *word, size_t length);

static inline const sr_op *sr_op_called(const char *name) {
    return sr_op_named(name, strlen(name));
}

/* What it is under --weights, or NULL if it cannot be given with that. */
const sr_op *sr_op_weighted(const sr_op *op);

/* What a cell must hold for it. */
uint32_t sr_op_accumulators(const sr_op *op);
bool sr_op_reads_y(const sr_op *op);
/* Whether it holds x against y, so that they must count the same units. */
bool sr_op_compares(const sr_op *op);
/* Whether an integer result is never negative. The spec gives the dtypes. */
bool sr_op_is_unsigned(const sr_op *op, const sr_spec *spec);

/* The units that its exact result counts, by those of the spec's arrays. Only a ratio's places can be negative. */
sr_scale sr_op_scale(const sr_op *op, const sr_spec *spec);

/* For the spec's dtypes. `out_dtype` may be SR_NO_DTYPE. */
sr_finish sr_op_finish(const sr_op *op, const sr_spec *spec, sr_dtype out_dtype);

#endif
