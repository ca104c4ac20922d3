#include "data/io/replay.h"

#include <pthread.h>

#include "data/io/stream_source.h"

typedef struct sr_recorded_pipe {
    sr_replay *replay;
    char *path;
    sr_source *pipe; /* NULL once it has ended */
    sr_spool recording;
} recorded_pipe;

typedef struct {
    sr_stream stream;
    recorded_pipe *from;
    const char *recorded; /* NULL in the first pass, which records */
    uint64_t position;
} replay_stream;

/* Pipes may be read on several threads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

bool sr_replay_limit(sr_replay *replay, uint64_t most_bytes) {
    pthread_mutex_lock(&lock);
    replay->most_bytes = most_bytes;
    bool is_whole = !replay->has_gap;
    pthread_mutex_unlock(&lock);
    return is_whole;
}

/* A recording that fails, as on a full disk, costs only the second start. */
static void record(recorded_pipe *self, const void *data, size_t size) {
    sr_replay *replay = self->replay;
    sr_error ignored;
    pthread_mutex_lock(&lock);
    replay->bytes += size;
    replay->has_gap = replay->has_gap || replay->bytes > replay->most_bytes ||
                      !sr_spool_write(&self->recording, data, size, &ignored);
    if (replay->has_gap)
        sr_spool_free(&self->recording);
    pthread_mutex_unlock(&lock);
}

static bool read_pipe(recorded_pipe *self, void *to, size_t size, size_t *got, sr_error *error) {
    sr_stream *stream = self->pipe ? ((sr_stream_source *)self->pipe)->stream : NULL;
    *got = 0;
    if (stream && !stream->read(stream, to, size, got, error))
        return false;
    if (*got == 0) {
        sr_source_free(self->pipe);
        self->pipe = NULL;
    }
    return true;
}

static bool read_stream(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    replay_stream *self = (replay_stream *)stream;
    const sr_spool *recording = &self->from->recording;
    if (self->recorded && self->position < recording->size) {
        *got = sr_min(size, recording->size - self->position);
        memcpy(to, self->recorded + self->position, *got);
        sr_spool_evict(recording, self->position, self->position + *got);
        self->position += *got;
        return true;
    }
    if (!read_pipe(self->from, to, size, got, error))
        return false;
    if (!self->recorded && *got)
        record(self->from, to, *got);
    return true;
}

static void close_stream(sr_stream *stream) {
    free(stream);
}

static sr_source *source_of(recorded_pipe *from, const char *recorded, sr_error *error) {
    const char *name = strcmp(from->path, "-") == 0 ? "standard input" : from->path;
    replay_stream *stream = sr_new(1, sizeof *stream, error);
    sr_stream_source *self = stream ? sr_source_new(&sr_stream_kind, sizeof *self, name, error) : NULL;
    if (!self) {
        free(stream);
        return NULL;
    }
    *stream = (replay_stream){{.read = read_stream, .close = close_stream}, from, recorded, 0};
    self->stream = &stream->stream;
    self->source.once = true;
    return &self->source;
}

static sr_source *start_recording(sr_replay *replay, const char *path, sr_source *pipe, sr_error *error) {
    recorded_pipe *self = sr_new(1, sizeof *self, error);
    if (!self || !SR_PUSH(&replay->pipes, self, error)) {
        free(self);
        sr_source_free(pipe);
        return NULL;
    }
    *self = (recorded_pipe){replay, sr_format(error, "%s", path), pipe, {0}};
    return self->path ? source_of(self, NULL, error) : NULL;
}

sr_source *sr_replay_open(sr_replay *replay, const char *path, sr_path_opener *open, sr_error *error) {
    for (size_t i = 0; replay && i < replay->pipes.count; i++) {
        recorded_pipe *known = replay->pipes.at[i];
        if (strcmp(known->path, path) != 0)
            continue;
        const char *recorded = sr_spool_map(&known->recording, error);
        return recorded ? source_of(known, recorded, error) : NULL;
    }
    sr_source *source = open(path, error);
    return replay && source && source->once ? start_recording(replay, path, source, error) : source;
}

void sr_replay_free(sr_replay *replay) {
    for (size_t i = 0; i < replay->pipes.count; i++) {
        sr_source_free(replay->pipes.at[i]->pipe);
        sr_spool_free(&replay->pipes.at[i]->recording);
        free(replay->pipes.at[i]->path);
        free(replay->pipes.at[i]);
    }
    SR_FREE(&replay->pipes);
}
