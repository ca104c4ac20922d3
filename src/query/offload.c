#include "query/offload.h"

#include "base/tuning.h"
#include "data/codec/device_codec.h"

bool sr_is_worth_inflating(const sr_array *array) {
    return array->source && sr_is_worth_offloading(array->source);
}

bool sr_is_worth_unpacking(const sr_array *array) {
    return array->open_reader && sr_array_bytes(array) >= SR_LEAST_UNPACKED;
}

/* True if the device may decode all of it. */
static bool offload(sr_array *array, sr_input_queue *device) {
    if (!array)
        return false;
    bool decompresses = sr_is_worth_inflating(array), all_parts = array->part_count > 0;
    if (decompresses)
        sr_source_offload(array->source, device);
    for (size_t i = 0; i < array->part_count; i++)
        all_parts &= offload(array->parts[i], device);
    if (array->base && !array->heavy_work)
        return offload(array->base, device);
    if (all_parts || sr_is_worth_unpacking(array))
        array->device = device;
    return decompresses || array->device;
}

void sr_offload_decoding(const sr_catalog *catalog, sr_backend *device, uint64_t memory) {
    if (!device->input)
        return;
    device->input->memory = sr_min(memory, device->memory) / 4;
    for (sr_item *item = catalog->items; item < catalog->items + catalog->count; item++) {
        offload(item->array, device->input);
        for (size_t slot = 0; slot < sr_item_slots(item); slot++)
            offload(*sr_item_slot(item, slot), device->input);
    }
}
