#include "conflicts.h"

#include <unistd.h>

#include "flags.h"

static bool check_cells(const options *parsed, sr_error *error) {
    const sr_layout *layout = &parsed->layout;
    const char *cuts[] = {layout->every ? "every" : NULL, layout->offsets || layout->offset_list.at ? "offsets" : NULL,
                          layout->keys ? "keys" : NULL, layout->group ? "group" : NULL};
    const char *cut = NULL;
    for (size_t i = 0; i < sizeof cuts / sizeof *cuts; i++) {
        if (cut && cuts[i])
            return SR_FAIL(error, "--%s and --%s both cut the rows into cells; give one", cut, cuts[i]);
        cut = cut ? cut : cuts[i];
    }
    const char *many = cut ? cut : !layout->has_axes ? NULL : layout->keeps_axes ? "keep" : "axis";
    if (cut && !layout->group && (parsed->shard || parsed->request.partial))
        return SR_FAIL(error, "%s cannot be used with --%s; a state holds whole arrays, --axis, --total or --group",
                       parsed->shard ? "--shard" : "--partial", cut);
    if (many && parsed->request.total)
        return SR_FAIL(error, "--total makes one cell, and --%s makes many; give one", many);
    if (many && parsed->command >= COMMAND_DESCRIBE && parsed->command <= COMMAND_DIFF)
        return SR_FAIL(error, "%s takes the array flat, but the layout has the key '%s'; remove it",
                       command_names[parsed->command], many);
    if (parsed->choices.rollup && (many || parsed->request.total))
        return SR_FAIL(error, "--rollup makes a cell for each match, and cannot be used with --%s; give one",
                       many ? many : "total");
    if (parsed->choices.rollup && parsed->request.partial)
        return SR_FAIL(error, "--partial cannot be used with --rollup; give --total and --select for each state");
    return true;
}

static bool check_inputs(const options *parsed, sr_error *error) {
    const sr_inputs *inputs = &parsed->inputs;
    if (inputs->concat && parsed->choices.stack)
        return SR_FAIL(error, "--concat and --stack both join the inputs; give one");
    if (parsed->command == COMMAND_DIFF && inputs->path_count != 2)
        return SR_FAIL(error, "diff takes two inputs, as in: splitred diff INPUT REFERENCE");
    if (inputs->text.header_comment && (inputs->text.no_comments || inputs->header == SR_NO))
        return SR_FAIL(error, "--header-comment and --%s contradict each other; give one",
                       inputs->text.no_comments ? "no-comments" : "no-header-in");
    for (size_t i = 0; i < parsed->conditions.count; i++)
        if (!*parsed->conditions.at[i])
            return SR_FAIL(error, "--where needs a value: COND");
    return true;
}

static bool check_tolerances(const sr_request *request, sr_error *error) {
    const char *tolerance = request->atol > 0 ? "atol" : request->rtol > 0 ? "rtol" : NULL;
    bool is_heeded = false;
    for (int k = 0; k < request->op_count; k++)
        is_heeded |= strcmp(request->ops[k]->name, "differ") == 0;
    if (tolerance && request->bitwise)
        return SR_FAIL(error, "--bitwise and --%s contradict each other; give one", tolerance);
    if ((tolerance || request->bitwise) && !is_heeded)
        sr_say(SR_NOTICE, "--%s changes only the op differ, which is not among the ops",
               tolerance ? tolerance : "bitwise");
    return true;
}

static bool check_pairs(const options *parsed, sr_error *error) {
    const sr_op *paired = NULL;
    for (int k = 0; !paired && k < parsed->request.op_count; k++)
        paired = sr_op_reads_y(parsed->request.ops[k]) ? parsed->request.ops[k] : NULL;
    if (parsed->inputs.gather && !parsed->inputs.with)
        return SR_FAIL(error, "--gather picks elements of the y of dot; give that with --with");
    if (paired && !parsed->inputs.with && parsed->command != COMMAND_DIFF)
        return SR_FAIL(error, "%s needs a second array; give it with --with", paired->name);
    if (!paired && parsed->inputs.with)
        return SR_FAIL(error, "--with gives the y of dot, corr and their like, and none is among the ops");
    return true;
}

