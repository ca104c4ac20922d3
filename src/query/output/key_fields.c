#include "query/output/key_fields.h"

#include "query/output/table_axes.h"

const char *sr_key_field_heading(const sr_table *table, int field) {
    static const char *const headings[] = {"key0", "key1", "key2",  "key3",  "key4",  "key5",  "key6",  "key7",
                                           "key8", "key9", "key10", "key11", "key12", "key13", "key14", "key15"};
    _Static_assert(sizeof headings / sizeof *headings == SR_MOST_PARTS, "a heading for each part");
    return sr_has_tuple_keys(table) ? headings[field] : sr_key_heading(table);
}

static bool is_free_name(const sr_table *table, int field) {
    enum { MOST_BYTES = 200 }; /* so that NetCDF holds it with an ending */
    const sr_cut *cut = sr_table_cut(table);
    const char *name = cut->keys[field].name;
    bool is_free = name && *name && strlen(name) <= MOST_BYTES && !sr_same_text(name, table->origin.array->name);
    for (int other = 0; is_free && other < field; other++)
        is_free = !sr_same_text(name, cut->keys[other].name);
    for (int place = 0; is_free && place < table->shape.rank; place++)
        is_free = sr_is_cut_axis(table, place) || !sr_kept_axis(table, place) ||
                  strcmp(name, sr_kept_axis(table, place)->name) != 0;
    return is_free;
}

const char *sr_key_field_name(const sr_table *table, int field) {
    const sr_cut *cut = sr_table_cut(table);
    return cut && field < cut->key_count && is_free_name(table, field) ? cut->keys[field].name
                                                                       : sr_key_field_heading(table, field);
}

sr_dtype sr_key_field_dtype(const sr_table *table, int field) {
    if (!table->labels)
        return table->key_dtype;
    char kind = table->labels->parts[field];
    return kind == 'i' ? SR_I64 : kind == 'u' ? SR_U64 : SR_NO_DTYPE;
}

const char *sr_key_field_text(const sr_table *table, uint32_t label, int field, size_t *length) {
    const char *text = sr_string_at(table->labels, label, length);
    if (!sr_has_tuple_keys(table) || *length == 0)
        return text;
    const char *next = text, *end = text + *length;
    for (; field >= 0; field--)
        text = sr_tuple_next(&next, end, length);
    return text;
}

uint64_t sr_key_field_integer(const sr_table *table, uint32_t label, int field) {
    size_t length;
    const char *text = sr_key_field_text(table, label, field, &length);
    bool is_negative = length && *text == '-';
    uint64_t size = 0;
    for (size_t i = is_negative; i < length; i++)
        size = 10 * size + (uint64_t)(text[i] - '0');
    return is_negative ? -size : size;
}
