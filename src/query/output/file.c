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

struct sr_file {
    const char *name;
    sr_compressor *compressor;
    bool is_terminal;
    off_t start; /* where its first byte lies, or -1 if it cannot be written out of order */
    uint64_t size;
    uint64_t sent, repeated; /* bytes that have left it; how many of the next ones have left it already */
    sr_bytes buffer;
    sr_place place;
};

static void (*terminal_hook)(void);
static struct {
    bool is_due, has_sent;
    sr_file *file;
} rerun;

void sr_rerun_output(void) {
    rerun.is_due = true;
}

bool sr_output_has_begun(void) {
    return rerun.has_sent;
}

static sr_file *resume(void) {
    sr_file *file = rerun.file;
    rerun.file = NULL;
    sr_compressor_free(file->compressor);
    file->compressor = NULL;
    file->size = file->buffer.size = 0;
    file->repeated = file->sent;
    return file;
}

void sr_before_terminal(void (*hook)(void)) {
    terminal_hook = hook;
}

sr_file *sr_file_open(const char *path, sr_error *error) {
    rerun.is_due = false;
    if (rerun.file)
        return resume();
    sr_file *file = sr_new(1, sizeof *file, error);
    bool standard = !path || strcmp(path, "-") == 0;
    struct stat status;
    if (!file)
        return NULL;
    file->name = standard ? "standard output" : path;
    if (!sr_place_open(&file->place, standard ? NULL : path) || fstat(file->place.fd, &status) != 0) {
        sr_error_from_errno(error, "cannot write here");
        sr_error_prefix(error, "%s", file->name);
        sr_file_close(file);
        return NULL;
    }
    int fd = file->place.fd;
    file->is_terminal = S_ISCHR(status.st_mode) && isatty(fd);
    file->start = S_ISREG(status.st_mode) && !(fcntl(fd, F_GETFL) & O_APPEND) ? lseek(fd, 0, SEEK_CUR) : -1;
    return file;
}

const char *sr_file_name(const sr_file *file) {
    return file->name;
}

bool sr_file_is_terminal(const sr_file *file) {
    return file->is_terminal;
}

uint64_t sr_file_size(const sr_file *file) {
    return file->size;
}

static bool send_bytes(void *context, const void *data, size_t size, sr_error *error) {
    sr_file *file = context;
    size_t skipped = sr_min(size, file->repeated);
    file->repeated -= skipped;
    file->sent += size - skipped;
    rerun.has_sent |= size > 0;
    if (file->is_terminal && terminal_hook)
        terminal_hook();
    return size == skipped || sr_write_all(file->place.fd, (const char *)data + skipped, size - skipped) ||
           SR_FAIL_ERRNO(error, file->name);
}

bool sr_file_compress(sr_file *file, sr_error *error) {
    file->start = -1;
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
    return file->start >= 0;
}

bool sr_file_patch(sr_file *file, uint64_t offset, const void *data, size_t size, sr_error *error) {
    uint64_t sent = file->size - file->buffer.size;
    if (offset >= sent) {
        memcpy(file->buffer.data + (offset - sent), data, size);
        return true;
    }
    if (!sr_file_flush(file, error))
        return false;
    errno = ENOSPC; /* what a short write means */
    return pwrite(file->place.fd, data, size, file->start + (off_t)offset) == (ssize_t)size ||
           SR_FAIL_ERRNO(error, file->name);
}

bool sr_file_commit(sr_file *file, sr_error *error) {
    return (file->compressor ? sr_compressor_finish(file->compressor, error) : sr_file_flush(file, error)) &&
           (sr_place_commit(&file->place) || SR_FAIL_ERRNO(error, file->name));
}

void sr_file_close(sr_file *file) {
    if (!file)
        return;
    if (rerun.is_due && !file->place.replaces) {
        rerun.is_due = false;
        rerun.file = file;
        return;
    }
    sr_place_close(&file->place);
    sr_compressor_free(file->compressor);
    sr_bytes_free(&file->buffer);
    free(file);
}
