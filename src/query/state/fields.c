#include "query/state/fields.h"

#include "query/state/dtypes.h"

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

uint64_t sr_scan_size(sr_scanner *in) {
    uint64_t size = sr_scan_count(in, UINT64_MAX), offset = sr_scan_offset(in);
    return sr_scan_require(in, size <= in->end - offset, "it is cut short") ? offset + size : offset;
}

void sr_skip_to(sr_scanner *in, uint64_t end) {
    while (!in->failed && sr_scan_offset(in) < end)
        sr_scan_byte(in);
}

void sr_skip_field(sr_scanner *in, uint64_t tag, uint64_t end) {
    sr_scan_require_known(in, tag % 2 == 0, "a required field");
    sr_skip_to(in, end);
}

bool sr_scan_fields(sr_scanner *in, uint64_t end, sr_field_reader *read, void *context) {
    static const char flaw[] = "a field has the wrong size";
    for (uint64_t last = 0; !in->failed && sr_scan_offset(in) < end;) {
        uint64_t tag = sr_scan_count(in, UINT64_MAX), own_end = sr_scan_size(in);
        if (sr_scan_require(in, tag > last, "its fields are out of order") &&
            sr_scan_require(in, own_end <= end, flaw) && !read(in, tag, own_end, context))
            sr_skip_field(in, tag, own_end);
        sr_scan_require(in, sr_scan_offset(in) == own_end, flaw);
        last = tag;
    }
    return !in->failed;
}
