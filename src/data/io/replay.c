/* A recording is a row of blocks. While one is filled, another thread moves the one before to a temporary file. A block
 * that cannot go there, as on a full disk, stays in memory. */
#include "data/io/replay.h"

#include <pthread.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/system.h"
#include "base/tuning.h"
#include "data/io/stream_source.h"

enum { BLOCK = SR_TUNED(2 << 20, 1000) };

/* A block on its way to the file. */
typedef struct {
    sr_loop loop;
    const char *block;
    size_t number;
    bool is_stored;
    int fd; /* -1 until there is a file */
} block_writer;

typedef struct sr_recorded_pipe {
    sr_replay *replay;
    char *path;
    pthread_mutex_t lock;     /* of all below */
    sr_source *pipe;          /* NULL once it has ended */
    uint64_t size;            /* that has been read of it */
    SR_VECTOR(char *) blocks; /* NULL for those in the file */
    block_writer writer;
} recorded_pipe;

typedef struct {
    sr_stream stream;
    recorded_pipe *from;
    uint64_t position;
} replay_stream;

/* Pipes may be read on several threads. */
static pthread_mutex_t totals_lock = PTHREAD_MUTEX_INITIALIZER;

bool sr_replay_limit(sr_replay *replay, uint64_t most_bytes) {
    pthread_mutex_lock(&totals_lock);
    replay->most_bytes = most_bytes;
    bool is_whole = !replay->has_gap;
    pthread_mutex_unlock(&totals_lock);
    return is_whole;
}

sr_pipe_totals sr_replay_totals(const sr_replay *replay) {
    pthread_mutex_lock(&totals_lock);
    sr_pipe_totals totals = replay->totals;
    pthread_mutex_unlock(&totals_lock);
    return totals;
}

static bool goes_on_recording(sr_replay *replay) {
    pthread_mutex_lock(&totals_lock);
    replay->has_gap |= replay->totals.bytes >= replay->most_bytes;
    bool is_whole = !replay->has_gap;
    pthread_mutex_unlock(&totals_lock);
    return is_whole;
}

static void add_to_totals(sr_replay *replay, size_t bytes, double seconds) {
    pthread_mutex_lock(&totals_lock);
    replay->totals.bytes += bytes;
    replay->totals.seconds += seconds;
    pthread_mutex_unlock(&totals_lock);
}

/* The file takes at most half of the room, since the command's own spools and output may need the same disk. */
static bool has_room(int fd, uint64_t size) {
    struct statvfs disk;
    return fstatvfs(fd, &disk) != 0 || sr_times(disk.f_bavail, disk.f_frsize) > size;
}

static void store_block(void *context, uint64_t index) {
    block_writer *self = context;
    sr_error ignored;
    (void)index;
    if (self->fd < 0)
        self->fd = sr_temporary_file(&ignored);
    self->is_stored = self->fd >= 0 && has_room(self->fd, (self->number + 1) * BLOCK) &&
                      lseek(self->fd, (off_t)(self->number * BLOCK), SEEK_SET) >= 0 &&
                      sr_write_all(self->fd, self->block, BLOCK);
}

static bool add_block(recorded_pipe *self, sr_error *error) {
    block_writer *writer = &self->writer;
    const size_t count = self->blocks.count;
    if (!SR_RESERVE(&self->blocks, count + 1, error))
        return false;
    char **blocks = self->blocks.at;
    sr_loop_wait(&writer->loop);
    if (!(blocks[count] = writer->is_stored ? blocks[writer->number] : sr_new(1, BLOCK, error)))
        return false;
    if (writer->is_stored)
        blocks[writer->number] = NULL;
    if (self->blocks.count++ == 0)
        return true;
    writer->number = count - 1;
    writer->block = blocks[count - 1];
    sr_loop_start(&writer->loop, 1, store_block, writer);
    return true;
}

static void drop_recording(recorded_pipe *self) {
    sr_loop_wait(&self->writer.loop);
    if (self->writer.fd >= 0)
        close(self->writer.fd);
    self->writer = (block_writer){.fd = -1};
    for (size_t i = 0; i < self->blocks.count; i++)
        free(self->blocks.at[i]);
    SR_FREE(&self->blocks);
}

