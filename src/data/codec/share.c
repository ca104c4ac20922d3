#include "data/codec/share.h"

#include "data/codec/block_finder.h"
#include "data/codec/framing.h"

enum { WINDOW = SR_DEFLATE_WINDOW, WIDE_WINDOW = 2 * WINDOW, WIDE_STEP = 2 * WIDE_WINDOW, GROUP = 64 };

typedef uint16_t wide_vector __attribute__((vector_size(16), aligned(2)));
typedef uint8_t narrow_vector __attribute__((vector_size(8), aligned(1)));

SR_INLINE bool group_has_marker(const uint16_t *symbols) {
    wide_vector any = {0};
    uint64_t words[2];
    SR_UNROLL
    for (int i = 0; i < GROUP; i += 8)
        any |= *(const wide_vector *)(symbols + i);
    memcpy(words, &any, sizeof words);
    return ((words[0] | words[1]) & 0xff00ff00ff00ff00) != 0;
}

SR_INLINE void narrow_group(const uint16_t *symbols, uint8_t *to) {
    SR_UNROLL
    for (int i = 0; i < GROUP; i += 8)
        *(narrow_vector *)(to + i) = __builtin_convertvector(*(const wide_vector *)(symbols + i), narrow_vector);
}

static bool window_has_marker(const uint16_t *end) {
    for (size_t back = GROUP; back <= WINDOW; back += GROUP)
        if (group_has_marker(end - back))
            return true;
    return false;
}

/* The memory starts with a window of markers, which nothing overwrites. */
static bool reserve(sr_share *self, size_t room) {
    if (self->memory && self->room == room)
        return true;
    free(self->memory);
    self->room = room;
    self->memory = malloc(SR_SHARE_WINDOWS + room);
    for (unsigned i = 0; self->memory && i < WINDOW; i++)
        ((uint16_t *)self->memory)[i] = (uint16_t)(SR_FIRST_MARKER + i);
    return self->memory != NULL;
}

static void count_made(sr_share *self, const sr_symbols *output) {
    if (output->is_wide)
        self->made = self->wide_count = (size_t)((const uint16_t *)output->next - self->wide);
    else
        self->made = self->wide_count + (size_t)(output->next - self->bytes);
}

/* Bytes follow the wide symbols, after a copy of the last `history` of them. */
static void go_narrow(sr_share *self, sr_symbols *output, size_t history) {
    const uint16_t *last = (const uint16_t *)output->next - history;
    for (size_t i = 0; i < history; i += GROUP)
        narrow_group(last + i, output->next + i);
    *output = (sr_symbols){output->next, output->next + history, self->memory + SR_SHARE_WINDOWS + self->room, false};
    self->bytes = output->next;
}

/* Wide output gets its room in steps, between which it looks for markers. */
static bool find_more_room(sr_share *self, sr_symbols *output) {
    uint8_t *wide_end = self->memory + WIDE_WINDOW + self->room;
    if (!output->is_wide)
        return false;
    if (!window_has_marker((const uint16_t *)output->next))
        go_narrow(self, output, WINDOW);
    else if (output->end < wide_end)
        output->end += sr_min(WIDE_STEP, (size_t)(wide_end - output->end));
    else
        return false;
    return true;
}

static bool enter_next_member(sr_share *self, const sr_packed *packed, sr_symbols *output) {
    sr_member_end end = {self->made, sr_divide_up(self->inflater.bit, 8), 0};
    sr_error left_to_the_reader;
    end.header = end.trailer + sr_trailer_size(SR_FRAMING_GZIP);
    if (end.header >= packed->end)
        return false;
    end.header += sr_padding_size(&sr_codec_gzip, sr_packed_at(packed, end.header), packed->end - end.header);
    sr_member_header header =
        sr_parse_member_header(SR_FRAMING_GZIP, sr_packed_at(packed, end.header), packed->end - end.header);
    if (header.status != SR_HEADER_WHOLE || !SR_PUSH(&self->member_ends, end, &left_to_the_reader))
        return false;
    if (output->is_wide)
        go_narrow(self, output, 0);
    output->history = output->next;
    self->inflater.bit = (end.header + header.size) * 8;
    self->inflater.stage = SR_AT_BLOCK;
    return true;
}

