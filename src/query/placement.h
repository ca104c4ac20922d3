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
    bool is_profiled;
    sr_replay *replay; /* NULL unless the command may have to run on both devices */
} sr_placement;

/* Whether the user asked for a card. */
bool sr_names_gpu(const sr_placement *self);
/* Comes before any thread is made. True if a card may be tried unasked; pipes are then recorded in `replay`. */
bool sr_prepare_devices(const sr_placement *self, sr_replay *replay);
/* Of all pipes together. */
uint64_t sr_most_recorded(const sr_placement *self);
/* Whether the CPU begins, and a card may take over from it: see race.h. */
bool sr_is_race(const sr_placement *self);

/* The device that begins. */
sr_backend *sr_open_device(const sr_placement *self, sr_error *error);
/* Comes before a device works on a catalog. */
void sr_prepare_device(const sr_placement *self, const sr_catalog *catalog, sr_backend *device);
sr_backend *sr_open_host(sr_error *error);

/* Opens the process's card on another thread, once. */
void sr_start_card(void);
/* While it is, the process must end without its exit handlers, among which are the driver's. */
bool sr_card_is_starting(void);
/* Waits for that card, and gives it to this thread. */
sr_backend *sr_take_card(sr_error *error);

/* Adds what a user can do about the failure of a card. */
void sr_advise_on_device(sr_error *error);

#endif
