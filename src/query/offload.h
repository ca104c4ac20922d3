/* Which arrays a card decodes itself. */
#ifndef SR_QUERY_OFFLOAD_H
#define SR_QUERY_OFFLOAD_H

#include "core/device/backend.h"
#include "data/catalog/item.h"

bool sr_is_worth_inflating(const sr_array *array);
bool sr_is_worth_unpacking(const sr_array *array);
/* Hands the device to those arrays, before any is read. `memory` is what --memory allows. */
void sr_offload_decoding(const sr_catalog *catalog, sr_backend *device, uint64_t memory);

#endif
