#include "core/state/wire.h"

#include <inttypes.h>

#include "core/ops/big_integer.h"

/* An exact number starts with one of these, plus 1 if it is negative. Each byte of a mantissa adds 2 to the last. */
enum { HEAD_ZERO = 0, HEAD_INFINITY = 2, HEAD_ABSENT = 4, MOST_EXPONENT = SR_MOST_SUM_DIGITS * SR_DIGIT_BITS };

uint8_t *sr_encode_count(uint8_t *to, uint64_t count) {
    for (; count >= 0x80; count >>= 7)
        *to++ = (uint8_t)(count | 0x80);
    *to = (uint8_t)count;
    return to + 1;
}

static uint8_t *encode_signed(uint8_t *to, int64_t value) {
    return sr_encode_count(to, value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1);
}

uint8_t *sr_encode_sum(uint8_t *to, int sum, const sr_expansion *terms, const uint64_t *superacc) {
    int32_t room[SR_MOST_SUM_DIGITS];
    sr_big big;
    sr_big_of(&big, room, sum, terms, superacc);
    if (big.low == big.high)
        return sr_encode_count(to, HEAD_ZERO);
    int zeros = __builtin_ctz((unsigned)room[big.low]);
    int bits = (big.high - 1 - big.low) * SR_DIGIT_BITS + sr_bit_length((uint64_t)room[big.high - 1]) - zeros;
    int size = (bits + 7) / 8, held = SR_DIGIT_BITS - zeros, next = big.low + 1;
    to = sr_encode_count(to, HEAD_ABSENT + 2 * (uint64_t)size + big.negative);
    to = encode_signed(to, (big.low - big.point) * SR_DIGIT_BITS + zeros);
    for (uint64_t window = (uint64_t)room[big.low] >> zeros; size > 0; size--, window >>= 8, held -= 8) {
        if (held < 8) {
            window |= (uint64_t)sr_big_digit(&big, next++) << held;
            held += SR_DIGIT_BITS;
        }
        *to++ = (uint8_t)window;
    }
    return to;
}

uint8_t *sr_encode_element(uint8_t *to, sr_number x) {
    const sr_expansion terms = {{x.high, x.low, 0}};
    if (isnan(x.high))
        return sr_encode_count(to, HEAD_ABSENT);
    if (x.high == 0 || isinf(x.high))
        return sr_encode_count(to, (x.high == 0 ? HEAD_ZERO : HEAD_INFINITY) + (sr_bits(x.high) >> 63));
    return sr_encode_sum(to, SR_SUM, &terms, NULL);
}

void sr_emit_bytes(sr_emitter *out, const void *data, size_t size) {
    out->failed = out->failed || !sr_bytes_append(&out->bytes, data, size, out->error);
}

void sr_emit_word(sr_emitter *out, uint32_t word) {
    const uint8_t bytes[] = {(uint8_t)word, (uint8_t)(word >> 8), (uint8_t)(word >> 16), (uint8_t)(word >> 24)};
    sr_emit_bytes(out, bytes, sizeof bytes);
}

void sr_emit_count(sr_emitter *out, uint64_t count) {
    uint8_t bytes[SR_MOST_COUNT_BYTES];
    sr_emit_bytes(out, bytes, (size_t)(sr_encode_count(bytes, count) - bytes));
}

void sr_emit_signed(sr_emitter *out, int64_t value) {
    uint8_t bytes[SR_MOST_COUNT_BYTES];
    sr_emit_bytes(out, bytes, (size_t)(encode_signed(bytes, value) - bytes));
}

void sr_emit_text(sr_emitter *out, const char *text, size_t length) {
    sr_emit_count(out, length);
    sr_emit_bytes(out, text, length);
}

void sr_emit_string(sr_emitter *out, const char *text) {
    sr_emit_text(out, text, strlen(text));
}

void sr_emit_element(sr_emitter *out, sr_number x) {
    uint8_t bytes[SR_MOST_EXACT_BYTES];
    sr_emit_bytes(out, bytes, (size_t)(sr_encode_element(bytes, x) - bytes));
}

void sr_wire_seek(sr_wire_reader *in, sr_mark mark, uint64_t end) {
    in->mark = mark;
    in->end = end;
    in->first = in->next = in->last = in->buffer;
}

sr_mark sr_wire_mark(sr_wire_reader *in) {
    size_t used = (size_t)(in->next - in->first);
    in->mark = (sr_mark){in->mark.offset + used, in->crc32 ? in->crc32(in->mark.crc, in->first, used) : 0};
    in->first = in->next;
    return in->mark;
}

static void stop(sr_wire_reader *in) {
    in->failed = true;
    in->last = in->next;
}

