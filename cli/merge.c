#include "merge.h"

#include "codec/compression.h"
#include "counts_and_hist.h"
#include "io/file_source.h"
#include "state/merge.h"

static bool add_state(sr_state_set *set, sr_summary_merger *summaries, sr_source *state, bool is_first) {
    bool is_summary = sr_is_summary_state(state);
    if (!is_first && is_summary != (summaries->first != NULL))
        return SR_FAIL(set->error, "%s: it is %s state of counts or hist, unlike those before it", state->name,
                       is_summary ? "a" : "no");
    return is_summary ? sr_summary_merger_add(summaries, state) : sr_state_set_add(set, state);
}

static bool add_input(sr_state_set *set, sr_summary_merger *summaries, bool is_first, const char *path,
                      sr_error *error) {
    sr_sources sources = {0};
    sr_source *file = sr_sources_keep(&sources, sr_source_of_path(path, error), error);
    size_t got;
    const uint8_t *head = file ? sr_source_peek(file, 1, &got, error) : NULL;
    /* A state is written uncompressed whatever its ending, so that ending must draw no notice. */
    bool is_plain = head && (got == 0 || *head == (uint8_t)*SR_STATE_MAGIC);
    sr_source *plain = is_plain ? file : head ? sr_decompressed(&sources, file, NULL, error) : NULL;
    bool added = plain && add_state(set, summaries, plain, is_first);
    sr_sources_free(&sources);
    return added;
}

bool run_merge(options *parsed, bool *non_finite, sr_error *error) {
    sr_state_set set = {.memory = parsed->schedule.memory, .error = error};
    sr_summary_merger summaries = {.memory = set.memory, .error = error};
    bool done = true, found = false;
    for (size_t i = 0; done && i < parsed->inputs.path_count; i++)
        done = add_input(&set, &summaries, i == 0, parsed->inputs.paths[i], error);
    done = done && (summaries.first ? write_merged_summaries(parsed, &summaries)
                                    : sr_merge(&set, &parsed->request, &parsed->output, &found));
    *non_finite = found && parsed->request.check_finite;
    sr_summary_merger_free(&summaries);
    sr_state_set_free(&set);
    return done;
}
