#include "input/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/workers.h"
#include "exact/portable.h"

enum { READ_PIECE = 1 << 20, PIPE_BYTES = 1 << 20, SKIP_PIECE = 64 << 10 };

typedef struct {
    sr_stream stream;
    sr_source *source;
} pipe_stream;

static bool read_pipe(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    sr_source *source = ((pipe_stream *)stream)->source;
    ssize_t count;
    while ((count = read(source->fd, to, size)) < 0)
        if (errno != EINTR)
            return SR_FAIL_ERRNO(error, source->name);
    *got = (size_t)count;
    return true;
}

static void close_pipe(sr_stream *stream) {
    free(stream);
}

static sr_stream *open_pipe(sr_source *source, sr_error *error) {
    pipe_stream *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    fcntl(source->fd, F_SETPIPE_SZ, PIPE_BYTES); /* fewer wake-ups, if it is a pipe and the system allows */
    *self = (pipe_stream){{read_pipe, close_pipe}, source};
    return &self->stream;
}

static sr_source *new_source(const char *name, sr_error *error) {
    sr_source *source = sr_new(1, sizeof *source, error);
    if (source && !(source->name = sr_format(error, "%s", name))) {
        free(source);
        return NULL;
    }
    if (source) {
        source->size = SR_UNKNOWN;
        source->fd = -1;
    }
    return source;
}

sr_source *sr_source_of_path(const char *path, sr_error *error) {
    bool standard = strcmp(path, "-") == 0;
    sr_source *source = new_source(standard ? "standard input" : path, error);
    struct stat status;
    if (!source)
        return NULL;
    source->fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (source->fd < 0 || fstat(source->fd, &status) != 0) {
        sr_error_from_errno(error, source->name);
        sr_source_free(source);
        return NULL;
    }
    /* Files such as those of /proc claim to be empty. */
    source->is_file = S_ISREG(status.st_mode) && status.st_size > 0;
    source->keeps_fd = standard || !source->is_file;
    if (source->is_file) {
        source->start = sr_min((uint64_t)lseek(source->fd, 0, SEEK_CUR), (uint64_t)status.st_size);
        source->size = (uint64_t)status.st_size - source->start;
    } else {
        source->once = true;
        source->open = open_pipe;
    }
    return source;
}

sr_source *sr_source_decoding(sr_source *parent, sr_stream_opener *open, void *context, sr_error *error) {
    sr_source *source = new_source(parent->name, error);
    if (!source) {
        free(context);
        return NULL;
    }
    source->once = parent->once;
    source->parent = parent;
    source->open = open;
    source->context = context;
    return source;
}

sr_source *sr_source_of_bytes(const char *name, const void *data, size_t size, sr_error *error) {
    sr_source *source = new_source(name, error);
    if (source && sr_spool_write(&source->spool, data, size, error) &&
        (source->map = sr_spool_map(&source->spool, error))) {
        source->size = size;
        return source;
    }
    sr_source_free(source);
    return NULL;
}

static void stop_stream(sr_source *source) {
    if (source->stream)
        source->stream->close(source->stream);
    source->stream = NULL;
    source->position = 0;
    sr_bytes_free(&source->head);
}

static void unmap_file(sr_source *source) {
    if (source->is_file && source->map) {
        munmap((void *)(source->map - source->start), source->start + source->size);
        source->map = NULL;
    }
}

void sr_source_free(sr_source *source) {
    if (!source)
        return;
    stop_stream(source);
    unmap_file(source);
    sr_spool_free(&source->spool);
    if (source->fd >= 0)
        close(source->fd);
    free(source->context);
    free(source->name);
    free(source);
}

void sr_source_rest(sr_source *source) {
    for (; source && !source->once; source = source->parent) {
        stop_stream(source);
        unmap_file(source);
        if (source->fd >= 0 && !source->keeps_fd) {
            close(source->fd);
            source->fd = -1;
        }
    }
}

bool sr_source_is_random(const sr_source *source) {
    return source->is_file || source->map;
}

static bool open_file(sr_source *source, sr_error *error) {
    if (source->fd < 0)
        source->fd = open(source->name, O_RDONLY | O_CLOEXEC);
    return source->fd >= 0 || SR_FAIL_ERRNO(error, source->name);
}

typedef struct {
    char *to;
    uint64_t offset, size;
    int fd, failure; /* an errno, or -1 for an early end */
} file_read;

