/* Bytes, from a file, a pipe or a decoder of another source, behind one way of reading them. */
#ifndef SR_IO_SOURCE_H
#define SR_IO_SOURCE_H

#include "array/shape.h"
#include "base/thread_pool.h"
#include "io/spool.h"

/* One pass over a source's bytes. `read` gives none only at the end, by when it has verified any checksum. */
typedef struct sr_stream sr_stream;
struct sr_stream {
    bool (*read)(sr_stream *self, void *to, size_t size, size_t *got, sr_error *error);
    void (*close)(sr_stream *self);
};

typedef struct sr_source sr_source;
typedef sr_stream *sr_stream_opener(sr_source *source, sr_error *error);

struct sr_source {
    char *name;         /* for messages */
    uint64_t size;      /* or SR_UNKNOWN */
    bool once;          /* its bytes come from a pipe, so it cannot start again */
    uint64_t promised;  /* the size that its header states, or SR_UNKNOWN */
    uint64_t allowance; /* of memory, for a buffer of a decoder; its children inherit it */
    const char *remark; /* a notice that a decoder leaves, to be said when the source rests */
    bool remarked;

    /* A regular file, of which the source starts at `start`. */
    bool is_file, keeps_fd;
    int fd;
    uint64_t start;
    uint64_t inode, modified; /* when it was first opened */

    /* Anything else. `head` holds the first bytes as long as no others have been read. */
    sr_stream_opener *open;
    sr_source *parent;
    void *context; /* for `open`; freed with the source */
    sr_stream *stream;
    uint64_t position;
    bool ended;
    sr_bytes head;
    bool is_packed; /* `open` decompresses */
    /* `open` gives the bytes of a random parent from `start` on, and only checks them. After that they are read there.
     */
    bool is_slice, is_checked;

    const uint8_t *map;
    sr_spool spool;
    bool keeps_spool; /* also when it rests */

    /* How it will be read: see catalog/read_plan.h. */
    unsigned readers;    /* open now, of it or of its children; it does not rest while there are any */
    uint64_t reads_left; /* of the items' own arrays */
    uint64_t planned_end, planned_item;
    bool spools, is_listed, is_ahead, failed_ahead;
    sr_source *next_packed;
    sr_loop ahead;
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

/* Its size, or any number past `most` if it is larger. A stream is read that far, so one within `most` has had its
 * checksums verified. */
bool sr_source_measure(sr_source *source, uint64_t most, uint64_t *size, sr_error *error);
/* Checks a measured size against the promised one. */
bool sr_source_check_size(const sr_source *source, uint64_t size, sr_error *error);

/* Whether it reads in any order at no extra cost. */
bool sr_source_is_random(const sr_source *source);
/* All of its bytes, spooled if need be. From then on it is random, and its size is known. */
const uint8_t *sr_source_map(sr_source *source, sr_error *error);
/* Opens a file that rests. Several threads may read a random source that is awake. */
bool sr_source_wake(sr_source *source, sr_error *error);
/* Forgets what has been read of a source that is not `once`. */
void sr_source_rewind(sr_source *source);
/* Gives up the files, maps, decoders and spools that can be made again, also those of its parents. */
void sr_source_rest(sr_source *source);

#endif