/* Only the states tell merge its ops. */
static bool check_thresholds(const options *parsed, sr_error *error) {
    sr_table table = {0};
    if (parsed->thresholds.list.count && parsed->request.partial)
        return SR_FAIL(error, "--fail-if tests results, and --partial writes none; give it to the last merge");
    for (int k = 0; k < parsed->request.op_count; k++)
        table.column[table.columns++].heading = parsed->request.ops[k]->name;
    for (int k = 0; k < parsed->order.op_count; k++)
        table.column[table.columns++].heading = parsed->order.ops[k].name;
    return parsed->command == COMMAND_MERGE || sr_thresholds_check_ops(&parsed->thresholds, &table, error);
}

static bool same_destination(const char *a, const char *b) {
    return strcmp(a ? a : "-", b ? b : "-") == 0;
}

static bool check_output(const options *parsed, sr_error *error) {
    const sr_output *output = &parsed->output;
    bool lists = parsed->command == COMMAND_INFO || parsed->command == COMMAND_PLAN;
    sr_output_format format = SR_TO_TEXT;
    if (output->with_name && output->no_name)
        return SR_FAIL(error, "-H and --no-name contradict each other; give one");
    if (parsed->shard && !parsed->request.partial)
        return SR_FAIL(error, "--shard needs --partial; then join the states with splitred merge");
    if (parsed->request.partial && output->format && !lists)
        return SR_FAIL(error, "--partial writes a state, not the form that --to names; give --to to the last merge");
    if (parsed->profile_path && same_destination(parsed->profile_path, output->path))
        return SR_FAIL(error, "%s: both the results and --profile would go here; give each a file of its own",
                       parsed->profile_path);
    sr_output checked = *output;
    checked.columns = parsed->command == COMMAND_DESCRIBE ? 1 : output->columns;
    if ((lists || !parsed->request.partial) && !sr_output_choose(&checked, &format, error))
        return false;
    if (parsed->command == COMMAND_DESCRIBE && sr_output_is_binary(format))
        return SR_FAIL(error,
                       "%s: describe writes text, CSV or JSON; for arrays, give the ops count,nans,min,max,mean,std",
                       output->format ? "--to" : output->path);
    bool is_info = parsed->command == COMMAND_INFO;
    if (lists && format != SR_TO_TEXT && !(is_info && format == SR_TO_JSON))
        return SR_FAIL(error, "%s: %s writes only tab-separated text%s", output->format ? "--to" : output->path,
                       command_names[parsed->command], is_info ? " or JSON" : "");
    return true;
}

/* Words that became inputs, though no such file exists and they look meant for something else. */
static bool check_loose_words(const options *parsed, sr_error *error) {
    for (size_t i = 0; i < parsed->inputs.path_count; i++) {
        const char *word = parsed->inputs.paths[i], *ending = strrchr(word, '.'), *advice = NULL;
        if (parsed->command == COMMAND_REDUCE &&
            (sr_op_named(word, strcspn(word, ",")) || (sr_is_order_op(word, strcspn(word, ",")) && !ending)))
            advice = "join ops with commas and no blanks, as in sum,mean";
        else if (parsed->profile && !parsed->profile_path && ending && strcmp(ending, ".json") == 0)
            advice = "to write the profile there, put = after --profile";
        if (advice && !strchr(word, ':') && access(word, F_OK) != 0)
            return SR_FAIL(error, "%s: No such file; %s", word, advice);
    }
    return true;
}

bool check_conflicts(const options *parsed, sr_error *error) {
    return check_cells(parsed, error) && check_inputs(parsed, error) && check_tolerances(&parsed->request, error) &&
           check_pairs(parsed, error) && sr_order_check(&parsed->order, &parsed->request, error) &&
           check_thresholds(parsed, error) && check_output(parsed, error) && check_loose_words(parsed, error);
}
