/* gzip, with any number of members. */
#ifndef SR_INPUT_GZIP_H
#define SR_INPUT_GZIP_H

#include "input/source.h"

sr_stream_opener sr_gzip_open;

#endif
