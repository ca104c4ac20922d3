#include "data/catalog/passed_over.h"

#include "data/array/time_parts.h"
#include "data/catalog/kinds.h"

enum { NOTICE_BYTES = 600 };

const char *sr_why_unreadable(const sr_array *array) {
    return array->first_word ? array->first_word : "its numbers are of a type that cannot be read";
}

static void narrow(sr_passed_over *passed, sr_arrays *list, const sr_choices *choices) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (sr_only_keeps(choices, list->at[i]))
            list->at[kept++] = list->at[i];
    passed->has_other_kinds |= kept < list->count;
    list->count = kept;
}

void sr_passed_over_narrow(sr_passed_over *passed, const sr_choices *choices) {
    narrow(passed, &passed->not_numbers, choices);
    narrow(passed, &passed->unreadable, choices);
    narrow(passed, &passed->lacking, choices);
}

static bool drop_namesakes(sr_arrays *list, sr_error *error) {
    sr_string_table names = {0};
    size_t kept = 0;
    bool done = true;
    for (size_t i = 0; done && i < list->count; i++) {
        const char *name = list->at[i]->name ? list->at[i]->name : list->at[i]->title;
        uint32_t number;
        done = sr_string_table_intern(&names, name, strlen(name), &number, error);
        if (done && number == kept)
            list->at[kept++] = list->at[i];
    }
    list->count = kept;
    sr_string_table_free(&names);
    return done;
}

bool sr_passed_over_join(sr_passed_over *passed, sr_error *error) {
    return drop_namesakes(&passed->not_numbers, error) && drop_namesakes(&passed->unreadable, error) &&
           drop_namesakes(&passed->lacking, error);
}

/* The length of the "FILE:" that starts the title of a named array. */
static size_t file_length(const sr_array *array) {
    return array->name ? strlen(array->title) - strlen(array->name) : 0;
}

/* A file may be named twice. */
static bool is_repeated(sr_array *const *arrays, size_t first, size_t index) {
    for (size_t i = first; i < index; i++)
        if (strcmp(arrays[i]->title, arrays[index]->title) == 0)
            return true;
    return false;
}

/* The arrays of one file share a notice, as far as it has room. */
static bool say_together(const sr_arrays *list, const char *of_one, const char *of_several, sr_error *error) {
    sr_array *const *arrays = list->at;
    sr_bytes names = {0};
    bool said = true;
    for (size_t i = 0, first = 0; said && i < list->count; i++) {
        size_t length = file_length(arrays[i]);
        if (!length) {
            sr_say(SR_NOTICE, "%s: passed over, %s", arrays[i]->title, of_one);
            continue;
        }
        first = names.size ? first : i;
        if (!is_repeated(arrays, first, i))
            said = sr_bytes_append(&names, ", ", 2, error) &&
                   sr_bytes_append(&names, arrays[i]->name, strlen(arrays[i]->name), error);
        if (!said || (i + 1 < list->count && names.size < NOTICE_BYTES && file_length(arrays[i + 1]) == length &&
                      memcmp(arrays[i + 1]->title, arrays[i]->title, length) == 0))
            continue;
        sr_say(SR_NOTICE, "%.*s passed over, %s: %.*s", (int)length, arrays[i]->title, of_several, (int)names.size - 2,
               names.data + 2);
        names.size = 0;
    }
    sr_bytes_free(&names);
    return said;
}

bool sr_passed_over_say(const sr_passed_over *passed, sr_error *error) {
    for (size_t i = 0; i < passed->unreadable.count; i++)
        sr_say(SR_NOTICE, "%s: passed over: %s", passed->unreadable.at[i]->title,
               sr_why_unreadable(passed->unreadable.at[i]));
    return say_together(&passed->not_numbers, "as it does not hold numbers", "as not numbers", error) &&
           say_together(&passed->lacking, "as it lacks a named axis", "for lack of a named axis", error);
}

static bool refuse_lack(const sr_array *array, const char *axis, sr_error *error) {
    return SR_FAIL(error, "%s: there is no axis '%s'; %s", array->title, axis,
                   sr_time_part_in(axis) ? "a part of a time serves --group and --where, after a colon"
                   : array->axes         ? "'splitred info' lists the names"
                   : array->table ? "its axes have no names, so give a whole number, or for a column --group or --where"
                                  : "its axes have no names, so give a whole number");
}

bool sr_passed_over_refuse(const sr_passed_over *passed, const char *where, bool is_one_input, bool has_members,
                           bool takes_text, sr_error *error) {
    if (passed->lacking.count)
        return refuse_lack(passed->lacking.at[0], passed->lacked, error);
    const sr_array *first = passed->not_numbers.count ? *passed->not_numbers.at : NULL;
    const char *cause = "'splitred info' lists what there is";
    if (passed->unreadable.count) {
        where = passed->unreadable.at[0]->title;
        cause = sr_why_unreadable(passed->unreadable.at[0]);
    } else if (passed->has_other_kinds) {
        cause = "none is of the kind that --only keeps";
    } else if (passed->has_coordinates) {
        cause = "a coordinate is reduced only if it is picked by its exact name";
    } else if (takes_text && first && first->text_unit && first->name) {
        return SR_FAIL(error,
                       "%s: text is counted only if it is picked by its exact name or number, as with --select '%s'",
                       where, first->name);
    } else if (is_one_input && first && first->first_word) {
        cause = first->first_word;
    } else if (first && has_members && !first->offset) {
        cause = "of a zip only .npy members are read, so unzip other files, and save a spreadsheet as CSV";
    }
    return SR_FAIL(error, "%s: no array of numbers is left to reduce; %s", where, cause);
}

void sr_passed_over_free(sr_passed_over *passed) {
    SR_FREE(&passed->not_numbers);
    SR_FREE(&passed->unreadable);
    SR_FREE(&passed->lacking);
}
