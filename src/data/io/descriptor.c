#include "data/io/descriptor.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

/* The rest of the limit is left to pipes, spools, outputs, and the files that libraries open. */
enum { SHARE_OF_LIMIT = 4 };

/* Those that have a path and are open, but not held; the longest unused first. The lock also covers every `fd`. */
static TAILQ_HEAD(, sr_descriptor) idle = TAILQ_HEAD_INITIALIZER(idle);
static uint64_t idle_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t most_idle(void) {
    static uint64_t most;
    struct rlimit limit;
    if (!most && getrlimit(RLIMIT_NOFILE, &limit) == 0)
        most = limit.rlim_cur / SHARE_OF_LIMIT;
    return most;
}

static bool is_idle(const sr_descriptor *self) {
    return self->path && self->fd >= 0 && !self->holders;
}

static void leave_idle(sr_descriptor *self) {
    TAILQ_REMOVE(&idle, self, idle);
    idle_count--;
}

static void close_idle(sr_descriptor *self) {
    leave_idle(self);
    close(self->fd);
    self->fd = -1;
}

static uint64_t modified_at(const struct stat *status) {
    return (uint64_t)status->st_mtim.tv_sec * 1000000000U + (uint64_t)status->st_mtim.tv_nsec;
}

/* A file that grows keeps its inode, and one on a file system whose inode numbers do not last keeps its time. */
static bool is_same_file(const sr_descriptor *self, const struct stat *status) {
    return status->st_ino == self->inode || modified_at(status) == self->modified;
}

bool sr_fail_shrank(const char *name, sr_error *error) {
    return SR_FAIL(error, "%s: the file shrank while it was being read; run again once it is complete", name);
}

static bool check_reopened(const sr_descriptor *self, int fd, sr_error *error) {
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return SR_FAIL_ERRNO(error, self->path);
    if (!is_same_file(self, &status))
        return SR_FAIL(error, "%s: the file was replaced while it was being read; run again", self->path);
    return (uint64_t)status.st_size >= self->size || sr_fail_shrank(self->path, error);
}

static void reopen(sr_descriptor *self, sr_error *error) {
    int fd = open(self->path, O_RDONLY | O_CLOEXEC);
    if (check_reopened(self, fd, error))
        self->fd = fd;
    else if (fd >= 0)
        close(fd);
}

void sr_descriptor_start(sr_descriptor *self, const char *path, int fd, const struct stat *status) {
    *self = (sr_descriptor){path, fd, 1, status->st_ino, modified_at(status), .size = (uint64_t)status->st_size};
    sr_descriptor_let_go(self);
}

bool sr_descriptor_hold(sr_descriptor *self, sr_error *error) {
    pthread_mutex_lock(&lock);
    if (is_idle(self))
        leave_idle(self);
    else if (self->fd < 0)
        reopen(self, error);
    bool is_open = self->fd >= 0;
    self->holders += is_open;
    pthread_mutex_unlock(&lock);
    return is_open;
}

void sr_descriptor_let_go(sr_descriptor *self) {
    pthread_mutex_lock(&lock);
    self->holders--;
    if (is_idle(self)) {
        TAILQ_INSERT_TAIL(&idle, self, idle);
        if (++idle_count > most_idle())
            close_idle(TAILQ_FIRST(&idle));
    }
    pthread_mutex_unlock(&lock);
}

bool sr_descriptor_has_shrunk(const sr_descriptor *self) {
    struct stat status;
    pthread_mutex_lock(&lock);
    bool is_seen = self->fd >= 0 ? fstat(self->fd, &status) == 0 : stat(self->path, &status) == 0;
    pthread_mutex_unlock(&lock);
    return is_seen && is_same_file(self, &status) && (uint64_t)status.st_size < self->size;
}

void sr_descriptor_suspend(sr_descriptor *self) {
    pthread_mutex_lock(&lock);
    if (is_idle(self))
        close_idle(self);
    pthread_mutex_unlock(&lock);
}

void sr_descriptor_free(sr_descriptor *self) {
    sr_descriptor_suspend(self);
    if (!self->path)
        close(self->fd);
}
