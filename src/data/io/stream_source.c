#include "data/io/stream_source.h"

#include "base/tuning.h"

static bool is_spooled(const sr_source *source) {
    return ((const sr_stream_source *)source)->spooled != NULL;
}

static void rewind_stream(sr_source *source) {
    sr_stream_source *self = (sr_stream_source *)source;
    if (self->stream)
        self->stream->close(self->stream);
    self->stream = NULL;
    self->position = 0;
    self->ended = false;
}

bool sr_read_from_device(sr_stream *self, void *to, size_t size, size_t *got, sr_error *error) {
    return ((sr_device_stream *)self)->deliver(self, (sr_target){to, false}, size, got, error);
}

static bool start(sr_stream_source *self, sr_error *error) {
    return self->stream || (self->stream = self->open(&self->source, self->context, error));
}

static bool is_on_device(const sr_stream *stream) {
    return stream->read == sr_read_from_device;
}

/* The next bytes of the stream, fewer only at its end. */
static bool pull(sr_stream_source *self, sr_target to, size_t size, size_t *got, sr_error *error) {
    *got = 0;
    if (!start(self, error))
        return false;
    sr_stream *stream = self->stream;
    for (size_t count = 0; *got < size && !self->ended; *got += count, self->position += count) {
        sr_target rest = {to.at ? (char *)to.at + *got : NULL, to.on_device};
        if (is_on_device(stream) ? !((sr_device_stream *)stream)->deliver(stream, rest, size - *got, &count, error)
                                 : !stream->read(stream, rest.at, size - *got, &count, error))
            return false;
        self->ended = count == 0;
    }
    return true;
}

/* Stops early at the end. */
static bool skip_to(sr_stream_source *self, uint64_t offset, sr_error *error) {
    sr_bytes skipped = {0};
    bool read = start(self, error);
    for (size_t step = SR_SKIP_PIECE, count; read && self->position < offset && !self->ended;) {
        size_t size = sr_min(step, offset - self->position);
        read = (is_on_device(self->stream) || sr_bytes_reserve(&skipped, size, error)) &&
               pull(self, (sr_target){skipped.data, false}, size, &count, error);
        step = sr_min(2 * step, (size_t)4 * SR_READ_PIECE);
    }
    sr_bytes_free(&skipped);
    return read;
}

static bool seek(sr_stream_source *self, uint64_t offset, sr_error *error) {
    if (offset < self->position && self->source.once)
        return SR_FAIL(error, "%s: a pipe cannot be read twice; save it to a file first", self->source.name);
    if (offset < self->position)
        rewind_stream(&self->source);
    return skip_to(self, offset, error);
}

static bool read_stream(sr_source *source, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error) {
    sr_stream_source *self = (sr_stream_source *)source;
    if (!self->spooled)
        return seek(self, offset, error) && pull(self, (sr_target){to, false}, size, got, error);
    *got = offset < source->size ? sr_min(size, source->size - offset) : 0;
    if (*got) {
        sr_parallel_copy(to, self->spooled + offset, *got);
        sr_spool_evict(&self->spool, offset, offset + *got);
    }
    return true;
}

static bool measure_stream(sr_source *source, uint64_t most, uint64_t *size, sr_error *error) {
    sr_stream_source *self = (sr_stream_source *)source;
    bool read = skip_to(self, most + (most != SR_UNKNOWN), error);
    *size = self->position;
    return read;
}

static const uint8_t *end_spool(sr_stream_source *self, sr_error *error) {
    self->source.size = self->spool.size;
    return self->spooled = sr_spool_map(&self->spool, error);
}

static const uint8_t *map_stream(sr_source *source, sr_error *error) {
    sr_stream_source *self = (sr_stream_source *)source;
    if (self->spooled)
        return self->spooled;
    sr_bytes piece = {0};
    bool copied = sr_bytes_reserve(&piece, SR_READ_PIECE, error);
    for (size_t got = SR_READ_PIECE; copied && got == SR_READ_PIECE;)
        copied = sr_source_read(source, self->spool.size, piece.data, SR_READ_PIECE, &got, error) &&
                 sr_spool_write(&self->spool, piece.data, got, error);
    sr_bytes_free(&piece);
    if (!copied)
        return NULL;
    sr_source_rewind(source);
    return end_spool(self, error);
}

/* A spool in a file is worth keeping for a later read. One in memory is small, so it is quick to make again, and many
 * would add up. */
static void suspend_stream(sr_source *source) {
    sr_stream_source *self = (sr_stream_source *)source;
    if (self->open && !source->use.keeps_spool && !(self->spool.mapping && source->use.reads_left)) {
        sr_spool_free(&self->spool);
        self->spooled = NULL;
    }
}

static void free_stream(sr_source *source) {
    sr_stream_source *self = (sr_stream_source *)source;
    rewind_stream(source);
    sr_spool_free(&self->spool);
    free(self->context);
}

const sr_source_kind sr_stream_kind = {is_spooled,
                                       read_stream,
                                       map_stream,
                                       suspend_stream,
                                       free_stream,
                                       .measure = measure_stream,
                                       .rewind = rewind_stream};

void *sr_stream_source_new(const sr_source_kind *kind, size_t size, sr_source *parent, sr_stream_opener *open,
                           void *context, sr_error *error) {
    sr_stream_source *self = sr_source_new(kind, size, parent->name, error);
    if (!self) {
        free(context);
        return NULL;
    }
    self->source.once = parent->once && !sr_source_is_random(parent);
    self->source.allowance = parent->allowance;
    self->source.parent = parent;
    self->open = open;
    self->context = context;
    return self;
}

sr_source *sr_source_decoding(sr_source *parent, sr_stream_opener *open, void *context, sr_error *error) {
    return sr_stream_source_new(&sr_stream_kind, sizeof(sr_stream_source), parent, open, context, error);
}

sr_source *sr_source_of_spool(const char *name, sr_spool *spool, sr_error *error) {
    sr_stream_source *self = sr_source_new(&sr_stream_kind, sizeof *self, name, error);
    if (!self)
        return NULL;
    self->spool = *spool;
    *spool = (sr_spool){0};
    if (end_spool(self, error))
        return &self->source;
    sr_source_free(&self->source);
    return NULL;
}

sr_source *sr_source_of_bytes(const char *name, const void *data, size_t size, sr_error *error) {
    sr_spool spool = {0};
    sr_source *source = sr_spool_write(&spool, data, size, error) ? sr_source_of_spool(name, &spool, error) : NULL;
    sr_spool_free(&spool);
    return source;
}

/* Of a pipe, no more may have been read than it has kept. */
static bool can_start_again(const sr_source *source) {
    return !source->once || sr_source_is_random(source) ||
           ((const sr_stream_source *)source)->position <= source->head.size;
}

void sr_source_offload(sr_source *source, struct sr_input_queue *device) {
    if (!source->suits_device || source->device || sr_source_is_random(source) || !can_start_again(source->parent))
        return;
    rewind_stream(source);
    source->device = device;
}

bool sr_source_is_on_device(sr_source *source) {
    sr_stream_source *self = (sr_stream_source *)source;
    sr_error met_again_later;
    return source->device && !self->spooled && start(self, &met_again_later) && is_on_device(self->stream);
}

bool sr_source_read_on_device(sr_source *source, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error) {
    sr_stream_source *self = (sr_stream_source *)source;
    return seek(self, offset, error) && pull(self, (sr_target){to, true}, size, got, error);
}
