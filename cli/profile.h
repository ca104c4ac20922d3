/* What --profile shows. */
#ifndef CLI_PROFILE_H
#define CLI_PROFILE_H

#include "core/device/backend.h"
#include "query/output/file.h"
#include "query/profile.h"

typedef struct {
    const sr_profile *profile;
    const sr_backend *device; /* NULL for a command that opens none */
    double wall_seconds;
} timings;

/* As JSON that Perfetto opens. The file is flushed, but not committed. */
bool write_trace(const timings *measured, sr_file *to, sr_error *error);
/* On standard error, with a chart of the runs. */
void print_summary(const timings *measured);

#endif
