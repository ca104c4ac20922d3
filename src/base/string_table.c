#include "base/string_table.h"

#include <string.h>

const char *sr_label(const sr_labels *labels, uint64_t number, size_t *length) {
    const size_t *ends = labels->ends.data;
    size_t start = number ? ends[number - 1] : 0;
    *length = ends[number] - start;
    return (const char *)labels->text.data + start;
}

/* The entry that holds the text, or the empty one where it belongs. The hash is FNV-1a. */
static uint32_t *entry_for(const sr_labels *labels, const char *text, size_t length) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)text[i]) * 0x100000001b3U;
    for (hash ^= hash >> 32;; hash++) {
        uint32_t *entry = &labels->table[hash & (labels->table_size - 1)];
        size_t held_length;
        if (*entry == 0)
            return entry;
        const char *held = sr_label(labels, *entry - 1, &held_length);
        if (held_length == length && (length == 0 || memcmp(held, text, length) == 0))
            return entry;
    }
}

static bool grow(sr_labels *labels, sr_error *error) {
    size_t size = labels->table_size ? 2 * labels->table_size : 64;
    uint32_t *table = sr_new(size, sizeof *table, error);
    if (!table)
        return false;
    free(labels->table);
    labels->table = table;
    labels->table_size = size;
    for (uint32_t number = 0; number < labels->count; number++) {
        size_t length;
        const char *text = sr_label(labels, number, &length);
        *entry_for(labels, text, length) = number + 1;
    }
    return true;
}

bool sr_labels_number(sr_labels *labels, const char *text, size_t length, uint32_t *number, sr_error *error) {
    if (labels->count >= labels->table_size / 2 && !grow(labels, error))
        return false;
    uint32_t *entry = entry_for(labels, text, length);
    if (*entry == 0) {
        if (labels->count == INT32_MAX)
            return SR_FAIL(error, "more than 2^31 distinct text keys");
        if (labels->most_bytes &&
            labels->text.size + length + labels->ends.size + labels->table_size * sizeof *entry > labels->most_bytes)
            return SR_FAIL(
                error,
                "its distinct text keys need more than the %llu bytes of --memory; raise it, or use numbers as keys",
                (unsigned long long)labels->most_bytes);
        if (!sr_bytes_append(&labels->text, text, length, error) ||
            !sr_bytes_append(&labels->ends, &labels->text.size, sizeof(size_t), error))
            return false;
        *entry = ++labels->count;
    }
    *number = *entry - 1;
    return true;
}

void sr_labels_free(sr_labels *labels) {
    sr_bytes_free(&labels->text);
    sr_bytes_free(&labels->ends);
    free(labels->table);
    *labels = (sr_labels){0};
}
