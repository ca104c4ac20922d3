/* Which backend a command runs on. */
#ifndef CLI_DEVICE_H
#define CLI_DEVICE_H

#include "options.h"

sr_backend *open_device(const options *parsed, const sr_catalog *catalog, sr_error *error);

#endif
