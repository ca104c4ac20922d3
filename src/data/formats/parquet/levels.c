#include "data/formats/parquet/levels.h"

#include "data/codec/packed.h"
#include "data/formats/parquet/runs.h"

static uint8_t *unpack_levels(sr_page_job *job, int scratch, sr_thrift runs, unsigned most, uint64_t count) {
    uint8_t *levels = sr_page_scratch(job, scratch, count);
    if (levels)
        sr_unpack_runs_to_bytes(&runs, 32 - (unsigned)__builtin_clz(most), levels, count);
    return !runs.failed || sr_page_damaged(job, "its levels are cut short") ? levels : NULL;
}

/* Each byte becomes 1 if it is at least `level`, and else 0. Levels are under 128. Gives how many are 1. */
static uint64_t mark_defined(uint8_t *levels, uint64_t count, uint8_t level) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t defined = 0;
    memset(levels + count, 0, 8);
    for (uint64_t at = 0; at < count; at += 8) {
        uint64_t eight = (sr_little_word(levels + at) + (128U - level) * ones) >> 7 & ones;
        memcpy(levels + at, &eight, sizeof eight);
        defined += eight * ones >> 56;
    }
    return defined;
}

static uint64_t next_row(const uint8_t *repetition, uint64_t at, uint64_t count) {
    const uint8_t *start = memchr(repetition + at, 0, count - at);
    return start ? (uint64_t)(start - repetition) : count;
}

/* `definition` is NULL if every value is there. Gives how many rows have no items, each of which takes one level. */
static uint64_t note_lists(sr_list_lengths *lists, const sr_page_levels *levels, const uint8_t *repetition,
                           const uint8_t *definition) {
    const uint8_t empty = levels->layout->row_level;
    uint64_t at = next_row(repetition, 0, levels->count), bare = 0;
    sr_lists_add_items(lists, at);
    for (uint64_t end; at < levels->count; at = end) {
        bool is_bare = definition && definition[at] <= empty;
        end = next_row(repetition, at + 1, levels->count);
        sr_lists_start_row(lists, definition && definition[at] < empty);
        sr_lists_add_items(lists, end - at - is_bare);
        bare += is_bare;
    }
    return bare;
}

/* A null list becomes a row of nulls, and an empty one nothing. */
static bool expand_bare_rows(sr_page_job *job, const sr_page_levels *levels, const uint8_t *repetition,
                             const uint8_t *definition, uint64_t bare, sr_page_slots *slots) {
    const sr_leaf_layout *layout = levels->layout;
    const uint64_t length = job->column->length == SR_UNKNOWN ? 0 : job->column->length;
    uint8_t *valid = sr_page_scratch(job, SR_SCRATCH_VALID, sr_min(sr_times(bare, length), INT64_MAX) + levels->count);
    *slots = (sr_page_slots){.valid = valid};
    for (uint64_t at = 0; valid && at < levels->count; at++)
        if (repetition[at] || definition[at] > layout->row_level) {
            slots->present += valid[slots->count++] = definition[at] >= layout->value_level;
        } else if (definition[at] < layout->row_level) {
            memset(valid + slots->count, 0, length);
            slots->count += length;
        }
    return valid != NULL;
}

/* For SR_READ_NULLS. */
static void keep_rows(const sr_page_levels *levels, const uint8_t *repetition, uint8_t *definition,
                      sr_page_slots *slots) {
    *slots = (sr_page_slots){.valid = definition};
    for (uint64_t at = 0; (at = next_row(repetition, at, levels->count)) < levels->count; at++, slots->count++)
        if (definition)
            definition[slots->count] = definition[at] >= levels->layout->row_level;
}

bool sr_find_slots(sr_page_job *job, const sr_page_levels *levels, sr_page_slots *slots) {
    const sr_leaf_layout *layout = levels->layout;
    const uint64_t count = levels->count;
    uint8_t *definition = NULL, *repetition = NULL;
    *slots = (sr_page_slots){count, count, NULL};
    if ((layout->value_level && !sr_is_one_run(levels->definition, layout->value_level, count) &&
         !(definition = unpack_levels(job, SR_SCRATCH_DEFINITION, levels->definition, layout->value_level, count))) ||
        (layout->most_repetition &&
         !(repetition = unpack_levels(job, SR_SCRATCH_REPETITION, levels->repetition, layout->most_repetition, count))))
        return false;
    if (repetition && job->column->reading == SR_READ_NULLS) {
        keep_rows(levels, repetition, definition, slots);
        return true;
    }
    uint64_t bare = repetition ? note_lists(&job->output->found.lists, levels, repetition, definition) : 0;
    if (definition && bare)
        return expand_bare_rows(job, levels, repetition, definition, bare, slots);
    slots->present = definition ? mark_defined(definition, count, layout->value_level) : count;
    slots->valid = slots->present < count ? definition : NULL;
    return true;
}
