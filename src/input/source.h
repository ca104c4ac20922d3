/* Bytes, from a file, a pipe or a decoder of another source, behind one way of reading them. */
#ifndef SR_INPUT_SOURCE_H
#define SR_INPUT_SOURCE_H

#include "base/spool.h"
#include "layout/shape.h"

/* One pass over a source's bytes. `read` gives none only at the end, by when it has verified any checksum. */
typedef struct sr_stream sr_stream;
struct sr_stream {
    bool (*read)(sr_stream *self, void *to, size_t size, size_t *got, sr_error *error);
    void (*close)(sr_stream *self);
};

typedef struct sr_source sr_source;
typedef sr_stream *sr_stream_opener(sr_source *source, sr_error *error);

struct sr_source {
    char *name;    /* for messages */
    uint64_t size; /* or SR_UNKNOWN */
    bool once;     /* its bytes come from a pipe, so it cannot start again */

    /* A regular file, of which the source starts at `start`. */
    bool is_file, keeps_fd;
    int fd;
    uint64_t start;

    /* Anything else. `head` holds the first bytes as long as no others have been read. */
    sr_stream_opener *open;
    sr_source *parent;
    void *context; /* for `open`; freed with the source */
    sr_stream *stream;
    uint64_t position;
    sr_bytes head;

    const uint8_t *map;
    sr_spool spool;
};

/* "-" is standard input. */
sr_source *sr_source_of_path(const char *path, sr_error *error);
/* What `open` makes of `parent`, which must outlive it. */
sr_source *sr_source_decoding(sr_source *parent, sr_stream_opener *open, void *context, sr_error *error);
sr_source *sr_source_of_bytes(const char *name, const void *data, size_t size, sr_error *error);
void sr_source_free(sr_source *source);

/* The first `size` bytes, or all if there are fewer, without using them up. Good until the next call. */
const uint8_t *sr_source_peek(sr_source *source, size_t size, size_t *got, sr_error *error);
/* Gives fewer bytes only at the end. Going back starts the source again, which one that is `once` cannot do. */
bool sr_source_read(sr_source *source, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error);

/* Whether it reads in any order at no extra cost. */
bool sr_source_is_random(const sr_source *source);
/* All of its bytes, spooled if need be. From then on it is random, and its size is known. */
const uint8_t *sr_source_map(sr_source *source, sr_error *error);
/* Closes files, maps and decoders that can be opened again, also those of its parents. */
void sr_source_rest(sr_source *source);

#endif
