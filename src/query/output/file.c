#include "query/output/file.h"
#include "base/common.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/tuning.h"
#include "query/output/atomic_file.h"
#include "query/output/compressor.h"

/* Where bytes go. Files that write the same bytes may share one, and whichever is ahead sends them. */
typedef struct {
    sr_place place;
    off_t start; /* where its first byte lies, or -1 if it cannot be written out of order */
    bool is_terminal;
    uint64_t sent;
    int failure; /* the errno of a write, after which nobody knows what it has had */
    unsigned users;
} outlet;

struct sr_file {
    const char *name;
    outlet *outlet;
    sr_compressor *compressor;
    uint64_t size;
    uint64_t passed; /* bytes that have left it */
    sr_bytes buffer;
};

static void (*terminal_hook)(void);
static outlet *latest, *kept_for_rerun;
static bool has_sent;

void sr_rerun_output(void) {
    if (!latest || latest->place.replaces || kept_for_rerun)
        return;
    kept_for_rerun = latest;
    latest->users++;
}

bool sr_output_has_begun(void) {
    return has_sent;
}

void sr_before_terminal(void (*hook)(void)) {
    terminal_hook = hook;
}

/* NULL is standard output. */
static bool open_outlet(sr_file *file, const char *path, sr_error *error) {
    struct stat status;
    outlet *self = latest = file->outlet = sr_new(1, sizeof *self, error);
    if (!self)
        return false;
    self->users = 1;
    if (!sr_place_open(&self->place, path) || fstat(self->place.fd, &status) != 0) {
        sr_error_from_errno(error, "cannot write here");
        return SR_FAIL_IN(error, "%s", file->name);
    }
    int fd = self->place.fd;
    self->is_terminal = S_ISCHR(status.st_mode) && isatty(fd);
    self->start = S_ISREG(status.st_mode) && !(fcntl(fd, F_GETFL) & O_APPEND) ? lseek(fd, 0, SEEK_CUR) : -1;
    return true;
}

static void leave_outlet(outlet *self) {
    if (!self || --self->users)
        return;
    latest = latest == self ? NULL : latest;
    sr_place_close(&self->place);
    free(self);
}

sr_file *sr_file_open(const char *path, sr_error *error) {
    sr_file *file = sr_new(1, sizeof *file, error);
    bool standard = !path || strcmp(path, "-") == 0;
    if (!file)
        return NULL;
    file->name = standard ? "standard output" : path;
    file->outlet = kept_for_rerun;
    kept_for_rerun = NULL;
    if (file->outlet || open_outlet(file, standard ? NULL : path, error))
        return file;
    sr_file_close(file);
    return NULL;
}

const char *sr_file_name(const sr_file *file) {
    return file->name;
}

bool sr_file_is_terminal(const sr_file *file) {
    return file->outlet->is_terminal;
}

uint64_t sr_file_size(const sr_file *file) {
    return file->size;
}

static bool send_bytes(void *context, const void *data, size_t size, sr_error *error) {
    sr_file *file = context;
    outlet *to = file->outlet;
    size_t skipped = sr_min(size, to->sent - file->passed);
    file->passed += size;
    to->sent += size - skipped;
    has_sent |= size > 0;
    if (to->is_terminal && terminal_hook)
        terminal_hook();
    if (!to->failure && size > skipped && !sr_write_all(to->place.fd, (const char *)data + skipped, size - skipped))
        to->failure = errno;
    errno = to->failure;
    return !to->failure || SR_FAIL_ERRNO(error, file->name);
}

bool sr_file_compress(sr_file *file, sr_error *error) {
    file->compressor = sr_compressor_new(send_bytes, file, error);
    return file->compressor != NULL;
}

bool sr_file_flush(sr_file *file, sr_error *error) {
    size_t size = file->buffer.size;
    file->buffer.size = 0;
    return send_bytes(file, file->buffer.data, size, error);
}

bool sr_file_write(sr_file *file, const void *data, size_t size, sr_error *error) {
    file->size += size;
    if (file->compressor)
        return sr_compressor_write(file->compressor, data, size, error);
    if (file->buffer.size + size > SR_OUTPUT_BUFFER && !sr_file_flush(file, error))
        return false;
    return size > SR_OUTPUT_BUFFER ? send_bytes(file, data, size, error)
                                   : sr_bytes_append(&file->buffer, data, size, error);
}

bool sr_file_print(sr_file *file, sr_error *error, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return SR_FAIL_ERRNO(error, file->name);
    bool written = sr_file_write(file, text, (size_t)length, error);
    free(text);
    return written;
}

bool sr_file_can_patch(const sr_file *file) {
    return file->outlet->start >= 0 && !file->compressor;
}

bool sr_file_patch(sr_file *file, uint64_t offset, const void *data, size_t size, sr_error *error) {
    const outlet *to = file->outlet;
    if (offset >= to->sent) {
        memcpy(file->buffer.data + (offset - file->passed), data, size);
        return true;
    }
    if (!sr_file_flush(file, error))
        return false;
    errno = ENOSPC; /* what a short write means */
    return pwrite(to->place.fd, data, size, to->start + (off_t)offset) == (ssize_t)size ||
           SR_FAIL_ERRNO(error, file->name);
}

bool sr_file_commit(sr_file *file, sr_error *error) {
    return (file->compressor ? sr_compressor_finish(file->compressor, error) : sr_file_flush(file, error)) &&
           (sr_place_commit(&file->outlet->place) || SR_FAIL_ERRNO(error, file->name));
}

void sr_file_close(sr_file *file) {
    if (!file)
        return;
    leave_outlet(file->outlet);
    sr_compressor_free(file->compressor);
    sr_bytes_free(&file->buffer);
    free(file);
}
