#include "backend/cuda/context.h"

/* Pinning costs about 0.4 ms a MiB, so a stage is only as large as the input makes worthwhile. */
enum { LEAST_STAGE = 1 << 20, MOST_STAGE = 32 << 20 };

bool sr_card_flush(sr_card *card, sr_error *error) {
    sr_stage *stage = card->stage;
    if (stage->sent == stage->used)
        return true;
    if (!stage->in_flight && !SR_CUDA(card, cuEventRecord(stage->first_sent, card->copying), "copying input", error))
        return false;
    size_t start = stage->sent;
    stage->in_flight = true;
    stage->sent = stage->used;
    return SR_CUDA(card,
                   cuMemcpyHtoDAsync((CUdeviceptr)stage->target, stage->at + start, stage->used - start, card->copying),
                   "copying input", error) &&
           SR_CUDA(card, cuEventRecord(stage->all_sent, card->copying), "copying input", error);
}

static bool wait_for(sr_card *card, sr_stage *stage, sr_error *error) {
    float milliseconds = 0;
    if (stage->in_flight &&
        (!SR_CUDA(card, cuEventSynchronize(stage->all_sent), "copying input", error) ||
         !SR_CUDA(card, cuEventElapsedTime(&milliseconds, stage->first_sent, stage->all_sent), "copying input", error)))
        return false;
    card->backend.copy_seconds += (double)milliseconds * 1e-3;
    stage->in_flight = false;
    stage->sent = stage->used = 0;
    return true;
}

static bool change_stage(sr_card *card, size_t wanted, sr_error *error) {
    if (!sr_card_flush(card, error))
        return false;
    sr_stage *stage = card->stage = &card->stages[card->stage == &card->stages[0]];
    size_t size = sr_min(sr_round_up(wanted, LEAST_STAGE), MOST_STAGE);
    if (!wait_for(card, stage, error))
        return false;
    if (size <= stage->size)
        return true;
    if (stage->at)
        card->driver.cuMemFreeHost(stage->at);
    stage->at = NULL;
    stage->size = 0;
    if (!SR_CUDA(card, cuMemHostAlloc((void **)&stage->at, size, 0), "pinning memory", error))
        return false;
    stage->size = size;
    return true;
}

void *sr_card_stage(sr_backend *backend, void *to, size_t *size, sr_error *error) {
    sr_card *card = (sr_card *)backend;
    sr_stage *stage = card->stage;
    if (stage->size - stage->used < sr_min(*size, MOST_STAGE / 2) && !change_stage(card, *size, error))
        return NULL;
    stage = card->stage;
    if ((uintptr_t)to != (uintptr_t)stage->target + (stage->used - stage->sent) && !sr_card_flush(card, error))
        return NULL;
    if (stage->sent == stage->used)
        stage->target = to;
    *size = sr_min(*size, stage->size - stage->used);
    return stage->at + stage->used;
}

/* Small pieces wait for their neighbours, and go as one copy. */
bool sr_card_send(sr_backend *backend, void *to, size_t size, sr_error *error) {
    sr_card *card = (sr_card *)backend;
    (void)to;
    card->stage->used += sr_round_up(size, 16);
    return card->stage->used - card->stage->sent < LEAST_STAGE || sr_card_flush(card, error);
}

void sr_card_free_stages(sr_card *card) {
    sr_error ignored;
    for (sr_stage *stage = card->stages; stage < card->stages + 2; stage++)
        if (stage->at && wait_for(card, stage, &ignored))
            card->driver.cuMemFreeHost(stage->at);
}