static void read_piece(void *context, uint64_t index) {
    file_read *job = context;
    for (uint64_t at = index * READ_PIECE, end = sr_min(job->size, at + READ_PIECE); at < end;) {
        ssize_t count = pread(job->fd, job->to + at, end - at, (off_t)(job->offset + at));
        if (count == 0 || (count < 0 && errno != EINTR)) {
            __atomic_store_n(&job->failure, count ? errno : -1, __ATOMIC_RELAXED);
            return;
        }
        at += count > 0 ? (uint64_t)count : 0;
    }
}

static bool read_file(sr_source *source, uint64_t offset, void *to, size_t size, sr_error *error) {
    if (!open_file(source, error))
        return false;
    file_read job = {to, source->start + offset, size, source->fd, 0};
    sr_parallel(sr_divide_up(size, READ_PIECE), read_piece, &job);
    if (job.failure < 0)
        return SR_FAIL(error, "%s: the file shrank while it was being read", source->name);
    errno = job.failure;
    return job.failure == 0 || SR_FAIL_ERRNO(error, source->name);
}

/* The next bytes of the stream, fewer only at its end. */
static bool pull(sr_source *source, void *to, size_t size, size_t *got, sr_error *error) {
    *got = 0;
    if (!source->stream && !(source->stream = source->open(source, error)))
        return false;
    for (size_t count = 1; *got < size && count; *got += count, source->position += count)
        if (!source->stream->read(source->stream, (char *)to + *got, size - *got, &count, error))
            return false;
    return true;
}

static bool start_again(sr_source *source, sr_error *error) {
    if (source->once)
        return SR_FAIL(error, "%s: a pipe cannot be read twice; save it to a file first", source->name);
    stop_stream(source);
    return true;
}

static bool read_stream(sr_source *source, uint64_t offset, char *to, size_t size, size_t *got, sr_error *error) {
    size_t held = offset < source->head.size ? sr_min(size, source->head.size - offset) : 0, count = 1;
    if (held)
        memcpy(to, (char *)source->head.data + offset, held);
    *got = held;
    if (held == size)
        return true;
    if (offset + held < source->position) {
        if (!start_again(source, error))
            return false;
    }
    while (source->position < offset + held) {
        char skipped[SKIP_PIECE];
        if (!pull(source, skipped, sr_min(sizeof skipped, offset + held - source->position), &count, error))
            return false;
        if (count == 0)
            return true;
    }
    if (!pull(source, to + held, size - held, &count, error))
        return false;
    *got += count;
    return true;
}

bool sr_source_read(sr_source *source, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error) {
    if (!sr_source_is_random(source))
        return read_stream(source, offset, to, size, got, error);
    *got = offset < source->size ? sr_min(size, source->size - offset) : 0;
    if (source->is_file)
        return read_file(source, offset, to, *got, error);
    if (*got)
        sr_parallel_copy(to, source->map + offset, *got);
    return true;
}

/* The head grows only as bytes really come, whatever size a header asks for. */
const uint8_t *sr_source_peek(sr_source *source, size_t size, size_t *got, sr_error *error) {
    sr_bytes *head = &source->head;
    for (size_t count = 1; head->size < size && count; head->size += count) {
        size_t more = sr_min(size - head->size, sr_max(head->size, SKIP_PIECE));
        bool random = sr_source_is_random(source);
        if ((!random && source->position != head->size && !start_again(source, error)) ||
            !sr_bytes_reserve(head, head->size + more, error))
            return NULL;
        char *to = (char *)head->data + head->size;
        if (random ? !sr_source_read(source, head->size, to, more, &count, error)
                   : !pull(source, to, more, &count, error))
            return NULL;
    }
    *got = sr_min(size, head->size);
    return sr_bytes_reserve(head, 0, error) ? head->data : NULL;
}

static const uint8_t *map_file(sr_source *source, sr_error *error) {
    if (!open_file(source, error))
        return NULL;
    void *map = mmap(NULL, source->start + source->size, PROT_READ, MAP_SHARED, source->fd, 0);
    if (map == MAP_FAILED) {
        sr_error_from_errno(error, source->name);
        return NULL;
    }
    return source->map = (const uint8_t *)map + source->start;
}

const uint8_t *sr_source_map(sr_source *source, sr_error *error) {
    if (source->map)
        return source->map;
    if (source->is_file)
        return map_file(source, error);
    void *piece = sr_new(READ_PIECE, 1, error);
    bool copied = piece != NULL;
    for (size_t got = READ_PIECE; copied && got == READ_PIECE;)
        copied = read_stream(source, source->spool.size, piece, READ_PIECE, &got, error) &&
                 sr_spool_write(&source->spool, piece, got, error);
    free(piece);
    if (!copied)
        return NULL;
    stop_stream(source);
    source->size = source->spool.size;
    return source->map = sr_spool_map(&source->spool, error);
}
