#include "data/codec/device_codec.h"

#include "base/tuning.h"

bool sr_is_worth_offloading(const sr_source *source) {
    return source->suits_device && source->parent->size >= SR_LEAST_OFFLOADED;
}

bool sr_decodes_on_device(sr_source *source) {
    sr_error met_again_later;
    size_t size = source->parent->size;
    if (source->device && size == SR_UNKNOWN &&
        !sr_source_peek(source->parent, SR_LEAST_OFFLOADED, &size, &met_again_later))
        return true;
    return source->device && size >= SR_LEAST_OFFLOADED;
}
