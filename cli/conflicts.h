/* Options that are each well formed, but make no sense together. */
#ifndef CLI_CONFLICTS_H
#define CLI_CONFLICTS_H

#include "options.h"

bool check_conflicts(const options *parsed, sr_error *error);

#endif
