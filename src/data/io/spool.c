#include "data/io/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/tuning.h"

static uint64_t on_heap;

static bool stays_on_heap(sr_spool *spool) {
    if (!spool->is_held && spool->size > SR_TINY_SPOOL && __atomic_load_n(&on_heap, __ATOMIC_RELAXED) > SR_SPOOL_HEAP)
        return false;
    __atomic_fetch_add(&on_heap, spool->is_held ? 0 : spool->size, __ATOMIC_RELAXED);
    return spool->is_held = true;
}

bool sr_write_all(int fd, const void *data, size_t size) {
    for (const char *next = data; size;) {
        ssize_t written = write(fd, next, size);
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return false;
        next += written > 0 ? written : 0;
        size -= written > 0 ? (size_t)written : 0;
    }
    return true;
}

/* A FUSE mount with direct I/O refuses a shared map, since it cannot keep one coherent. */
void *sr_map_for_reading(int fd, size_t size) {
    void *mapping = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED && errno == ENODEV)
        mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    return mapping == MAP_FAILED ? NULL : mapping;
}

static const char *folder(void) {
    const char *name = getenv("TMPDIR");
    return name && *name ? name : "/tmp";
}

bool sr_fail_temporary(sr_error *error) {
    sr_error_from_errno(error, "cannot keep a temporary file here (set TMPDIR)");
    return SR_FAIL_IN(error, "%s", folder());
}

static int open_unlinked(void) {
    char path[4096];
    int fd = open(folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0)
        return fd;
    snprintf(path, sizeof path, "%s/splitred.XXXXXX", folder());
    fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

int sr_temporary_file(sr_error *error) {
    int fd = open_unlinked();
    if (fd < 0)
        sr_fail_temporary(error);
    return fd;
}

static bool flush(sr_spool *spool, sr_error *error) {
    if (!spool->has_file) {
        spool->fd = open_unlinked();
        spool->has_file = spool->fd >= 0;
    }
    if (!spool->has_file || !sr_write_all(spool->fd, spool->buffer.data, spool->buffer.size))
        return sr_fail_temporary(error);
    spool->buffer.size = 0;
    return true;
}

bool sr_spool_write(sr_spool *spool, const void *data, size_t size, sr_error *error) {
    spool->size += size;
    if (spool->buffer.size + size > SR_SPOOL_BUFFER && !flush(spool, error))
        return false;
    if (size > SR_SPOOL_BUFFER)
        return sr_write_all(spool->fd, data, size) || sr_fail_temporary(error);
    return sr_bytes_append(&spool->buffer, data, size, error);
}

const void *sr_spool_map(sr_spool *spool, sr_error *error) {
    if (spool->mapping)
        return spool->mapping;
    if (!spool->has_file && stays_on_heap(spool))
        return sr_bytes_reserve(&spool->buffer, 0, error) ? spool->buffer.data : NULL;
    if (!flush(spool, error))
        return NULL;
    void *mapping = sr_map_for_reading(spool->fd, spool->size);
    if (!mapping) {
        sr_fail_temporary(error);
        return NULL;
    }
    close(spool->fd);
    spool->has_file = false;
    sr_bytes_free(&spool->buffer);
    return spool->mapping = mapping;
}

void sr_spool_evict(const sr_spool *spool, uint64_t first, uint64_t end) {
    first -= first % SR_SPOOL_EVICTION;
    end -= end % SR_SPOOL_EVICTION;
    if (spool->mapping && first < end)
        madvise((char *)spool->mapping + first, end - first, MADV_DONTNEED);
}

bool sr_spool_pour(sr_spool *spool, sr_byte_taker *take, void *context, sr_error *error) {
    const char *data = sr_spool_map(spool, error);
    for (uint64_t first = 0, end; data && first < spool->size; first = end) {
        end = spool->size - first > SR_SPOOL_EVICTION ? first + SR_SPOOL_EVICTION : spool->size;
        if (!take(context, data + first, end - first, error))
            return false;
        sr_spool_evict(spool, first, end);
    }
    return data != NULL;
}

void sr_spool_free(sr_spool *spool) {
    if (spool->is_held)
        __atomic_fetch_sub(&on_heap, spool->size, __ATOMIC_RELAXED);
    if (spool->mapping)
        munmap(spool->mapping, spool->size);
    if (spool->has_file)
        close(spool->fd);
    sr_bytes_free(&spool->buffer);
    *spool = (sr_spool){0};
}
