#include "io/file_source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/tuning.h"
#include "io/pipe_source.h"
#include "io/spool.h"

typedef struct {
    sr_source source;
    int fd;                   /* -1 while it rests */
    bool keeps_fd;            /* it has no name to be opened by */
    uint64_t start;           /* of the source, in the file */
    uint64_t inode, modified; /* when it was first opened */
    uint8_t *mapping;         /* of the whole file */
    sr_spool copy;            /* instead, if its file system maps nothing */
    bool was_short;           /* when it last went to rest */
} file_source;

static uint64_t modified_at(const struct stat *status) {
    return (uint64_t)status->st_mtim.tv_sec * 1000000000U + (uint64_t)status->st_mtim.tv_nsec;
}

static bool shrank(const sr_source *source, sr_error *error) {
    return SR_FAIL(error, "%s: the file shrank while it was being read; run again once it is complete", source->name);
}

/* A file that grows keeps its inode, and one on a file system whose inode numbers do not last keeps its time. */
static bool is_same_file(const file_source *self, int fd, sr_error *error) {
    const sr_source *source = &self->source;
    struct stat status;
    if (fstat(fd, &status) != 0)
        return SR_FAIL_ERRNO(error, source->name);
    if (status.st_ino != self->inode && modified_at(&status) != self->modified)
        return SR_FAIL(error, "%s: the file was replaced while it was being read; run again", source->name);
    return (uint64_t)status.st_size >= self->start + source->size || shrank(source, error);
}

static bool wake(sr_source *source, sr_error *error) {
    file_source *self = (file_source *)source;
    if (self->fd >= 0)
        return true;
    int fd = open(source->name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return SR_FAIL_ERRNO(error, source->name);
    if (!is_same_file(self, fd, error)) {
        close(fd);
        return false;
    }
    self->fd = fd;
    return true;
}

typedef struct {
    char *to;
    uint64_t offset, size;
    int fd, failure; /* an errno, or -1 for an early end */
} file_read;

static void read_piece(void *context, uint64_t index) {
    file_read *job = context;
    for (uint64_t at = index * SR_READ_PIECE, end = sr_min(job->size, at + SR_READ_PIECE); at < end;) {
        ssize_t count = pread(job->fd, job->to + at, end - at, (off_t)(job->offset + at));
        if (count == 0 || (count < 0 && errno != EINTR)) {
            __atomic_store_n(&job->failure, count ? errno : -1, __ATOMIC_RELAXED);
            return;
        }
        at += count > 0 ? (uint64_t)count : 0;
    }
}

static bool read_file(sr_source *source, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error) {
    const file_source *self = (file_source *)source;
    if (!wake(source, error))
        return false;
    *got = offset < source->size ? sr_min(size, source->size - offset) : 0;
    file_read job = {to, self->start + offset, *got, self->fd, 0};
    sr_parallel(sr_divide_up(*got, SR_READ_PIECE), read_piece, &job);
    if (job.failure < 0)
        return shrank(source, error);
    errno = job.failure;
    return job.failure == 0 || SR_FAIL_ERRNO(error, source->name);
}

static const uint8_t *copy_file(file_source *self, sr_error *error) {
    sr_bytes piece = {0};
    bool copied = sr_bytes_reserve(&piece, SR_READ_PIECE, error);
    while (copied && self->copy.size < self->source.size)
        copied = read_file(&self->source, self->copy.size, piece.data, SR_READ_PIECE, &piece.size, error) &&
                 sr_spool_write(&self->copy, piece.data, piece.size, error);
    sr_bytes_free(&piece);
    return copied ? sr_spool_map(&self->copy, error) : NULL;
}

static const uint8_t *map_file(sr_source *source, sr_error *error) {
    file_source *self = (file_source *)source;
    if (self->copy.size && self->copy.size == source->size)
        return sr_spool_map(&self->copy, error);
    if (!wake(source, error))
        return NULL;
    if (self->mapping || (self->mapping = sr_map_for_reading(self->fd, self->start + source->size)))
        return self->mapping + self->start;
    if (errno == ENODEV)
        return copy_file(self, error);
    sr_error_from_errno(error, source->name);
    return NULL;
}

static bool is_short(const file_source *self) {
    struct stat status;
    return self->was_short || (self->fd >= 0 && fstat(self->fd, &status) == 0 &&
                               (uint64_t)status.st_size < self->start + self->source.size);
}

bool sr_check_files(const sr_sources *sources, sr_error *error) {
    for (size_t i = 0; i < sources->count; i++)
        if (sr_file_source_start(sources->at[i]) != SR_UNKNOWN && is_short((const file_source *)sources->at[i]))
            return shrank(sources->at[i], error);
    return true;
}

static void rest_file(sr_source *source) {
    file_source *self = (file_source *)source;
    self->was_short = is_short(self);
    sr_spool_free(&self->copy);
    if (self->mapping)
        munmap(self->mapping, self->start + source->size);
    self->mapping = NULL;
    if (self->fd >= 0 && !self->keeps_fd) {
        close(self->fd);
        self->fd = -1;
    }
}

static void free_file(sr_source *source) {
    ((file_source *)source)->keeps_fd = false;
    rest_file(source);
}

static bool is_random(const sr_source *source) {
    (void)source;
    return true;
}

static const sr_source_kind file_kind = {is_random, read_file, map_file, rest_file, free_file, .wake = wake};

static sr_source *source_of_file(const char *name, int fd, bool keeps_fd, const struct stat *status, sr_error *error) {
    file_source *self = sr_source_new(&file_kind, sizeof *self, name, error);
    if (!self)
        return NULL;
    self->fd = fd;
    self->keeps_fd = keeps_fd;
    self->start = sr_min((uint64_t)lseek(fd, 0, SEEK_CUR), (uint64_t)status->st_size);
    self->inode = status->st_ino;
    self->modified = modified_at(status);
    self->source.size = (uint64_t)status->st_size - self->start;
    return &self->source;
}

/* Files in /proc claim to be empty, and those in /sys to fill a page. They take no blocks. */
static bool has_true_size(int fd, const struct stat *status) {
    char last;
    return S_ISREG(status->st_mode) && status->st_size > 0 &&
           (status->st_blocks || pread(fd, &last, 1, status->st_size - 1) == 1);
}

sr_source *sr_source_of_path(const char *path, sr_error *error) {
    bool standard = strcmp(path, "-") == 0;
    const char *name = standard ? "standard input" : path;
    int fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    sr_source *source = NULL;
    if (fd < 0 || fstat(fd, &status) != 0)
        sr_error_from_errno(error, name);
    else if (has_true_size(fd, &status))
        source = source_of_file(name, fd, standard, &status, error);
    else
        source = sr_source_of_pipe(name, fd, error);
    if (!source && fd >= 0)
        close(fd);
    return source;
}

uint64_t sr_file_source_start(const sr_source *source) {
    return source->kind == &file_kind ? ((const file_source *)source)->start : SR_UNKNOWN;
}

bool sr_source_reopens(const sr_source *source) {
    return source->kind == &file_kind && !((const file_source *)source)->keeps_fd;
}
