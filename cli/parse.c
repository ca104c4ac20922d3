/* Splits the command line into options and other words, finds the command, and only then applies the options. */
#include "parse.h"

#include "base/suggest.h"
#include "conflicts.h"
#include "data/catalog/arguments.h"
#include "describe.h"
#include "diff.h"
#include "flag_values.h"
#include "habits.h"
#include "implied.h"
#include "messages.h"

typedef struct {
    const flag *option;
    const char *value;
} setting;

typedef SR_VECTOR(setting) setting_list;

typedef struct {
    char **words, **next;  /* all, and the word after the present one; the list ends in NULL */
    setting_list settings; /* in the order given */
    bool short_help;       /* -h asks for less than --help */
    sr_error *error;
} scanner;

static bool spells(const char *word, size_t length, const char *name) {
    return strlen(name) == length && memcmp(name, word, length) == 0;
}

/* `name` is what follows the dashes of `word`. */
static bool refuse_option(const scanner *self, const char *word, const char *name) {
    sr_error *error = self->error;
    const char *meant = option_meant_by(word);
    if (meant) {
        sr_error_set(error, SR_BAD_INPUT, "unknown option %.*s; did you mean --%s?",
                     word[1] == '-' ? (int)strcspn(word, "=") : 2, word, meant);
        return advise_command((slips){.words = self->words}, error);
    }
    const char *names[MOST_FLAGS];
    for (size_t i = 0; i < flag_count; i++)
        names[i] = flags[i].name;
    size_t length = strcspn(name, "=");
    const char *nearest = length > 1 ? sr_nearest_word(name, length, names, flag_count) : NULL;
    int shown = (int)(name + length - word);
    return nearest ? SR_FAIL(error, "unknown option %.*s; did you mean --%s?", shown, word, nearest)
                   : SR_FAIL(error, "unknown option %.*s; see splitred --help", shown, word);
}

/* An option that needs a value takes the next word whatever that looks like, so negative numbers need no care. */
static bool add_setting(scanner *self, const flag *option, const char *value) {
    bool needs_value = option->value && option->action != SET_PROFILE;
    if (value && !option->value)
        return SR_FAIL(self->error, "--%s takes no value", option->name);
    if (needs_value && !value && *self->next)
        value = *self->next++;
    if (value ? !*value && option->action != ADD_WORD : needs_value)
        return SR_FAIL(self->error, "--%s needs a value: %s", option->name, needs_value ? option->value : "FILE");
    setting added = {option, value};
    return SR_PUSH(&self->settings, added, self->error);
}

static bool scan_long(scanner *self, const char *word) {
    const char *name = word + 2;
    size_t length = strcspn(name, "=");
    for (const flag *option = flags; option < flags + flag_count; option++)
        if (spells(name, length, option->name))
            return add_setting(self, option, name[length] ? name + length + 1 : NULL);
    return refuse_option(self, word, name);
}

static bool scan_letters(scanner *self, const char *word) {
    for (const char *letter = word + 1; *letter; letter++) {
        const flag *option = flags;
        while (option < flags + flag_count && option->letter != *letter)
            option++;
        if (option == flags + flag_count)
            return refuse_option(self, word, word + 1);
        self->short_help |= option->field == offsetof(options, help);
        if (option->value)
            return add_setting(self, option, letter[1] ? letter + 1 : NULL);
        if (!add_setting(self, option, NULL))
            return false;
    }
    return true;
}

static bool scan(scanner *self, word_list *words) {
    for (bool ended = false, scanned = true; *self->next;) {
        const char *word = *self->next++;
        if (ended || word[0] != '-' || !word[1] || word[1] == ':')
            scanned = SR_PUSH(words, word, self->error);
        else if (strcmp(word, "--") == 0)
            ended = true;
        else
            scanned = word[1] == '-' ? scan_long(self, word) : scan_letters(self, word);
        if (!scanned)
            return false;
    }
    return true;
}

