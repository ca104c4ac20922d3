/* What follows from the options, once all have been applied. */
#ifndef CLI_IMPLIED_H
#define CLI_IMPLIED_H

#include "options.h"

void derive_implied(options *parsed);

#endif
