#include "habits.h"

#include <ctype.h>

#include "data/catalog/arguments.h"
#include "flags.h"

enum { LONGEST_ENDING = 4 };

/* Whether the `length` bytes are one of the list's words. */
static bool is_listed(const char *list, const char *word, size_t length) {
    for (size_t own; *list; list += own + (list[own] == ' '))
        if ((own = strcspn(list, " ")) == length && memcmp(list, word, length) == 0)
            return true;
    return false;
}

const char *synonym_of(const char *word, size_t length) {
    static const struct {
        const char *theirs, *ours;
    } synonyms[] = {{"avg average", "mean"},
                    {"variance pvar", "var"},
                    {"sd stddev stdev pstdev", "std"},
                    {"minimum", "min"},
                    {"maximum", "max"},
                    {"l1", "asum"},
                    {"l2", "norm"},
                    {"nnz", "nonzero"},
                    {"q1", "p25"},
                    {"q3", "p75"},
                    {"percentile quantile", "pN, as in p90"},
                    {"nunique countunique", "distinct"},
                    {"unique uniq value_counts freq frequency", "counts"},
                    {"histogram", "hist"},
                    {"compare", "diff"},
                    {"ls list schema columns", "info"},
                    {"summary summarize summarise stats stat desc", "describe"},
                    {"nansum", "sum --skip-nan"},
                    {"nanmean", "mean --skip-nan"},
                    {"sstdev", "std --ddof 1"},
                    {"svar", "var --ddof 1"}};
    for (size_t i = 0; i < sizeof synonyms / sizeof *synonyms; i++)
        if (is_listed(synonyms[i].theirs, word, length))
            return synonyms[i].ours;
    return NULL;
}

typedef enum {
    NO_VALUE,
    SAME_VALUE,
    OWN_COLUMNS, /* a,b becomes :a,:b */
    EACH_VALUE,  /* a,b becomes the option twice */
    OWN_NAME,    /* --json becomes the value json */
} value_rule;

typedef struct {
    const char *theirs, *ours;
    value_rule rule;
} habit;

static const habit habits[] = {
    {"--group-by --groupby --group_by --by -g", "group", OWN_COLUMNS},
    {"--column --columns --col --cols --field --fields --usecols --variable --var -c -f -k", "select", EACH_VALUE},
    {"--json --csv", "to", OWN_NAME},
    {"--format --output-format", "to", SAME_VALUE},
    {"--delimiter --delim --sep --field-separator -t -d -F", "separator", SAME_VALUE},
    {"--dropna --skipna --skip-na --na-rm --narm --ignore-nan", "skip-nan", NO_VALUE},
    {"--na-values --nodata --fill-value", "missing", SAME_VALUE},
    {"--skiprows --skip-rows", "skip-lines", SAME_VALUE},
    {"--no-header --no-headers", "no-header-in", NO_VALUE},
    {"--dim", "axis", SAME_VALUE},
};

/* Of the option that starts a word. A letter's value may follow at once, but only if it is no second letter: -dtype is
 * a slip of another kind. */
static size_t option_length(const char *word) {
    return word[1] == '-' || (word[1] && isalpha((unsigned char)word[2])) ? strcspn(word, "=") : strnlen(word, 2);
}

static const habit *habit_of(const char *word) {
    for (size_t i = 0; *word == '-' && i < sizeof habits / sizeof *habits; i++)
        if (is_listed(habits[i].theirs, word, option_length(word)))
            return &habits[i];
    return NULL;
}

const char *option_meant_by(const char *word) {
    const habit *known = habit_of(word);
    return known ? known->ours : NULL;
}

bool names_input(const char *word) {
    sr_error ignored;
    char *path = sr_format(&ignored, "%s", word);
    bool exists = path && (strchr(path, ':') ? sr_cut_to_path(path) : sr_path_exists(path));
    free(path);
    return exists;
}

bool may_be_column(const char *word) {
    const char *dot = strrchr(word, '.');
    bool has_ending = dot && (strlen(dot + 1) <= LONGEST_ENDING || islower((unsigned char)dot[1]));
    return *word && *word != '-' && !has_ending && !strpbrk(word, "/:*") && !sr_path_exists(word);
}

