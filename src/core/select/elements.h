/* Brings the elements of one large cell to the device, a chunk at a time, as often as they are needed. */
#ifndef SR_CORE_SELECT_ELEMENTS_H
#define SR_CORE_SELECT_ELEMENTS_H

#include "core/select/portions.h"

typedef struct {
    const void *at; /* on the device */
    uint64_t count;
    sr_radix radix;
} sr_chunk_of_cell;

/* Starts zeroed but for the first four. If the form has no dtype, each portion's elements keep their own. */
typedef struct {
    sr_selector *selector;
    const sr_portions *portions;
    uint64_t cell;
    sr_form form;

    uint64_t chunks;       /* of the last visit */
    sr_chunk_of_cell last; /* if it was the only one, it is still there */
} sr_elements;

typedef bool sr_chunk_taker(void *context, const sr_chunk_of_cell *chunk);

bool sr_visit_elements(sr_elements *self, sr_chunk_taker *take, void *context);

static inline sr_radix sr_form_radix(const sr_form *form) {
    return sr_radix_of(form->dtype, form->absolute && !form->refines);
}

#endif
