/* The reader follows the stream from its true start. It takes a share only if it arrives at the very bit where that
 * started, so a false start costs time and never a result. What no share covers it decodes itself, and what the fast
 * decoder declines goes to zlib, which alone judges damage. */
#include "data/codec/inflate_stream.h"

#include "base/tuning.h"
#include "data/codec/framing.h"
#include "data/codec/rounds.h"
#include "data/codec/zlib_inflater.h"

enum { WINDOW = SR_DEFLATE_WINDOW, STEP_ROOM = SR_INFLATE_STEP + SR_LONGEST_MATCH, BUFFER_BYTES = WINDOW + STEP_ROOM };

typedef enum { BETWEEN_MEMBERS, WITH_ZLIB, IN_BLOCKS, ENDED } stream_stage;

/* Output of a share that is still to be handed out. */
typedef struct {
    const sr_share *share;
    size_t first, count;
    const sr_member_end *then; /* if its member ends with it */
    uint8_t *to;               /* these three are of the read in progress */
    size_t taken;
    sr_checksum checksum;
} piece;

typedef struct {
    sr_stream stream;
    const sr_codec *codec;
    sr_rounds rounds;
    sr_round *round;

    stream_stage stage;
    sr_inflater inflater; /* its bit is the reader's place at every stage */
    sr_zlib_inflater *zlib;
    sr_members members;
    sr_checksum checksum;
    uint64_t made;

    uint8_t *buffer;
    sr_symbols output;    /* in the buffer; its history is the member's window */
    const uint8_t *given; /* what lies from here to the output's `next` is still to be handed out */
    SR_VECTOR(piece) pieces;
    size_t next_piece, piece_end, pieces_a_turn;
} reader;

static uint64_t offset_of(const reader *self) {
    return self->inflater.bit / 8;
}

static bool cut_short(const reader *self, sr_error *error) {
    return sr_fail_cut_short(self->codec, self->rounds.source->name, error);
}

static bool no_memory(const reader *self, sr_error *error) {
    return SR_FAIL(error, "%s: out of memory for the %s decoder", self->rounds.source->name, self->codec->name);
}

static size_t window_size(const reader *self) {
    return sr_min(WINDOW, (size_t)(self->output.next - self->output.history));
}

/* For `size` bytes and a match more, as far as one step goes. */
static void make_room(reader *self, size_t size) {
    sr_symbols *output = &self->output;
    size_t window = window_size(self), room = sr_min(size, SR_INFLATE_STEP) + SR_LONGEST_MATCH;
    if (room > (size_t)(self->buffer + BUFFER_BYTES - output->next)) {
        output->history = memmove(self->buffer, output->next - window, window);
        self->given = output->next = self->buffer + window;
    }
    output->end = output->next + room;
}

static void check_output(reader *self) {
    sr_framing framing = self->codec->framing;
    sr_checksum more = sr_parallel_checksum(framing, self->given, (size_t)(self->output.next - self->given));
    self->checksum = sr_checksum_join(framing, self->checksum, more);
}

static void note_member(reader *self, uint64_t header) {
    const sr_packed *packed = &self->round->packed;
    self->checksum = sr_checksum_of(self->codec->framing, NULL, 0);
    sr_member_starts(&self->members, sr_packed_at(packed, header), packed->end - header);
}

static bool check_trailer(const reader *self, uint64_t offset, sr_error *error) {
    const sr_packed *packed = &self->round->packed;
    if (offset > packed->end)
        return cut_short(self, error);
    return sr_member_ends(&self->members, sr_packed_at(packed, offset), packed->end - offset, offset, self->checksum,
                          error);
}

static bool end_member(reader *self, sr_error *error) {
    uint64_t offset = sr_divide_up(self->inflater.bit, 8);
    self->inflater.bit = (offset + sr_trailer_size(self->codec->framing)) * 8;
    self->stage = BETWEEN_MEMBERS;
    return check_trailer(self, offset, error);
}

static bool need_zlib(reader *self, sr_error *error) {
    self->stage = WITH_ZLIB;
    return self->zlib || (self->zlib = sr_zlib_new()) || no_memory(self, error);
}

static bool find_member(reader *self, sr_error *error) {
    uint64_t offset = offset_of(self), held = self->round->packed.end - offset;
    size_t zeros =
        self->members.any ? sr_padding_size(self->codec, sr_packed_at(&self->round->packed, offset), held) : 0;
    self->inflater.bit += 8 * zeros;
    if (zeros)
        return true;
    if (held == 0) {
        self->stage = ENDED;
        return sr_members_end(&self->members, error);
    }
    note_member(self, offset);
    self->output.history = self->output.next;
    self->inflater.stage = SR_AT_BLOCK;
    self->stage = IN_BLOCKS;
    if (self->codec->framing == SR_FRAMING_BARE)
        return true;
    if (!need_zlib(self, error))
        return false;
    sr_zlib_start_member(self->zlib, self->codec->framing, offset);
    return true;
}