/* A command that is too long for a message is not given. */
typedef struct {
    char text[sizeof((sr_error *)NULL)->message / 2];
    size_t size;
} command_line;

static void append(command_line *line, const char *text, size_t length) {
    if (line->size + length < sizeof line->text)
        memcpy(line->text + line->size, text, length);
    line->size += length;
}

static void add_plain(command_line *line, const char *before, const char *text) {
    append(line, before, strlen(before));
    append(line, text, strlen(text));
}

static void add_word(command_line *line, const char *word, size_t length) {
    bool is_plain = length > 0;
    for (size_t i = 0; i < length; i++)
        is_plain &= isalnum((unsigned char)word[i]) || strchr("_-+=.,:/@%", word[i]);
    add_plain(line, " ", is_plain ? "" : "'");
    for (size_t i = 0; i < length; i++)
        append(line, word[i] == '\'' ? "'\\''" : word + i, word[i] == '\'' ? 4 : 1);
    append(line, "'", !is_plain);
}

static void add_each(command_line *line, const char *option, const char *list) {
    for (size_t length; *list; list += length + (list[length] == ',')) {
        add_plain(line, " --", option);
        add_word(line, list, length = strcspn(list, ","));
    }
}

static void add_own_columns(command_line *line, const char *list) {
    command_line columns = {0};
    for (size_t length; *list; list += length) {
        length = strcspn(list, ",");
        append(&columns, ":", !memchr(list, ':', length));
        append(&columns, list, length += list[length] == ',');
    }
    add_word(line, columns.text, sr_min(columns.size, sizeof columns.text));
}

/* Gives the last word that it used. */
static char *const *add_habit(command_line *line, const habit *known, char *const *word) {
    const char *value = *word + option_length(*word);
    if (known->rule == OWN_NAME || known->rule == NO_VALUE) {
        add_plain(line, " --", known->ours);
        if (known->rule == OWN_NAME)
            add_word(line, *word + 2, option_length(*word) - 2);
        return word;
    }
    value = *value ? value + (*value == '=' && value[1]) : word[1] ? *++word : "VALUE";
    if (known->rule == EACH_VALUE) {
        add_each(line, known->ours, value);
        return word;
    }
    add_plain(line, " --", known->ours);
    if (known->rule == OWN_COLUMNS)
        add_own_columns(line, value);
    else
        add_word(line, value, strlen(value));
    return word;
}

/* What a synonym has after its op goes after the list. */
static void add_ops(command_line *line, const char *list) {
    command_line more = {0};
    for (const char *before = " "; *list; before = ",") {
        size_t length = strcspn(list, ",");
        const char *ours = synonym_of(list, length), *rest = ours ? strstr(ours, " --") : NULL;
        add_plain(line, before, "");
        append(line, ours ? ours : list, ours ? strcspn(ours, " ") : length);
        if (rest && !strstr(more.text, rest))
            add_plain(&more, "", rest);
        list += length + (list[length] == ',');
    }
    add_plain(line, "", more.text);
}

static bool takes_next_word(const char *word) {
    for (const flag *option = flags; *word == '-' && word[1] && option < flags + flag_count; option++)
        if (word[1] == '-' ? strcmp(word + 2, option->name) == 0 : word[1] == option->letter && !word[2])
            return option->value && option->action != SET_PROFILE;
    return false;
}

bool advise_command(slips found, sr_error *error) {
    command_line line = {0};
    bool in_columns = false;
    if (found.ops)
        add_ops(&line, found.ops);
    for (char *const *word = found.words; *word; word++) {
        const habit *known = habit_of(*word);
        in_columns |= *word == found.column;
        if (known)
            word = add_habit(&line, known, word);
        else if (in_columns && may_be_column(*word))
            add_each(&line, "select", *word);
        else if (*word != found.ops)
            add_word(&line, *word, strlen(*word));
        if (!known && word[1] && takes_next_word(*word)) {
            word++;
            add_word(&line, *word, strlen(*word));
        }
    }
    size_t length = strlen(error->message);
    if (line.size < sizeof line.text)
        snprintf(error->message + length, sizeof error->message - length, "%s splitred%s",
                 error->message[length - 1] == '?' ? " Try:" : ":", line.text);
    return false;
}
