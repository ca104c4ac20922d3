#include "merge.h"

#include "bar_chart.h"
#include "data/codec/compression.h"
#include "data/io/file_source.h"
#include "query/order/summary_state.h"
#include "query/state/merge.h"
#include "query/state/merge_cells.h"

static bool add_input(sr_state_set *set, const char *path, sr_error *error) {
    sr_sources sources = {0};
    sr_source *file = sr_sources_keep(&sources, sr_source_of_path(path, error), error);
    size_t got;
    const uint8_t *head = file ? sr_source_peek(file, 1, &got, error) : NULL;
    /* A state is written uncompressed whatever its ending, so that ending must draw no notice. */
    bool is_plain = head && (got == 0 || *head == (uint8_t)*SR_STATE_MAGIC);
    sr_source *plain = is_plain ? file : head ? sr_decompressed(&sources, file, NULL, error) : NULL;
    bool added = plain && sr_state_set_add(set, plain);
    sr_sources_free(&sources);
    return added;
}

bool run_merge(options *parsed, bool *non_finite, sr_error *error) {
    sr_state_set set = {parsed->schedule.memory, parsed->choices.no_align, .error = error};
    sr_joined_list joined = {0};
    bool done = true, found = false;
    for (size_t i = 0; done && i < parsed->inputs.path_count; i++)
        done = add_input(&set, parsed->inputs.paths[i], error);
    done = done && sr_merge_prepare(&set, &parsed->request, parsed->has_ddof, &joined) &&
           (set.job.kind == SR_STATE_OF_OPS
                ? sr_merge_cells(&set, &joined, &parsed->output, &found)
                : sr_merge_summaries(&set, &joined, parsed->output,
                                     set.job.kind == SR_STATE_OF_HIST ? open_hist_sink : sr_output_open));
    *non_finite = found && parsed->request.check_finite;
    sr_joined_free(&joined);
    sr_state_set_free(&set);
    return done;
}
