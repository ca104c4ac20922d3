#include "data/io/file_source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/tuning.h"
#include "data/io/descriptor.h"
#include "data/io/pipe_source.h"
#include "data/io/spool.h"

typedef struct {
    sr_source source;
    sr_descriptor file;
    uint64_t start;   /* of the source, in the file */
    uint8_t *mapping; /* of the whole file */
    sr_spool copy;    /* instead, if its file system maps nothing */
    bool is_awake;    /* it has been read or mapped since it last went to rest */
    bool was_short;   /* when it did */
} file_source;

static bool hold(file_source *self, sr_error *error) {
    __atomic_store_n(&self->is_awake, true, __ATOMIC_RELAXED);
    return sr_descriptor_hold(&self->file, error);
}

static bool resume(sr_source *source, sr_error *error) {
    file_source *self = (file_source *)source;
    if (!hold(self, error))
        return false;
    sr_descriptor_let_go(&self->file);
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
    file_source *self = (file_source *)source;
    if (!hold(self, error))
        return false;
    *got = offset < source->size ? sr_min(size, source->size - offset) : 0;
    file_read job = {to, self->start + offset, *got, self->file.fd, 0};
    sr_parallel(sr_divide_up(*got, SR_READ_PIECE), read_piece, &job);
    sr_descriptor_let_go(&self->file);
    if (job.failure < 0)
        return sr_fail_shrank(source->name, error);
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
    if (self->mapping)
        return self->mapping + self->start;
    if (!hold(self, error))
        return NULL;
    self->mapping = sr_map_for_reading(self->file.fd, self->start + source->size);
    bool maps_nothing = !self->mapping && errno == ENODEV;
    if (!self->mapping)
        sr_error_from_errno(error, source->name);
    sr_descriptor_let_go(&self->file);
    return self->mapping ? self->mapping + self->start : maps_nothing ? copy_file(self, error) : NULL;
}

static bool is_short(const file_source *self) {
    return self->was_short || (self->is_awake && sr_descriptor_has_shrunk(&self->file));
}

bool sr_check_files(const sr_sources *sources, sr_error *error) {
    for (size_t i = 0; i < sources->count; i++)
        if (sr_file_source_start(sources->at[i]) != SR_UNKNOWN && is_short((const file_source *)sources->at[i]))
            return sr_fail_shrank(sources->at[i]->name, error);
    return true;
}

static void suspend_file(sr_source *source) {
    file_source *self = (file_source *)source;
    self->was_short = is_short(self);
    self->is_awake = false;
    sr_spool_free(&self->copy);
    if (self->mapping)
        munmap(self->mapping, self->start + source->size);
    self->mapping = NULL;
    sr_descriptor_suspend(&self->file);
}

static void free_file(sr_source *source) {
    suspend_file(source);
    sr_descriptor_free(&((file_source *)source)->file);
}

static bool is_random(const sr_source *source) {
    (void)source;
    return true;
}

static const sr_source_kind file_kind = {is_random, read_file, map_file, suspend_file, free_file, .resume = resume};

static sr_source *source_of_file(const char *name, int fd, bool has_path, const struct stat *status, sr_error *error) {
    file_source *self = sr_source_new(&file_kind, sizeof *self, name, error);
    if (!self)
        return NULL;
    self->start = sr_min((uint64_t)lseek(fd, 0, SEEK_CUR), (uint64_t)status->st_size);
    sr_descriptor_start(&self->file, has_path ? self->source.name : NULL, fd, status);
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
        source = source_of_file(name, fd, !standard, &status, error);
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
    return source->kind == &file_kind && ((const file_source *)source)->file.path;
}
