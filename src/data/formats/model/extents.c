#include "data/formats/model/extents.h"

#include <inttypes.h>

sr_extent *sr_extents_add(sr_extents *self, const char *name, sr_error *error) {
    uint32_t number;
    if (!sr_string_table_intern(&self->names, name, strlen(name), &number, error))
        return NULL;
    if (number != self->list.count) {
        sr_error_set(error, SR_BAD_INPUT, "there are two tensors called '%s'", name);
        return NULL;
    }
    sr_extent own = {sr_store_new_array(self->store, self->source, self->source->name, name, error), .number = number};
    if (!own.array || !SR_PUSH(&self->list, own, error))
        return NULL;
    own.array->is_tensor = true;
    return &self->list.at[number];
}

static int by_place(const void *left, const void *right) {
    const sr_extent *a = left, *b = right;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* `end` is that of those before it. An empty tensor may be anywhere among them. */
static bool check_place(const sr_extents *self, const sr_extent *own, uint64_t end, sr_gaps gaps, sr_error *error) {
    bool gap = gaps == SR_NO_GAPS && own->begin > end;
    return !(gap || (own->begin < end && own->begin != own->end)) ||
           SR_FAIL(error, "%s: tensor '%s' %s the one before it; the header is damaged", self->source->name,
                   own->array->name, gap ? "leaves a gap after" : "overlaps");
}

bool sr_extents_place(sr_extents *self, uint64_t data_start, sr_gaps gaps, sr_error *error) {
    size_t count = self->list.count, first = sr_store_count(self->store) - count;
    uint64_t end = 0, size = self->source->size;
    if (count)
        qsort(self->list.at, count, sizeof *self->list.at, by_place);
    for (size_t i = 0; i < count; i++)
        self->store->arrays.at[first + i] = self->list.at[i].array;
    for (const sr_extent *own = self->list.at; count > 0; own++, count--) {
        if (!check_place(self, own, end, gaps, error))
            return false;
        own->array->offset = data_start + sr_max(end, own->begin);
        end = sr_max(end, own->end);
        if (data_start + end > size)
            return SR_FAIL(error,
                           "%s: it is cut short, at byte %" PRIu64 ", before the end of tensor '%s'; fetch or write it "
                           "again",
                           self->source->name, size, own->array->name);
    }
    if (gaps == SR_NO_GAPS)
        self->source->promised = data_start + end;
    else if (self->list.count)
        self->source->needed = data_start + end;
    return true;
}

void sr_extents_free(sr_extents *self) {
    SR_FREE(&self->list);
    sr_string_table_free(&self->names);
}
