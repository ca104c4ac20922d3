/* Which device does a command's work. */
#ifndef SR_QUERY_PLACEMENT_H
#define SR_QUERY_PLACEMENT_H

#include "core/ops/request.h"
#include "data/catalog/item.h"
#include "data/io/replay.h"
#include "query/schedule.h"

typedef struct {
    const char *name; /* as --device has it, or NULL */
    const sr_request *request;
    const sr_schedule *schedule;
    bool selects, is_profiled;
    sr_replay *replay; /* NULL unless the CPU may have to take over from a card */
} sr_placement;

/* Whether the user asked for a card. */
bool sr_names_gpu(const sr_placement *self);
/* Whether a card may be tried unasked. Pipes are then recorded in `replay`, so that the CPU could start again. */
bool sr_prepare_fallback(const sr_placement *self, sr_replay *replay);
sr_backend *sr_open_device(const sr_placement *self, const sr_catalog *catalog, sr_error *error);
sr_backend *sr_open_host(sr_error *error);
/* Adds what a user can do about the failure of a card. */
void sr_advise_on_device(sr_error *error);

#endif
