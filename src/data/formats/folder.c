#include "data/formats/folder.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "data/io/file_source.h"

static bool is_random(const sr_source *source) {
    (void)source;
    return true;
}

static const uint8_t *map_folder(sr_source *source, sr_error *error) {
    sr_error_set(error, SR_BAD_INPUT, "%s: Is a directory; name a file in it", source->name);
    return NULL;
}

static bool read_folder(sr_source *source, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error) {
    (void)offset, (void)to, (void)size;
    *got = 0;
    return map_folder(source, error) != NULL;
}

static void leave_as_is(sr_source *source) {
    (void)source;
}

static const sr_source_kind folder_kind = {
    .is_random = is_random, .read = read_folder, .map = map_folder, .suspend = leave_as_is, .free = leave_as_is};

sr_source *sr_source_of_input(const char *path, sr_error *error) {
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return sr_source_of_path(path, error);
    return sr_source_new(&folder_kind, sizeof(sr_source), path, error);
}

bool sr_source_is_folder(const sr_source *source) {
    return source->kind == &folder_kind;
}

char *sr_path_in(const char *folder, const char *name, sr_error *error) {
    size_t length = strlen(folder);
    return sr_format(error, "%s%s%s", folder, length && folder[length - 1] != '/' ? "/" : "", name);
}

bool sr_folder_has(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path && access(path, F_OK) == 0;
}

size_t sr_folder_matches(const char *folder, const char *glob, char *last) {
    DIR *entries = opendir(folder);
    size_t count = 0;
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        bool matches = fnmatch(glob, entry->d_name, FNM_PERIOD) == 0;
        count += matches;
        if (matches && last)
            snprintf(last, NAME_MAX + 1, "%s", entry->d_name);
    }
    if (entries)
        closedir(entries);
    return count;
}
