#include "data/formats/text/rules.h"

#include "data/io/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef enum { NOTICE, REFUSE } verdict;

/* A message follows "FILE: line N". Its braces stand for the evidence. */
static const struct {
    verdict verdict;
    const char *message;
} rules[SR_TEXT_RULES] = {
    [SR_TEXT_TITLE] = {NOTICE, " is taken as the header, and what is above it as a title"},
    [SR_TEXT_PADDED_TITLE] = {NOTICE, " is taken as the header; pass --skip-lines {line} if it is a title"},
    [SR_TEXT_TITLE_OR_DATA] = {REFUSE, ": '{text}' could be a title or data; pass --skip-lines {line} for the first, "
                                       "or --no-header-in for the second"},
    [SR_TEXT_TITLE_OVER_DATA] = {REFUSE,
                                 ": this has {fields}, but the rows below have {wanted}; pass --skip-lines {skip} if "
                                 "it is a title, or else --separator, or --decimal if numbers hold commas"},
    [SR_TEXT_PREAMBLE] =
        {REFUSE, ": '{text}' is not a number; correct it, or pass --skip-lines {skip} to start at the first number"},
    [SR_TEXT_DOUBTFUL_HEADER] = {NOTICE, ": '{text}' is taken as the header; pass --no-header-in if it is data"},
    [SR_TEXT_HEADER_OR_DATA] = {REFUSE, ": this could be a header or data, since the column below its word has both "
                                        "numbers and words; pass --header-in or --no-header-in"},
    [SR_TEXT_SPLIT_HEADER] = {REFUSE, ": this has several fields, but the rows below have one; pass --header-in if it "
                                      "names that column, or --skip-lines {line}"},
    [SR_TEXT_COMMA_IN_HEADER] = {REFUSE, ": commas seem to separate these names, but --decimal , makes the rows one "
                                         "column; leave that out, or pass --header-in if this is one name"},
    [SR_TEXT_NAMES_OR_DATA] = {REFUSE, ": the numbers in '{text}' could name the columns; pass --header-in if they do, "
                                       "or --no-header-in if they are data"},
    [SR_TEXT_NUMBERS_AS_NAMES] = {NOTICE, " is taken as data; pass --header-in if its numbers name the columns"},
    [SR_TEXT_ROW_NAMES] = {NOTICE, " is taken as a header that lacks the first column, and that as row names, called "
                                   "'index'; pass --skip-lines {line} if it is a title"},
    [SR_TEXT_SHORT_HEADER] = {REFUSE, ": this has {fields}, but the rows below have one more; if they start with row "
                                      "numbers, put 'index' before the header's names and pass --exclude index; else "
                                      "pass --decimal if numbers hold commas, or --skip-lines {skip} for a title"},
    [SR_TEXT_COMMENT_OVER_HEADER] = {NOTICE, " has numbers, and is taken as the header; if the comment above it is the "
                                             "header, pass --header-comment instead of --header-in"},
    [SR_TEXT_NO_HEADER_COMMENT] =
        {NOTICE, ": no comment of {fields} is just above this first row, so --header-comment does nothing"},
    [SR_TEXT_BRACKETS] = {REFUSE, ": lists in brackets are not read; remove them, as with tr -d '[]()'"},

    [SR_TEXT_COMMENTED_ROW] = {NOTICE, " looks like a row, but is taken as a comment, as are any others that start "
                                       "with #; pass --no-comments if they are rows"},
    [SR_TEXT_COMMENT_OR_ROW] = {REFUSE, ": this could be a comment, or a row whose first field starts with #; pass "
                                        "--comments to leave such lines out, or --no-comments to read them as rows"},
    [SR_TEXT_EMPTY_ROW] = {NOTICE, " has only separators, so it is no row, nor is any other such; pass "
                                   "--keep-empty-rows to read them as rows of NaNs"},
    [SR_TEXT_TOTALS] = {REFUSE, " looks like a row of totals; pass --totals drop to leave such rows out, or --totals "
                                "keep to read them as data"},
    [SR_TEXT_SUMMARY] = {REFUSE, " looks like the {name} of the rows above it; remove it, or pass --totals keep to "
                                 "read it as data, which --where can then leave out"},
    [SR_TEXT_RAGGED_TABLE] =
        {REFUSE, ": this row has {fields}, not {wanted}; correct it, or pass --separator, or --skip-lines for a title"},
    [SR_TEXT_RAGGED_MATRIX] = {REFUSE, ": this row has {fields}, not {wanted}; correct it, or pass --separator, "
                                       "--skip-lines for a title, or --shape -1 if the lines break anywhere"},
    [SR_TEXT_STRAY_IN_TABLE] =
        {REFUSE, ": this row has a value in a column that the header or the first rows lack; correct it"},
    [SR_TEXT_STRAY_IN_MATRIX] =
        {REFUSE,
         ": this row has a value in a column that is empty in the first rows; pass --select '*' to read it by column"},
    [SR_TEXT_LONG_LINE] = {REFUSE, ": this is past the limit of 64 MiB for a text line; break it up"},

    [SR_TEXT_SWALLOWED_ROWS] = {REFUSE, ": a quote in this row runs over a line end, and takes in what look like whole "
                                        "rows; pass --no-quotes if quotes are only characters here"},
    [SR_TEXT_STRAY_QUOTE] = {REFUSE, ": a quote opens here and closes within a later line's field; close it, double it "
                                     "inside quotes, or pass --no-quotes"},
    [SR_TEXT_OPEN_QUOTE] = {REFUSE, ": a quote in this row is never closed; close it, or pass --no-quotes"},
    [SR_TEXT_LONG_QUOTE] =
        {REFUSE,
         ": a quote in this row is still open at the limit of 64 MiB for a line; close it, or pass --no-quotes"},

    [SR_TEXT_THOUSANDS_OR_COLUMNS] =
        {REFUSE, ": the comma in '{text}' could be a thousands separator; pass --decimal . if it is, --decimal , if it "
                 "is the decimal mark, or --separator , if it separates columns"},
    [SR_TEXT_FRACTION_OR_COLUMNS] = {REFUSE, ": '{text}' could be one number or two; pass --decimal , for one with a "
                                             "decimal comma, or --separator , for two columns"},
    [SR_TEXT_SPACED_OR_COLUMNS] =
        {REFUSE, ": '{text}' could be one number or several; pass --separator ';' --decimal {name} if blanks "
                 "group its thousands, or --separator ' ' if they separate columns"},
    [SR_TEXT_CUT_AMOUNT] = {REFUSE,
                            ": a comma in '{text}' seems to be part of an amount; put quotes around such amounts, or "
                            "pass --decimal , if no comma separates columns, or --separator , if all do"},
    [SR_TEXT_POINT_BESIDE_COMMAS] = {REFUSE,
                                     ": '{text}' could have a thousands separator, since the text also has decimal "
                                     "commas; pass --decimal , or --decimal . to name the decimal mark"},
    [SR_TEXT_COMMA_BESIDE_POINTS] = {REFUSE,
                                     ": '{text}' could have a thousands separator, since the text also has decimal "
                                     "points; pass --decimal . or --decimal , to name the decimal mark"},
    [SR_TEXT_MARK_NOT_SHOWN] = {REFUSE, ": '{text}' could have a thousands separator or a fraction, and no other "
                                        "number shows which; pass --decimal . or --decimal , to name the decimal mark"},
    [SR_TEXT_LIST_BESIDE_COMMAS] = {REFUSE, ": '{text}' has a decimal comma, so --missing {name} could be a list or "
                                            "one number; give one number, with a point"},

    [SR_TEXT_SEVERAL_CURRENCIES] =
        {REFUSE, ": '{text}' is among numbers in another currency; convert them to one, or --select the other columns"},
    [SR_TEXT_ROUNDED] = {REFUSE, ": f64 cannot hold '{text}'; pass --from text with --dtype i64 or u64 if the numbers "
                                 "are all whole, or with --dtype f64 to round it, or --select the other columns"},
    [SR_TEXT_CODES_AS_NUMBERS] =
        {REFUSE,
         ": '{text}' looks like a code, which could equal another as a number; to compare it as text, pick its column, "
         "name that in --where, and ask for no op but count and distinct; or pass --from text --dtype i64"},
    [SR_TEXT_LATE_CODE] = {REFUSE, ": '{text}' makes this a column of codes, which its first 64 KiB did not show; save "
                                   "the text to a file, which can be read again"},

    [SR_TEXT_OTHER_MARK] = {REFUSE, ": '{text}' does not fit the decimal {name} that the first 64 KiB show; correct "
                                    "it, or pass --decimal if that is not the mark"},
    [SR_TEXT_UNKNOWN_MARKS] = {REFUSE, ": '{text}' has a thousands separator or a decimal comma; pass --decimal . or "
                                       "--decimal , to name the decimal mark"},
    [SR_TEXT_QUOTED_COMMAS] = {REFUSE, ": '{text}' has a thousands separator or a decimal comma; pass --decimal . for "
                                       "the first; for the second, save the table with semicolons or tabs"},
    [SR_TEXT_MISPLACED_MARKS] = {REFUSE, ": '{text}' is no number with --decimal {name}, where the other mark only "
                                         "groups thousands, in threes; correct one or the other"},
    [SR_TEXT_NO_NAN] = {REFUSE, ": a value is missing, and {name} has no NaN; fill it in, or pass --dtype f64"},
    [SR_TEXT_NOT_WHOLE] =
        {REFUSE, ": '{text}' is not a whole number that {name} can hold; correct it, or pass a --dtype that can"},
    [SR_TEXT_NO_DECIMAL_NAN] = {REFUSE, ": a value is missing, and decimals have no NaN; --skip-nan leaves it out"},
    [SR_TEXT_LONG_DECIMAL] = {REFUSE, ": '{text}' does not fit the places and the 18 digits of {name}; correct it, or "
                                      "pass another --dtype"},
    [SR_TEXT_WORD_NEAR_TOP] =
        {REFUSE, ": '{text}' is not a number; correct it, or pass --missing if it stands for none, --header-in for a "
                 "header, --skip-lines for a title or a row above units, or --select for the other columns"},
    [SR_TEXT_WORD_AMONG_NUMBERS] = {REFUSE, ": '{text}' is not a number, but the column has numbers too; correct it, "
                                            "pass --missing if it stands for none, or --select the other columns"},
};
_Static_assert(SR_TEXT_RULES <= 64, "each rule needs a bit of `noticed`");

