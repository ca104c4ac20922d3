/* Reduces the items of a catalog on a backend, and hands the results to a sink. */
#ifndef SR_ENGINE_ENGINE_H
#define SR_ENGINE_ENGINE_H

#include "backend/backend.h"
#include "catalog/catalog.h"
#include "engine/profile.h"
#include "output/sink.h"

/* How the work is done. None of it can change a result. Zero is the default of each but `memory`. */
typedef struct {
    uint32_t runs, repeat;
    uint64_t chunk, memory;
    bool trace_runs;
    void *context; /* for the two below */
    /* Called after each chunk, with the bytes of elements so far. */
    void (*on_progress)(void *context, uint64_t bytes);
    /* If set, nothing is reduced: each run is reported instead. The backend must then be the CPU's, and `planned_for`
     * the one whose habits are shown. */
    bool (*on_plan)(void *context, uint64_t launch, uint32_t run, sr_run_plan plan, sr_error *error);
    sr_backend *planned_for;
} sr_schedule;

typedef struct {
    sr_profile profile;
    bool non_finite; /* took part, if the request asked to check */
} sr_outcome;

/* Writes a table for each item, or one for --total. It neither finishes nor closes the sink. */
bool sr_reduce(const sr_request *request, const sr_catalog *catalog, const sr_schedule *schedule, sr_backend *backend,
               sr_sink *sink, sr_outcome *outcome, sr_error *error);

#endif