static bool refuse_op(const char *word, size_t length, sr_error *error) {
    const char *names[SR_MOST_OPS + COMMANDS];
    size_t count = 0;
    for (; count < sr_op_count; count++)
        names[count] = sr_ops[count].name;
    names[count++] = "median";
    names[count++] = "distinct";
    for (command other = FIRST_NAMED_COMMAND; other < COMMANDS; other++) {
        names[count++] = command_names[other];
        if (spells(word, length, command_names[other]))
            return SR_FAIL(error, "%s is a command of its own, and cannot be listed with ops", command_names[other]);
    }
    const char *nearest = synonym_of(word, length);
    if (!nearest && length)
        nearest = sr_nearest_word(word, length, names, count);
    return nearest ? SR_FAIL(error, "unknown op '%.*s'; did you mean %s?", (int)length, word, nearest)
                   : SR_FAIL(error, "unknown op '%.*s'; the ops come first, and splitred --help lists them",
                             (int)length, word);
}

static bool add_op(options *parsed, const char *word, size_t length, sr_error *error) {
    int column = parsed->request.op_count + parsed->order.op_count;
    const sr_op *op = sr_op_named(word, length);
    if (column == SR_MOST_OPS)
        return SR_FAIL(error, "a command takes at most %d ops", SR_MOST_OPS);
    if (!op)
        return sr_is_order_op(word, length) ? sr_order_add(&parsed->order, word, length, column, error)
                                            : refuse_op(word, length, error);
    return sr_request_add(&parsed->request, op) || SR_FAIL(error, "the op %s is repeated; give it once", op->name);
}

static bool parse_ops(options *parsed, const char *word, sr_error *error) {
    for (;; word++) {
        size_t length = strcspn(word, ",");
        if (!add_op(parsed, word, length, error))
            return false;
        word += length;
        if (!*word)
            return true;
    }
}

static command command_called(const char *word) {
    for (command other = FIRST_NAMED_COMMAND; other < COMMANDS; other++)
        if (strcmp(word, command_names[other]) == 0)
            return other;
    return COMMAND_REDUCE;
}

/* Whether each word of a list is an op, or with `or_synonym`, what another tool calls one. */
static bool lists_ops(const char *list, bool or_synonym) {
    bool is_list = strchr(list, ',');
    for (size_t length;; list += length + 1) {
        length = strcspn(list, ",");
        sr_order_request order = {0};
        sr_error ignored;
        const char *synonym = or_synonym ? synonym_of(list, length) : NULL;
        bool is_synonym = synonym && !strchr(synonym, ',') && !(is_list && command_called(synonym));
        if (!sr_op_named(list, length) && !is_synonym &&
            !(sr_is_order_op(list, length) && sr_order_add(&order, list, length, 0, &ignored)))
            return false;
        if (!list[length])
            return true;
    }
}

/* `help` may stand before the command. An input in its place is to be described. */
static bool find_command(options *parsed, sr_error *error) {
    word_list *words = &parsed->paths;
    size_t at = words->count && strcmp(*words->at, "help") == 0;
    parsed->help |= at > 0;
    parsed->command = at < words->count ? command_called(words->at[at]) : COMMAND_REDUCE;
    if (at || !words->count || parsed->command || lists_ops(*words->at, false) ||
        !(strcmp(*words->at, "-") == 0 || names_input(*words->at)))
        return true;
    if (!SR_RESERVE(words, words->count + 1, error))
        return false;
    memmove(words->at + 1, words->at, words->count++ * sizeof *words->at);
    *words->at = command_names[parsed->command = COMMAND_DESCRIBE];
    return true;
}

