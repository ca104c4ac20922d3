#include "base/string_table.h"

#include <string.h>

const char *sr_string_at(const sr_string_table *strings, uint64_t number, size_t *length) {
    const size_t *ends = strings->ends.at;
    size_t start = number ? ends[number - 1] : 0;
    *length = ends[number] - start;
    return strings->text.data + start;
}

/* The entry that holds the text, or the empty one where it belongs. The hash is FNV-1a. */
static uint32_t *entry_for(const sr_string_table *strings, const char *text, size_t length) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)text[i]) * 0x100000001b3U;
    for (hash ^= hash >> 32;; hash++) {
        uint32_t *entry = &strings->table[hash & (strings->table_size - 1)];
        size_t held_length;
        if (*entry == 0)
            return entry;
        const char *held = sr_string_at(strings, *entry - 1, &held_length);
        if (held_length == length && (length == 0 || memcmp(held, text, length) == 0))
            return entry;
    }
}

static bool grow(sr_string_table *strings, sr_error *error) {
    size_t size = strings->table_size ? 2 * strings->table_size : 64;
    uint32_t *table = sr_new(size, sizeof *table, error);
    if (!table)
        return false;
    free(strings->table);
    strings->table = table;
    strings->table_size = size;
    for (uint32_t number = 0; number < strings->count; number++) {
        size_t length;
        const char *text = sr_string_at(strings, number, &length);
        *entry_for(strings, text, length) = number + 1;
    }
    return true;
}

bool sr_string_table_intern(sr_string_table *strings, const char *text, size_t length, uint32_t *number,
                            sr_error *error) {
    if (strings->count >= strings->table_size / 2 && !grow(strings, error))
        return false;
    uint32_t *entry = entry_for(strings, text, length);
    if (*entry == 0) {
        if (strings->count == INT32_MAX)
            return SR_FAIL(error, "more than 2^31 distinct text keys");
        if (strings->most_bytes &&
            strings->text.size + length + SR_BYTES_OF(&strings->ends) + strings->table_size * sizeof *entry >
                strings->most_bytes)
            return SR_FAIL(
                error,
                "its distinct text keys need more than the %llu bytes of --memory; raise it, or use numbers as keys",
                (unsigned long long)strings->most_bytes);
        if (!sr_bytes_append(&strings->text, text, length, error) ||
            !SR_PUSH(&strings->ends, strings->text.size, error))
            return false;
        *entry = ++strings->count;
    }
    *number = *entry - 1;
    return true;
}

void sr_string_table_free(sr_string_table *strings) {
    sr_bytes_free(&strings->text);
    SR_FREE(&strings->ends);
    free(strings->table);
    *strings = (sr_string_table){0};
}
