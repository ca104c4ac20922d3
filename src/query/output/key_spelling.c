#include "query/output/key_spelling.h"

#include <stdio.h>

#include "query/output/key_fields.h"
#include "query/output/table_axes.h"

typedef struct {
    sr_sink sink, *next;
    bool spells;
    sr_table given, spelt;
    sr_string_table labels;
    sr_bytes label;
    SR_VECTOR(uint32_t) keys; /* of a block */
} speller;

static sr_time_part text_part(const sr_table *table, int field) {
    const sr_cut *cut = sr_table_cut(table);
    sr_time_part part = cut && field < cut->key_count ? cut->keys[field].part : SR_NO_PART;
    return sr_time_part_is_text(part) ? part : SR_NO_PART;
}

static bool begin(sr_sink *sink, const sr_table *table, sr_error *error) {
    speller *self = (speller *)sink;
    sr_string_table_free(&self->labels);
    self->labels = (sr_string_table){0};
    self->spells = false;
    for (int field = 0; field < sr_key_fields(table); field++) {
        self->spells |= text_part(table, field) != SR_NO_PART;
        if (sr_has_tuple_keys(table))
            self->labels.parts[field] = (char)(text_part(table, field) ? 't' : table->labels->parts[field]);
    }
    if (!self->spells)
        return self->next->begin(self->next, table, error);
    self->given = self->spelt = *table;
    self->spelt.key_dtype = SR_U32;
    self->spelt.labels = &self->labels;
    return self->next->begin(self->next, &self->spelt, error);
}

/* One field of a label. A null key stays empty. */
static bool spell_field(speller *self, uint32_t label, int field, sr_error *error) {
    const sr_table *table = &self->given;
    size_t length;
    const char *text = sr_key_field_text(table, label, field, &length);
    sr_time_text part;
    char head[24];
    if (text_part(table, field) && length) {
        part = sr_time_part_spell(text_part(table, field), (int64_t)sr_key_field_integer(table, label, field));
        length = strlen(text = part.text);
    }
    return (!sr_has_tuple_keys(table) ||
            sr_bytes_append(&self->label, head, (size_t)snprintf(head, sizeof head, "%zu:", length), error)) &&
           sr_bytes_append(&self->label, text, length, error);
}

static bool spell_key(speller *self, const void *keys, uint64_t row, sr_error *error) {
    const sr_table *table = &self->given;
    bool spelt = true;
    self->label.size = 0;
    for (int field = 0; table->labels && spelt && field < sr_key_fields(table); field++)
        spelt = spell_field(self, ((const uint32_t *)keys)[row], field, error);
    if (table->labels)
        return spelt;
    sr_time_text part =
        sr_time_part_spell(text_part(table, 0), (int64_t)sr_number_to_integer(sr_load(table->key_dtype, keys, row)));
    return sr_bytes_append(&self->label, part.text, strlen(part.text), error);
}

static bool write_block(sr_sink *sink, const sr_block *block, sr_error *error) {
    speller *self = (speller *)sink;
    if (!self->spells)
        return self->next->write(self->next, block, error);
    uint64_t rows = sr_block_rows(&self->given, block);
    if (!SR_RESERVE(&self->keys, rows, error))
        return false;
    for (uint64_t row = 0; row < rows; row++)
        if (!spell_key(self, block->keys, row, error) ||
            !sr_string_table_intern(&self->labels, self->label.data, self->label.size, &self->keys.at[row], error))
            return false;
    sr_block spelt = *block;
    spelt.keys = self->keys.at;
    return self->next->write(self->next, &spelt, error);
}

static bool end(sr_sink *sink, sr_error *error) {
    sr_sink *next = ((speller *)sink)->next;
    return next->end(next, error);
}

static bool finish(sr_sink *sink, sr_error *error) {
    sr_sink *next = ((speller *)sink)->next;
    return next->finish(next, error);
}

static void close_speller(sr_sink *sink) {
    speller *self = (speller *)sink;
    self->next->close(self->next);
    sr_string_table_free(&self->labels);
    sr_bytes_free(&self->label);
    SR_FREE(&self->keys);
    free(self);
}

sr_sink *sr_spelling_keys(sr_sink *next, sr_error *error) {
    speller *self = sr_new(1, sizeof *self, error);
    if (!self) {
        next->close(next);
        return NULL;
    }
    *self = (speller){{begin, write_block, end, finish, close_speller}, .next = next};
    return &self->sink;
}
