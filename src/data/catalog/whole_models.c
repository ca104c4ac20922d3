#include "data/catalog/whole_models.h"

#include "data/formats/model/packed_weights.h"
#include "data/formats/model/split_gguf.h"

static bool check_weights(sr_catalog *catalog, size_t first, sr_error *error) {
    sr_arrays chosen = {0};
    bool listed = true;
    for (size_t i = 0; listed && i < catalog->count; i++)
        listed = SR_PUSH(&chosen, catalog->items[i].array, error);
    bool are_whole = listed && sr_refuse_parted_weights(&catalog->store, first, &chosen, error);
    SR_FREE(&chosen);
    return are_whole;
}

/* The inputs of a diff are two models, so neither completes the other. */
static bool pass_over_parts(sr_chooser *chooser, size_t first, sr_error *error) {
    const sr_store *store = &chooser->catalog->store;
    sr_arrays parts = {0};
    bool done = true;
    for (size_t i = first; done && i < sr_store_count(store); i++)
        done = !sr_is_other_parts(sr_store_array(store, i)) || SR_PUSH(&parts, sr_store_array(store, i), error);
    for (size_t i = 0; done && i < parts.count; i++)
        if (!sr_patterns_match(&chooser->excluded, parts.at[i]->name) &&
            (chooser->catalog->choices.diff || !sr_has_all_parts(parts.at[i], &parts)))
            done = SR_PUSH(&chooser->passed_over.unreadable, parts.at[i], error);
    SR_FREE(&parts);
    return done;
}

bool sr_check_models_are_whole(sr_chooser *chooser, size_t first, bool all_are_picks, sr_error *error) {
    const sr_inputs *inputs = chooser->inputs;
    bool all_are_named = all_are_picks || (chooser->selected.count && !chooser->selected.globs.count);
    return (inputs->path_count < 2 || inputs->no_decode || check_weights(chooser->catalog, first, error)) &&
           (all_are_named || pass_over_parts(chooser, first, error));
}
