#include "data/io/pipe_source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/tuning.h"
#include "data/io/stream_source.h"

typedef struct {
    sr_stream stream;
    const char *name;
    int fd;
} pipe_stream;

static bool read_pipe(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    const pipe_stream *self = (pipe_stream *)stream;
    ssize_t count;
    while ((count = read(self->fd, to, size)) < 0)
        if (errno == EAGAIN) /* whoever made the pipe left it non-blocking */
            poll(&(struct pollfd){.fd = self->fd, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
            return SR_FAIL_ERRNO(error, self->name);
    *got = (size_t)count;
    return true;
}

static void close_pipe(sr_stream *stream) {
    close(((pipe_stream *)stream)->fd);
    free(stream);
}

sr_source *sr_source_of_pipe(const char *name, int fd, sr_error *error) {
    pipe_stream *self = sr_new(1, sizeof *self, error);
    sr_stream_source *source = self ? sr_source_new(&sr_stream_kind, sizeof *source, name, error) : NULL;
    if (!source) {
        free(self);
        return NULL;
    }
    fcntl(fd, F_SETPIPE_SZ, SR_PIPE_BYTES); /* fewer resume-ups, if it is a pipe and the system allows */
    *self = (pipe_stream){{.read = read_pipe, .close = close_pipe}, source->source.name, fd};
    source->stream = &self->stream;
    source->source.once = true;
    return &source->source;
}
