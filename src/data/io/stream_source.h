/* A source that is made in order, by a decoder or a pipe. Mapping it spools it, and makes it random. */
#ifndef SR_DATA_IO_STREAM_SOURCE_H
#define SR_DATA_IO_STREAM_SOURCE_H

#include "data/io/source.h"
#include "data/io/spool.h"

/* One pass over a source's bytes. `read` gives none only at the end, by when it has verified any checksum. */
typedef struct sr_stream sr_stream;
struct sr_stream {
    bool (*read)(sr_stream *self, void *to, size_t size, size_t *got, sr_error *error);
    void (*close)(sr_stream *self);
};

/* Where bytes are to go. If `at` is NULL, they are dropped. */
typedef struct {
    void *at;
    bool on_device;
} sr_target;

/* A stream whose bytes are made on a device, and can stay there. Its `read` is sr_read_from_device. */
typedef struct {
    sr_stream stream;
    bool (*deliver)(sr_stream *self, sr_target to, size_t size, size_t *got, sr_error *error);
} sr_device_stream;

bool sr_read_from_device(sr_stream *self, void *to, size_t size, size_t *got, sr_error *error);

typedef sr_stream *sr_stream_opener(sr_source *source, void *context, sr_error *error);

typedef struct {
    sr_source source;
    sr_stream_opener *open; /* NULL if there is no other pass than the first */
    void *context;          /* for `open`; freed with the source */
    sr_stream *stream;
    uint64_t position;
    bool ended;
    sr_spool spool;
    const uint8_t *spooled; /* all of its bytes, once it is mapped */
} sr_stream_source;

extern const sr_source_kind sr_stream_kind;

/* What `open` makes of `parent`, which must outlive it. */
sr_source *sr_source_decoding(sr_source *parent, sr_stream_opener *open, void *context, sr_error *error);
/* The same for a kind whose struct of `size` bytes starts with an sr_stream_source. */
void *sr_stream_source_new(const sr_source_kind *kind, size_t size, sr_source *parent, sr_stream_opener *open,
                           void *context, sr_error *error);
/* What has been written to a spool, which it takes over and leaves empty. */
sr_source *sr_source_of_spool(const char *name, sr_spool *spool, sr_error *error);
sr_source *sr_source_of_bytes(const char *name, const void *data, size_t size, sr_error *error);

/* Asks that any source's later passes be decoded on a device, if that is possible. None may be under way. */
void sr_source_offload(sr_source *source, struct sr_input_queue *device);
/* Whether any source's bytes are made on a device. It may start a pass to find out. */
bool sr_source_is_on_device(sr_source *source);
/* sr_source_read for such a source, into that device's memory. */
bool sr_source_read_on_device(sr_source *source, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error);

#endif
