/* The descriptor of a regular file that is read. Only some stay open, well below the process's limit: one that no
 * thread holds is closed when others need its place, and is opened again by its path. So no order of reading runs out.
 */
#ifndef SR_DATA_IO_DESCRIPTOR_H
#define SR_DATA_IO_DESCRIPTOR_H

#include <sys/queue.h>
#include <sys/stat.h>

#include "base/common.h"
#include "base/error.h"

typedef struct sr_descriptor {
    const char *path; /* NULL if it has none, and so stays open until it is freed */
    int fd;           /* -1 while it is closed */
    unsigned holders;
    uint64_t inode, modified, size; /* when it was first opened */
    TAILQ_ENTRY(sr_descriptor) idle;
} sr_descriptor;

/* Takes over `fd`. The path must outlive it. */
void sr_descriptor_start(sr_descriptor *descriptor, const char *path, int fd, const struct stat *status);
/* Until it is let go, `fd` is open on the same file as at first. Any thread may call these two. */
bool sr_descriptor_hold(sr_descriptor *descriptor, sr_error *error);
void sr_descriptor_let_go(sr_descriptor *descriptor);
bool sr_descriptor_has_shrunk(const sr_descriptor *descriptor);
/* Closes it, if it can be opened again. */
void sr_descriptor_suspend(sr_descriptor *descriptor);
void sr_descriptor_free(sr_descriptor *descriptor);

bool sr_fail_shrank(const char *name, sr_error *error);

#endif
