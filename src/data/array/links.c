#include "data/array/links.h"

enum { MOST_HOPS = 64 };

typedef struct sr_link {
    size_t file, length;
    char *path; /* and after its terminator, the target */
} sr_link;

bool sr_links_add(sr_links *links, size_t file, const char *path, const char *target, sr_error *error) {
    sr_link link = {file, strlen(path), sr_format(error, "%s %s", path, target)};
    if (!link.path || !SR_PUSH(&links->list, link, error)) {
        free(link.path);
        return false;
    }
    link.path[link.length] = '\0';
    links->is_sorted = false;
    return true;
}

static int compare_links(const void *a, const void *b) {
    const sr_link *x = a, *y = b;
    if (x->file != y->file)
        return x->file < y->file ? -1 : 1;
    return x->length != y->length ? (x->length < y->length ? -1 : 1) : memcmp(x->path, y->path, x->length);
}

/* The link that is the shortest start of `name`. */
static const sr_link *first_link(const sr_links *links, size_t file, const char *name) {
    for (size_t end = 0;; end++) {
        end += strcspn(name + end, "/.");
        sr_link start = {file, end + (name[end] == '.'), (char *)name};
        const sr_link *found = bsearch(&start, links->list.at, links->list.count, sizeof start, compare_links);
        if (found || !name[end])
            return found;
    }
}

const char *sr_links_follow(sr_links *links, size_t file, const char *name) {
    if (!links->list.count)
        return name;
    if (!links->is_sorted)
        qsort(links->list.at, links->list.count, sizeof(sr_link), compare_links);
    links->is_sorted = true;
    const char *path = name;
    for (int hops = 0; hops < MOST_HOPS; hops++) {
        const sr_link *link = first_link(links, file, path);
        if (!link)
            return path;
        const char *target = link->path + link->length + 1, *rest = path + link->length;
        rest += !*target && *rest == '/';
        size_t length = strlen(target), rest_size = strlen(rest) + 1;
        if (length + rest_size > sizeof links->followed)
            break;
        memmove(links->followed + length, rest, rest_size);
        path = memcpy(links->followed, target, length);
    }
    return name;
}

void sr_links_free(sr_links *links) {
    for (size_t i = 0; i < links->list.count; i++)
        free(links->list.at[i].path);
    SR_FREE(&links->list);
}
