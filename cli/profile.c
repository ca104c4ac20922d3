#include "profile.h"

#include <inttypes.h>
#include <stdio.h>

#include "output/file.h"

static const char *const phase_names[SR_PHASES] = {"startup", "read", "decode", "copy", "reduce", "write"};

static void print_json(FILE *to, const sr_profile *profile, const sr_backend *backend, double wall_seconds) {
    const sr_traced_run *runs = profile->runs.data;
    size_t count = profile->runs.size / sizeof *runs;
    uint64_t origin = UINT64_MAX;
    fprintf(to,
            "{\"device\":\"%s\",\"device_name\":\"%s\",\"input_bytes\":%" PRIu64
            ",\"wall_seconds\":%.9f,\"launches\":%" PRIu64,
            backend->is_gpu ? "gpu" : "cpu", backend->name, profile->input_bytes, wall_seconds, profile->launches);
    for (int phase = 0; phase < SR_PHASES; phase++)
        fprintf(to, "%s\"%s\":%.9f", phase ? "," : ",\"phases\":{", phase_names[phase], profile->phase[phase]);
    for (size_t i = 0; i < profile->reduce_seconds.size / sizeof(double); i++)
        fprintf(to, "%s%.9f", i ? "," : "},\"reduce_seconds\":[", ((const double *)profile->reduce_seconds.data)[i]);
    fputs("],\"traceEvents\":[", to);
    for (size_t i = 0; i < count; i++)
        origin = sr_min(origin, runs[i].record.start);
    for (size_t i = 0; i < count; i++) {
        const sr_run_record *record = &runs[i].record;
        fprintf(to,
                "%s\n{\"name\":\"run\",\"cat\":\"run\",\"ph\":\"X\",\"pid\":0,\"tid\":%" PRIu32
                ",\"ts\":%.3f,\"dur\":%.3f,"
                "\"args\":{\"launch\":%" PRIu64 ",\"run\":%" PRIu32 ",\"elements\":%" PRIu64 ",\"whole\":%" PRIu64
                ",\"parked\":%" PRIu32 ",\"merged\":%" PRIu32 "}}",
                i ? "," : "", runs[i].run, (double)(record->start - origin) * 1e-3,
                (double)(record->end - record->start) * 1e-3, runs[i].launch, runs[i].run, record->elements,
                record->whole, record->parked, record->merged);
    }
    fputs("]}\n", to);
}

bool report_profile(const char *path, const sr_profile *profile, const sr_backend *backend, double wall_seconds,
                    sr_error *error) {
    if (!path) {
        fprintf(stderr, "%s: %" PRIu64 " bytes in %.3f s\n", backend->name, profile->input_bytes, wall_seconds);
        for (int phase = 0; phase < SR_PHASES; phase++)
            fprintf(stderr, "%8s %.6f s\n", phase_names[phase], profile->phase[phase]);
        return true;
    }
    char *text = NULL;
    size_t size = 0;
    FILE *json = open_memstream(&text, &size);
    if (json)
        print_json(json, profile, backend, wall_seconds);
    sr_file *file = (json && fclose(json) == 0) || SR_FAIL_ERRNO(error, path) ? sr_file_open(path, error) : NULL;
    bool written = file && sr_file_write(file, text, size, error) && sr_file_commit(file, error);
    sr_file_close(file);
    free(text);
    return written;
}
