#include "output/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/spool.h"

struct sr_file {
    const char *name;
    char *temporary;
    int fd;
    size_t used;
    char buffer[1 << 16];
};

sr_file *sr_file_open(const char *path, sr_error *error) {
    sr_file *file = sr_new(1, sizeof *file, error);
    bool standard = !path || strcmp(path, "-") == 0;
    struct stat status;
    if (!file)
        return NULL;
    file->name = standard ? "standard output" : path;
    if (standard)
        file->fd = dup(STDOUT_FILENO);
    else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        file->fd = open(path, O_WRONLY | O_CLOEXEC);
    else if ((file->temporary = sr_format(error, "%s.%d.part", path, (int)getpid())))
        file->fd = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    else
        file->fd = -1;
    if (file->fd >= 0)
        return file;
    sr_error_from_errno(error, file->name);
    free(file->temporary);
    free(file);
    return NULL;
}

bool sr_file_is_terminal(const sr_file *file) {
    return isatty(file->fd);
}

static bool flush(sr_file *file, sr_error *error) {
    size_t used = file->used;
    file->used = 0;
    return sr_write_all(file->fd, file->buffer, used) || SR_FAIL_ERRNO(error, file->name);
}

bool sr_file_write(sr_file *file, const void *data, size_t size, sr_error *error) {
    if (size > sizeof file->buffer - file->used && !flush(file, error))
        return false;
    if (size > sizeof file->buffer)
        return sr_write_all(file->fd, data, size) || SR_FAIL_ERRNO(error, file->name);
    memcpy(file->buffer + file->used, data, size);
    file->used += size;
    return true;
}

bool sr_file_commit(sr_file *file, sr_error *error) {
    if (!flush(file, error))
        return false;
    if (file->temporary && rename(file->temporary, file->name) != 0)
        return SR_FAIL_ERRNO(error, file->name);
    free(file->temporary);
    file->temporary = NULL;
    return true;
}

void sr_file_close(sr_file *file) {
    if (!file)
        return;
    close(file->fd);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file);
}
