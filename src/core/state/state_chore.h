/* The chores of a flat state, for both backends. */
#ifndef SR_CORE_STATE_STATE_CHORE_H
#define SR_CORE_STATE_STATE_CHORE_H

#include "core/ops/finish.h"
#include "core/plan/chore.h"
#include "core/state/flat_state.h"

typedef enum {
    SR_STATE_START,  /* item i is cell i; there is always an item 0 */
    SR_STATE_APPEND, /* stored cell i of `from` is added to cell walk(first + i) */
    SR_STATE_COUNT,  /* its one item counts the rows of all that was appended */
    SR_STATE_FINISH  /* cell i goes to place i of `out`; there is always an item 0 */
} sr_state_action;

typedef struct {
    sr_chore chore;
    sr_state_action action;
    sr_flat_form form;
    sr_flat_state *state;
    /* What is appended has the rows of `later`, or if that is NULL, `rows`. */
    const sr_flat_state *later;
    uint64_t rows;
    uint64_t *pool; /* that the handles of `from` name */
    sr_spec spec;   /* for finishing */
} sr_state_chore;

SR_INLINE uint64_t sr_appended_rows(const sr_state_chore *self) {
    return self->later ? self->later->rows : self->rows;
}

/* Only the stamps and rows are read, which no item changes while others are at work. */
SR_INLINE uint32_t sr_state_faults(const sr_state_chore *self) {
    const sr_flat_form *form = &self->form;
    if (self->state->stamp != form->stamp || (self->later && self->later->stamp != form->stamp))
        return SR_FAULT_STATE;
    const uint64_t rows = sr_appended_rows(self);
    return rows && (rows > form->most_rows || self->state->rows > form->most_rows - rows) ? SR_FAULT_ROWS : 0;
}

SR_INLINE void sr_append_cell(const sr_state_chore *self, uint64_t i, uint32_t *handle) {
    const sr_flat_form *form = &self->form;
    const sr_pool pool = {self->pool, NULL, 0, form->accumulators};
    const uint64_t at = (uint64_t)sr_walk_to(&self->chore.walk, self->chore.first + i);
    sr_cell cell;
    const uint32_t own = sr_flat_unpack(form, (const uint64_t *)self->chore.from + i * form->cell_words, &cell);
    sr_flat_append(form, self->state, at, &cell, &pool, own, handle);
}

SR_INLINE uint32_t sr_finish_state_cell(const sr_state_chore *self, uint64_t i, uint32_t *handle) {
    const sr_pool pool = sr_flat_pool(&self->form, self->state);
    const sr_spill spill = {&pool, handle};
    uint32_t faults = 0;
    sr_cell cell;
    *handle = sr_flat_unpack(&self->form, sr_flat_cell(&self->form, self->state, i), &cell);
    SR_ROLLED
    for (uint32_t k = 0; k < self->spec.ops; k++) {
        sr_i192 value = {{0, 0, 0}};
        sr_finish_op(&cell, self->spec.accumulators, &self->spec, spill, self->spec.finish[k], &value);
        faults |= sr_emit_value(&self->chore.out, k, &value, 0, (int64_t)i);
    }
    return faults;
}

/* As sr_do_chore. For `handle`, see sr_flat_append. */
SR_INLINE void sr_do_state_chore(const sr_state_chore *self, uint64_t i, uint64_t end, uint64_t step,
                                 uint32_t *handle) {
    const uint32_t refusal = self->action == SR_STATE_START || i >= end ? 0 : sr_state_faults(self);
    uint32_t faults = refusal;
    SR_ROLLED
    for (; !refusal && i < end; i += step) {
        if (self->action == SR_STATE_START)
            sr_flat_start(&self->form, self->state, i);
        else if (self->action == SR_STATE_APPEND)
            sr_append_cell(self, i, handle);
        else if (self->action == SR_STATE_COUNT)
            self->state->rows += sr_appended_rows(self);
        else if (i < self->form.cells)
            faults |= sr_finish_state_cell(self, i, handle);
    }
    if (faults && self->chore.faults)
        sr_launch_or(self->chore.faults, faults);
}

#endif
