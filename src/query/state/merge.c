#include "query/state/merge.h"

#include "query/state/writer.h"

static bool refuse_defaults(const sr_state_set *set, const sr_state *state, const sr_state *model, const char *flag) {
    return SR_FAIL(set->error, "%s: it was made with another %s than %s; give merge the %s that you want", state->name,
                   flag, model->name, flag);
}

/* States before version 3 did not keep these options, so they agree with any. */
static bool choose_rounding(sr_state_set *set, const sr_request *given, bool has_ddof) {
    const sr_state *model = NULL;
    for (const sr_state *state = set->states.at; state < set->states.at + set->states.count; state++) {
        if (state->job.version < SR_STATE_VERSION)
            continue;
        model = model ? model : state;
        if (!has_ddof && state->job.request.ddof != model->job.request.ddof)
            return refuse_defaults(set, state, model, "--ddof");
        if (!given->out_dtype && state->job.request.out_dtype != model->job.request.out_dtype)
            return refuse_defaults(set, state, model, "--out-dtype");
    }
    set->job.request.ddof = has_ddof || !model ? given->ddof : model->job.request.ddof;
    set->job.request.out_dtype = given->out_dtype || !model ? given->out_dtype : model->job.request.out_dtype;
    return true;
}

static bool check_options(const sr_state_set *set, const sr_request *given) {
    const char *option = given->out_dtype      ? "--out-dtype"
                         : given->ddof         ? "--ddof"
                         : given->check_finite ? "--check-finite"
                                               : NULL;
    return !option || set->job.kind == SR_STATE_OF_OPS ||
           SR_FAIL(set->error, "%s means nothing to a state of counts or hist; leave it out", option);
}

bool sr_merge_prepare(sr_state_set *set, const sr_request *given, bool has_ddof, sr_joined_list *joined) {
    if (!sr_state_set_check(set))
        return false;
    set->job.request.partial = given->partial;
    set->job.request.check_finite = given->check_finite;
    return check_options(set, given) && sr_match_arrays(set, joined) && choose_rounding(set, given, has_ddof) &&
           (given->partial || sr_state_set_require_all_shards(set));
}

sr_sink *sr_merged_state_open(const sr_state_set *set, const sr_joined_list *joined, const char *path) {
    sr_state_entry *entries = sr_new(joined->count, sizeof *entries, set->error);
    for (size_t i = 0; entries && i < joined->count; i++)
        entries[i] = (sr_state_entry){joined->at[i].header.names, joined->at[i].header.join_axis};
    return sr_state_writer(&set->job, entries, path, set->error);
}
