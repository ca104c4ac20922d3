/* What --profile shows. */
#ifndef CLI_PROFILE_H
#define CLI_PROFILE_H

#include "engine/profile.h"
#include "plan/backend.h"

/* As JSON that Perfetto opens, or as a summary on standard error if `path` is NULL. */
bool report_profile(const char *path, const sr_profile *profile, const sr_backend *backend, double wall_seconds,
                    sr_error *error);

#endif