static bool starts(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static void print_evidence(FILE *to, const char *brace, const sr_evidence *evidence) {
    if (starts(brace, "{text}"))
        fputs(evidence->text.text, to);
    else if (starts(brace, "{name}"))
        fputs(evidence->name, to);
    else if (starts(brace, "{fields}"))
        fprintf(to, "%" PRIu64 " field%s", evidence->fields, evidence->fields == 1 ? "" : "s");
    else if (starts(brace, "{wanted}"))
        fprintf(to, "%" PRIu64, evidence->wanted);
    else
        fprintf(to, "%" PRIu64, starts(brace, "{skip}") ? evidence->skip : evidence->line);
}

static char *spell(const char *file, const char *message, const sr_evidence *evidence, sr_error *error) {
    char *text = NULL;
    size_t size;
    FILE *to = open_memstream(&text, &size);
    if (!to) {
        sr_out_of_memory(error, strlen(message));
        return NULL;
    }
    fprintf(to, "%s: line %" PRIu64, file, evidence->line);
    if (evidence->column)
        fprintf(to, ": column '%s'", sr_name_excerpt(evidence->column).text);
    for (const char *at = message; *at; at++)
        if (*at == '{') {
            print_evidence(to, at, evidence);
            at += strcspn(at, "}");
        } else {
            fputc(*at, to);
        }
    fclose(to);
    if (!text)
        sr_out_of_memory(error, strlen(message));
    return text;
}

bool sr_apply_rule(sr_text_findings *findings, sr_text_rule rule, sr_evidence evidence, sr_error *error) {
    if (findings->noticed >> rule & 1)
        return true;
    char *message = spell(findings->file, rules[rule].message, &evidence, error);
    if (rules[rule].verdict == NOTICE) {
        findings->noticed |= (uint64_t)1 << rule;
        return sr_add_notice(findings, message, error);
    }
    if (message)
        sr_error_set(error, SR_BAD_INPUT, "%s", message);
    free(message);
    return false;
}

bool sr_add_notice(sr_text_findings *findings, char *notice, sr_error *error) {
    bool added = notice && sr_bytes_append(&findings->notices, notice, strlen(notice) + 1, error);
    free(notice);
    return added;
}

void sr_say_notices(sr_text_findings *findings) {
    for (size_t at = 0; at < findings->notices.size; at += strlen(findings->notices.data + at) + 1)
        sr_say(SR_NOTICE, "%s", findings->notices.data + at);
    sr_bytes_free(&findings->notices);
}
