/* How much a compressed file holds, for choosing a device. */
#ifndef SR_DATA_CODEC_DEVICE_ESTIMATE_H
#define SR_DATA_CODEC_DEVICE_ESTIMATE_H

#include "data/io/source.h"

/* The bytes that one byte of a random parent gives, at its start. 0 if that cannot be had. The source may be in use. */
double sr_estimate_ratio(const sr_source *source);

#endif