/* A member's header, or the rest of a block. */
static bool step_with_zlib(reader *self, size_t size, sr_error *error) {
    const sr_packed *packed = &self->round->packed;
    sr_symbols *output = &self->output;
    make_room(self, size);
    uint64_t offset = offset_of(self);
    sr_flow flow = {sr_packed_at(packed, offset), output->next, packed->end - offset,
                    (size_t)(output->end - output->next), false};
    sr_block_boundary boundary;
    bool sound = sr_zlib_advance(self->zlib, &flow, &boundary, self->codec, self->members.name, error);
    self->inflater.bit = boundary.reached ? boundary.bit : (packed->end - flow.size) * 8;
    output->next = flow.to;
    check_output(self);
    if (boundary.reached) {
        self->inflater.stage = boundary.was_last ? SR_AT_TRAILER : SR_AT_BLOCK;
        self->stage = IN_BLOCKS;
    }
    return sound;
}

static bool hand_to_zlib(reader *self, sr_error *error) {
    const sr_inflater *inflater = &self->inflater;
    if (inflater->stage == SR_IN_STORED_BLOCK)
        return cut_short(self, error);
    if (!need_zlib(self, error))
        return false;
    if (!sr_zlib_start(self->zlib, inflater->bit, self->output.next - window_size(self), window_size(self)))
        return no_memory(self, error);
    if (inflater->stage == SR_IN_CODED_BLOCK)
        sr_zlib_replay_header(self->zlib, inflater->header, inflater->header_start, inflater->header_end);
    return true;
}

static bool is_at_share(const reader *self) {
    const sr_share *share = sr_round_next_share(self->round, self->inflater.bit);
    return share && share->start == self->inflater.bit && self->inflater.stage == SR_AT_BLOCK;
}

/* Up to a share, or the round's end. Past that, more input may be all that a declined block lacks. */
static bool decode_blocks(reader *self, sr_error *error) {
    sr_inflate_status status;
    do
        status = sr_inflate_block(&self->inflater, &self->round->packed, &self->output);
    while (status == SR_BLOCK_ENDED && self->inflater.stage == SR_AT_BLOCK && offset_of(self) < self->round->end &&
           !is_at_share(self));
    check_output(self);
    if (status != SR_DECLINED || (offset_of(self) >= self->round->end && !self->round->is_last))
        return true;
    return hand_to_zlib(self, error);
}

static bool list_pieces(reader *self, const sr_share *share, sr_error *error) {
    const size_t ends = share->member_ends.count;
    for (size_t first = 0, member = 0; first < share->made || member < ends;) {
        const sr_member_end *end = member < ends ? share->member_ends.at + member : NULL;
        size_t left = (end ? end->made : share->made) - first, count = sr_min(left, SR_INFLATE_PIECE);
        piece next = {.share = share, .first = first, .count = count, .then = count == left ? end : NULL};
        if (!SR_PUSH(&self->pieces, next, error))
            return false;
        first += count;
        member += next.then != NULL;
    }
    return true;
}

/* The only work on a share's output that is not parallel: the window that follows it. */
static void move_past(reader *self, const sr_share *share) {
    size_t ends = share->member_ends.count, member_start = ends ? share->member_ends.at[ends - 1].made : 0;
    size_t own = sr_min(WINDOW, share->made - member_start), kept = ends ? 0 : sr_min(window_size(self), WINDOW - own);
    self->output.history = memmove(self->buffer, self->output.next - kept, kept);
    sr_share_read(share, share->made - own, own, self->buffer + kept);
    self->given = self->output.next = self->buffer + kept + own;
    self->inflater = share->inflater;
}

/* All that follow each other from here. */
static bool take_shares(reader *self, sr_error *error) {
    self->pieces.count = self->next_piece = 0;
    while (is_at_share(self)) {
        sr_share *share = sr_round_next_share(self->round, self->inflater.bit);
        bool fits = sr_share_learn_window(share, self->output.next - window_size(self), window_size(self));
        sr_round_pass_share(self->round, fits);
        if (!fits)
            break;
        if (!list_pieces(self, share, error))
            return false;
        move_past(self, share);
    }
    return true;
}

static bool advance(reader *self, size_t size, sr_error *error) {
    if (!(self->round = sr_rounds_reach(&self->rounds, offset_of(self), self->made, error)))
        return false;
    if (self->stage == BETWEEN_MEMBERS)
        return find_member(self, error);
    if (self->stage == WITH_ZLIB)
        return step_with_zlib(self, size, error);
    if (self->inflater.stage == SR_AT_TRAILER)
        return end_member(self, error);
    if (is_at_share(self))
        return take_shares(self, error);
    bool goes_on_in_place = size > WINDOW + STEP_ROOM;
    make_room(self, goes_on_in_place ? WINDOW + SR_LONGEST_MATCH : size);
    return decode_blocks(self, error);
}

