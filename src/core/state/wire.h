/* The pieces that a state file is made of: whole numbers, texts and binary fractions. See splitred-state(5). */
#ifndef SR_CORE_STATE_WIRE_H
#define SR_CORE_STATE_WIRE_H

#include <string.h>

#include "base/memory.h"
#include "core/ops/superaccumulator.h"

enum {
    SR_MOST_COUNT_BYTES = 10,
    SR_MOST_MANTISSA_BYTES = (SR_MOST_SUM_DIGITS * SR_DIGIT_BITS + 7) / 8,
    SR_MOST_EXACT_BYTES = 2 * SR_MOST_COUNT_BYTES + SR_MOST_MANTISSA_BYTES
};

/* Each of these writes at `to`, which must have room, and gives the place after what it wrote. */
uint8_t *sr_encode_count(uint8_t *to, uint64_t count);
/* A cell's sum, as for sr_big_of. */
uint8_t *sr_encode_sum(uint8_t *to, int sum, const sr_expansion *terms, const uint64_t *superacc);
/* An element; NaN stands for none. */
uint8_t *sr_encode_element(uint8_t *to, sr_number x);

/* Appends to growing bytes. After the first failure it appends nothing, so a caller need only look at `failed` before
 * it uses them. */
typedef struct {
    sr_bytes bytes;
    sr_error *error;
    bool failed;
} sr_emitter;

void sr_emit_bytes(sr_emitter *out, const void *data, size_t size);
void sr_emit_word(sr_emitter *out, uint32_t word);
void sr_emit_count(sr_emitter *out, uint64_t count);
void sr_emit_signed(sr_emitter *out, int64_t value);
void sr_emit_text(sr_emitter *out, const char *text, size_t length);
void sr_emit_string(sr_emitter *out, const char *text);
void sr_emit_element(sr_emitter *out, sr_number x);

/* A place in a state, with the checksum of all that comes before it. */
typedef struct {
    uint64_t offset;
    uint32_t crc;
} sr_mark;

/* Reads forward. After the first failure it gives zeros and keeps the error, so a caller need only look at `failed`
 * before it acts on what it read. */
typedef struct {
    const char *name;
    void *source; /* what `read` reads; or NULL, and the bytes are those at `held` */
    bool (*read)(void *source, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error);
    const uint8_t *held;
    uint32_t (*crc32)(uint32_t crc, const void *data, size_t size); /* or NULL, and marks have no checksum */
    uint64_t end;
    uint64_t
        origin; /* for messages: the place in the file of the bytes at `held`, if they are a copy of a part of it */
    sr_error *error;
    bool failed;

    sr_mark mark; /* of `first` */
    const uint8_t *first, *next, *last;
    sr_bytes text; /* the last one read, terminated */
    uint8_t buffer[1 << 15];
} sr_wire_reader;

/* Goes to a mark, to read no further than `end`. */
void sr_wire_seek(sr_wire_reader *in, sr_mark mark, uint64_t end);
sr_mark sr_wire_mark(sr_wire_reader *in);
/* Unless `holds`, fails with "NAME: byte N: the state is damaged (FLAW)". False after any failure. */
bool sr_wire_require(sr_wire_reader *in, bool holds, const char *flaw);
/* The same for what a later release may have written: "the state has WHAT that this release does not know". */
bool sr_wire_require_known(sr_wire_reader *in, bool is_known, const char *what);

static inline uint64_t sr_wire_offset(const sr_wire_reader *in) {
    return in->mark.offset + (uint64_t)(in->next - in->first);
}

uint8_t sr_get_byte(sr_wire_reader *in);
uint32_t sr_get_word(sr_wire_reader *in);
uint64_t sr_get_count(sr_wire_reader *in, uint64_t most);
int64_t sr_get_signed(sr_wire_reader *in);
/* Good until the next text is read. */
const char *sr_get_text(sr_wire_reader *in);
/* A text without a zero byte. */
const char *sr_get_plain_text(sr_wire_reader *in);
/* A new copy of such a text, or NULL after a failure. */
char *sr_get_name(sr_wire_reader *in);

typedef enum { SR_FINITE, SR_INFINITE, SR_ABSENT } sr_exact_kind;

/* If finite, the value is mantissa * 2^exponent: zero, or odd with its highest bit just below 2^top. */
typedef struct {
    sr_exact_kind kind;
    bool negative;
    int size, exponent, top;
    uint8_t mantissa[SR_MOST_MANTISSA_BYTES];
} sr_exact;

void sr_get_exact(sr_wire_reader *in, sr_exact *x);
/* Up to 8 bytes of the mantissa, from byte `first` on. */
uint64_t sr_exact_bytes(const sr_exact *x, int first, int count);

#endif
