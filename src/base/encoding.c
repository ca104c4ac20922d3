#include "base/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

const char *sr_wide_encoding(const uint8_t *head, size_t size) {
    if (size >= 4 && (memcmp(head, "\xff\xfe\0\0", 4) == 0 || memcmp(head, "\0\0\xfe\xff", 4) == 0))
        return *head ? "UTF-32LE" : "UTF-32BE";
    if (size >= 2 && (memcmp(head, "\xff\xfe", 2) == 0 || memcmp(head, "\xfe\xff", 2) == 0))
        return *head == 0xff ? "UTF-16LE" : "UTF-16BE";
    return NULL;
}

/* No byte of any encoding makes more than three of UTF-8. */
bool sr_to_utf8(const char *encoding, const char *bytes, size_t *size, sr_bytes *text, sr_error *error) {
    size_t room = 3 * *size;
    char *from = (char *)bytes, *to = sr_bytes_extend(text, room, error);
    if (!to)
        return false;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return SR_FAIL(error, "this system's iconv cannot read %s; save it as UTF-8", encoding);
    bool converted = iconv(converter, &from, size, &to, &room) != (size_t)-1 || errno == EINVAL;
    iconv_close(converter);
    text->size -= room;
    return converted || SR_FAIL(error, "the %s text is damaged or cut short; save it again", encoding);
}
