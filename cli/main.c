#include <fenv.h>
#include <inttypes.h>

#include "base/system.h"
#include "base/workers.h"
#include "cpu/cpu.h"
#include "device.h"
#include "profile.h"

static options parsed;

static void listen(sr_loudness loudness, const char *message) {
    if (loudness == SR_NOTICE ? !parsed.quiet : parsed.verbose)
        fprintf(stderr, "splitred: %s\n", message);
}

static bool print_run(void *context, uint64_t launch, uint32_t run, sr_run_plan plan, sr_error *error) {
    (void)context;
    return printf("%" PRIu64 "\t%" PRIu32 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu32 "\n", launch, run,
                  plan.elements, plan.first_box, plan.last_box, plan.parked) > 0 ||
           SR_FAIL_ERRNO(error, "standard output");
}

static bool plan(const sr_catalog *catalog, sr_backend *device, sr_outcome *outcome, sr_error *error) {
    sr_backend *host = sr_cpu_open(error);
    parsed.schedule.on_plan = print_run;
    parsed.schedule.planned_for = device;
    parsed.schedule.trace_runs = false;
    puts("launch\trun\telements\tfirst_box\tlast_box\tparked");
    bool done = host && sr_reduce(&parsed.request, catalog, &parsed.schedule, host, NULL, outcome, error);
    if (host)
        host->close(host);
    return done;
}

static bool reduce(const sr_catalog *catalog, sr_backend *device, sr_outcome *outcome, sr_error *error) {
    parsed.output.tables = parsed.request.total ? 1 : catalog->count;
    parsed.output.columns = parsed.command == COMMAND_RLE ? 3 : parsed.request.op_count;
    sr_sink *sink = sr_output_open(&parsed.output, error);
    bool done = sink && sr_reduce(&parsed.request, catalog, &parsed.schedule, device, sink, outcome, error) &&
                sink->finish(sink, error);
    if (sink)
        sink->close(sink);
    return done;
}

static bool list(sr_error *error) {
    sr_catalog catalog = {0};
    bool done = sr_catalog_open(&catalog, &parsed.inputs, error);
    for (size_t i = 0; done && i < catalog.count; i++) {
        sr_array *array = catalog.items[i].array;
        if ((done = sr_array_settle(array, error)))
            printf("%s\t%s\t%s\n", catalog.items[i].name,
                   array->dtype && !array->labels ? sr_dtype_name(array->dtype) : "text",
                   sr_shape_spell(&array->shape).text);
    }
    sr_catalog_free(&catalog);
    return done;
}

static bool run(sr_outcome *outcome, sr_error *error) {
    double start = sr_seconds();
    sr_catalog catalog = {0};
    sr_set_threads(parsed.threads ? parsed.threads : sr_usable_threads());
    sr_backend *device =
        sr_catalog_open(&catalog, &parsed.inputs, error) ? open_device(&parsed, &catalog, error) : NULL;
    outcome->profile.phase[SR_STARTUP] = sr_seconds() - start;
    bool done = device && (parsed.command == COMMAND_PLAN ? plan : reduce)(&catalog, device, outcome, error) &&
                (!parsed.profile ||
                 report_profile(parsed.profile_path, &outcome->profile, device, sr_seconds() - start, error));
    if (device)
        device->close(device);
    sr_catalog_free(&catalog);
    return done;
}

int main(int argc, char **argv) {
    sr_error error;
    sr_outcome outcome = {0};
    fesetenv(FE_DFL_ENV);
    sr_listen(listen);
    bool done = parse_options(&parsed, argc, argv, &error);
    if (done && parsed.help)
        print_help(stdout);
    else if (done && parsed.version)
        puts("splitred " SR_VERSION);
    else if (done)
        done = parsed.command == COMMAND_INFO ? list(&error) : run(&outcome, &error);
    done = done && (fflush(stdout) == 0 || SR_FAIL_ERRNO(&error, "standard output"));
    if (!done)
        fprintf(stderr, "splitred: %s\n", error.message);
    sr_profile_free(&outcome.profile);
    free_options(&parsed);
    return done ? outcome.non_finite : (int)error.status;
}
