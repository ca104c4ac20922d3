/* What people type because another tool takes it, and the command that they meant. */
#ifndef CLI_HABITS_H
#define CLI_HABITS_H

#include "options.h"

/* What splitred calls an op or a command of another tool, or NULL. With a comma, it is only advice. */
const char *synonym_of(const char *word, size_t length);
/* The name of the option that stands for a word such as --group-by or -t, or NULL. */
const char *option_meant_by(const char *word);

/* These pointers are among the `words`, or NULL. */
typedef struct {
    char *const *words; /* after the program's name; they end in NULL */
    const char *ops;    /* that belong first, and may have synonyms */
    const char *column; /* the first of the inputs that are meant as columns */
} slips;

/* Ends an error with the whole command, put right and quoted for a shell. It is always false. */
bool advise_command(slips found, sr_error *error);

/* Whether a word among the inputs names no file, and does not look as if it were meant to. */
bool may_be_column(const char *word);
/* Whether it is FILE or FILE:NAME, and there is such a file. */
bool names_input(const char *word);

#endif
