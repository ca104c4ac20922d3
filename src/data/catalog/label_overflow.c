#include "data/catalog/label_overflow.h"

#include "base/tuning.h"
#include "data/io/spool.h"

typedef struct {
    sr_source owner; /* through which the store frees it */
    sr_string_overflow overflow;
    sr_spool text, ends;
} spooled_texts;

static spooled_texts *texts_of(sr_string_overflow *overflow) {
    return (spooled_texts *)((char *)overflow - offsetof(spooled_texts, overflow));
}

static bool add_text(sr_string_overflow *overflow, const char *text, size_t length, uint32_t *number, sr_error *error) {
    spooled_texts *self = texts_of(overflow);
    size_t end = self->text.size + length, count = self->ends.size / sizeof end;
    if (count == SR_FIRST_OVERFLOWED)
        return SR_FAIL(error, "diff compares at most 2^31 distinct texts; choose fewer columns with --select");
    *number = SR_FIRST_OVERFLOWED + (uint32_t)count;
    return sr_spool_write(&self->text, text, length, error) && sr_spool_write(&self->ends, &end, sizeof end, error);
}

static void free_texts(sr_source *owner) {
    sr_spool_free(&((spooled_texts *)owner)->text);
    sr_spool_free(&((spooled_texts *)owner)->ends);
}

bool sr_overflow_start(sr_store *store, sr_string_table *labels, sr_error *error) {
    static const sr_source_kind never_read = {.free = free_texts};
    if (labels->overflow)
        return true;
    spooled_texts *self = sr_source_new(&never_read, sizeof *self, "the texts", error);
    if (!self || !sr_store_keep(store, &self->owner, error))
        return false;
    self->overflow = (sr_string_overflow){add_text, .room = sr_min(SR_COMPARED_TEXTS, labels->most_bytes / 2)};
    labels->overflow = &self->overflow;
    return true;
}

bool sr_overflow_end(sr_string_table *labels, sr_error *error) {
    sr_string_overflow *overflow = labels->overflow;
    if (!overflow)
        return true;
    overflow->room = UINT64_MAX;
    return (overflow->text = sr_spool_map(&texts_of(overflow)->text, error)) &&
           (overflow->ends = sr_spool_map(&texts_of(overflow)->ends, error));
}

void sr_overflow_evict(const sr_string_table *labels, const uint32_t *numbers, size_t count) {
    uint64_t first = UINT64_MAX, last = 0;
    for (size_t i = 0; i < count; i++)
        if (numbers[i] >= SR_FIRST_OVERFLOWED) {
            first = sr_min(first, numbers[i] - SR_FIRST_OVERFLOWED);
            last = sr_max(last, numbers[i] - SR_FIRST_OVERFLOWED);
        }
    if (first > last)
        return;
    const spooled_texts *self = texts_of(labels->overflow);
    const size_t *ends = self->overflow.ends;
    sr_spool_evict(&self->text, first ? ends[first - 1] : 0, ends[last]);
    sr_spool_evict(&self->ends, first * sizeof *ends, (last + 1) * sizeof *ends);
}
