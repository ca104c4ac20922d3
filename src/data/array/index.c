#include "data/array/index.h"

#include <inttypes.h>

static const sr_index_entry whole_axis = {.stop = INT64_MAX, .step = 1};

/* Leaves *number as it is if there is none. One that is too large becomes the largest, as ends are clipped anyway. */
static bool read_number(char **at, int64_t *number) {
    char *start = *at;
    int64_t read = strtoll(start, at, 10);
    bool found = *at > start;
    if (found)
        *number = read;
    *at += strspn(*at, " ");
    return found;
}

static char *cut_name(sr_index_entry *entry, char *text) {
    char *equals = strrchr(text, '='), *end = equals;
    if (!equals)
        return text;
    while (end > text && end[-1] == ' ')
        end--;
    *end = '\0';
    entry->axis = text;
    return equals + 1;
}

static bool parse_entry(sr_index_entry *entry, char *text, sr_error *error) {
    *entry = whole_axis;
    if (strcmp(text, "...") == 0) {
        entry->kind = SR_INDEX_ELLIPSIS;
        return true;
    }
    char *numbers = cut_name(entry, text), *at = numbers;
    if (read_number(&at, &entry->start) && !*at) {
        entry->kind = SR_INDEX_NUMBER;
        return true;
    }
    int64_t *const others[] = {&entry->stop, &entry->step};
    int colons = 0;
    for (; colons < 2 && *at == ':'; colons++) {
        at++;
        read_number(&at, others[colons]);
    }
    if (*at || !colons)
        return SR_FAIL(error, "'%s' is neither an index nor START:STOP:STEP, in whole numbers", numbers);
    return entry->step > 0 || SR_FAIL(error, "the step of '%s' must be positive", numbers);
}

bool sr_index_parse(sr_index *index, const char *text, sr_error *error) {
    char *rest = index->text = sr_format(error, "%s", text);
    if (!rest)
        return false;
    for (int ellipses = 0; rest && *rest; index->count++) {
        char *entry = strsep(&rest, ",");
        if (index->count > SR_MOST_AXES)
            return SR_FAIL(error, "--slice: an array has at most %d axes", SR_MOST_AXES);
        if (!parse_entry(&index->entry[index->count], entry + strspn(entry, " "), error))
            return SR_FAIL_IN(error, "--slice");
        if (index->entry[index->count].kind == SR_INDEX_ELLIPSIS && ++ellipses > 1)
            return SR_FAIL(error, "--slice: ... can stand only once");
    }
    return true;
}

void sr_index_free(sr_index *index) {
    free(index->text);
}

/* Gives each axis its entry, or leaves it NULL. */
static bool place_entries(const sr_index *index, const sr_array *array, const sr_index_entry **placed,
                          sr_error *error) {
    int rank = array->shape.rank, unnamed = 0, next = 0;
    for (int i = 0; i < index->count; i++)
        unnamed += !index->entry[i].axis && index->entry[i].kind != SR_INDEX_ELLIPSIS;
    if (unnamed > rank)
        return SR_FAIL(error, "%s: --slice has entries for %d axes, but the array has %d", array->title, unnamed, rank);
    for (const sr_index_entry *entry = index->entry; entry < index->entry + index->count; entry++) {
        if (entry->kind == SR_INDEX_ELLIPSIS) {
            next += rank - unnamed;
            continue;
        }
        int axis = entry->axis ? sr_array_axis_called(array, entry->axis) : next++;
        if (axis < 0)
            return SR_FAIL(error, "%s: --slice: there is no axis '%s'", array->title, entry->axis);
        if (placed[axis])
            return SR_FAIL(error, "%s: --slice has two entries for axis %d", array->title, axis);
        placed[axis] = entry;
    }
    return true;
}

static uint64_t clip(int64_t end, uint64_t length) {
    return end < 0 ? length - sr_min(length, 0 - (uint64_t)end) : sr_min((uint64_t)end, length);
}

static bool takes_all(const sr_index_entry *entry) {
    return !entry ||
           (entry->kind == SR_INDEX_RANGE && entry->start == 0 && entry->stop == INT64_MAX && entry->step == 1);
}

static bool cut_axes(const sr_index_entry *const *placed, const sr_array *array, sr_slice *slice, sr_error *error) {
    *slice = sr_slice_whole(&array->shape);
    for (int axis = 0; axis < slice->rank; axis++) {
        const sr_index_entry *entry = placed[axis];
        if (takes_all(entry))
            continue;
        uint64_t length = array->shape.length[axis], first = clip(entry->start, length);
        uint64_t count = sr_divide_up(sr_max(first, clip(entry->stop, length)) - first, (uint64_t)entry->step);
        if (entry->kind == SR_INDEX_NUMBER) {
            if (entry->start >= (int64_t)length || entry->start < -(int64_t)length)
                return SR_FAIL(error, "%s: --slice: index %" PRId64 " is out of range for axis %d, of length %" PRIu64,
                               array->title, entry->start, axis, length);
            slice->dropped |= 1U << axis;
            count = 1;
        }
        if (entry->axis && count == 0)
            return SR_FAIL(error,
                           "%s: --slice selects nothing of the axis '%s', of length %" PRIu64
                           "; it takes indices, not the values of a coordinate",
                           array->title, entry->axis, length);
        slice->range[axis] = (sr_range){count ? first : 0, count, count > 1 ? (uint64_t)entry->step : 1};
    }
    return true;
}

bool sr_index_apply(const sr_index *index, sr_array *array, sr_slice *slice, sr_error *error) {
    const sr_index_entry *placed[SR_MOST_AXES] = {0};
    if (!place_entries(index, array, placed, error))
        return false;
    int unknown = sr_shape_unknown_axis(&array->shape);
    if (unknown >= 0 && array->source && takes_all(placed[unknown])) {
        if (!cut_axes(placed, array, slice, error))
            return false;
        sr_shape counts = sr_slice_shape(slice);
        if (sr_shape_elements(&counts))
            return true;
    }
    return sr_array_find_length(array, error) && cut_axes(placed, array, slice, error);
}
