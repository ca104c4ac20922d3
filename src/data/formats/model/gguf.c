/* Each step of parsing uses up bytes of the header, so its limit bounds the work too. */
#include "data/formats/model/gguf.h"

#include <inttypes.h>

#include "data/formats/derived.h"
#include "data/formats/header_tokens.h"
#include "data/formats/model/extents.h"
#include "data/formats/model/quant_reader.h"

enum { MOST_HEADER = 100000000, MOST_NESTING = 64, FIRST_PEEK = 4096, USUAL_ALIGNMENT = 32 };
enum { VALUE_U32 = 4, VALUE_STRING = 8, VALUE_ARRAY = 9, VALUE_TYPES = 13 };

typedef struct {
    const char *name;
    uint16_t elements, bytes; /* of a block */
    sr_dtype dtype;           /* if it is a plain number */
    bool is_quant;
    sr_quant quant;
} tensor_type;

#define QUANT_ROW(type, name, number, elements, bytes, ...) [number] = {name, elements, bytes, .is_quant = true, type},

/* By ggml's numbers. Those that are not read are here to be named, and to have their extents checked. */
static const tensor_type types[] = {[0] = {"f32", 1, 4, .dtype = SR_F32},    [1] = {"f16", 1, 2, .dtype = SR_F16},
                                    [9] = {"q8_1", 32, .bytes = 36},         [15] = {"q8_k", 256, .bytes = 292},
                                    [16] = {"iq2_xxs", 256, .bytes = 66},    [17] = {"iq2_xs", 256, .bytes = 74},
                                    [18] = {"iq3_xxs", 256, .bytes = 98},    [19] = {"iq1_s", 256, .bytes = 50},
                                    [21] = {"iq3_s", 256, .bytes = 110},     [22] = {"iq2_s", 256, .bytes = 82},
                                    [24] = {"int8", 1, 1, .dtype = SR_I8},   [25] = {"i16", 1, 2, .dtype = SR_I16},
                                    [26] = {"i32", 1, 4, .dtype = SR_I32},   [27] = {"i64", 1, 8, .dtype = SR_I64},
                                    [28] = {"f64", 1, 8, .dtype = SR_F64},   [29] = {"iq1_m", 256, .bytes = 56},
                                    [30] = {"bf16", 1, 2, .dtype = SR_BF16}, [34] = {"tq1_0", 256, .bytes = 54},
                                    [35] = {"tq2_0", 256, .bytes = 66},      [40] = {"nvfp4", 64, .bytes = 36},
                                    [41] = {"q1_0", 128, .bytes = 18},       SR_QUANT_TYPES(QUANT_ROW)};

typedef struct {
    sr_source *source;
    sr_error *error;
    const uint8_t *head;
    size_t next, size; /* in `head` */
    uint64_t alignment;
    sr_gguf_part part;
    sr_bytes word;
    sr_extents tensors;
} header;

static bool damaged(const header *self, const char *what) {
    return SR_FAIL(self->error, "%s: %s; the GGUF header is damaged, so fetch or write the file again",
                   self->source->name, what);
}

/* The next bytes, which are good until more are taken; or NULL. */
static const uint8_t *take(header *self, uint64_t size) {
    const char *name = self->source->name;
    if (size > MOST_HEADER - self->next) {
        sr_error_set(self->error, SR_BAD_INPUT, "%s: the GGUF header is damaged, or past the limit of 100 MB", name);
        return NULL;
    }
    size_t end = self->next + size, ahead = sr_max(end + end / 4, FIRST_PEEK);
    if (end > self->size && !(self->head = sr_source_peek(self->source, ahead, &self->size, self->error)))
        return NULL;
    if (end > self->size) {
        sr_error_set(self->error, SR_BAD_INPUT, "%s: it is cut short in its GGUF header; fetch or write it again",
                     name);
        return NULL;
    }
    self->next = end;
    return self->head + end - size;
}

static bool take_number(header *self, int size, uint64_t *number) {
    const uint8_t *bytes = take(self, (uint64_t)size);
    *number = bytes ? sr_little(bytes, size) : 0;
    return bytes != NULL;
}

static bool take_word(header *self) {
    uint64_t length;
    const uint8_t *text = take_number(self, 8, &length) ? take(self, length) : NULL;
    self->word.size = 0;
    return text && sr_append_name(&self->word, (const char *)text, length, self->error) &&
           sr_bytes_append(&self->word, "", 1, self->error);
}

/* 0 for a string, an array, or no type at all. */
static int value_size(uint64_t type) {
    static const int sizes[VALUE_TYPES] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
    return type < VALUE_TYPES ? sizes[type] : 0;
}

static bool skip_values(header *self, uint64_t type, uint64_t count, int depth) {
    if (type >= VALUE_TYPES)
        return damaged(self, "a value has an unknown type");
    if (depth > MOST_NESTING)
        return SR_FAIL(self->error, "%s: the metadata is nested more than %d deep, which is the limit",
                       self->source->name, MOST_NESTING);
    if (value_size(type))
        return take(self, sr_times(count, (uint64_t)value_size(type))) != NULL;
    for (; count > 0; count--) {
        uint64_t inner = 0, length; /* a string is an array of type 0, bytes */
        if (type == VALUE_ARRAY && !take_number(self, 4, &inner))
            return false;
        if (!take_number(self, 8, &length) || !skip_values(self, inner, length, depth + (type == VALUE_ARRAY)))
            return false;
    }
    return true;
}

