/* Puts the process in a known state, whatever it inherited, and decides what signals do. */
#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

#include "base/error.h"

bool prepare_process(sr_error *error);

#endif
