/* What a context lends to each call. */
#ifndef SR_LIBRARY_CONTEXT_H
#define SR_LIBRARY_CONTEXT_H

#include "base/tuning.h"
#include "core/reduce/work_plan.h"
#include "library/tensor.h"

/* It goes from one call to the next, so that a small call allocates nothing. */
typedef struct {
    sr_backend *backend; /* of this call */
    sr_work_plan plan;
    sr_queue reached; /* the last whose memory was found to be in reach */
    int reached_card;
    char room[SR_TUNED(128 << 10, 2048)]; /* to work in, on the host */

    sr_backend *host;
    struct sr_resources *home;
} sr_kit;

/* `card` may be SR_ON_HOST. */
sr_kit *sr_borrow_kit(sr_context *context, int card, const sr_queue *queue, sr_error *error);
void sr_return_kit(sr_kit *kit);

#endif
