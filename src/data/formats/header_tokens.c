#include "data/formats/header_tokens.h"

#include <ctype.h>

#include "base/common.h"

enum { MOST_JSON_DEPTH = 64 };

bool sr_tokens_ended(sr_tokens *scan) {
    while (scan->next < scan->end && (*scan->next == ' ' || (*scan->next >= '\t' && *scan->next <= '\r')))
        scan->next++;
    return scan->next == scan->end;
}

bool sr_tokens_sees(sr_tokens *scan, char character) {
    return !sr_tokens_ended(scan) && *scan->next == character;
}

bool sr_tokens_take(sr_tokens *scan, const char *token) {
    size_t length = strlen(token);
    bool found = sr_tokens_sees(scan, *token) && (size_t)(scan->end - scan->next) >= length &&
                 memcmp(scan->next, token, length) == 0;
    scan->next += found ? length : 0;
    return found;
}

bool sr_tokens_number(sr_tokens *scan, uint64_t *number) {
    if (sr_tokens_ended(scan) || !isdigit((unsigned char)*scan->next))
        return false;
    for (*number = 0; scan->next < scan->end && isdigit((unsigned char)*scan->next); scan->next++)
        *number = sr_min(sr_times(*number, 10), (uint64_t)1 << 63) + (uint64_t)(*scan->next - '0');
    return true;
}

bool sr_tokens_lengths(sr_tokens *scan, const char *close, sr_shape *shape) {
    for (shape->rank = 0; !sr_tokens_take(scan, close);) {
        uint64_t length;
        if (!sr_tokens_number(scan, &length))
            return false;
        if (shape->rank == SR_MOST_AXES)
            return SR_FAIL(scan->error, "an array has more than %d axes, which is the limit", SR_MOST_AXES);
        shape->length[shape->rank++] = length;
        sr_tokens_take(scan, "L");
        if (!sr_tokens_take(scan, ",") && !sr_tokens_sees(scan, *close))
            return false;
    }
    return true;
}

bool sr_append_character(sr_bytes *text, uint32_t character, sr_error *error) {
    static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    character = character > 0x10ffff ? 0xfffd : character;
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    uint8_t bytes[4] = {(uint8_t)(lead[more] | character >> 6 * more)};
    for (int i = 1; i <= more; i++)
        bytes[i] = (uint8_t)(0x80 | (character >> 6 * (more - i) & 0x3f));
    return sr_bytes_append(text, bytes, (size_t)more + 1, error);
}

bool sr_append_name(sr_bytes *text, const char *name, size_t size, sr_error *error) {
    for (const char *nul; (nul = memchr(name, '\0', size)); size -= (size_t)(nul + 1 - name), name = nul + 1)
        if (!sr_bytes_append(text, name, (size_t)(nul - name), error) || !sr_append_character(text, 0xfffd, error))
            return false;
    return sr_bytes_append(text, name, size, error);
}

static bool take_hex(sr_tokens *scan, int digits, uint32_t *value) {
    for (*value = 0; digits > 0 && scan->next < scan->end && isxdigit((unsigned char)*scan->next); digits--) {
        int digit = tolower((unsigned char)*scan->next++);
        *value = *value << 4 | (uint32_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    return digits == 0;
}

/* What follows a backslash. JSON spells a large character as two halves. */
static bool take_escape(sr_tokens *scan, uint32_t *character) {
    static const char letters[] = "bfnrt\\/'\"", meanings[] = "\b\f\n\r\t\\/'\"";
    if (scan->next == scan->end)
        return false;
    char letter = *scan->next++;
    const char *simple = letter ? strchr(letters, letter) : NULL;
    if (simple) {
        *character = (uint8_t)meanings[simple - letters];
        return true;
    }
    int digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (!digits || !take_hex(scan, digits, character))
        return false;
    sr_tokens after = *scan;
    uint32_t low;
    if (*character >> 10 == 0x36 && sr_tokens_take(&after, "\\u") && take_hex(&after, 4, &low) && low >> 10 == 0x37) {
        *character = 0x10000 + ((*character & 0x3ff) << 10 | (low & 0x3ff));
        *scan = after;
    }
    return true;
}

/* A NUL would cut a name short, so it becomes the replacement character. */
bool sr_tokens_string(sr_tokens *scan, bool latin1, sr_bytes *text) {
    if (!sr_tokens_take(scan, "\"") && !sr_tokens_take(scan, "'"))
        return false;
    char quote = scan->next[-1];
    for (text->size = 0; scan->next < scan->end;) {
        char byte = *scan->next++;
        uint32_t character = (uint8_t)byte;
        if (byte == quote)
            return sr_bytes_append(text, "", 1, scan->error);
        if (byte == '\0' || (byte == '\\' && !take_escape(scan, &character)))
            return false;
        if (latin1 || byte == '\\' ? !sr_append_character(text, character ? character : 0xfffd, scan->error)
                                   : !sr_bytes_append(text, &byte, 1, scan->error))
            return false;
    }
    return false;
}

bool sr_tokens_json_string(sr_tokens *scan, sr_bytes *text) {
    return sr_tokens_sees(scan, '"') && sr_tokens_string(scan, false, text);
}

bool sr_tokens_json_separator(sr_tokens *scan, char close) {
    return sr_tokens_take(scan, ",") ? !sr_tokens_sees(scan, close) : sr_tokens_sees(scan, close);
}

static bool skip_value(sr_tokens *scan, sr_bytes *scratch, int depth) {
    if (sr_tokens_sees(scan, '"'))
        return sr_tokens_json_string(scan, scratch);
    const char *close = sr_tokens_take(scan, "{") ? "}" : sr_tokens_take(scan, "[") ? "]" : NULL;
    if (!close) {
        const char *first = scan->next;
        while (scan->next < scan->end && *scan->next && strchr("0123456789+-.Eaeflnrstu", *scan->next))
            scan->next++;
        return scan->next > first;
    }
    while (!sr_tokens_take(scan, close))
        if (depth == MOST_JSON_DEPTH ||
            (*close == '}' && !(sr_tokens_json_string(scan, scratch) && sr_tokens_take(scan, ":"))) ||
            !skip_value(scan, scratch, depth + 1) || !sr_tokens_json_separator(scan, *close))
            return false;
    return true;
}

bool sr_tokens_json_value(sr_tokens *scan, sr_bytes *scratch) {
    return skip_value(scan, scratch, 0);
}
