#include "data/codec/rounds.h"

#include "base/tuning.h"

enum {
    LEAST_OVERLAP = 2 * SR_LONGEST_BLOCK_HEADER,
    HEADROOM = 4, /* a share's room, over its expected output: wide symbols take half of that margin */
    /* Besides its room. The small sizes leave it out, or nothing would be split. */
    SHARE_COST = SR_TUNED(sizeof(sr_share) + SR_SHARE_WINDOWS + SR_MOST_SHARE + SR_SHARE_OVERLAP, 0),
};

/* Two buffers' worth. Inputs that are decoded ahead divide one allowance; the one that is being read has all of it. */
static uint64_t budget(const sr_source *source) {
    uint64_t allowance = source->allowance;
    for (const sr_source *below = source; below && !source->prefetch.is_ahead; below = below->parent)
        allowance = sr_max(allowance, below->allowance);
    return 2 * allowance;
}

/* There are three shares a thread in all, so that threads have work while the reader takes one round and fills another.
 * Sets none if splitting would not pay: past a ratio of 256, one thread writes as fast as memory takes it. */
static void plan_shares(const sr_rounds *self, sr_round *round, uint64_t made) {
    uint64_t each = budget(self->source) / SR_ROUNDS;
    uint64_t count =
        sr_min(sr_divide_up(3 * (uint64_t)sr_threads(), SR_ROUNDS), each / (SR_LEAST_SHARE_ROOM + SHARE_COST));
    bool is_awaited = !self->source->prefetch.is_ahead && self->source->use.readers;
    round->count = 0;
    if (sr_threads() == 1 || count == 0 || round->offset < self->unsplit_end ||
        made < (is_awaited ? SR_SPLIT_AFTER : SR_SPLIT_LATE))
        return;
    uint64_t ratio = sr_max(1, sr_divide_up(self->recent_made, sr_max(1, self->recent_used)));
    round->room = sr_min(SR_MOST_SHARE_ROOM, each / count - SHARE_COST) & ~(size_t)1;
    round->share_size = sr_min(SR_MOST_SHARE, round->room / HEADROOM / ratio);
    round->count = round->share_size < SR_LEAST_SHARE ? 0 : count;
}

/* Small inputs, and those of which only a header is wanted, get small buffers. */
static size_t unsplit_size(const sr_rounds *self, const sr_round *round) {
    uint64_t most = sr_min(SR_DECODE_STEP, self->source->allowance / SR_ROUNDS);
    return sr_max(SR_DECODE_PEEK, sr_min(most, round->offset - self->start));
}

/* What `before` holds from a byte before its end is copied, and the rest is read. */
static bool read_input(sr_rounds *self, sr_round *round, const sr_round *before, sr_error *error) {
    uint64_t first = before ? round->offset - 1 : round->offset, held = before ? before->packed.end : first;
    uint64_t size = round->count ? round->count * round->share_size : unsplit_size(self, round);
    uint64_t wanted_end = round->offset + size + (round->count ? SR_SHARE_OVERLAP : LEAST_OVERLAP);
    size_t more = sr_max(held, sr_min(wanted_end, self->end)) - held, got = 0;
    round->input.size = 0;
    if (!sr_bytes_reserve(&round->input, held - first + more, error))
        return false;
    if (before)
        memcpy(round->input.data, sr_packed_at(&before->packed, first), held - first);
    if (more && !sr_source_read(self->source->parent, held, round->input.data + (held - first), more, &got, error))
        return false;
    if (got < more)
        self->end = held + got;
    round->packed = (sr_packed){(const uint8_t *)round->input.data, first, held + got};
    round->is_last = round->offset + size + LEAST_OVERLAP > self->end;
    round->end = round->is_last ? round->packed.end : round->offset + size;
    return true;
}

