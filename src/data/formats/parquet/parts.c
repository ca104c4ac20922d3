#include "data/formats/parquet/parts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "data/formats/folder.h"
#include "data/formats/table/paged.h"

enum { PROBED_ENTRIES = 256, MOST_DEPTH = 32 };

static bool has_iceberg_metadata(const char *path) {
    DIR *folder = opendir(path);
    bool found = false;
    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));)
        found = strstr(entry->d_name, ".metadata.json") != NULL;
    if (folder)
        closedir(folder);
    return found;
}

/* Such a table keeps the files of deleted and replaced rows, and only its log tells which those are. */
static const char *logged_table_in(const char *folder) {
    sr_error ignored;
    char *metadata = sr_path_in(folder, "metadata", &ignored);
    bool is_iceberg = metadata && has_iceberg_metadata(metadata);
    free(metadata);
    if (is_iceberg)
        return "an Iceberg";
    return sr_folder_has(folder, "_delta_log") ? "a Delta" : sr_folder_has(folder, ".hoodie") ? "a Hudi" : NULL;
}

/* Also if the folder is one of its partitions, or Iceberg's `data`. */
static const char *logged_table_around(const char *folder) {
    char *path = realpath(folder, NULL);
    const char *table = logged_table_in(folder);
    for (char *last; path && !table && (last = strrchr(path, '/')) && (strchr(last, '=') || !strcmp(last, "/data"));) {
        *last = '\0';
        table = logged_table_in(path);
    }
    free(path);
    return table;
}

typedef struct {
    sr_part_paths *paths;
    uint64_t entries_left;
    bool is_logged;
    sr_error *error;
} walker;

static bool walk(walker *self, const char *path, int depth);

/* Takes the path. */
static bool visit(walker *self, char *path, int depth) {
    struct stat status;
    bool is_seen = stat(path, &status) == 0 || SR_FAIL_ERRNO(self->error, path);
    if (is_seen && S_ISREG(status.st_mode) && SR_PUSH(self->paths, path, self->error))
        return true;
    bool walked = is_seen && !S_ISREG(status.st_mode) &&
                  (S_ISDIR(status.st_mode) ? walk(self, path, depth + 1)
                                           : SR_FAIL(self->error, "%s: a part must be a regular file", path));
    free(path);
    return walked;
}

static bool walk(walker *self, const char *path, int depth) {
    const char *table = depth ? logged_table_in(path) : logged_table_around(path);
    if ((self->is_logged = table != NULL))
        return SR_FAIL(self->error,
                       "%s: this is %s table, whose files may hold deleted rows, and is not read; export it as plain "
                       "Parquet",
                       path, table);
    if (depth > MOST_DEPTH)
        return SR_FAIL(self->error, "%s: its folders are nested past the limit of %d", path, MOST_DEPTH);
    DIR *folder = opendir(path);
    bool walked = folder || SR_FAIL_ERRNO(self->error, path);
    for (const struct dirent *entry; walked && self->entries_left;) {
        errno = 0;
        if (!(entry = readdir(folder))) {
            walked = !errno || SR_FAIL_ERRNO(self->error, path);
            break;
        }
        if (*entry->d_name == '_' || *entry->d_name == '.')
            continue;
        self->entries_left--;
        char *inner = sr_path_in(path, entry->d_name, self->error);
        walked = inner && visit(self, inner, depth);
    }
    if (folder)
        closedir(folder);
    return walked;
}

static bool looks_like_parquet(const char *path) {
    char magic[4] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool has_magic = fd >= 0 && read(fd, magic, sizeof magic) > 0 && memcmp(magic, "PAR1", sizeof magic) == 0;
    if (fd >= 0)
        close(fd);
    return has_magic || sr_has_ending(path, ".parquet");
}

bool sr_is_parquet_folder(const char *folder) {
    sr_part_paths paths = {0};
    sr_error ignored;
    walker self = {&paths, PROBED_ENTRIES, .error = &ignored};
    bool found = !walk(&self, folder, 0) && self.is_logged;
    for (size_t i = 0; !found && i < paths.count; i++)
        found = looks_like_parquet(paths.at[i]);
    sr_part_paths_free(&paths);
    return found;
}

static int by_bytes(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool sr_find_parts(const char *folder, sr_part_paths *paths, sr_error *error) {
    if (!walk(&(walker){paths, UINT64_MAX, .error = error}, folder, 0))
        return false;
    if (!paths->count)
        return SR_FAIL(error, "%s: there is no part of Parquet in this folder", folder);
    qsort(paths->at, paths->count, sizeof *paths->at, by_bytes);
    return true;
}

void sr_part_paths_free(sr_part_paths *paths) {
    for (size_t i = 0; i < paths->count; i++)
        free(paths->at[i]);
    SR_FREE(paths);
}
