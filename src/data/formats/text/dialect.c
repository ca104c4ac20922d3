#include "data/formats/text/dialect.h"

bool sr_is_binary(const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        if ((uint8_t)bytes[i] < '\t' || (bytes[i] > '\r' && bytes[i] < 0x1a))
            return true;
    return false;
}

sr_cursor sr_dialect_cursor(const sr_dialect *dialect) {
    return (sr_cursor){.options = &dialect->options,
                       .least = dialect->flowing ? 1 : dialect->end,
                       .most = dialect->flowing ? SIZE_MAX : dialect->most,
                       .separator = dialect->separator,
                       .notation = dialect->notation};
}
