#include "input/npy.h"

enum { MOST_HEADER = 1 << 20 };

/* The header is a Python dict literal. */
typedef struct {
    const char *next, *end;
} cursor;

static bool take(cursor *c, const char *token) {
    while (c->next < c->end && *c->next && strchr(" \t\r\n", *c->next))
        c->next++;
    size_t length = strlen(token);
    bool found = (size_t)(c->end - c->next) >= length && memcmp(c->next, token, length) == 0;
    c->next += found ? length : 0;
    return found;
}

static bool take_string(cursor *c, char *text, size_t room) {
    if (!take(c, "'") && !take(c, "\""))
        return false;
    const char *close = memchr(c->next, c->next[-1], (size_t)(c->end - c->next));
    if (!close || (size_t)(close - c->next) >= room)
        return false;
    *(char *)mempcpy(text, c->next, (size_t)(close - c->next)) = '\0';
    c->next = close + 1;
    return true;
}

static bool take_shape(cursor *c, sr_shape *shape, sr_error *error) {
    if (!take(c, "("))
        return false;
    for (shape->rank = 0; !take(c, ")"); take(c, ",")) {
        const char *first = c->next;
        uint64_t length = 0;
        for (; c->next < c->end && *c->next >= '0' && *c->next <= '9'; c->next++)
            length = sr_min(sr_times(length, 10), (uint64_t)1 << 63) + (uint64_t)(*c->next - '0');
        if (c->next == first)
            return false;
        if (shape->rank == SR_MOST_AXES)
            return SR_FAIL(error, "the array has more than %d axes", SR_MOST_AXES);
        shape->length[shape->rank++] = length;
        take(c, "L");
    }
    return true;
}

static bool take_entry(cursor *c, sr_array *array, unsigned *seen, sr_error *error) {
    char key[16], code[32];
    if (!take_string(c, key, sizeof key) || !take(c, ":"))
        return false;
    if (strcmp(key, "shape") == 0) {
        *seen |= 1;
        return take_shape(c, &array->shape, error);
    }
    if (strcmp(key, "fortran_order") == 0) {
        *seen |= 2;
        array->fortran = take(c, "True");
        return array->fortran || take(c, "False");
    }
    *seen |= 4;
    if (strcmp(key, "descr") != 0 || !take_string(c, code, sizeof code) || !*code)
        return false;
    array->big_endian = *code == '>';
    array->dtype = sr_dtype_of_code(code + (strchr("<>|=", *code) != NULL));
    return true;
}

bool sr_is_npy(const uint8_t *head, size_t size) {
    return size >= 6 && memcmp(head, "\x93NUMPY", 6) == 0;
}

bool sr_npy_describe(sr_array *array, sr_error *error) {
    size_t got;
    const uint8_t *head = sr_source_peek(array->source, 12, &got, error);
    if (!head)
        return false;
    if (got < 12 || !sr_is_npy(head, got) || head[6] < 1 || head[6] > 3)
        return SR_FAIL(error, "%s: this is not a whole .npy file of version 1, 2 or 3", array->title);
    uint32_t length = 0, start = head[6] == 1 ? 10 : 12;
    memcpy(&length, head + 8, start - 8);
    if (length > MOST_HEADER)
        return SR_FAIL(error, "%s: the .npy header is past the limit of 1 MiB", array->title);
    array->offset = start + length;
    array->ends_source = true;
    if (!(head = sr_source_peek(array->source, array->offset, &got, error)))
        return false;
    if (got < array->offset)
        return SR_FAIL(error, "%s: the file is cut short in its .npy header", array->title);
    cursor c = {(const char *)head + start, (const char *)head + got};
    unsigned seen = 0;
    sr_error_set(error, SR_BAD_INPUT, "the .npy header is damaged");
    bool read = take(&c, "{");
    for (; read && !take(&c, "}"); take(&c, ","))
        read = take_entry(&c, array, &seen, error);
    return (read && seen == 7) || SR_FAIL_IN(error, "%s", array->title);
}
