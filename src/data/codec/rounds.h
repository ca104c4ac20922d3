/* Reads a deflate stream ahead in rounds, and has each round's shares decoded in the background. Only the reader's
 * thread touches the source. */
#ifndef SR_DATA_CODEC_ROUNDS_H
#define SR_DATA_CODEC_ROUNDS_H

#include "data/codec/share.h"
#include "data/io/source.h"

enum { SR_ROUNDS = 4 };

typedef struct {
    sr_bytes input;
    sr_packed packed; /* from a byte before `offset`; unless it is the last, to past `end` by any block's header */
    uint64_t offset, end;
    bool is_last;

    sr_framing framing;
    size_t share_size, room, count;
    SR_VECTOR(sr_share) shares; /* the first `count` are this round's, in order */
    sr_loop loop;
    bool is_unwanted;

    uint64_t made_before; /* the stream's output when the reader came to it */
    uint64_t covered;     /* input of the shares that were taken */
    size_t next_share;
} sr_round;

/* It starts zeroed, but for the first four. */
typedef struct {
    sr_source *source; /* whose parent is read */
    sr_framing framing;
    uint64_t start, end;

    sr_round rounds[SR_ROUNDS];
    uint64_t begun, finished; /* counts of rounds */
    uint64_t recent_made, recent_used;
    uint64_t in_vain, unsplit_end; /* input since shares last paid; and the offset at which to try again */
} sr_rounds;

/* The round that holds `offset`, with its shares decoded; the last round if it is the end. Those before it are gone.
 * `made` is the stream's output so far. */
sr_round *sr_rounds_reach(sr_rounds *rounds, uint64_t offset, uint64_t made, sr_error *error);
/* The first of its shares that starts at `bit` or later, or NULL. */
sr_share *sr_round_next_share(sr_round *round, uint64_t bit);
/* Moves past that share, which `is_taken` or has proved useless. */
void sr_round_pass_share(sr_round *round, bool is_taken);
void sr_rounds_free(sr_rounds *rounds);

#endif