static bool can_go_on_in_place(const reader *self, size_t room) {
    return room >= STEP_ROOM && self->stage == IN_BLOCKS && self->inflater.stage != SR_AT_TRAILER &&
           offset_of(self) < self->round->end && !is_at_share(self);
}

/* Once the caller's buffer holds the window, blocks go straight into it: at a ratio of 7, the copy would take a tenth
 * of the time. One thread takes the checksum in steps that are still in its cache, and more take it together. */
static bool decode_in_place(reader *self, uint8_t *to, size_t size, size_t *got, sr_error *error) {
    sr_symbols *output = &self->output;
    bool sound = true;
    output->history = to + *got - window_size(self);
    output->next = to + *got;
    while (sound && can_go_on_in_place(self, size - *got)) {
        self->given = output->next;
        output->end = sr_threads() == 1 ? output->next + STEP_ROOM : to + size;
        sound = decode_blocks(self, error);
        *got = (size_t)(output->next - to);
    }
    size_t window = window_size(self);
    output->history = memcpy(self->buffer, output->next - window, window);
    self->given = output->next = self->buffer + window;
    return sound;
}

static bool hand_out_own(reader *self, uint8_t *to, size_t size, size_t *got, sr_error *error) {
    *got = sr_min(size, (size_t)(self->output.next - self->given));
    memcpy(to, self->given, *got);
    self->given += *got;
    if (*got < window_size(self) || !can_go_on_in_place(self, size - *got))
        return true;
    return decode_in_place(self, to, size, got, error);
}

static void write_pieces(void *context, uint64_t turn) {
    const reader *self = context;
    size_t first = self->next_piece + turn * self->pieces_a_turn;
    for (size_t i = first; i < sr_min(first + self->pieces_a_turn, self->piece_end); i++) {
        piece *own = self->pieces.at + i;
        sr_share_read(own->share, own->first, own->taken, own->to);
        own->checksum = sr_checksum_of(self->codec->framing, own->to, own->taken);
    }
}

static bool check_pieces(reader *self, sr_error *error) {
    for (; self->next_piece < self->piece_end; self->next_piece++) {
        piece *own = self->pieces.at + self->next_piece;
        self->checksum = sr_checksum_join(self->codec->framing, self->checksum, own->checksum);
        own->first += own->taken;
        own->count -= own->taken;
        if (own->count)
            break;
        if (own->then && !check_trailer(self, own->then->trailer, error))
            return false;
        if (own->then)
            note_member(self, own->then->header);
    }
    return true;
}

static bool hand_out_pieces(reader *self, uint8_t *to, size_t size, size_t *got, sr_error *error) {
    for (self->piece_end = self->next_piece; self->piece_end < self->pieces.count && *got < size; self->piece_end++) {
        piece *own = self->pieces.at + self->piece_end;
        own->to = to + *got;
        own->taken = sr_min(own->count, size - *got);
        *got += own->taken;
    }
    size_t count = self->piece_end - self->next_piece;
    self->pieces_a_turn = sr_max(1, count / (*got / SR_INFLATE_PIECE + 1));
    sr_parallel(sr_divide_up(count, self->pieces_a_turn), write_pieces, self);
    return check_pieces(self, error);
}

static bool read_inflated(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    reader *self = (reader *)stream;
    bool sound = true;
    for (*got = 0; sound && *got == 0 && size && self->stage != ENDED;) {
        if (self->given < self->output.next)
            sound = hand_out_own(self, to, size, got, error);
        else if (self->next_piece < self->pieces.count)
            sound = hand_out_pieces(self, to, size, got, error);
        else
            sound = advance(self, size, error);
    }
    self->made += *got;
    return sound;
}

static void close_reader(sr_stream *stream) {
    reader *self = (reader *)stream;
    sr_rounds_free(&self->rounds);
    sr_zlib_free(self->zlib);
    SR_FREE(&self->pieces);
    free(self->buffer);
    free(self);
}

sr_stream *sr_inflate_stream(sr_source *source, const sr_codec *codec, uint64_t start, uint64_t end, sr_error *error) {
    reader *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->stream = (sr_stream){.read = read_inflated, .close = close_reader};
    self->codec = codec;
    self->members = (sr_members){.codec = codec, .name = source->name};
    self->rounds = (sr_rounds){source, codec->framing, start, .end = sr_max(start, sr_min(end, source->parent->size))};
    self->inflater.bit = start * 8;
    self->given = self->output.history = self->output.next = self->buffer = malloc(BUFFER_BYTES);
    if (self->buffer)
        return &self->stream;
    sr_out_of_memory(error, BUFFER_BYTES);
    free(self);
    return NULL;
}
