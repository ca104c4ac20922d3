#include "profile.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/device/input_queue.h"
#include "messages.h"
#include "query/output/escape.h"

enum { CHART_ROWS = 16, CHART_WIDTH = 32 };

static const char *const phase_names[SR_PHASES] = {"startup", "read", "decode", "copy", "reduce", "write"};

typedef struct {
    const sr_traced_run *run;
    size_t count;
} run_list;

static run_list runs_of(const sr_profile *profile) {
    return (run_list){profile->runs.at, profile->runs.count};
}

/* One record for all: from the first start to the last end, with the sums of the counts. */
static sr_run_record total_of(run_list runs) {
    sr_run_record total = {.start = UINT64_MAX};
    for (size_t i = 0; i < runs.count; i++) {
        const sr_run_record *record = &runs.run[i].record;
        total.start = sr_min(total.start, record->start);
        total.end = sr_max(total.end, record->end);
        total.elements += record->elements;
        total.whole += record->whole;
        total.parked += record->parked;
        total.merged += record->merged;
    }
    return total;
}

static const char *kind_of(const timings *measured) {
    return measured->device && measured->device->is_gpu ? "gpu" : "cpu";
}

static const char *name_of(const timings *measured) {
    return measured->device ? measured->device->name : "host";
}

/* What the device decoded with the kernels of one unit, or with NULL of all. */
static sr_input_unit decoding_of(const timings *measured, const char *name) {
    const sr_input_queue *queue = measured->device ? measured->device->input : NULL;
    sr_input_unit total = {0};
    for (size_t i = 0; queue && i < queue->unit_count; i++) {
        const sr_input_unit *unit = &queue->units[i];
        if (unit->decoded && (!name || strcmp(unit->name, name) == 0)) {
            total.decoded += unit->decoded;
            total.seconds += unit->seconds;
        }
    }
    return total;
}

static bool write_totals(const timings *measured, sr_file *to, sr_error *error) {
    const sr_profile *profile = measured->profile;
    const double *seconds = profile->reduce_seconds.at;
    char name[SR_ESCAPED_BYTES(sizeof measured->device->name)];
    *sr_escape(name, name_of(measured), strlen(name_of(measured)), SR_AS_JSON) = '\0';
    sr_input_unit inflating = decoding_of(measured, "inflate"), decoding = decoding_of(measured, NULL);
    bool written = sr_file_print(
        to, error,
        "{\"device\":\"%s\",\"device_name\":%s,\"input_bytes\":%" PRIu64 ",\"wall_seconds\":%.9f,\"launches\":%" PRIu64
        ",\"elements_on_gpu\":%" PRIu64 ",\"inflated_on_gpu\":%" PRIu64
        ",\"inflate_seconds\":%.9f,\"decoded_on_gpu\":%" PRIu64 ",\"decode_seconds\":%.9f,\"phases\":{",
        kind_of(measured), name, profile->input_bytes, measured->wall_seconds, profile->launches,
        measured->device && measured->device->is_gpu ? profile->elements : 0, inflating.decoded, inflating.seconds,
        decoding.decoded, decoding.seconds);
    for (int phase = 0; written && phase < SR_PHASES; phase++)
        written =
            sr_file_print(to, error, "%s\"%s\":%.9f", phase ? "," : "", phase_names[phase], profile->phase[phase]);
    written = written && sr_file_print(to, error, "},\"reduce_seconds\":[");
    for (size_t i = 0; written && i < profile->reduce_seconds.count; i++)
        written = sr_file_print(to, error, "%s%.9f", i ? "," : "", seconds[i]);
    return written;
}

/* The device's clock has an origin of its own, so times count from the start of the first run. */
bool write_trace(const timings *measured, sr_file *to, sr_error *error) {
    run_list runs = runs_of(measured->profile);
    uint64_t origin = total_of(runs).start;
    bool written = write_totals(measured, to, error) && sr_file_print(to, error, "],\"traceEvents\":[");
    for (size_t i = 0; written && i < runs.count; i++) {
        const sr_traced_run *run = &runs.run[i];
        const sr_run_record *record = &run->record;
        written = sr_file_print(
            to, error,
            "%s\n{\"name\":\"launch %" PRIu64 "\",\"cat\":\"run\",\"ph\":\"X\",\"pid\":1,\"tid\":%" PRIu32
            ",\"ts\":%.3f,\"dur\":%.3f,\"args\":{\"launch\":%" PRIu64 ",\"run\":%" PRIu32 ",\"elements\":%" PRIu64
            ",\"whole\":%" PRIu64 ",\"parked\":%" PRIu32 ",\"merged\":%" PRIu32 "}}",
            i ? "," : "", run->launch, run->run, (double)(record->start - origin) * 1e-3,
            (double)(record->end - record->start) * 1e-3, run->launch, run->run, record->elements, record->whole,
            record->parked, record->merged);
    }
    return written && sr_file_print(to, error, "]}\n") && sr_file_flush(to, error);
}