static void decode_share(void *context, uint64_t index) {
    const sr_round *round = context;
    uint64_t offset = round->offset + index * round->share_size;
    if (!__atomic_load_n(&round->is_unwanted, __ATOMIC_RELAXED))
        sr_share_decode(round->shares.at + index, &round->packed, offset,
                        sr_min(offset + round->share_size, round->end), round->framing, round->room);
}

static bool start_shares(sr_round *round, sr_error *error) {
    if (round->count)
        round->count = sr_min(round->count, sr_divide_up(round->end - round->offset, round->share_size));
    if (round->count > round->shares.count) {
        size_t more = round->count - round->shares.count;
        sr_share *added = SR_EXTEND(&round->shares, more, error);
        if (!added)
            return false;
        memset(added, 0, more * sizeof *added);
    }
    round->covered = round->next_share = 0;
    sr_loop_start_background(&round->loop, round->count, decode_share, round);
    return true;
}

/* Only rounds with shares are read before they are needed. */
static bool read_ahead(sr_rounds *self, uint64_t made, sr_error *error) {
    for (; self->begun < self->finished + SR_ROUNDS; self->begun++) {
        sr_round *round = self->rounds + self->begun % SR_ROUNDS;
        const sr_round *before = self->begun ? self->rounds + (self->begun - 1) % SR_ROUNDS : NULL;
        if (before && before->is_last)
            break;
        round->offset = before ? before->end : self->start;
        round->framing = self->framing;
        plan_shares(self, round, made);
        if (round->count == 0 && self->begun > self->finished)
            break;
        if (!read_input(self, round, before, error) || !start_shares(round, error))
            return false;
    }
    return true;
}

/* The ratio that is expected is mostly that of the last round. Where shares did not pay, as much input again is left
 * unsplit as has gone by since they did, so the searches in vain are few. */
static void learn_from(sr_rounds *self, const sr_round *round, uint64_t made) {
    uint64_t size = round->end - round->offset;
    self->recent_made = self->recent_made / 2 + made - round->made_before;
    self->recent_used = self->recent_used / 2 + size;
    if (round->count && round->covered >= size / 3)
        self->in_vain = self->unsplit_end = 0;
    else if (round->count || self->in_vain)
        self->in_vain += size;
    if (round->count && self->in_vain)
        self->unsplit_end = round->end + sr_min(self->in_vain, SR_MOST_UNSPLIT);
}

sr_round *sr_rounds_reach(sr_rounds *self, uint64_t offset, uint64_t made, sr_error *error) {
    sr_round *round = self->rounds + self->finished % SR_ROUNDS;
    while (self->begun == self->finished || (offset >= round->end && !round->is_last)) {
        if (self->begun > self->finished) {
            learn_from(self, round, made);
            round = self->rounds + ++self->finished % SR_ROUNDS;
        }
        if (!read_ahead(self, made, error))
            return NULL;
        round->made_before = made;
        sr_loop_wait(&round->loop);
    }
    return round;
}

sr_share *sr_round_next_share(sr_round *round, uint64_t bit) {
    for (; round->next_share < round->count; round->next_share++) {
        sr_share *share = round->shares.at + round->next_share;
        if (share->start != SR_UNKNOWN && share->start >= bit)
            return share;
    }
    return NULL;
}

void sr_round_pass_share(sr_round *round, bool is_taken) {
    const sr_share *share = round->shares.at + round->next_share++;
    if (is_taken)
        round->covered += sr_max(round->share_size, (share->inflater.bit - share->start) / 8);
}

void sr_rounds_free(sr_rounds *self) {
    for (sr_round *round = self->rounds; round < self->rounds + SR_ROUNDS; round++)
        __atomic_store_n(&round->is_unwanted, true, __ATOMIC_RELAXED);
    for (sr_round *round = self->rounds; round < self->rounds + SR_ROUNDS; round++) {
        sr_loop_wait(&round->loop);
        for (size_t i = 0; i < round->shares.count; i++)
            sr_share_free(round->shares.at + i);
        SR_FREE(&round->shares);
        sr_bytes_free(&round->input);
    }
}
