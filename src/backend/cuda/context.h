/* What the parts of the GPU backend share. */
#ifndef SR_BACKEND_CUDA_CONTEXT_H
#define SR_BACKEND_CUDA_CONTEXT_H

#include "backend/cuda/driver.h"
#include "backend/cuda/gpu.h"
#include "flush_l2.h"

/* The first are those of sr_shape_class. */
typedef enum {
    SR_MODULE_STREAKS = SR_SHAPES,
    SR_MODULE_GROUPS,
    SR_MODULE_BINNED_GROUPS,
    SR_MODULE_COOL,
    SR_MODULES
} sr_module;

/* Pinned host memory. Bytes `sent` to `used` wait to be copied to `target`. */
typedef struct {
    char *at, *target;
    size_t size, sent, used;
    CUevent first_sent, all_sent;
    bool in_flight;
} sr_stage;

typedef struct {
    sr_backend backend;
    sr_driver driver;
    uint32_t multiprocessors;
    sr_cooling cooling; /* its buffer is allocated for the first repeat */
    CUmodule module[SR_MODULES];
    CUstream copying, computing;
    CUevent copied, turn_began, turn_ended;
    bool timing;        /* turn_began has been recorded in this turn */
    sr_group_sort sort; /* the last one; if it is binned, its launch does all of the work */
    sr_stage stages[2], *stage;
} sr_card;

#define SR_CUDA(card, call, doing, error) sr_driver_check(&(card)->driver, (card)->driver.call, doing, error)

/* staging.c: reading overlaps copying, by filling one stage while the other is on its way. */
void *sr_card_stage(sr_backend *backend, void *to, size_t *size, sr_error *error);
bool sr_card_send(sr_backend *backend, void *to, size_t size, sr_error *error);
/* Starts the copy of all that was sent. */
bool sr_card_flush(sr_card *card, sr_error *error);
void sr_card_free_stages(sr_card *card);

/* dispatch.c: which kernel, and on how many blocks. */
bool sr_card_load(sr_card *card, int module, sr_error *error);
sr_appetite sr_card_appetite(sr_backend *backend, const sr_launch *launch);
bool sr_card_cool(sr_backend *backend, sr_error *error);
bool sr_card_reduce(sr_backend *backend, const sr_launch *launch, sr_error *error);
bool sr_card_find_streaks(sr_backend *backend, const sr_streak_search *search, sr_error *error);
bool sr_card_sort_groups(sr_backend *backend, const sr_group_sort *sort, sr_error *error);

#endif
