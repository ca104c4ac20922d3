/* The one table of options, which drives parsing and --help. */
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include "options.h"

/* What an option does with its value. */
typedef enum {
    SET_TRUE,
    SET_LEAST, /* stores `least`; two of these on one field contradict each other */
    SET_TEXT,
    SET_COUNT32,
    SET_COUNT,
    SET_SIZE,
    SET_TOLERANCE,
    SET_FORM,
    SET_FLOAT_TYPE,
    SET_FORMAT,
    SET_COMPRESSION,
    SET_PROFILE, /* the only one whose value may be left out */
    ADD_WORD,    /* to a list; it may be empty */
    ADD_THRESHOLD,
    LOAD_LAYOUT,
    SET_LAYOUT_KEY,
} flag_action;

typedef struct {
    const char *name;
    char letter;
    const char *value; /* as the help spells it; NULL if it takes none */
    unsigned commands; /* a bit for each that takes it */
    flag_action action;
    size_t field; /* in `options` */
    uint64_t least, most;
    bool adds_up;           /* its value is a list with commas, which a repeat makes longer */
    const char *section;    /* the heading in --help of this option and those after it */
    unsigned in_short_help; /* a bit for each command whose -h lists it, if the command takes it */
    const char *help;       /* at most 56 columns */
} flag;

enum { MOST_FLAGS = 128 };

extern const flag flags[];
extern const size_t flag_count;
extern const char *const command_names[COMMANDS];

#endif
