/* Which backend a command runs on. */
#ifndef CLI_DEVICE_H
#define CLI_DEVICE_H

#include "options.h"

sr_backend *open_device(const options *parsed, const sr_catalog *catalog, sr_error *error);
bool names_gpu(const options *parsed);
/* Comes before the inputs are opened. True if a card may be chosen that was not asked for: pipes are then to be opened
 * through `replay`, so that the CPU can start again if the card fails. */
bool prepare_fallback(const options *parsed, sr_replay *replay);

#endif
