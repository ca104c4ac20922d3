/* From the text of an option's value to its field. */
#ifndef CLI_FLAG_VALUES_H
#define CLI_FLAG_VALUES_H

#include "flags.h"

/* `value` is NULL if there was none. */
bool apply_flag(options *parsed, const flag *option, const char *value, sr_error *error);

#endif