bool sr_wire_require(sr_wire_reader *in, bool holds, const char *flaw) {
    if (!holds && !in->failed) {
        sr_error_set(in->error, SR_BAD_INPUT, "%s: byte %" PRIu64 ": the state is damaged (%s); make it again",
                     in->name, in->origin + sr_wire_offset(in), flaw);
        stop(in);
    }
    return !in->failed;
}

bool sr_wire_require_known(sr_wire_reader *in, bool is_known, const char *what) {
    if (!is_known && !in->failed) {
        sr_error_set(in->error, SR_BAD_INPUT,
                     "%s: byte %" PRIu64 ": the state has %s that this release does not know; unless it is damaged, it "
                     "needs a newer splitred",
                     in->name, in->origin + sr_wire_offset(in), what);
        stop(in);
    }
    return !in->failed;
}

static bool refill(sr_wire_reader *in) {
    uint64_t offset = sr_wire_mark(in).offset;
    size_t size = sr_min(sizeof in->buffer, in->end - offset);
    if (in->failed || (in->source && !in->read(in->source, offset, in->buffer, size, &size, in->error))) {
        stop(in);
        return false;
    }
    in->first = in->next = in->source ? in->buffer : in->held + offset;
    in->last = in->first + size;
    return sr_wire_require(in, size > 0, "it is cut short");
}

uint8_t sr_get_byte(sr_wire_reader *in) {
    return in->next < in->last || refill(in) ? *in->next++ : 0;
}

uint32_t sr_get_word(sr_wire_reader *in) {
    uint32_t word = 0;
    for (int shift = 0; shift < 32; shift += 8)
        word |= (uint32_t)sr_get_byte(in) << shift;
    return word;
}

uint64_t sr_get_count(sr_wire_reader *in, uint64_t most) {
    uint8_t byte = sr_get_byte(in);
    uint64_t count = byte & 0x7fU;
    for (int shift = 7; byte >> 7; shift += 7) {
        byte = sr_get_byte(in);
        if (!sr_wire_require(in, byte != 0 && (shift < 63 || byte == 1), "a number is too long"))
            return 0;
        count |= (uint64_t)(byte & 0x7f) << shift;
    }
    return sr_wire_require(in, count <= most, "a number is out of range") ? count : 0;
}

int64_t sr_get_signed(sr_wire_reader *in) {
    uint64_t count = sr_get_count(in, UINT64_MAX);
    return (int64_t)(count & 1 ? ~(count >> 1) : count >> 1);
}

const char *sr_get_text(sr_wire_reader *in) {
    uint64_t length = sr_get_count(in, UINT64_MAX);
    in->text.size = 0;
    if (!sr_wire_require(in, length <= in->end - sr_wire_offset(in), "it is cut short"))
        return "";
    if (!sr_bytes_reserve(&in->text, length + 1, in->error)) {
        stop(in);
        return "";
    }
    char *text = in->text.data;
    while (in->text.size < length)
        text[in->text.size++] = (char)sr_get_byte(in);
    text[length] = '\0';
    return text;
}

const char *sr_get_plain_text(sr_wire_reader *in) {
    const char *text = sr_get_text(in);
    sr_wire_require(in, strlen(text) == in->text.size, "a name holds a zero byte");
    return text;
}

char *sr_get_name(sr_wire_reader *in) {
    const char *text = sr_get_plain_text(in);
    char *name = in->failed ? NULL : sr_format(in->error, "%s", text);
    in->failed = !name;
    return name;
}

void sr_get_exact(sr_wire_reader *in, sr_exact *x) {
    int head = (int)sr_get_count(in, HEAD_ABSENT + 2 * SR_MOST_MANTISSA_BYTES + 1);
    x->kind = head == HEAD_ABSENT ? SR_ABSENT : head / 2 == HEAD_INFINITY / 2 ? SR_INFINITE : SR_FINITE;
    x->negative = head & 1;
    x->size = x->exponent = x->top = 0;
    if (head <= HEAD_ABSENT)
        return;
    int size = (head - HEAD_ABSENT) / 2;
    int64_t exponent = sr_get_signed(in);
    for (int i = 0; i < size; i++)
        x->mantissa[i] = sr_get_byte(in);
    bool canonical = size > 0 && x->mantissa[0] & 1 && x->mantissa[size - 1];
    if (!sr_wire_require(in, canonical && exponent > -MOST_EXPONENT && exponent < MOST_EXPONENT,
                         "a number is malformed"))
        return;
    x->size = size;
    x->exponent = (int)exponent;
    x->top = x->exponent + 8 * (size - 1) + sr_bit_length(x->mantissa[size - 1]);
}

uint64_t sr_exact_bytes(const sr_exact *x, int first, int count) {
    uint64_t bits = 0;
    for (int i = 0; i < count && first + i < x->size; i++)
        bits |= (uint64_t)x->mantissa[first + i] << 8 * i;
    return bits;
}