static run_list largest_launch(run_list runs) {
    run_list largest = {0};
    uint64_t most = 0;
    for (size_t first = 0, end = 0; first < runs.count; first = end) {
        while (end < runs.count && runs.run[end].launch == runs.run[first].launch)
            end++;
        run_list launch = {runs.run + first, end - first};
        uint64_t elements = total_of(launch).elements;
        if (first == 0 || elements > most) {
            largest = launch;
            most = elements;
        }
    }
    return largest;
}

static void print_bar(run_list runs, const sr_run_record *launch) {
    sr_run_record own = total_of(runs);
    uint64_t span = launch->end - launch->start + 1;
    uint64_t first = (own.start - launch->start) * CHART_WIDTH / span,
             last = (own.end - launch->start) * CHART_WIDTH / span;
    char bar[CHART_WIDTH + 1] = "", label[32];
    for (uint64_t i = 0; i < CHART_WIDTH; i++)
        bar[i] = i >= first && i <= last ? '#' : '.';
    if (runs.count == 1)
        snprintf(label, sizeof label, "%" PRIu32, runs.run->run);
    else
        snprintf(label, sizeof label, "%" PRIu32 "-%" PRIu32, runs.run->run, runs.run[runs.count - 1].run);
    fprintf(stderr, "%11s %s %11" PRIu64 " %8" PRIu64 " %6" PRIu32 " %6" PRIu32 "\n", label, bar, own.elements,
            own.whole, own.parked, own.merged);
}

/* Neighbouring runs share a bar when there are many. */
static void print_chart(run_list launch) {
    sr_run_record total = total_of(launch);
    size_t rows = sr_min(launch.count, CHART_ROWS);
    fprintf(stderr, "largest launch: number %" PRIu64 ", with %zu run%s in %.3f ms\n", launch.run->launch, launch.count,
            launch.count == 1 ? "" : "s", (double)(total.end - total.start) * 1e-6);
    fprintf(stderr, "%11s %-*s %11s %8s %6s %6s\n", "run", CHART_WIDTH, "time", "elements", "whole", "parked",
            "merged");
    for (size_t row = 0; row < rows; row++) {
        size_t first = row * launch.count / rows, end = (row + 1) * launch.count / rows;
        print_bar((run_list){launch.run + first, end - first}, &total);
    }
}

static void print_repeats(const sr_profile *profile) {
    const double *seconds = profile->reduce_seconds.at;
    size_t count = profile->reduce_seconds.count;
    double best = SR_INFINITY, worst = 0;
    for (size_t i = 0; i < count; i++) {
        best = fmin(best, seconds[i]);
        worst = fmax(worst, seconds[i]);
    }
    if (count == 0 || best <= 0)
        return;
    fprintf(stderr, "on the device: %.3f ms, %s/s", best * 1e3, amount_of((double)profile->input_bytes / best).text);
    if (count > 1)
        fprintf(stderr, " (the best of %zu; the worst took %.3f ms)", count, worst * 1e3);
    fputc('\n', stderr);
}

void print_summary(const timings *measured) {
    const sr_profile *profile = measured->profile;
    double bytes = (double)profile->input_bytes;
    fprintf(stderr, "device: %s (%s)\n", kind_of(measured), name_of(measured));
    fprintf(stderr, "whole command: %s in %.3f ms, %s/s, %" PRIu64 " launch%s\n", amount_of(bytes).text,
            measured->wall_seconds * 1e3, amount_of(bytes / measured->wall_seconds).text, profile->launches,
            profile->launches == 1 ? "" : "es");
    print_repeats(profile);
    sr_input_unit decoding = decoding_of(measured, NULL);
    if (decoding.decoded)
        fprintf(stderr, "decoded on the device: %s in %.3f ms, %s/s\n", amount_of((double)decoding.decoded).text,
                decoding.seconds * 1e3, amount_of((double)decoding.decoded / decoding.seconds).text);
    fputs("busy ms:", stderr);
    for (int phase = 0; phase < SR_PHASES; phase++)
        fprintf(stderr, "%s %s %.2f", phase ? "," : "", phase_names[phase], profile->phase[phase] * 1e3);
    fputc('\n', stderr);
    if (profile->runs.count)
        print_chart(largest_launch(runs_of(profile)));
}
