#include "data/formats/grid/zarr_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/encoding.h"
#include "data/formats/grid/attributes.h"

enum { MOST_JSON_BYTES = 64 << 20 };

/* A named pipe is opened without waiting, to be refused. */
static bool open_part(int folder, const char *name, bool is_folder, int *fd, sr_error *error) {
    *fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | (is_folder ? O_DIRECTORY : 0));
    if (*fd >= 0 || errno == ENOENT)
        return true;
    sr_error_from_errno(error, name);
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode))
        return SR_FAIL(error, "%s is a symbolic link, and other files are never opened; copy the store with 'cp -rL'",
                       name);
    return false;
}

static bool open_below(int folder, const char *path, bool is_folder, int *fd, sr_error *error) {
    size_t length = strcspn(path, "/");
    if (!path[length])
        return open_part(folder, path, is_folder, fd, error);
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%.*s", (int)length, path);
    int inner;
    *fd = -1;
    if (!open_part(folder, name, true, &inner, error))
        return false;
    if (inner < 0)
        return true;
    bool opened = open_below(inner, path + length + 1, is_folder, fd, error);
    close(inner);
    return opened;
}

bool sr_zarr_open_file(int folder, const char *path, int *fd, uint64_t *size, sr_error *error) {
    struct stat status;
    *size = 0;
    if (!open_below(folder, path, false, fd, error))
        return false;
    if (*fd < 0)
        return true;
    if (fstat(*fd, &status) == 0 && S_ISREG(status.st_mode)) {
        *size = (uint64_t)status.st_size;
        return true;
    }
    close(*fd);
    *fd = -1;
    return SR_FAIL(error, "%s is not a regular file; check the store", path);
}

int sr_zarr_open_folder(const char *store, const char *path, sr_error *error) {
    int root = open(store, O_RDONLY | O_CLOEXEC | O_DIRECTORY), fd = -1;
    if (root < 0)
        sr_error_from_errno(error, "its folder");
    if (root < 0 || !*path)
        return root;
    if (open_below(root, path, true, &fd, error) && fd < 0)
        sr_error_set(error, SR_BAD_INPUT, "its folder has gone while the store was being read");
    close(root);
    return fd;
}

bool sr_zarr_read(int fd, uint64_t offset, void *to, uint64_t size, sr_error *error) {
    for (uint64_t done = 0; done < size;) {
        ssize_t count = pread(fd, (char *)to + done, size - done, (off_t)(offset + done));
        if (count == 0)
            return SR_FAIL(error, "its file shrank while it was being read");
        if (count < 0 && errno != EINTR)
            return SR_FAIL_ERRNO(error, "its file");
        done += count > 0 ? (uint64_t)count : 0;
    }
    return true;
}

/* cJSON has only doubles, so every number is made a string that starts with this character. */
enum { NUMBER_MARK = 1 };

static const char *string_end(const char *next) {
    for (next++; *next && *next != '"'; next++)
        next += *next == '\\' && next[1];
    return next + (*next != '\0');
}

static bool quote_numbers(const char *text, sr_bytes *quoted, sr_error *error) {
    for (const char *end; *text; text = end) {
        bool is_number = strchr("-0123456789NI", *text);
        end = *text == '"' ? string_end(text) : is_number ? text + strcspn(text, ",:]} \t\r\n\"\\") : text + 1;
        if (!sr_bytes_append(quoted, "\"\\u0001", is_number ? 7 : 0, error) ||
            !sr_bytes_append(quoted, text, (size_t)(end - text), error) ||
            !sr_bytes_append(quoted, "\"", is_number, error))
            return false;
    }
    return sr_bytes_append(quoted, "", 1, error);
}

/* Most documents are ASCII, and need no conversion to tell. */
static bool is_utf8(const char *text, size_t size) {
    while (size && (signed char)*text >= 0)
        text++, size--;
    sr_bytes wide = {0};
    sr_error unheeded;
    bool is = !size || (sr_to_utf8("UTF-8", text, &size, &wide, &unheeded) && !size);
    sr_bytes_free(&wide);
    return is;
}

static bool parse(const char *text, size_t size, cJSON **json, sr_error *error) {
    if (!is_utf8(text, size))
        return SR_FAIL(error, "it is not UTF-8, as JSON must be; fetch or write it again");
    sr_bytes quoted = {0};
    bool parsed = quote_numbers(text, &quoted, error);
    *json = parsed && strlen(text) == size ? cJSON_ParseWithOpts(quoted.data, NULL, true) : NULL;
    sr_bytes_free(&quoted);
    if (!parsed || cJSON_IsObject(*json))
        return parsed;
    cJSON_Delete(*json);
    *json = NULL;
    return SR_FAIL(error, "it is not a valid JSON object; fetch or write it again");
}

bool sr_zarr_load(int folder, const char *name, cJSON **json, sr_error *error) {
    int fd;
    uint64_t size;
    *json = NULL;
    if (!sr_zarr_open_file(folder, name, &fd, &size, error))
        return false;
    if (fd < 0)
        return true;
    char *text =
        size <= MOST_JSON_BYTES || SR_FAIL(error, "it is past the limit of 64 MiB") ? sr_new(size + 1, 1, error) : NULL;
    bool loaded = text && sr_zarr_read(fd, 0, text, size, error) && parse(text, size, json, error);
    free(text);
    close(fd);
    return loaded || SR_FAIL_IN(error, "%s", name);
}

bool sr_json_number(const cJSON *item, sr_number *number, bool *is_float) {
    return cJSON_IsString(item) && *item->valuestring == NUMBER_MARK &&
           sr_parse_number(item->valuestring + 1, strchr(item->valuestring, '\0'), number, is_float);
}

const char *sr_json_text(const cJSON *item) {
    return cJSON_IsString(item) && *item->valuestring != NUMBER_MARK ? item->valuestring : NULL;
}
