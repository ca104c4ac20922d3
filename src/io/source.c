#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"

enum { READ_PIECE = 1 << 20, PIPE_BYTES = 1 << 20, SKIP_PIECE = 64 << 10, ALLOWANCE = 16 << 20 };

typedef struct {
    sr_stream stream;
    sr_source *source;
} pipe_stream;

static bool read_pipe(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    sr_source *source = ((pipe_stream *)stream)->source;
    ssize_t count;
    while ((count = read(source->fd, to, size)) < 0)
        if (errno == EAGAIN) /* whoever made the pipe left it non-blocking */
            poll(&(struct pollfd){.fd = source->fd, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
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
        source->size = source->promised = SR_UNKNOWN;
        source->allowance = ALLOWANCE;
        source->fd = -1;
    }
    return source;
}

static uint64_t modified_at(const struct stat *status) {
    return (uint64_t)status->st_mtim.tv_sec * 1000000000U + (uint64_t)status->st_mtim.tv_nsec;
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
        source->inode = status.st_ino;
        source->modified = modified_at(&status);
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
    source->once = parent->once && !parent->map;
    source->allowance = parent->allowance;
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

void sr_source_rewind(sr_source *source) {
    if (source->stream)
        source->stream->close(source->stream);
    source->stream = NULL;
    source->position = 0;
    source->ended = false;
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
    sr_source_rewind(source);
    unmap_file(source);
    sr_spool_free(&source->spool);
    if (source->fd >= 0)
        close(source->fd);
    free(source->context);
    free(source->name);
    free(source);
}

/* A spool in a file is worth keeping for a later read. One in memory is small, so it is quick to make again, and many
 * would add up. */
static void drop_spool(sr_source *source) {
    if (source->open && !source->keeps_spool && !(source->spool.mapping && source->reads_left)) {
        sr_spool_free(&source->spool);
        source->map = NULL;
    }
}

void sr_source_rest(sr_source *source) {
    for (; source && !source->readers; source = source->parent) {
        if (source->remark && !source->remarked)
            sr_say(SR_NOTICE, "%s: %s", source->name, source->remark);
        source->remarked = source->remark != NULL;
        if (source->once)
            continue;
        sr_source_rewind(source);
        unmap_file(source);
        drop_spool(source);
        if (source->fd >= 0 && !source->keeps_fd) {
            close(source->fd);
            source->fd = -1;
        }
    }
}

bool sr_source_is_random(const sr_source *source) {
    return source->is_file || source->map || source->is_checked;
}

static bool shrank(const sr_source *source, sr_error *error) {
    return SR_FAIL(error, "%s: the file shrank while it was being read", source->name);
}

/* A file that grows keeps its inode, and one on a file system whose inode numbers do not last keeps its time. */
static bool is_same_file(const sr_source *source, int fd, sr_error *error) {
    struct stat status;
    if (fstat(fd, &status) != 0)
        return SR_FAIL_ERRNO(error, source->name);
    if (status.st_ino != source->inode && modified_at(&status) != source->modified)
        return SR_FAIL(error, "%s: the file was replaced while it was being read; run again", source->name);
    return (uint64_t)status.st_size >= source->size || shrank(source, error);
}

bool sr_source_wake(sr_source *source, sr_error *error) {
    if (!source->is_file || source->fd >= 0)
        return true;
    int fd = open(source->name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return SR_FAIL_ERRNO(error, source->name);
    if (!is_same_file(source, fd, error)) {
        close(fd);
        return false;
    }
    source->fd = fd;
    return true;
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
    if (!sr_source_wake(source, error))
        return false;
    file_read job = {to, source->start + offset, size, source->fd, 0};
    sr_parallel(sr_divide_up(size, READ_PIECE), read_piece, &job);
    if (job.failure < 0)
        return shrank(source, error);
    errno = job.failure;
    return job.failure == 0 || SR_FAIL_ERRNO(error, source->name);
}

/* The next bytes of the stream, fewer only at its end. */
static bool pull(sr_source *source, void *to, size_t size, size_t *got, sr_error *error) {
    *got = 0;
    if (!source->stream && !(source->stream = source->open(source, error)))
        return false;
    for (size_t count = 0; *got < size && !source->ended; *got += count, source->position += count) {
        if (!source->stream->read(source->stream, (char *)to + *got, size - *got, &count, error))
            return false;
        source->ended = count == 0;
    }
    return true;
}

static bool start_again(sr_source *source, sr_error *error) {
    if (source->once)
        return SR_FAIL(error, "%s: a pipe cannot be read twice; save it to a file first", source->name);
    sr_source_rewind(source);
    return true;
}

/* Stops early at the end. */
static bool skip_to(sr_source *source, uint64_t offset, sr_error *error) {
    sr_bytes skipped = {0};
    bool read = true;
    for (size_t step = SKIP_PIECE, count; read && source->position < offset && !source->ended;) {
        size_t size = sr_min(step, offset - source->position);
        read = sr_bytes_reserve(&skipped, size, error) && pull(source, skipped.data, size, &count, error);
        step = sr_min(2 * step, (size_t)4 * READ_PIECE);
    }
    sr_bytes_free(&skipped);
    return read;
}

static bool read_stream(sr_source *source, uint64_t offset, char *to, size_t size, size_t *got, sr_error *error) {
    size_t held = offset < source->head.size ? sr_min(size, source->head.size - offset) : 0, count;
    if (held)
        sr_parallel_copy(to, (char *)source->head.data + offset, held);
    *got = held;
    if (held == size)
        return true;
    if ((offset + held < source->position && !start_again(source, error)) || !skip_to(source, offset + held, error) ||
        !pull(source, to + held, size - held, &count, error))
        return false;
    *got += count;
    return true;
}

static void read_spool(const sr_source *source, uint64_t offset, void *to, size_t size) {
    sr_parallel_copy(to, source->map + offset, size);
    sr_spool_evict(&source->spool, offset, offset + size);
}

bool sr_source_read(sr_source *source, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error) {
    if (!sr_source_is_random(source))
        return read_stream(source, offset, to, size, got, error);
    *got = offset < source->size ? sr_min(size, source->size - offset) : 0;
    if (source->is_checked) {
        offset += source->start;
        source = source->parent;
    }
    if (source->is_file)
        return read_file(source, offset, to, *got, error);
    if (*got)
        read_spool(source, offset, to, *got);
    return true;
}

bool sr_source_measure(sr_source *source, uint64_t most, uint64_t *size, sr_error *error) {
    bool random = sr_source_is_random(source);
    if (!random && !skip_to(source, most + (most != SR_UNKNOWN), error))
        return false;
    *size = random ? source->size : source->position;
    return true;
}

bool sr_source_check_size(const sr_source *source, uint64_t size, sr_error *error) {
    if (source->promised == SR_UNKNOWN || size == source->promised)
        return true;
    if (size > source->promised)
        return SR_FAIL(error, "%s: more data follows byte %" PRIu64 ", where it should end; check how it was written",
                       source->name, source->promised);
    return SR_FAIL(error, "%s: it is cut short, at byte %" PRIu64 " of %" PRIu64 "; fetch or write it again",
                   source->name, size, source->promised);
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
    if (!sr_source_wake(source, error))
        return NULL;
    void *map = mmap(NULL, source->start + source->size, PROT_READ, MAP_SHARED, source->fd, 0);
    if (map == MAP_FAILED) {
        sr_error_from_errno(error, source->name);
        return NULL;
    }
    return source->map = (const uint8_t *)map + source->start;
}

static const uint8_t *map_slice(sr_source *source, sr_error *error) {
    if (!source->is_checked && !skip_to(source, SR_UNKNOWN, error))
        return NULL;
    source->is_checked = true;
    sr_source *whole = source->parent;
    const uint8_t *map = whole->map ? whole->map : map_file(whole, error);
    return map ? map + source->start : NULL;
}

static const uint8_t *map_stream(sr_source *source, sr_error *error) {
    sr_bytes piece = {0};
    bool copied = sr_bytes_reserve(&piece, READ_PIECE, error);
    for (size_t got = READ_PIECE; copied && got == READ_PIECE;)
        copied = read_stream(source, source->spool.size, piece.data, READ_PIECE, &got, error) &&
                 sr_spool_write(&source->spool, piece.data, got, error);
    sr_bytes_free(&piece);
    if (!copied)
        return NULL;
    sr_source_rewind(source);
    source->size = source->spool.size;
    return source->map = sr_spool_map(&source->spool, error);
}

const uint8_t *sr_source_map(sr_source *source, sr_error *error) {
    if (source->map)
        return source->map;
    return source->is_file    ? map_file(source, error)
           : source->is_slice ? map_slice(source, error)
                              : map_stream(source, error);
}
