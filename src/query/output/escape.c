#include "query/output/escape.h"

#include <stdbool.h>
#include <string.h>

#include "base/decimal.h"

uint32_t sr_next_character(const char **text, const char *end) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    uint32_t lead = (uint8_t)(*text)[0];
    const char *rest = ++*text;
    int more = (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
    if (more == 0 || lead >= 0xf8 || end - rest < more)
        return lead;
    uint32_t character = lead & 0x3fU >> more;
    for (int i = 0; i < more; i++) {
        if ((rest[i] & 0xc0) != 0x80)
            return lead;
        character = character << 6 | (uint32_t)(rest[i] & 0x3f);
    }
    if (character < least[more] || character > 0x10ffff || (character >= 0xd800 && character < 0xe000))
        return lead;
    *text += more;
    return character;
}

static char *put_code(char *to, const char *prefix, uint32_t byte) {
    static const char digits[] = "0123456789abcdef";
    to = mempcpy(to, prefix, strlen(prefix));
    *to++ = digits[byte >> 4];
    *to++ = digits[byte & 15];
    return to;
}

static char short_escape(uint32_t character, sr_spelling spelling) {
    switch (character) {
    case '\t':
        return 't';
    case '\n':
        return 'n';
    case '\r':
        return 'r';
    case '\\':
        return spelling == SR_AS_MESSAGE ? '\0' : '\\';
    case '"':
        return spelling == SR_AS_JSON ? '"' : '\0';
    default:
        return '\0';
    }
}

static char *put_with_backslashes(char *to, const char *text, const char *end, sr_spelling spelling) {
    while (text < end) {
        if (*text > '"' && *text != '\\' && *text < 0x7f) {
            *to++ = *text++;
            continue;
        }
        const char *start = text;
        uint32_t character = sr_next_character(&text, end);
        char letter = short_escape(character, spelling);
        bool is_control = character < ' ' || (character >= 0x7f && character < 0xa0);
        bool is_stray = character >= 0x80 && text == start + 1;
        if (letter) {
            *to++ = '\\';
            *to++ = letter;
        } else if (!is_control && !is_stray) {
            while (start < text)
                *to++ = *start++;
        } else if (spelling == SR_AS_JSON) {
            to = put_code(to, "\\u00", character);
        } else {
            while (start < text)
                to = put_code(to, "\\x", (uint8_t)*start++);
        }
    }
    return to;
}

/* To a spreadsheet, -inf is a formula too. */
static bool is_formula(const char *text, const char *end) {
    double value;
    if (text == end || !*text || !strchr("=+-@\t\r", *text))
        return false;
    return sr_parse_double(text, end, &value) != end || text[1] > '9';
}

static char *put_with_doubled_quotes(char *to, const char *text, const char *end) {
    if (is_formula(text, end))
        *to++ = '\'';
    for (; text < end; text++) {
        if (*text == '"')
            *to++ = '"';
        *to++ = *text;
    }
    return to;
}

char *sr_escape(char *to, const char *text, size_t length, sr_spelling spelling) {
    const char *end = length ? text + length : text;
    bool quoted = spelling == SR_AS_CSV || spelling == SR_AS_JSON;
    if (quoted)
        *to++ = '"';
    to = spelling == SR_AS_CSV ? put_with_doubled_quotes(to, text, end) : put_with_backslashes(to, text, end, spelling);
    if (quoted)
        *to++ = '"';
    return to;
}
