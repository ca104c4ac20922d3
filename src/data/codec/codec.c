#include "data/codec/codec.h"

#include <inttypes.h>

bool sr_fail_damaged(const sr_codec *codec, const char *name, uint64_t offset, const char *wrong, sr_error *error) {
    return SR_FAIL(error, "%s: near byte %" PRIu64 ": the %s data is damaged (%s); fetch or write the file again", name,
                   offset, codec->name, wrong);
}

bool sr_fail_cut_short(const sr_codec *codec, const char *name, sr_error *error) {
    return SR_FAIL(error, "%s: the %s data is cut short; fetch or write the file again", name, codec->name);
}

size_t sr_padding_size(const sr_codec *codec, const uint8_t *bytes, size_t size) {
    size_t count = 0;
    while (codec->framing == SR_FRAMING_GZIP && count < size && bytes[count] == 0)
        count++;
    return count;
}
