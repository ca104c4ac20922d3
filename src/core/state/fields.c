#include "core/state/fields.h"

#include "core/state/dtypes.h"

size_t sr_open_field(sr_emitter *out, uint64_t tag) {
    sr_emit_count(out, tag);
    return out->bytes.size;
}

/* The size is emitted last, and then moved in front of the content. */
void sr_close_field(sr_emitter *out, size_t start) {
    size_t size = out->bytes.size - start;
    sr_emit_count(out, size);
    if (out->failed)
        return;
    char *content = out->bytes.data + start;
    memmove(out->bytes.data + out->bytes.size - size, content, size);
    sr_encode_count((uint8_t *)content, size);
}

void sr_emit_count_field(sr_emitter *out, uint64_t tag, uint64_t count) {
    if (count == 0)
        return;
    size_t start = sr_open_field(out, tag);
    sr_emit_count(out, count);
    sr_close_field(out, start);
}

void sr_emit_string_field(sr_emitter *out, uint64_t tag, const char *text) {
    if (!text)
        return;
    size_t start = sr_open_field(out, tag);
    sr_emit_string(out, text);
    sr_close_field(out, start);
}

void sr_emit_dtype_field(sr_emitter *out, uint64_t tag, sr_dtype dtype) {
    sr_emit_string_field(out, tag, dtype ? sr_state_dtype_of(dtype)->name : NULL);
}

uint64_t sr_get_size(sr_wire_reader *in) {
    uint64_t size = sr_get_count(in, UINT64_MAX), offset = sr_wire_offset(in);
    return sr_wire_require(in, size <= in->end - offset, "it is cut short") ? offset + size : offset;
}

void sr_skip_to(sr_wire_reader *in, uint64_t end) {
    while (!in->failed && sr_wire_offset(in) < end)
        sr_get_byte(in);
}

void sr_skip_field(sr_wire_reader *in, uint64_t tag, uint64_t end) {
    sr_wire_require_known(in, tag % 2 == 0, "a required field");
    sr_skip_to(in, end);
}

bool sr_get_fields(sr_wire_reader *in, uint64_t end, sr_field_reader *read, void *context) {
    static const char flaw[] = "a field has the wrong size";
    for (uint64_t last = 0; !in->failed && sr_wire_offset(in) < end;) {
        uint64_t tag = sr_get_count(in, UINT64_MAX), own_end = sr_get_size(in);
        if (sr_wire_require(in, tag > last, "its fields are out of order") &&
            sr_wire_require(in, own_end <= end, flaw) && !read(in, tag, own_end, context))
            sr_skip_field(in, tag, own_end);
        sr_wire_require(in, sr_wire_offset(in) == own_end, flaw);
        last = tag;
    }
    return !in->failed;
}
