#include "merge.h"

#include "state/merge.h"

bool run_merge(options *parsed, bool *non_finite, sr_error *error) {
    sr_roster roster = {.memory = sr_memory_limit(&parsed->schedule), .error = error};
    bool done = true, found = false;
    for (size_t i = 0; done && i < parsed->inputs.path_count; i++) {
        sr_source *source = sr_source_of_path(parsed->inputs.paths[i], error);
        done = source && sr_roster_add(&roster, source);
        sr_source_free(source);
    }
    done = done && sr_merge(&roster, &parsed->request, &parsed->output, &found);
    *non_finite = found && parsed->request.check_finite;
    sr_roster_free(&roster);
    return done;
}
