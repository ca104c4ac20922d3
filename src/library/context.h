/* The devices that a context leads to. */
#ifndef SR_LIBRARY_CONTEXT_H
#define SR_LIBRARY_CONTEXT_H

#include "core/device/backend.h"
#include "library/tensor.h"

/* For one call, which closes it. `card` may be SR_ON_HOST. */
sr_backend *sr_context_backend(sr_context *context, int card, const sr_queue *queue, sr_error *error);

#endif
