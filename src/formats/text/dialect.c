#include "formats/text/dialect.h"

bool sr_is_binary(const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        if ((uint8_t)bytes[i] < '\t' || (bytes[i] > '\r' && bytes[i] < 0x1a))
            return true;
    return false;
}

bool sr_add_notice(sr_findings *findings, char *notice, sr_error *error) {
    bool added = notice && sr_bytes_append(&findings->notices, notice, strlen(notice) + 1, error);
    free(notice);
    return added;
}
