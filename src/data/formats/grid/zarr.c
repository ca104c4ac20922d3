#include "data/formats/grid/zarr.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "data/formats/folder.h"
#include "data/formats/grid/zarr_array.h"

enum { MOST_DEPTH = 64 };

bool sr_is_zarr(const char *path) {
    return sr_folder_has(path, "zarr.json") || sr_folder_has(path, ".zarray") || sr_folder_has(path, ".zgroup");
}

static bool has_version(const cJSON *metadata, int version) {
    sr_number number;
    bool is_float;
    return sr_json_number(sr_json_get(metadata, "zarr_format"), &number, &is_float) && number.high == version;
}

/* The node points into the two documents. */
static bool load_node(int folder, sr_zarr_node *node, cJSON **metadata, cJSON **attributes, sr_error *error) {
    if (!sr_zarr_load(folder, "zarr.json", metadata, error))
        return false;
    if (*metadata) {
        const char *type = sr_json_text(sr_json_get(*metadata, "node_type"));
        *node = (sr_zarr_node){3,           type && strcmp(type, "array") == 0,
                               *metadata,   sr_json_get(*metadata, "attributes"),
                               node->group, node->path};
        if (!node->is_array && (!type || strcmp(type, "group") != 0))
            return SR_FAIL(error, "zarr.json: it is of neither an array nor a group; fetch or write it again");
    } else {
        if (!sr_zarr_load(folder, ".zarray", metadata, error) || !sr_zarr_load(folder, ".zattrs", attributes, error))
            return false;
        *node = (sr_zarr_node){2, *metadata != NULL, *metadata, *attributes, node->group, node->path};
    }
    return !*metadata || has_version(*metadata, node->version) ||
           SR_FAIL(error, "its zarr_format is not %d; only versions 2 and 3 are read", node->version);
}

/* A link to a folder of the store itself is another path to what is listed there. */
static bool add_link(sr_variables *variables, int folder, const char *path, sr_error *error) {
    struct stat status;
    if (fstatat(folder, sr_last_part(path), &status, 0) == 0 && !S_ISDIR(status.st_mode))
        return true;
    char *link = sr_path_in(variables->source->name, path, error);
    if (!link)
        return false;
    char *root = realpath(variables->source->name, NULL), *target = realpath(link, NULL);
    const char *rest = root && target && strncmp(target, root, strlen(root)) == 0 ? target + strlen(root) : NULL;
    bool added = rest && (!*rest || *rest == '/')
                     ? sr_variables_add_link(variables, path, rest + (*rest == '/'), false, error)
                     : sr_variables_add_dead_link(variables, path, SR_EXTERNAL_LINK, error);
    free(link);
    free(root);
    free(target);
    return added;
}

static bool add_node(sr_variables *variables, const sr_zarr_node *group, int folder, const char *path, int depth,
                     sr_error *error);

static bool add_child(sr_variables *variables, const sr_zarr_node *group, int folder, const char *path, int depth,
                      sr_error *error) {
    const char *name = sr_last_part(path);
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return SR_FAIL_ERRNO(error, name);
    if (!S_ISDIR(status.st_mode))
        return !S_ISLNK(status.st_mode) || add_link(variables, folder, path, error);
    if (depth > MOST_DEPTH)
        return SR_FAIL(error, "groups are nested past the limit of %d", MOST_DEPTH);
    int child = openat(folder, name, O_RDONLY | O_CLOEXEC | O_DIRECTORY | O_NOFOLLOW);
    return child >= 0 ? add_node(variables, group, child, path, depth, error) : SR_FAIL_ERRNO(error, name);
}

static bool add_children(sr_variables *variables, const sr_zarr_node *group, DIR *folder, int depth, sr_error *error) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno == 0 || SR_FAIL_ERRNO(error, "its folder");
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 || entry->d_type == DT_REG)
            continue;
        char *child = sr_path_in(group->path, entry->d_name, error);
        bool added = child && add_child(variables, group, dirfd(folder), child, depth + 1, error);
        free(child);
        if (!added)
            return false;
    }
}

/* It closes `folder`. One with no metadata counts as a group. */
static bool add_node(sr_variables *variables, const sr_zarr_node *group, int folder, const char *path, int depth,
                     sr_error *error) {
    cJSON *metadata = NULL, *attributes = NULL;
    sr_zarr_node node = {.group = group, .path = path};
    bool added = load_node(folder, &node, &metadata, &attributes, error) &&
                 ((depth && !node.is_array) || sr_zarr_add(variables, &node, error));
    DIR *children = added && !node.is_array ? fdopendir(folder) : NULL;
    if (added && !node.is_array)
        added = children ? add_children(variables, &node, children, depth, error) : SR_FAIL_ERRNO(error, "its folder");
    if (children)
        closedir(children);
    else
        close(folder);
    cJSON_Delete(metadata);
    cJSON_Delete(attributes);
    return added || sr_variables_fail_in(variables, path, error);
}

bool sr_zarr_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    if (!sr_source_is_folder(source))
        return SR_FAIL(error, "%s: a Zarr store is a folder; if this is a zipped one, unzip it", source->name);
    if (!sr_is_zarr(source->name))
        return SR_FAIL(error, "%s: it has no zarr.json, .zarray or .zgroup, so it is no Zarr store", source->name);
    sr_variables variables = sr_variables_of(store, source, request);
    int root = sr_zarr_open_folder(source->name, "", error);
    bool listed =
        root >= 0 ? add_node(&variables, NULL, root, "", 0, error) : sr_variables_fail_in(&variables, "", error);
    size_t count = sr_store_count(store) - variables.first;
    if (listed && count > 1)
        qsort(store->arrays.at + variables.first, count, sizeof(sr_array *), sr_compare_array_names);
    listed = listed && sr_variables_link(&variables, error);
    sr_variables_free(&variables);
    return listed;
}
