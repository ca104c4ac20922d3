#include "query/state/grid_notes.h"

#include "data/formats/grid/attributes.h"

/* Each is a name, a count, and that many f64 as their bits, or a text if the count is 0. */
void sr_emit_notes(sr_emitter *out, const sr_array *array, uint64_t tag) {
    if (!array->note_count)
        return;
    size_t start = sr_open_field(out, tag);
    for (const sr_note *note = array->notes; note < array->notes + array->note_count; note++) {
        sr_emit_string(out, note->name);
        sr_emit_count(out, note->count);
        for (size_t i = 0; i < note->count; i++)
            sr_emit_count(out, sr_bits(note->numbers[i]));
        if (!note->count)
            sr_emit_string(out, note->text);
    }
    sr_close_field(out, start);
}

bool sr_has_named_keys(const sr_array *array) {
    for (int k = 0; array->cut && k < array->cut->key_count; k++)
        if (array->cut->keys[k].name)
            return true;
    return false;
}

void sr_emit_key_names(sr_emitter *out, const sr_array *array, uint64_t tag) {
    if (!sr_has_named_keys(array))
        return;
    size_t start = sr_open_field(out, tag);
    for (const sr_cut_key *key = array->cut->keys; key < array->cut->keys + array->cut->key_count; key++) {
        sr_emit_string(out, key->name ? key->name : "");
        sr_emit_count(out, key->is_of_axis);
    }
    sr_close_field(out, start);
}

static sr_time_part part_of(const sr_array *array, int key) {
    return array && array->cut ? array->cut->keys[key].part : SR_NO_PART;
}

bool sr_have_same_parts(const sr_array *a, const sr_array *b) {
    for (int key = 0; key < SR_MOST_PARTS; key++)
        if (part_of(a, key) != part_of(b, key))
            return false;
    return true;
}

void sr_emit_key_parts(sr_emitter *out, const sr_array *array, uint64_t tag) {
    if (sr_have_same_parts(array, NULL))
        return;
    size_t start = sr_open_field(out, tag);
    for (int key = 0; key < array->cut->key_count; key++)
        sr_emit_count(out, part_of(array, key));
    sr_close_field(out, start);
}

static void *new_in_store(sr_wire_reader *in, sr_store *store, size_t count, size_t size) {
    void *memory = !in->failed && sr_store_charge(store, count * size, in->name, in->error)
                       ? sr_store_new(store, count, size, in->error)
                       : NULL;
    in->failed = !memory;
    return memory;
}

const char *sr_get_kept_text(sr_wire_reader *in, sr_store *store) {
    const char *text = sr_get_plain_text(in);
    char *copy = new_in_store(in, store, strlen(text) + 1, 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

/* NULL for one that this release does not hand on. */
static const char *known_name(const char *name) {
    for (int key = SR_FIRST_NOTE; key < SR_BOUNDS; key++)
        if (strcmp(name, sr_attribute_table[key].name) == 0)
            return sr_attribute_table[key].name;
    return NULL;
}

static sr_note get_note(sr_wire_reader *in, sr_store *store) {
    sr_note note = {.name = known_name(sr_get_plain_text(in))};
    note.count = sr_get_count(in, SR_MOST_FILLS);
    double *numbers = note.count ? new_in_store(in, store, note.count, sizeof *numbers) : NULL;
    for (size_t i = 0; numbers && i < note.count; i++)
        numbers[i] = sr_double(sr_get_count(in, UINT64_MAX));
    note.numbers = numbers;
    note.text = note.count ? NULL : sr_get_kept_text(in, store);
    return note;
}

void sr_get_notes(sr_wire_reader *in, uint64_t end, sr_store *store, sr_array *array) {
    sr_note notes[SR_BOUNDS - SR_FIRST_NOTE];
    size_t count = 0;
    while (!in->failed && sr_wire_offset(in) < end) {
        sr_note note = get_note(in, store);
        if (note.name && count < sizeof notes / sizeof *notes)
            notes[count++] = note;
    }
    sr_note *kept = new_in_store(in, store, count, sizeof *kept);
    array->notes = kept ? memcpy(kept, notes, count * sizeof *kept) : NULL;
    array->note_count = kept ? count : 0;
}

sr_cut *sr_new_cut(sr_wire_reader *in, sr_store *store, sr_array *array) {
    sr_cut *cut = new_in_store(in, store, 1, sizeof *cut);
    if (cut && array->cut)
        *cut = *array->cut;
    array->cut = cut;
    return cut;
}

static bool has_another_key(sr_wire_reader *in, uint64_t end, int key) {
    return !in->failed && sr_wire_offset(in) < end &&
           sr_wire_require(in, key < SR_MOST_PARTS, "there are too many keys");
}

void sr_get_key_names(sr_wire_reader *in, uint64_t end, sr_store *store, sr_array *array) {
    for (sr_cut *cut = sr_new_cut(in, store, array); cut && has_another_key(in, end, cut->key_count);
         cut->key_count++) {
        const char *name = sr_get_kept_text(in, store);
        cut->keys[cut->key_count].name = name && *name ? name : NULL;
        cut->keys[cut->key_count].is_of_axis = sr_get_count(in, 1);
    }
}

void sr_get_key_parts(sr_wire_reader *in, uint64_t end, sr_store *store, sr_array *array) {
    sr_cut *cut = sr_new_cut(in, store, array);
    for (int key = 0; cut && has_another_key(in, end, key); key++) {
        uint64_t part = sr_get_count(in, UINT64_MAX);
        if (sr_wire_require_known(in, part < SR_TIME_PARTS, "a part of a time") &&
            sr_wire_require(in, key < cut->key_count, "a key has a part but no name"))
            cut->keys[key].part = (sr_time_part)part;
    }
}
