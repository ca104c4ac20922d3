/* For codecs other than deflate. Pieces that fit the buffers are decoded as a batch, in parallel. Any other piece goes
 * through the codec's stepwise decoder. So does one that fails in a batch, which makes that decoder the only judge of
 * damage. */
#include "data/codec/decoder.h"

#include <inttypes.h>

#include "base/common.h"
#include "base/tuning.h"
#include "base/vector.h"
#include "data/codec/inflate_stream.h"

enum {
    HEADER_ROOM = 64,         /* enough to tell what a piece is */
    USUAL_WINDOW = 128 << 20, /* is read whatever the limit on memory */
};

typedef struct {
    size_t from, size, to, room; /* `from` counts from the first unused byte of input */
    size_t made;
    bool sound;
} piece;

typedef struct {
    sr_stream stream;
    sr_source *source;
    const sr_codec *codec;
    sr_byte_reader *read;
    void *context;

    uint64_t offset, end; /* in the parent: of the byte after `input`, and of the end once that is known */
    sr_bytes input;
    size_t used;

    SR_VECTOR(piece) pieces;
    size_t next_piece;
    sr_bytes output;
    bool distrusts_batches;

    void *decoder;
    bool in_piece, any_piece, ended;
    uint64_t made;
} unpacker;

static size_t held(const unpacker *self) {
    return self->input.size - self->used;
}

static const uint8_t *unused(const unpacker *self) {
    return (const uint8_t *)self->input.data + self->used;
}

/* It grows with the output, so that small inputs have small buffers, and no header alone can claim a large one. */
static uint64_t budget(const unpacker *self) {
    uint64_t wanted = sr_max(self->source->use.readers ? SR_DECODE_FIRST : SR_DECODE_PEEK, sr_times(self->made, 4));
    return sr_min(wanted, sr_max(SR_DECODE_PEEK, self->source->allowance));
}

static bool fill(unpacker *self, size_t more, sr_error *error) {
    size_t got;
    more = sr_min(more, self->end - self->offset);
    if (self->used) {
        memmove(self->input.data, unused(self), held(self));
        self->input.size -= self->used;
        self->used = 0;
    }
    if (!sr_bytes_reserve(&self->input, self->input.size + more, error) ||
        !self->read(self->context, self->offset, self->input.data + self->input.size, more, &got, error))
        return false;
    self->input.size += got;
    self->offset += got;
    if (got < more)
        self->end = self->offset;
    return true;
}

/* Lists the next pieces: enough to keep the threads busy, within the budget. There may be none. */
static bool plan_batch(unpacker *self, sr_error *error) {
    uint64_t most = budget(self), enough = (uint64_t)sr_threads() * SR_DECODE_BATCH, room = 0;
    piece next = {0};
    self->pieces.count = self->next_piece = 0;
    while (self->pieces.count < SR_MOST_DECODED_PIECES && (next.to < enough || self->pieces.count < sr_threads())) {
        next.size = self->codec->measure(unused(self) + next.from, held(self) - next.from, &room);
        if (next.size ? room > most - next.to : self->offset == self->end || held(self) >= most)
            break;
        if (!next.size) {
            if (!fill(self, sr_min(sr_max(held(self) - next.from, enough / 2), most - held(self)), error))
                return false;
            continue;
        }
        next.room = room;
        if (!SR_PUSH(&self->pieces, next, error))
            return false;
        next.from += next.size;
        next.to += next.room;
    }
    return sr_bytes_reserve(&self->output, next.to, error);
}

static void decode_piece(void *context, uint64_t index) {
    const unpacker *self = context;
    piece *own = self->pieces.at + index;
    sr_flow flow = {unused(self) + own->from, (uint8_t *)self->output.data + own->to, own->size, own->room, false};
    own->sound = self->codec->decode(&flow);
    own->made = own->room - flow.room;
}

/* Keeps the pieces before the first that fails. Input that has misled once gets no more batches, or each of its pieces
 * could cost a whole one. */
static void decode_batch(unpacker *self) {
    const piece *pieces = self->pieces.at;
    size_t sound = 0;
    sr_parallel(self->pieces.count, decode_piece, self);
    for (; sound < self->pieces.count && pieces[sound].sound; sound++)
        self->used += pieces[sound].size;
    self->distrusts_batches = sound < self->pieces.count;
    self->pieces.count = sound;
}

/* Neighbours with no gap between them go in one copy. */
static size_t hand_out(unpacker *self, void *to, size_t size) {
    piece *pieces = self->pieces.at;
    size_t first = pieces[self->next_piece].to, count = 0;
    while (self->next_piece < self->pieces.count && pieces[self->next_piece].to == first + count && count < size) {
        piece *next = &pieces[self->next_piece];
        size_t taken = sr_min(next->made, size - count);
        count += taken;
        next->to += taken;
        next->made -= taken;
        self->next_piece += next->made == 0;
    }
    sr_parallel_copy(to, self->output.data + first, count);
    return count;
}

