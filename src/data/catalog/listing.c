#include "data/catalog/listing.h"

#include <stdio.h>

#include "base/encoding.h"
#include "base/suggest.h"
#include "data/catalog/complex_parts.h"

enum { PART_LETTERS = 4, COLUMN_BYTES = 96 };

static int compare_caseless(const void *left, const void *right) {
    return sr_compare_caseless(((const sr_name *)left)->text, ((const sr_name *)right)->text);
}

bool sr_listing_see_header(sr_listing *listing, const char *const *names, size_t count, sr_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (!sr_store_charge(listing->store, COLUMN_BYTES + strlen(names[i]), listing->contents.file, error))
            return false;
        char *name = sr_format(error, "%s", names[i]);
        if (!name || !SR_PUSH(&listing->header, name, error)) {
            free(name);
            return false;
        }
        if (!sr_names_add(&listing->columns, name, i + 1, error) ||
            !sr_names_add(&listing->caseless, name, i + 1, error))
            return false;
    }
    sr_names_sort(&listing->columns);
    if (count)
        qsort(listing->caseless.at, count, sizeof(sr_name), compare_caseless);
    return true;
}

static const char *in_other_case(const sr_names *columns, const char *word) {
    const sr_name wanted = {word, 0};
    const sr_name *found = bsearch(&wanted, columns->at, columns->count, sizeof wanted, compare_caseless);
    bool is_alone = found && (found == columns->at || compare_caseless(found - 1, found)) &&
                    (found + 1 == columns->at + columns->count || compare_caseless(found + 1, found));
    return is_alone ? found->text : word;
}

const char *sr_listing_name_for(const sr_listing *listing, const char *word) {
    word = listing->is_group ? word : sr_links_follow(&listing->store->links, listing->contents.first, word);
    if (!listing->header.count || sr_names_find(&listing->columns, word))
        return word;
    size_t number = sr_column_number(word);
    return number && number <= listing->header.count ? listing->header.at[number - 1]
                                                     : in_other_case(&listing->caseless, word);
}

sr_number_text sr_listing_number_of(const sr_listing *listing, const char *name) {
    const sr_name *column = name ? sr_names_find(&listing->columns, name) : NULL;
    sr_number_text number = {""};
    if (column)
        snprintf(number.text, sizeof number.text, "%zu", column->index);
    return column && sr_names_find(&listing->columns, number.text) ? (sr_number_text){""} : number;
}

/* An array with no name has the empty one. */
static bool make_index(sr_listing *listing, sr_error *error) {
    if (listing->is_indexed)
        return true;
    for (size_t i = listing->contents.first; i < listing->contents.end; i++) {
        const char *name = sr_store_array(listing->store, i)->name;
        if (!sr_names_add(&listing->arrays, name ? name : "", i, error))
            return false;
    }
    sr_names_sort(&listing->arrays);
    listing->is_indexed = true;
    return true;
}

/* 0 or 1 if the name is "real" or "imag", alone or after a dot; otherwise -1. */
static int part_in(const char *name) {
    const char *dot = strrchr(name, '.'), *last = dot ? dot + 1 : name;
    return strcmp(last, "real") == 0 ? 0 : strcmp(last, "imag") == 0 ? 1 : -1;
}

static bool look_up_whole(const sr_listing *listing, const char *name, const sr_name **found, sr_error *error) {
    size_t length = strlen(name) - PART_LETTERS;
    char *whole = sr_format(error, "%.*s", length ? (int)length - 1 : 0, name);
    if (!whole)
        return false;
    *found = sr_names_find(&listing->arrays, whole);
    if (*found && !sr_is_complex(sr_store_array(listing->store, (*found)->index)->dtype))
        *found = NULL;
    free(whole);
    return true;
}

static bool refuse_name(const sr_listing *listing, const char *name, sr_error *error) {
    const char *near = NULL, *file = listing->contents.file;
    for (size_t i = listing->contents.first; !near && i < listing->contents.end; i++) {
        const char *own = sr_store_array(listing->store, i)->name;
        near = own ? sr_nearest_word(name, strlen(name), &own, 1) : NULL;
    }
    if (near)
        return SR_FAIL(error, "%s: there is no array '%s'; did you mean '%s'?", file, name, near);
    return SR_FAIL(error, "%s: there is no array '%s'; 'splitred info' lists them", file, name);
}

const sr_name *sr_listing_look_up(sr_listing *listing, const char *name, sr_error *error) {
    if (!make_index(listing, error))
        return NULL;
    const sr_name *found = sr_names_find(&listing->arrays, sr_listing_name_for(listing, name));
    if (found && !sr_store_array(listing->store, found->index)->name)
        found = NULL;
    if (!found && part_in(name) >= 0 && !look_up_whole(listing, name, &found, error))
        return NULL;
    if (!found)
        refuse_name(listing, name, error);
    return found;
}

sr_array *sr_listing_find(sr_listing *listing, const char *name, sr_error *error) {
    const sr_name *found = sr_listing_look_up(listing, name, error);
    sr_array *array = found ? sr_store_array(listing->store, found->index) : NULL;
    if (array && sr_is_complex(array->dtype) && strcmp(found->text, name) != 0)
        return sr_complex_part(listing->store, array, part_in(name), listing->contents.file, error);
    return array;
}

void sr_listing_free(sr_listing *listing) {
    for (size_t i = 0; i < listing->header.count; i++)
        free(listing->header.at[i]);
    SR_FREE(&listing->header);
    SR_FREE(&listing->arrays);
    SR_FREE(&listing->columns);
    SR_FREE(&listing->caseless);
    SR_FREE(&listing->recased.picked);
    SR_FREE(&listing->recased.selected);
    SR_FREE(&listing->recased.excluded);
}
