/* Bytes, behind one way of reading them. The kinds (file, stream, slice) have a file each, and stack. */
#ifndef SR_DATA_IO_SOURCE_H
#define SR_DATA_IO_SOURCE_H

#include "base/common.h"
#include "base/vector.h"
#include "data/io/log.h"
#include "data/io/threads.h"

typedef struct sr_source sr_source;

/* Each does what the sr_source_ function of its name says, for this source alone. */
typedef struct {
    bool (*is_random)(const sr_source *source);
    bool (*read)(sr_source *source, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error);
    const uint8_t *(*map)(sr_source *source, sr_error *error);
    void (*suspend)(sr_source *source);
    void (*free)(sr_source *source);
    /* Only for a kind that is not always random. */
    bool (*measure)(sr_source *source, uint64_t most, uint64_t *size, sr_error *error);
    void (*rewind)(sr_source *source);
    /* May be NULL. */
    bool (*resume)(sr_source *source, sr_error *error);
    /* Only for a kind that is just a stretch of its parent's bytes, and is always random: where that starts. */
    uint64_t (*start)(const sr_source *source);
} sr_source_kind;

/* How a source will be read: see data/catalog/read_plan.h. */
typedef struct {
    unsigned readers;    /* open now, of it or of its children; it is not suspended while there are any */
    uint64_t reads_left; /* of the items' own arrays */
    uint64_t planned_end, planned_item;
    bool spools, keeps_spool; /* the latter also when it is suspended */
} sr_source_use;

/* See prefetch.h. */
typedef struct {
    bool is_listed, is_ahead, failed;
    sr_source *next;
    sr_loop loop;
} sr_prefetch;

/* The start of each kind's own struct. */
struct sr_source {
    const sr_source_kind *kind;
    char *name;                    /* for messages */
    sr_source *parent;             /* whose bytes it is made from, or NULL */
    uint64_t size;                 /* or SR_UNKNOWN */
    uint64_t promised;             /* the size that its header states, or SR_UNKNOWN */
    uint64_t needed;               /* the least size that its header allows, where it states none */
    uint64_t allowance;            /* of memory, for a buffer of a decoder; its children inherit it */
    uint64_t memory;               /* --memory; only a source with no parent has it, and 0 means that none was given */
    bool once;                     /* its bytes come from a pipe, so it cannot start again */
    bool is_compressed;            /* its parent's bytes are */
    bool suits_device;             /* a device can decode them */
    struct sr_input_queue *device; /* the device that is to, or NULL */
    sr_bytes head;                 /* what has been peeked at */
    sr_source_use use;
    sr_prefetch prefetch;
};

/* For the kinds: a zeroed struct of `size` bytes that starts with a source of unknown size. */
void *sr_source_new(const sr_source_kind *kind, size_t size, const char *name, sr_error *error);
void sr_source_free(sr_source *source);

/* Owns sources, of which later ones may be children of earlier ones. */
typedef SR_VECTOR(sr_source *) sr_sources;
/* Takes a new source, or frees it and gives NULL. NULL passes through. */
sr_source *sr_sources_keep(sr_sources *sources, sr_source *source, sr_error *error);
void sr_sources_free(sr_sources *sources);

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
/* Opens a file that was suspended. Several threads may then read a random source. */
bool sr_source_resume(sr_source *source, sr_error *error);
/* Forgets what has been read of a source that is not `once`. */
void sr_source_rewind(sr_source *source);
/* Gives up the files, maps, decoders and spools that can be made again, also those of its parents. */
void sr_source_suspend(sr_source *source);

#endif