static bool take_metadatum(header *self) {
    uint64_t type;
    if (!take_word(self) || !take_number(self, 4, &type))
        return false;
    const char *key = self->word.data;
    if (strcmp(key, "general.alignment") == 0)
        return type == VALUE_U32 ? take_number(self, 4, &self->alignment) : damaged(self, "the alignment is no u32");
    uint64_t *wanted = strcmp(key, "split.no") == 0      ? &self->part.index
                       : strcmp(key, "split.count") == 0 ? &self->part.count
                                                         : NULL;
    return wanted && value_size(type) ? take_number(self, value_size(type), wanted) : skip_values(self, type, 1, 0);
}

static bool take_shape(header *self, sr_array *array) {
    uint64_t rank;
    if (!take_number(self, 4, &rank))
        return false;
    if (rank > SR_MOST_AXES)
        return SR_FAIL(self->error, "%s: it has more than %d axes, which is the limit", array->title, SR_MOST_AXES);
    array->shape.rank = (int)rank;
    for (uint64_t elements = 1; rank > 0;) {
        uint64_t *length = &array->shape.length[--rank];
        if (!take_number(self, 8, length))
            return false;
        elements = sr_times(elements, sr_max(1, *length));
        if (elements >> 60)
            return SR_FAIL(self->error, "%s: its shape is past the limit of 2^63 bytes", array->title);
    }
    return true;
}

/* The size of an unknown type is taken as 0. */
static bool set_type(sr_array *array, uint64_t number, uint64_t *bytes, sr_error *error) {
    const sr_shape *shape = &array->shape;
    *bytes = 0;
    if (number >= sizeof types / sizeof *types || !types[number].name)
        return sr_mark_unreadable(array, sr_format(error, "its GGUF type, number %" PRIu64 ", is unknown", number));
    const tensor_type *type = &types[number];
    if ((shape->rank ? shape->length[shape->rank - 1] : 1) % type->elements)
        return SR_FAIL(error, "%s: rows of shape %s are no whole blocks of %s; the GGUF header is damaged",
                       array->title, sr_shape_spell(shape).text, type->name);
    *bytes = sr_shape_elements(shape) / type->elements * type->bytes;
    array->dtype = type->dtype;
    if (type->is_quant) {
        array->type_name = type->name;
        sr_array_set_quant(array, type->quant);
    }
    return array->dtype || sr_mark_unreadable(array, sr_format(error, "the GGUF type %s is not read", type->name));
}

static bool take_tensor(header *self) {
    if (!take_word(self))
        return false;
    sr_extent *own = sr_extents_add(&self->tensors, self->word.data, self->error);
    if (!own)
        return SR_FAIL_IN(self->error, "%s", self->source->name);
    uint64_t type, bytes;
    if (!take_shape(self, own->array) || !take_number(self, 4, &type) || !take_number(self, 8, &own->begin))
        return false;
    if (!set_type(own->array, type, &bytes, self->error))
        return false;
    own->end = own->begin + bytes;
    if (own->begin >> 63 || own->end >> 63 || own->begin % self->alignment)
        return SR_FAIL(self->error, "%s: its data cannot start at %" PRIu64 "; the GGUF header is damaged",
                       own->array->title, own->begin);
    return true;
}

static bool take_version(header *self) {
    const char *name = self->source->name;
    const uint8_t *start = take(self, 8);
    if (!start)
        return false;
    if (!sr_is_gguf(start, 8))
        return SR_FAIL(self->error, "%s: this is not a GGUF file; leave out --from, or fetch it again", name);
    if (start[7])
        return SR_FAIL(self->error,
                       "%s: this is big-endian GGUF, which is not read; turn it with 'gguf-convert-endian FILE little'",
                       name);
    return start[4] == 2 || start[4] == 3 ||
           SR_FAIL(self->error, "%s: this is GGUF version %d, but only 2 and 3 are read; convert the model anew", name,
                   start[4]);
}

static bool take_header(header *self) {
    uint64_t tensors, metadata;
    if (!take_version(self) || !take_number(self, 8, &tensors) || !take_number(self, 8, &metadata))
        return false;
    for (; metadata > 0; metadata--)
        if (!take_metadatum(self))
            return false;
    if (self->alignment == 0)
        return damaged(self, "the alignment is 0");
    for (; tensors > 0; tensors--)
        if (!take_tensor(self))
            return false;
    return true;
}

bool sr_is_gguf(const uint8_t *head, size_t size) {
    return size >= 8 && memcmp(head, "GGUF", 4) == 0 && !head[5] && !head[6] && !head[4] != !head[7];
}

bool sr_gguf_list(sr_store *store, sr_source *source, sr_gguf_part *part, sr_error *error) {
    header self = {source, error, .alignment = USUAL_ALIGNMENT, .tensors = {.store = store, .source = source}};
    bool listed = take_header(&self) &&
                  sr_extents_place(&self.tensors, sr_round_up(self.next, self.alignment), SR_GAPS_ALLOWED, error);
    *part = self.part;
    sr_bytes_free(&self.word);
    sr_extents_free(&self.tensors);
    return listed;
}
