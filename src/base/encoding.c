#include "base/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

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

static locale_t utf8;

static void open_utf8(void) {
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Takes a character off the text. A byte that starts none stands for itself, past the last code point. */
static uint32_t next_in_lower_case(const char **text) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint8_t byte = (uint8_t) * (*text)++;
    if (byte < 0x80)
        return byte >= 'A' && byte <= 'Z' ? byte | 0x20U : byte;
    pthread_once(&once, open_utf8);
    locale_t before = uselocale(utf8);
    wchar_t wide;
    size_t size = mbrtowc(&wide, *text - 1, strnlen(*text - 1, 4), &(mbstate_t){0});
    uint32_t lower = size <= 4 ? towlower((wint_t)wide) : 0x110000U + byte;
    uselocale(before);
    *text += size <= 4 ? size - 1 : 0;
    return lower;
}

int sr_compare_caseless(const char *a, const char *b) {
    for (;;) {
        uint32_t x = next_in_lower_case(&a), y = next_in_lower_case(&b);
        if (x != y || !x)
            return (x > y) - (x < y);
    }
}