/* Whether to go on after it. */
static bool decode_block(sr_share *self, const sr_packed *packed, uint64_t end, sr_framing framing,
                         sr_symbols *output) {
    sr_inflater *inflater = &self->inflater;
    sr_inflate_status status = sr_inflate_block(inflater, packed, output);
    count_made(self, output);
    if (status != SR_BLOCK_ENDED)
        return status == SR_OUTPUT_FULL && find_more_room(self, output);
    if (inflater->stage == SR_AT_BLOCK)
        return inflater->bit < end * 8 || !sr_is_findable(packed, inflater->bit);
    if (framing != SR_FRAMING_GZIP || !enter_next_member(self, packed, output))
        return false;
    return self->member_ends.at[self->member_ends.count - 1].header < end;
}

/* Where the last use began with a stored block, this one is likely to. */
static void find_start(sr_share *self, const sr_packed *packed, uint64_t offset, uint64_t end, sr_framing framing) {
    sr_block_codes *scratch = &self->inflater.codes;
    self->start = self->started_stored ? sr_find_stored_block(packed, offset, end, framing, scratch) : SR_UNKNOWN;
    if (self->start == SR_UNKNOWN)
        self->start = sr_find_block(packed, offset, end, framing, scratch);
    uint64_t head = self->start == SR_UNKNOWN ? 0 : sr_packed_bits(packed, self->start);
    /* An empty one is a flush, between blocks of any kind. */
    self->started_stored = self->start % 8 == 5 && (head & 7) == SR_BLOCK_STORED << 1 && (uint16_t)(head >> 3);
}

void sr_share_decode(sr_share *self, const sr_packed *packed, uint64_t offset, uint64_t end, sr_framing framing,
                     size_t room) {
    sr_inflater *inflater = &self->inflater;
    find_start(self, packed, offset, end, framing);
    if (self->start == SR_UNKNOWN || !reserve(self, room)) {
        self->start = SR_UNKNOWN;
        return;
    }
    uint8_t *first = self->memory + WIDE_WINDOW;
    sr_symbols output = {self->memory, first, first + sr_min(room, WIDE_STEP), true};
    inflater->bit = self->start;
    inflater->stage = SR_AT_BLOCK;
    inflater->has_fixed_codes = false;
    self->wide = (const uint16_t *)first;
    self->member_ends.count = 0;
    while (decode_block(self, packed, end, framing, &output))
        continue;
}

/* Only the first window of symbols can copy from before the start. */
bool sr_share_learn_window(sr_share *self, const uint8_t *window, size_t size) {
    size_t first_known = SR_FIRST_MARKER + WINDOW - size;
    bool reaches_before = false;
    for (size_t i = 0; size < WINDOW && i < sr_min(self->wide_count, WINDOW); i++)
        reaches_before |= self->wide[i] >= SR_FIRST_MARKER && self->wide[i] < first_known;
    for (unsigned i = 0; i < SR_FIRST_MARKER; i++)
        self->meanings[i] = (uint8_t)i;
    memcpy(self->meanings + first_known, window, size);
    return !reaches_before;
}

static void resolve(const uint16_t *symbols, size_t count, const uint8_t *meanings, uint8_t *to) {
    size_t done = 0;
    for (; done + GROUP <= count; done += GROUP) {
        if (!group_has_marker(symbols + done)) {
            narrow_group(symbols + done, to + done);
            continue;
        }
        SR_UNROLL
        for (size_t i = 0; i < GROUP; i++)
            to[done + i] = meanings[symbols[done + i]];
    }
    for (; done < count; done++)
        to[done] = meanings[symbols[done]];
}

void sr_share_read(const sr_share *self, size_t first, size_t count, uint8_t *to) {
    size_t wide = first < self->wide_count ? sr_min(count, self->wide_count - first) : 0;
    if (wide)
        resolve(self->wide + first, wide, self->meanings, to);
    if (wide < count)
        memcpy(to + wide, self->bytes + (first + wide - self->wide_count), count - wide);
}

void sr_share_free(sr_share *self) {
    free(self->memory);
    SR_FREE(&self->member_ends);
}