static bool read_pipe(recorded_pipe *self, void *to, size_t size, size_t *got, sr_error *error) {
    sr_stream *stream = ((sr_stream_source *)self->pipe)->stream;
    if (!stream->read(stream, to, size, got, error))
        return false;
    self->size += *got;
    if (*got == 0) {
        sr_source_free(self->pipe);
        self->pipe = NULL;
    }
    return true;
}

static bool record_more(recorded_pipe *self, size_t size, sr_error *error) {
    const double start = sr_seconds();
    size_t used = self->size % BLOCK, got;
    if ((self->size == self->blocks.count * BLOCK && !add_block(self, error)) ||
        !read_pipe(self, self->blocks.at[self->size / BLOCK] + used, sr_min(size, BLOCK - used), &got, error))
        return false;
    add_to_totals(self->replay, got, sr_seconds() - start);
    return true;
}

static bool read_recording(const recorded_pipe *self, uint64_t position, void *to, size_t size, size_t *got,
                           sr_error *error) {
    *got = sr_min(sr_min(size, self->size - position), BLOCK - position % BLOCK);
    if (*got == 0)
        return true;
    if (self->blocks.count == 0)
        return SR_FAIL(error, "%s: a pipe cannot be read twice; save it to a file first", self->path);
    const char *block = self->blocks.at[position / BLOCK];
    if (block)
        memcpy(to, block + position % BLOCK, *got);
    return block || pread(self->writer.fd, to, *got, (off_t)position) == (ssize_t)*got || sr_fail_temporary(error);
}

static bool read_at(recorded_pipe *self, uint64_t position, void *to, size_t size, size_t *got, sr_error *error) {
    bool needs_more = position == self->size && self->pipe;
    if (needs_more && !goes_on_recording(self->replay)) {
        drop_recording(self);
        return read_pipe(self, to, size, got, error);
    }
    return (!needs_more || record_more(self, size, error)) && read_recording(self, position, to, size, got, error);
}

static bool read_stream(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    replay_stream *self = (replay_stream *)stream;
    pthread_mutex_lock(&self->from->lock);
    bool done = read_at(self->from, self->position, to, size, got, error);
    pthread_mutex_unlock(&self->from->lock);
    self->position += done ? *got : 0;
    return done;
}

static void close_stream(sr_stream *stream) {
    free(stream);
}

static sr_source *source_of(recorded_pipe *from, sr_error *error) {
    const char *name = strcmp(from->path, "-") == 0 ? "standard input" : from->path;
    replay_stream *stream = sr_new(1, sizeof *stream, error);
    sr_stream_source *self = stream ? sr_source_new(&sr_stream_kind, sizeof *self, name, error) : NULL;
    if (!self) {
        free(stream);
        return NULL;
    }
    *stream = (replay_stream){{.read = read_stream, .close = close_stream}, from, 0};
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
    *self = (recorded_pipe){replay, sr_format(error, "%s", path), PTHREAD_MUTEX_INITIALIZER, pipe, .writer.fd = -1};
    return self->path ? source_of(self, error) : NULL;
}

sr_source *sr_replay_open(sr_replay *replay, const char *path, sr_path_opener *open, sr_error *error) {
    for (size_t i = 0; replay && i < replay->pipes.count; i++)
        if (strcmp(replay->pipes.at[i]->path, path) == 0)
            return source_of(replay->pipes.at[i], error);
    sr_source *source = open(path, error);
    return replay && source && source->once ? start_recording(replay, path, source, error) : source;
}

void sr_replay_free(sr_replay *replay) {
    for (size_t i = 0; i < replay->pipes.count; i++) {
        sr_source_free(replay->pipes.at[i]->pipe);
        drop_recording(replay->pipes.at[i]);
        free(replay->pipes.at[i]->path);
        free(replay->pipes.at[i]);
    }
    SR_FREE(&replay->pipes);
}
