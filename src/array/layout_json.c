#include "array/layout_json.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/encoding.h"

enum { MOST_BYTES = 64 << 20, MOST_DEPTH = 64 };

bool sr_document_load(const char *path, sr_bytes *text, sr_error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return SR_FAIL_ERRNO(error, path);
    bool read = true;
    while (read && text->size <= MOST_BYTES && !feof(file)) {
        char piece[16384];
        read = sr_bytes_append(text, piece, fread(piece, 1, sizeof piece, file), error) &&
               (!ferror(file) || SR_FAIL_ERRNO(error, path));
    }
    fclose(file);
    return read;
}

/* cJSON would cut a string at a NUL, and so take "dtype\u0000x" for a key that it is not. */
static bool check_limits(const char *text, size_t size, sr_error *error) {
    int depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < size && depth <= MOST_DEPTH; i++) {
        if (!text[i] || (size - i >= 6 && text[i] == '\\' && memcmp(text + i, "\\u0000", 6) == 0))
            return SR_FAIL(error, "byte %zu: there is a NUL; a layout is JSON text in UTF-8", i);
        if (quoted && text[i] == '\\')
            i++;
        else if (text[i] == '"')
            quoted = !quoted;
        else if (!quoted)
            depth += (text[i] == '[' || text[i] == '{') - (text[i] == ']' || text[i] == '}');
    }
    return depth <= MOST_DEPTH || SR_FAIL(error, "a layout may be nested at most %d deep", MOST_DEPTH);
}

static cJSON *parse_utf8(const char *text, size_t size, sr_error *error) {
    if (!check_limits(text, size, error))
        return NULL;
    const char *end = text;
    errno = 0;
    cJSON *root = cJSON_ParseWithLengthOpts(text, size, &end, false);
    while (root && end < text + size && strchr(" \t\r\n", *end))
        end++;
    if (root && end == text + size)
        return root;
    size_t line = 1;
    for (const char *c = text; c < end; c++)
        line += *c == '\n' || (*c == '\r' && (c + 1 == text + size || c[1] != '\n'));
    if (!root && errno == ENOMEM)
        sr_error_set(error, SR_BAD_INPUT, "line %zu: out of memory; put long offsets in a file of their own", line);
    else
        sr_error_set(error, SR_BAD_INPUT, "line %zu: this is not valid JSON; check its quotes and commas", line);
    cJSON_Delete(root);
    return NULL;
}

cJSON *sr_document_parse(const char *text, size_t size, sr_error *error) {
    if (size > MOST_BYTES) {
        sr_error_set(error, SR_BAD_INPUT, "a layout may have at most 64 MiB");
        return NULL;
    }
    const char *encoding = sr_wide_encoding((const uint8_t *)text, size);
    if (!encoding)
        return parse_utf8(text, size, error);
    sr_bytes utf8 = {0};
    bool converted = sr_to_utf8(encoding, text, &size, &utf8, error) && size == 0;
    if (!converted)
        sr_error_set(error, SR_BAD_INPUT, "this is not valid %.6s; save the layout as UTF-8", encoding);
    cJSON *root = converted ? parse_utf8(utf8.data, utf8.size, error) : NULL;
    sr_bytes_free(&utf8);
    return root;
}