/* Refuses a word among the inputs that is no file, and is meant as the ops or as a column. */
static bool check_input_words(const options *parsed, char *const *all, sr_error *error) {
    const char *const *words = parsed->paths.at;
    bool has_no_op = *words == command_names[COMMAND_DESCRIBE];
    bool selects = parsed->command != COMMAND_DIFF && parsed->command != COMMAND_MERGE;
    for (size_t i = 1; i < parsed->paths.count; i++) {
        bool is_ops = lists_ops(words[i], true) || command_called(words[i]);
        if (has_no_op && is_ops && !sr_path_exists(words[i])) {
            sr_error_set(error, SR_BAD_INPUT, "%s: No such file; the ops come first, as in", words[i]);
            return advise_command((slips){all, .ops = words[i]}, error);
        }
        if (selects && !lists_ops(words[i], false) && may_be_column(words[i]) &&
            (i > 1 ? names_input(words[1]) : !words[1][strspn(words[1], "0123456789,")])) {
            sr_error_set(error, SR_BAD_INPUT, "%s: No such file or directory; if it is a column, try", words[i]);
            return advise_command((slips){all, .column = words[i]}, error);
        }
    }
    return true;
}

static bool parse_first_word(options *parsed, char *const *all, sr_error *error) {
    const char *word = *parsed->paths.at;
    if (parse_ops(parsed, word, error))
        return true;
    if (lists_ops(word, true) && !lists_ops(word, false))
        return advise_command((slips){all, .ops = word}, error);
    if (strchr(word, '/') || (strchr(word, '.') && !strchr(word, ',') && !sr_is_order_op(word, strlen(word))))
        return SR_FAIL(error, "%s: No such file, and no op; the ops come first, and splitred --help lists them", word);
    return false;
}

static bool parse_command(options *parsed, char *const *all, sr_error *error) {
    if (parsed->paths.count == 0)
        return SR_FAIL(error, "no op was given, as in: seq 100 | splitred sum; see splitred --help");
    if (parsed->command == COMMAND_COUNTS || parsed->command == COMMAND_HIST)
        parsed->order.kind = parsed->command == COMMAND_HIST ? SR_ORDER_HIST : SR_ORDER_COUNTS;
    if (parsed->command == COMMAND_DIFF)
        add_diff_ops(&parsed->request);
    if (parsed->command == COMMAND_DESCRIBE)
        add_describe_ops(&parsed->request);
    return (parsed->command != COMMAND_REDUCE || parse_first_word(parsed, all, error)) &&
           check_input_words(parsed, all, error);
}

static bool refuse_for_command(const flag *option, command given, sr_error *error) {
    for (command only = FIRST_NAMED_COMMAND; only < COMMANDS; only++)
        if (option->commands == 1U << only)
            return SR_FAIL(error, "--%s means nothing to %s; it is for %s", option->name, command_names[given],
                           command_names[only]);
    return SR_FAIL(error, "--%s means nothing to %s; leave it out", option->name, command_names[given]);
}

static bool apply_settings(options *parsed, const setting_list *list, bool (*is_wanted)(const flag *),
                           sr_error *error) {
    const setting *settings = list->at;
    for (size_t i = 0; i < list->count; i++) {
        const flag *option = settings[i].option;
        if (!is_wanted(option))
            continue;
        if (!(option->commands >> parsed->command & 1))
            return refuse_for_command(option, parsed->command, error);
        if (!apply_flag(parsed, option, settings[i].value, error))
            return false;
        parsed->has_ddof |= option->field == offsetof(options, request.ddof);
    }
    return true;
}

static bool is_question(const flag *option) {
    return option->field == offsetof(options, help) || option->field == offsetof(options, version);
}

static bool is_memory(const flag *option) {
    return option->field == offsetof(options, memory);
}

static bool is_layout(const flag *option) {
    return option->action == LOAD_LAYOUT;
}

static bool is_not_layout(const flag *option) {
    return !is_layout(option);
}

