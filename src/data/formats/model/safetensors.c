/* The header is read as it goes by, not with cJSON: that rounds integers past 2^53, and its tree for a header of 100 MB
 * can take 40 times as much memory. */
#include "data/formats/model/safetensors.h"

#include <inttypes.h>

#include "data/formats/derived.h"
#include "data/formats/header_tokens.h"
#include "data/formats/model/extents.h"

enum { LENGTH_BYTES = 8 };

typedef struct {
    sr_tokens scan;
    sr_source *source;
    sr_bytes word;
    sr_extents tensors;
} header;

const char *sr_safetensors_tag(sr_dtype dtype) {
    static const char *const tags[SR_DTYPES] = {[SR_F64] = "F64",
                                                [SR_F32] = "F32",
                                                [SR_F16] = "F16",
                                                [SR_BF16] = "BF16",
                                                [SR_F8E4M3] = "F8_E4M3",
                                                [SR_F8E5M2] = "F8_E5M2",
                                                [SR_F8E4M3FNUZ] = "F8_E4M3FNUZ",
                                                [SR_F8E5M2FNUZ] = "F8_E5M2FNUZ",
                                                [SR_F8E8M0] = "F8_E8M0",
                                                [SR_I8] = "I8",
                                                [SR_I16] = "I16",
                                                [SR_I32] = "I32",
                                                [SR_I64] = "I64",
                                                [SR_U8] = "U8",
                                                [SR_U16] = "U16",
                                                [SR_U32] = "U32",
                                                [SR_U64] = "U64",
                                                [SR_BOOL] = "BOOL",
                                                [SR_C64] = "C64",
                                                [SR_C128] = "C128"};
    return tags[dtype];
}

static sr_dtype dtype_of(const char *tag) {
    for (sr_dtype dtype = SR_F64; dtype <= SR_C128; dtype++)
        if (strcmp(tag, sr_safetensors_tag(dtype)) == 0)
            return dtype;
    return SR_NO_DTYPE;
}

static bool take_word(header *self) {
    return sr_tokens_json_string(&self->scan, &self->word);
}

static bool word_is(const header *self, const char *word) {
    return strcmp(self->word.data, word) == 0;
}

/* The format has floats of 4, 6 and 8 bits that are not read here. Any other tag is damage. */
static bool take_dtype(header *self, sr_array *array) {
    if (!take_word(self))
        return false;
    const char *tag = self->word.data;
    array->dtype = dtype_of(tag);
    if (array->dtype)
        return true;
    if (strncmp(tag, "F8_", 3) == 0 || strncmp(tag, "F6_", 3) == 0 || strncmp(tag, "F4", 2) == 0)
        return sr_mark_unreadable(array, sr_format(self->scan.error, "its dtype, %.40s, is not read", tag));
    return SR_FAIL(self->scan.error, "tensor '%s' has the unknown dtype '%.40s'", array->name, tag);
}

static bool take_property(header *self, sr_extent *own, unsigned *seen) {
    sr_tokens *scan = &self->scan;
    if (!take_word(self) || !sr_tokens_take(scan, ":"))
        return false;
    unsigned bit = word_is(self, "dtype") ? 1 : word_is(self, "shape") ? 2 : word_is(self, "data_offsets") ? 4 : 0;
    if (*seen & bit)
        return false;
    *seen |= bit;
    if (bit == 1)
        return take_dtype(self, own->array);
    if (bit == 2)
        return sr_tokens_take(scan, "[") && sr_tokens_lengths(scan, "]", &own->array->shape);
    if (bit == 4)
        return sr_tokens_take(scan, "[") && sr_tokens_number(scan, &own->begin) && sr_tokens_take(scan, ",") &&
               sr_tokens_number(scan, &own->end) && sr_tokens_take(scan, "]");
    return sr_tokens_json_value(scan, &self->word);
}

static bool check_tensor(const sr_extent *own, sr_error *error) {
    const sr_array *array = own->array;
    uint64_t bytes = sr_times(sr_shape_elements(&array->shape), sr_dtype_size(array->dtype));
    if (bytes >> 63 || own->end >> 63)
        return SR_FAIL(error, "tensor '%s' is past the limit of 2^63 bytes", array->name);
    if (own->begin > own->end || (array->dtype && own->end - own->begin != bytes))
        return SR_FAIL(error, "the data_offsets of tensor '%s' do not fit its shape and dtype; the header is damaged",
                       array->name);
    return true;
}

/* Its name is the last word. */
static bool take_tensor(header *self) {
    sr_tokens *scan = &self->scan;
    sr_extent *own = sr_extents_add(&self->tensors, self->word.data, scan->error);
    if (!own || !sr_tokens_take(scan, "{"))
        return false;
    unsigned seen = 0;
    while (!sr_tokens_take(scan, "}"))
        if (!take_property(self, own, &seen) || !sr_tokens_json_separator(scan, '}'))
            return false;
    return seen == 7 && check_tensor(own, scan->error);
}

static bool take_header(header *self) {
    sr_tokens *scan = &self->scan;
    sr_error_set(scan->error, SR_BAD_INPUT, "the safetensors header is damaged; fetch or write the file again");
    if (!sr_tokens_take(scan, "{"))
        return false;
    while (!sr_tokens_take(scan, "}"))
        if (!take_word(self) || !sr_tokens_take(scan, ":") ||
            !(word_is(self, "__metadata__") ? sr_tokens_json_value(scan, &self->word) : take_tensor(self)) ||
            !sr_tokens_json_separator(scan, '}'))
            return false;
    return sr_tokens_ended(scan);
}

bool sr_is_safetensors(const uint8_t *head, size_t size) {
    if (size < LENGTH_BYTES + 2)
        return false;
    sr_tokens scan = {(const char *)head + LENGTH_BYTES, (const char *)head + size, NULL};
    uint64_t length = sr_little(head, LENGTH_BYTES);
    return length >= 2 && length >> 40 == 0 && sr_tokens_take(&scan, "{") &&
           (sr_tokens_sees(&scan, '"') || sr_tokens_sees(&scan, '}'));
}

static bool find_header(header *self, uint64_t *data_start) {
    sr_error *error = self->scan.error;
    size_t got;
    const uint8_t *head = sr_source_peek(self->source, LENGTH_BYTES, &got, error);
    if (!head)
        return false;
    uint64_t length = got == LENGTH_BYTES ? sr_little(head, LENGTH_BYTES) : 0;
    if (length > SR_MOST_SAFETENSORS_HEADER)
        return SR_FAIL(error, "%s: a safetensors header of %" PRIu64 " bytes is past the limit of 100 MB",
                       self->source->name, length);
    *data_start = LENGTH_BYTES + length;
    if (!(head = sr_source_peek(self->source, *data_start, &got, error)))
        return false;
    if (got < *data_start)
        return SR_FAIL(error, "%s: it is cut short in its safetensors header; fetch or write it again",
                       self->source->name);
    self->scan.next = (const char *)head + LENGTH_BYTES;
    self->scan.end = (const char *)head + got;
    return true;
}

bool sr_safetensors_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    (void)request;
    header self = {.scan = {.error = error}, .source = source, .tensors = {.store = store, .source = source}};
    uint64_t data_start = 0;
    bool listed = find_header(&self, &data_start) && (take_header(&self) || SR_FAIL_IN(error, "%s", source->name)) &&
                  sr_extents_place(&self.tensors, data_start, SR_NO_GAPS, error);
    sr_bytes_free(&self.word);
    sr_extents_free(&self.tensors);
    return listed;
}
