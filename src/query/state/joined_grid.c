#include "query/state/joined_grid.h"

#include "data/array/join_axis.h"
#include "data/array/times.h"

static bool is_aligned(const sr_state_set *set, const sr_state_part *part) {
    return part->grid && !set->no_align && !sr_state_set_state(set, part->state)->job.no_align;
}

/* Shards are of one array, so they have just its units. */
static bool require_same_units(const sr_array *first, const sr_array *shard, sr_error *error) {
    return (sr_same_text(first->units, shard->units) && sr_calendars_agree(first->calendar, shard->calendar)) ||
           SR_FAIL(error,
                   "%s: a shard of a different input: its units or calendar are not those of %s; to merge it all the "
                   "same, give --no-align",
                   shard->title, first->title);
}

bool sr_require_same_grid(sr_state_set *set, const sr_state_part *first, const sr_state_part *part) {
    if (!is_aligned(set, first) || !is_aligned(set, part))
        return true;
    sr_joiner joiner = {&set->grids.store, "merge", .keeps_order = true};
    sr_array *both[] = {first->grid, part->grid};
    sr_array *covered[] = {sr_covered_by_keys(first->grid), sr_covered_by_keys(part->grid)};
    bool same = sr_join(&joiner, both, 2, SR_TAKEN_ONCE, set->error) &&
                (!covered[0] || !covered[1] || sr_join(&joiner, covered, 2, SR_TAKEN_ONCE, set->error)) &&
                (part->is_left_out || require_same_units(first->grid, part->grid, set->error));
    sr_joiner_free(&joiner);
    return same;
}

/* --concat converts elements that are times to the first input's units, but sums of them cannot be converted. */
static bool require_same_epoch(const sr_array *first, const sr_array *grid, sr_error *error) {
    sr_time_units a, b;
    return !sr_array_is_time(first) || !sr_array_is_time(grid) || strcmp(first->units, grid->units) == 0 ||
           (sr_time_units_parse(first->units, first->calendar, &a) &&
            sr_time_units_parse(grid->units, grid->calendar, &b) && sr_time_units_equal(&a, &b)) ||
           SR_FAIL(error,
                   "%s: merge: its units are '%s', but those of %s are '%s'; reduce the inputs with --concat, or give "
                   "--no-align to take the numbers as they are",
                   grid->title, grid->units, first->title, first->units);
}

/* --stack takes inputs of any times, and keeps those of the first. */
static void forget_times(sr_array *grid) {
    for (uint32_t axes = sr_time_axes(grid); axes; axes &= axes - 1)
        grid->axes[__builtin_ctz(axes)].coordinate = NULL;
}

/* A new one, with no names, for a part that has none. */
static sr_array *grid_of(sr_state_set *set, const sr_state_part *part, const sr_array_header *header) {
    const char *file = sr_state_set_state(set, part->state)->name;
    sr_array *grid =
        part->grid ? part->grid : sr_store_new_array(&set->grids.store, NULL, file, header->names.name, set->error);
    if (grid && !part->grid) {
        grid->dtype = part->dtype;
        grid->shape = header->shape;
        grid->shape.length[header->join_axis] = part->length;
    }
    return grid;
}

/* Lists the grid of each input; or, of those that do not pair by position, `aligned` ones only. */
static bool list_grids(sr_state_set *set, size_t next, const sr_array_header *header, bool aligned, sr_arrays *grids) {
    grids->count = 0;
    for (const sr_state_part *part; next != SIZE_MAX; next = part->following) {
        part = sr_state_set_part(set, next);
        if (!part->starts_input || (aligned && !is_aligned(set, part)))
            continue;
        sr_array *grid = grid_of(set, part, header);
        if (!grid || !SR_PUSH(grids, grid, set->error) ||
            (aligned && !require_same_epoch(*grids->at, grid, set->error)))
            return false;
        if (set->job.stacks && grids->count > 1)
            forget_times(grid);
    }
    return true;
}

/* Those that know their axes are held against each other, even if other inputs do not. */
static bool join_listed(sr_state_set *set, sr_joiner *joiner, size_t first, sr_array_header *header, sr_arrays *grids) {
    if (!list_grids(set, first, header, true, grids))
        return false;
    size_t aligned = grids->count;
    joiner->no_align = false;
    if (aligned > 1 && !(header->grid = sr_join(joiner, grids->at, aligned, header->join_axis, set->error)))
        return false;
    if (!list_grids(set, first, header, false, grids))
        return false;
    joiner->no_align = true;
    return grids->count == aligned ||
           (header->grid = sr_join(joiner, grids->at, grids->count, header->join_axis, set->error));
}

/* The axes that keys have made one are joined apart. The whole keeps them only if every input has them. */
static bool join_covered(sr_state_set *set, sr_joiner *joiner, size_t next, const sr_array_header *header,
                         sr_arrays *grids, sr_array **whole) {
    bool all_have = true;
    grids->count = 0;
    for (const sr_state_part *part; next != SIZE_MAX; next = part->following) {
        part = sr_state_set_part(set, next);
        sr_array *covered = is_aligned(set, part) ? sr_covered_by_keys(part->grid) : NULL;
        all_have &= covered != NULL;
        if (!covered || !part->starts_input)
            continue;
        if (set->job.stacks && grids->count)
            forget_times(covered);
        if (!SR_PUSH(grids, covered, set->error))
            return false;
    }
    *whole = NULL;
    if (grids->count == 0)
        return true;
    int axis = header->join_axis != 0 ? SR_TAKEN_ONCE : set->job.stacks ? 0 : sr_join_axis(*grids->at);
    joiner->no_align = false;
    sr_array *joined = sr_join(joiner, grids->at, grids->count, axis, set->error);
    *whole = all_have ? joined : NULL;
    return joined != NULL;
}

bool sr_join_grids(sr_state_set *set, sr_joiner *joiner, size_t first, sr_array_header *header) {
    bool has_grid = false;
    for (size_t next = first; next != SIZE_MAX; next = sr_state_set_part(set, next)->following)
        has_grid |= sr_state_set_part(set, next)->grid != NULL;
    sr_cut *cut = NULL;
    if (header->grid && header->grid->cut) {
        if (!(cut = sr_store_new(&set->grids.store, 1, sizeof *cut, set->error)))
            return false;
        *cut = *header->grid->cut;
    }
    sr_arrays grids = {0};
    sr_array *covered;
    bool joined = join_covered(set, joiner, first, header, &grids, cut ? &cut->covered : &covered) &&
                  (!has_grid || join_listed(set, joiner, first, header, &grids));
    if (joined && header->grid)
        header->grid->cut = cut;
    SR_FREE(&grids);
    return joined;
}
