#include "implied.h"

#include "terminal.h"

enum { RLE_COLUMNS = 3 };

/* Whether a table can be reduced as it is parsed: nothing needs its length beforehand. */
static bool may_stream_text(const options *parsed) {
    const sr_inputs *inputs = &parsed->inputs;
    const sr_choices *choices = &parsed->choices;
    bool has_places = parsed->layout.offsets || parsed->layout.offset_list.at || inputs->gather ||
                      (inputs->with && *inputs->with != ':');
    bool is_rearranged =
        inputs->concat || choices->stack || choices->slice || choices->sel || choices->rollup || parsed->shard;
    bool reads_once = parsed->command == COMMAND_REDUCE || parsed->command == COMMAND_HIST ||
                      (parsed->command == COMMAND_DESCRIBE && !is_shown_on_terminal(&parsed->output));
    return reads_once && inputs->path_count == 1 && !has_places && !is_rearranged;
}

/* Whether a condition on the element itself starts with one of these characters. */
static bool tests_element(const options *parsed, const char *signs) {
    for (size_t i = 0; i < parsed->conditions.count; i++) {
        const char *sign = parsed->conditions.at[i] + strspn(parsed->conditions.at[i], " ");
        sign += strncmp(sign, "abs", 3) == 0 ? 3 + strspn(sign + 3, " ") : 0;
        if (*sign && strchr(signs, *sign))
            return true;
    }
    return false;
}

static sr_code_reading reading_of_codes(const options *parsed) {
    bool tells_apart = parsed->command == COMMAND_COUNTS;
    bool needs_values = parsed->request.absolute || tests_element(parsed, "=!<>");
    for (int k = 0; k < parsed->order.op_count; k++)
        *(parsed->order.ops[k].bottom ? &needs_values : &tells_apart) = true;
    for (int k = 0; k < parsed->request.op_count; k++)
        needs_values |= parsed->request.ops[k] != sr_op_called("count");
    if (tells_apart && !needs_values)
        return SR_CODES_ARE_TEXT;
    return tells_apart || tests_element(parsed, "=!") ? SR_CODES_MUST_DIFFER : SR_CODES_ARE_NUMBERS;
}

static void derive_text(options *parsed) {
    sr_text_options *text = &parsed->inputs.text;
    text->codes = reading_of_codes(parsed);
    text->keeps_text = parsed->choices.diff;
    text->joins = (parsed->inputs.concat || parsed->choices.stack) && parsed->inputs.path_count > 1;
    text->has_dtype = parsed->layout.storage.dtype || parsed->layout.storage.is_decimal;
    text->reads_decimals = parsed->layout.storage.is_decimal;
    text->places = parsed->layout.storage.places;
    text->finds_places = parsed->layout.storage.is_decimal && !parsed->layout.storage.has_places;
    text->skips_nan =
        parsed->request.skip_nan || parsed->request.missing || parsed->choices.diff || parsed->inputs.listing;
    text->side_by_side = !parsed->choices.one_by_one && !parsed->inputs.with;
    text->may_stream = may_stream_text(parsed);
    parsed->choices.takes_text = parsed->command == COMMAND_COUNTS || text->codes == SR_CODES_ARE_TEXT;
}

static void derive_tables(options *parsed) {
    sr_table_options *tables = &parsed->inputs.tables;
    sr_output_format format;
    sr_error told_later;
    bool is_printed = !parsed->request.partial && sr_output_choose(&parsed->output, &format, &told_later) &&
                      (format == SR_TO_TEXT || format == SR_TO_CSV);
    tables->takes_no_nulls = parsed->command == COMMAND_RLE;
    tables->shows_key_types = !is_printed;
    tables->shows_dtypes =
        parsed->request.partial || parsed->inputs.with || (!is_printed && parsed->command != COMMAND_REDUCE);
}

static void derive_needs(options *parsed) {
    sr_choices *choices = &parsed->choices;
    choices->only_counts = !parsed->order.kind && sr_request_only_counts(&parsed->request);
    for (int k = parsed->request.op_count; k-- > 0;)
        if (sr_op_compares(parsed->request.ops[k]))
            choices->comparing_op = choices->diff ? "diff" : parsed->request.ops[k]->name;
}

static void derive_choices(options *parsed) {
    sr_choices *choices = &parsed->choices;
    choices->excluded = parsed->excluded.at;
    choices->excluded_count = parsed->excluded.count;
    choices->kinds = parsed->kinds.at;
    choices->kind_count = parsed->kinds.count;
    choices->renames = parsed->renames.at;
    choices->rename_count = parsed->renames.count;
    choices->transposed = parsed->transposed.at;
    choices->transposed_count = parsed->transposed.count;
    choices->total = parsed->request.total || choices->rollup;
    choices->one_by_one = choices->total || (parsed->command != COMMAND_REDUCE && parsed->command != COMMAND_PLAN &&
                                             parsed->command != COMMAND_DESCRIBE);
    choices->writes_state = parsed->request.partial;
    for (int k = 0; k < parsed->request.op_count; k++)
        choices->gives_positions |= parsed->request.ops[k]->kind == SR_OF_INDEX;
    choices->checks_finite = parsed->request.check_finite;
    choices->conditions = parsed->conditions.at;
    choices->condition_count = parsed->conditions.count;
    choices->skips_nan = parsed->request.skip_nan;
    choices->diff = parsed->command == COMMAND_DIFF;
    choices->counts_rows = parsed->layout.group && !parsed->order.kind && parsed->request.op_count == 1 &&
                           parsed->request.ops[0] == sr_op_called("count");
    parsed->request.weighted = choices->weights != NULL;
}

static void derive_inputs(options *parsed) {
    static const char *const standard_input[] = {"-"};
    const char *const *words = parsed->paths.at;
    const sr_storage *storage = &parsed->layout.storage;
    size_t paths = parsed->paths.count - 1;
    bool plans = parsed->command == COMMAND_PLAN;
    bool needs_no_input = plans && storage->dtype && storage->has_shape && sr_shape_unknown_axis(&storage->shape) < 0;
    sr_inputs *inputs = &parsed->inputs;
    inputs->paths = paths ? words + 1 : standard_input;
    inputs->path_count = paths ? paths : !needs_no_input;
    inputs->patterns = parsed->patterns.at;
    inputs->pattern_count = parsed->patterns.count;
    inputs->text.missing = parsed->request.missing;
    inputs->always_file = parsed->output.with_name;
    inputs->listing = parsed->command == COMMAND_INFO;
    inputs->describes = parsed->command == COMMAND_DESCRIBE;
    inputs->layout = &parsed->layout;
    parsed->request.every = parsed->layout.every;
}

void derive_implied(options *parsed) {
    derive_inputs(parsed);
    if (parsed->command == COMMAND_PLAN)
        sr_request_add(&parsed->request, sr_op_called(parsed->inputs.with ? "dot" : "sum"));
    parsed->output.columns =
        parsed->command == COMMAND_RLE ? RLE_COLUMNS : sr_order_columns(&parsed->order, &parsed->request);
    derive_choices(parsed);
    derive_needs(parsed);
    derive_text(parsed);
    derive_tables(parsed);
}
