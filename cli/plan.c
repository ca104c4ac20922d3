#include "plan.h"

#include <inttypes.h>

#include "query/placement.h"

static bool write_run(void *to, uint64_t launch, uint32_t run, sr_run_plan plan, sr_error *error) {
    return sr_file_print(to, error, "%" PRIu64 "\t%" PRIu32 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu32 "\n",
                         launch, run, plan.elements, plan.first_box, plan.last_box, plan.parked);
}

bool list_runs(const options *parsed, const sr_catalog *catalog, sr_backend *device, sr_file *to, sr_outcome *outcome,
               sr_error *error) {
    sr_schedule schedule = parsed->schedule;
    schedule.on_plan = write_run;
    schedule.context = to;
    schedule.planned_for = device;
    schedule.trace_runs = false;
    sr_backend *host = sr_open_host(error);
    if (!host)
        return false;
    bool done = sr_file_print(to, error, "launch\trun\telements\tfirst_box\tlast_box\tparked\n") &&
                sr_reduce(&parsed->order, &parsed->request, catalog, &schedule, host, NULL, outcome, error);
    host->close(host);
    return done;
}
