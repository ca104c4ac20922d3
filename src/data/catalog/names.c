#include "data/catalog/names.h"

#include <fnmatch.h>

bool sr_names_add(sr_names *names, const char *text, size_t index, sr_error *error) {
    sr_name name = {text, index};
    return SR_PUSH(names, name, error);
}

static int compare_names(const void *left, const void *right) {
    const sr_name *a = left, *b = right;
    int order = strcmp(a->text, b->text);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

void sr_names_sort(sr_names *names) {
    if (names->count)
        qsort(names->at, names->count, sizeof *names->at, compare_names);
}

static const sr_name *if_called(const sr_names *names, size_t place, const char *text) {
    return place < names->count && strcmp(names->at[place].text, text) == 0 ? &names->at[place] : NULL;
}

const sr_name *sr_names_find(const sr_names *names, const char *text) {
    size_t low = 0, high = names->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(names->at[middle].text, text) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return if_called(names, low, text);
}

const sr_name *sr_names_next(const sr_names *names, const sr_name *name) {
    return if_called(names, (size_t)(name - names->at) + 1, name->text);
}

size_t sr_column_number(const char *text) {
    return *text != '0' && !text[strspn(text, "0123456789")] ? strtoull(text, NULL, 10) : 0;
}

bool sr_patterns_start(sr_patterns *patterns, const char *const *text, size_t count, sr_error *error) {
    patterns->text = text;
    patterns->count = count;
    if (!(patterns->by_name = sr_new(count, sizeof(bool), error)) ||
        !(patterns->by_number = sr_new(count, sizeof(bool), error)))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!sr_names_add(&patterns->sorted, text[i], i, error) ||
            (strpbrk(text[i], "*?[\\") && !SR_PUSH(&patterns->globs, i, error)))
            return false;
        patterns->has_numbers |= sr_column_number(text[i]) > 0;
    }
    sr_names_sort(&patterns->sorted);
    return true;
}

static const sr_name *mark(const sr_patterns *patterns, const char *text, bool *marks) {
    const sr_name *first = sr_names_find(&patterns->sorted, text);
    for (const sr_name *same = first; same && !marks[same->index]; same = sr_names_next(&patterns->sorted, same))
        marks[same->index] = true;
    return first;
}

sr_match sr_patterns_match(const sr_patterns *patterns, const char *name) {
    sr_match best = mark(patterns, name, patterns->by_name) ? SR_EXACT_MATCH : SR_NO_MATCH;
    for (size_t i = 0; i < patterns->globs.count; i++) {
        size_t glob = patterns->globs.at[i];
        if (fnmatch(patterns->text[glob], name, 0) != 0)
            continue;
        patterns->by_name[glob] = true;
        best = best ? best : SR_GLOB_MATCH;
    }
    return best;
}

const sr_name *sr_patterns_match_number(const sr_patterns *patterns, const char *number) {
    return mark(patterns, number, patterns->by_number);
}

void sr_patterns_free(sr_patterns *patterns) {
    SR_FREE(&patterns->sorted);
    SR_FREE(&patterns->globs);
    free(patterns->by_name);
    free(patterns->by_number);
}
