#include "query/output/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/system.h"

enum { MOST_DRAFTS = 4, MOST_LINKS = 40 };

static _Atomic(const char *) drafts[MOST_DRAFTS];

static bool fail_with(int cause) {
    errno = cause;
    return false;
}

static bool swap_listed(const char *old, const char *new) {
    for (int i = 0; i < MOST_DRAFTS; i++) {
        const char *expected = old;
        if (atomic_compare_exchange_strong(&drafts[i], &expected, new))
            return true;
    }
    return false;
}

void sr_remove_drafts(void) {
    for (int i = 0; i < MOST_DRAFTS; i++) {
        const char *draft = drafts[i];
        if (draft)
            unlink(draft);
    }
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The path of `name` in the folder of `path`. */
static bool beside(char to[PATH_MAX], const char *path, const char *name) {
    int folder = name[0] == '/' ? 0 : (int)(base_name(path) - path);
    return snprintf(to, PATH_MAX, "%.*s%s", folder, path, name) < PATH_MAX || fail_with(ENAMETOOLONG);
}

static bool is_in_proc(const char *path) {
    char folder[PATH_MAX];
    struct statfs system;
    return beside(folder, path, ".") && statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* A link in /proc is not followed: it stands for an open descriptor, not for the path that it shows. */
static bool follow_links(char target[PATH_MAX], const char *path, bool *is_descriptor) {
    char link[PATH_MAX], next[PATH_MAX];
    if (!beside(target, "", path))
        return false;
    for (int links = 0; links < MOST_LINKS; links++) {
        ssize_t length = readlink(target, link, sizeof link - 1);
        *is_descriptor = length >= 0 && is_in_proc(target);
        if (length < 0 || *is_descriptor)
            return true;
        link[length] = '\0';
        if (!beside(next, target, link))
            return false;
        memcpy(target, next, strlen(next) + 1);
    }
    return fail_with(ELOOP);
}

/* One of this process's own descriptors is shared, so that it keeps its position and `>>` still appends. */
static int open_descriptor(const char *link, const struct stat *wanted) {
    int fd = (int)strtol(base_name(link), NULL, 10);
    struct stat own;
    if (fstat(fd, &own) == 0 && own.st_dev == wanted->st_dev && own.st_ino == wanted->st_ino)
        return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return open(link, O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC);
}

/* Gives the draft the old file's list, or takes away one that it got from its folder. */
static bool copy_acl(int fd, const char *old, const char *name) {
    char list[XATTR_SIZE_MAX];
    ssize_t size = getxattr(old, name, list, sizeof list);
    if (size >= 0)
        return fsetxattr(fd, name, list, (size_t)size, 0) == 0;
    return errno == ENOTSUP || (errno == ENODATA && (fremovexattr(fd, name) == 0 || errno == ENODATA));
}

static bool has_acl(const char *path, const char *name) {
    return getxattr(path, name, NULL, 0) >= 0;
}

/* The draft starts as its owner's alone, and opens only as far as it can be shown that the old file did. In another
 * group, members of either may have had the old group's rights or everyone's, so they get what both had. Only root may
 * give a file away, and some file systems have no modes, so a failure here is none of the command. */
static void inherit(int fd, const char *path, const struct stat *old) {
    static const char posix_acl[] = "system.posix_acl_access", nfs_acl[] = "system.nfs4_acl";
    struct stat own;
    bool same_group = fchown(fd, old->st_uid, old->st_gid) == 0 || fchown(fd, (uid_t)-1, old->st_gid) == 0 ||
                      (fstat(fd, &own) == 0 && own.st_gid == old->st_gid);
    mode_t mode = old->st_mode & S_IRWXU, shared = old->st_mode >> 3 & old->st_mode & S_IRWXO;
    if (same_group && copy_acl(fd, path, posix_acl) && copy_acl(fd, path, nfs_acl))
        mode = old->st_mode & ALLPERMS;
    else if (!has_acl(path, posix_acl) && !has_acl(path, nfs_acl) && !same_group && copy_acl(fd, path, posix_acl))
        mode |= shared << 3 | shared;
    fchmod(fd, mode);
}

/* The draft's name is listed before it can exist, so that no signal comes too early. */
static bool open_draft(sr_place *place, const struct stat *old) {
    char name[64], folder[PATH_MAX];
    mode_t mode = old ? S_IRUSR | S_IWUSR : DEFFILEMODE;
    snprintf(name, sizeof name, ".splitred-%d-%" PRIx64, (int)getpid(), sr_nanoseconds());
    if (!beside(place->draft, place->target, name) || !beside(folder, place->target, "."))
        return false;
    if (!swap_listed(NULL, place->draft))
        return fail_with(EMFILE);
    place->replaces = true;
    if (access("/proc/self/fd", X_OK) == 0)
        place->fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (place->fd < 0) {
        place->fd = open(place->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        place->draft_has_name = place->fd >= 0;
    }
    if (place->fd >= 0 && old)
        inherit(place->fd, place->target, old);
    return place->fd >= 0;
}

bool sr_place_open(sr_place *place, const char *path) {
    struct stat old;
    bool is_descriptor;
    place->replaces = place->draft_has_name = false;
    place->fd = path ? -1 : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (!path)
        return place->fd >= 0;
    if (!follow_links(place->target, path, &is_descriptor))
        return false;
    if (stat(path, &old) != 0)
        return errno == ENOENT && *base_name(place->target) && open_draft(place, NULL);
    if (S_ISREG(old.st_mode) && !is_descriptor)
        return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 && open_draft(place, &old);
    place->fd = is_descriptor ? open_descriptor(place->target, &old) : open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    return place->fd >= 0;
}

static bool name_draft(sr_place *place) {
    char descriptor[64];
    snprintf(descriptor, sizeof descriptor, "/proc/self/fd/%d", place->fd);
    place->draft_has_name = linkat(AT_FDCWD, descriptor, AT_FDCWD, place->draft, AT_SYMLINK_FOLLOW) == 0;
    return place->draft_has_name;
}

/* Otherwise a crash could leave the name with neither the old bytes nor the new. A new file risks nothing. */
static bool make_durable(const sr_place *place) {
    return access(place->target, F_OK) != 0 || fsync(place->fd) == 0 || errno == EINVAL || errno == ENOSYS ||
           errno == ENOTSUP;
}

/* A network file system may tell of a failed write only when the file is closed. */
bool sr_place_commit(sr_place *place) {
    if (place->replaces && !make_durable(place))
        return false;
    if (place->replaces && !place->draft_has_name && !name_draft(place))
        return false;
    int fd = place->fd;
    place->fd = -1;
    if (close(fd) != 0 || (place->replaces && rename(place->draft, place->target) != 0))
        return false;
    place->draft_has_name = false;
    return true;
}

void sr_place_close(sr_place *place) {
    if (place->fd >= 0)
        close(place->fd);
    if (place->draft_has_name)
        unlink(place->draft);
    swap_listed(place->draft, NULL);
}