static bool cut_short(const unpacker *self, sr_error *error) {
    return sr_fail_cut_short(self->codec, self->source->name, error);
}

/* All threads read a file together, so that the one that decodes waits little. A pipe's writer goes on meanwhile. */
static size_t step_size(const unpacker *self) {
    bool is_shared = sr_threads() > 1 && sr_source_is_random(self->source->parent);
    return sr_min(budget(self), is_shared ? (uint64_t)sr_threads() * SR_READ_PIECE : SR_DECODE_STEP);
}

static bool step(unpacker *self, void *to, size_t size, size_t *got, sr_error *error) {
    if (held(self) == 0 && !fill(self, step_size(self), error))
        return false;
    if (!self->decoder && !(self->decoder = self->codec->start()))
        return SR_FAIL(error, "%s: out of memory for the %s decoder", self->source->name, self->codec->name);
    sr_flow flow = {unused(self), to, held(self), size, false};
    const char *wrong = self->codec->step(self->decoder, &flow);
    bool stuck = flow.size == held(self) && flow.room == size && !flow.piece_ended;
    self->used = self->input.size - flow.size;
    self->in_piece = !flow.piece_ended;
    *got = size - flow.room;
    if (wrong)
        return sr_fail_damaged(self->codec, self->source->name, self->offset - held(self), wrong, error);
    return !stuck || cut_short(self, error);
}

/* Afterwards no input is held only at the end. */
static bool find_piece(unpacker *self, sr_error *error) {
    return held(self) >= HEADER_ROOM || fill(self, SR_DECODE_PEEK, error);
}

static bool check_window(const unpacker *self, sr_error *error) {
    const sr_codec *codec = self->codec;
    const sr_source *file = self->source;
    while (file->parent)
        file = file->parent;
    uint64_t window = codec->window(unused(self), held(self)), mebibytes = sr_divide_up(window, 1 << 20);
    if (window > codec->widest_window)
        return SR_FAIL(error,
                       "%s: its %s window of %" PRIu64 " MiB is past the library's limit of %" PRIu64
                       " MiB; compress it with a smaller one",
                       self->source->name, codec->name, mebibytes, codec->widest_window >> 20);
    if (window > sr_max(USUAL_WINDOW, file->memory))
        return SR_FAIL(error,
                       "%s: its %s window of %" PRIu64 " MiB is more than --memory allows; give --memory %" PRIu64 "M",
                       self->source->name, codec->name, mebibytes, mebibytes);
    return true;
}

static bool start_pieces(unpacker *self, sr_error *error) {
    if (!self->distrusts_batches) {
        if (!plan_batch(self, error))
            return false;
        decode_batch(self);
    }
    self->in_piece = self->next_piece == self->pieces.count;
    self->any_piece = true;
    return !self->in_piece || check_window(self, error);
}

static bool meet_end(unpacker *self, sr_error *error) {
    self->ended = true;
    return self->any_piece || cut_short(self, error);
}

static bool read_unpacked(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    unpacker *self = (unpacker *)stream;
    bool sound = true;
    for (*got = 0; sound && *got == 0 && !self->ended;) {
        if (self->next_piece < self->pieces.count)
            *got = hand_out(self, to, size);
        else if (self->in_piece)
            sound = step(self, to, size, got, error);
        else
            sound = find_piece(self, error) && (held(self) ? start_pieces(self, error) : meet_end(self, error));
    }
    self->made += *got;
    return sound;
}

static void close_unpacker(sr_stream *stream) {
    unpacker *self = (unpacker *)stream;
    if (self->decoder)
        self->codec->stop(self->decoder);
    sr_bytes_free(&self->input);
    SR_FREE(&self->pieces);
    sr_bytes_free(&self->output);
    free(self);
}

sr_stream *sr_unpack_from(sr_source *source, const sr_codec *codec, uint64_t start, sr_byte_reader *read, void *context,
                          sr_error *error) {
    unpacker *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self =
        (unpacker){{read_unpacked, close_unpacker}, source, codec, read, context, start, .end = source->parent->size};
    return &self->stream;
}

static bool read_source(void *source, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error) {
    return sr_source_read(source, offset, to, size, got, error);
}

sr_stream *sr_unpack(sr_source *source, const sr_codec *codec, uint64_t start, uint64_t end, sr_error *error) {
    if (codec->framing != SR_NOT_DEFLATE)
        return sr_inflate_stream(source, codec, start, end, error);
    unpacker *self = (unpacker *)sr_unpack_from(source, codec, start, read_source, source->parent, error);
    if (!self)
        return NULL;
    self->end = sr_min(end, self->end);
    return &self->stream;
}