static bool repeats_a_value(const setting_list *settings, size_t index) {
    const setting *own = &settings->at[index];
    for (const setting *earlier = settings->at; earlier < own; earlier++)
        if (earlier->option == own->option && strcmp(earlier->value, own->value) == 0)
            return true;
    return false;
}

/* Gives each setting of the option all of their values, with commas between. */
static bool join_values(options *parsed, setting_list *settings, const flag *option, sr_error *error) {
    const char *all = NULL;
    for (size_t i = 0; i < settings->count; i++) {
        if (settings->at[i].option != option || repeats_a_value(settings, i))
            continue;
        char *longer = all ? sr_format(error, "%s,%s", all, settings->at[i].value) : NULL;
        if (all && (!longer || !SR_PUSH(&parsed->joined, longer, error))) {
            free(longer);
            return false;
        }
        all = all ? longer : settings->at[i].value;
    }
    for (size_t i = 0; i < settings->count; i++)
        if (settings->at[i].option == option)
            settings->at[i].value = all;
    return true;
}

static bool join_repeats(options *parsed, setting_list *settings, sr_error *error) {
    for (const flag *option = flags; option < flags + flag_count; option++)
        if (option->adds_up && !join_values(parsed, settings, option, error))
            return false;
    return true;
}

/* Lists and layout files add up. */
static bool is_repeatable(const flag *option) {
    return option->action == ADD_WORD || option->action == ADD_THRESHOLD || is_layout(option);
}

static void mention_repeats(const setting_list *settings) {
    const char *last[MOST_FLAGS] = {0};
    bool is_told[MOST_FLAGS] = {0};
    for (size_t i = settings->count; i-- > 0;) {
        setting given = settings->at[i];
        size_t index = (size_t)(given.option - flags);
        if (!given.value || is_repeatable(given.option) || is_told[index])
            continue;
        last[index] = last[index] ? last[index] : given.value;
        is_told[index] = strcmp(given.value, last[index]) != 0;
        if (is_told[index])
            sr_say(SR_NOTICE, "--%s is given more than once; the last, '%s', counts and '%s' does not",
                   given.option->name, last[index], given.value);
    }
}

/* Layout files are read first, so that flags win wherever they stand. */
static bool interpret(options *parsed, const setting_list *settings, char *const *all, sr_error *error) {
    if (!find_command(parsed, error) || !apply_settings(parsed, settings, is_question, error))
        return false;
    if (parsed->help || parsed->version)
        return true;
    if (!parse_command(parsed, all, error) || !apply_settings(parsed, settings, is_memory, error) ||
        !apply_settings(parsed, settings, is_layout, error) || !apply_settings(parsed, settings, is_not_layout, error))
        return false;
    derive_implied(parsed);
    listen_to_library(parsed->quiet, parsed->verbose);
    if (!check_conflicts(parsed, error))
        return false;
    parsed->request.total |= parsed->choices.rollup != NULL;
    mention_repeats(settings);
    return true;
}

bool parse_options(options *parsed, int argc, char **argv, sr_error *error) {
    scanner words = {argv + (argc > 0), argv + (argc > 0), .error = error};
    bool done = scan(&words, &parsed->paths) && join_repeats(parsed, &words.settings, error) &&
                interpret(parsed, &words.settings, words.words, error);
    parsed->short_help = words.short_help;
    SR_FREE(&words.settings);
    return done;
}

void free_options(options *parsed) {
    sr_layout_free(&parsed->layout);
    SR_FREE(&parsed->paths);
    SR_FREE(&parsed->patterns);
    SR_FREE(&parsed->excluded);
    SR_FREE(&parsed->kinds);
    SR_FREE(&parsed->layouts);
    SR_FREE(&parsed->renames);
    SR_FREE(&parsed->transposed);
    SR_FREE(&parsed->thresholds.list);
    for (size_t i = 0; i < parsed->joined.count; i++)
        free(parsed->joined.at[i]);
    SR_FREE(&parsed->joined);
    SR_FREE(&parsed->conditions);
}
