/* How much a compressed file holds, for choosing a device. */
#ifndef SR_DATA_CODEC_DEVICE_ESTIMATE_H
#define SR_DATA_CODEC_DEVICE_ESTIMATE_H

#include "data/io/source.h"

/* Of the data in a random parent, from the ratio of its start. 0 if that cannot be had. */
uint64_t sr_estimate_inflated(sr_source *source);

#endif
