/* What the command line asks for. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdio.h>

#include "query/output/output.h"
#include "query/output/thresholds.h"
#include "query/reduce.h"

typedef enum {
    COMMAND_REDUCE,
    COMMAND_DESCRIBE,
    COMMAND_RLE,
    COMMAND_COUNTS,
    COMMAND_HIST,
    COMMAND_DIFF,
    COMMAND_MERGE,
    COMMAND_INFO,
    COMMAND_PLAN,
    COMMANDS,
    FIRST_NAMED_COMMAND = COMMAND_REDUCE + 1
} command;

typedef SR_VECTOR(const char *) word_list;

typedef struct {
    command command;
    sr_layout layout;
    sr_inputs inputs;
    sr_choices choices;
    sr_request request;
    sr_order_request order;
    sr_schedule schedule;
    sr_output output;
    sr_thresholds thresholds;
    const char *device, *shard;
    uint32_t threads; /* these two are 0 unless they were given */
    uint64_t memory;
    bool has_ddof; /* --ddof was given, so it overrides that of the states to merge */
    bool profile;
    const char *profile_path;
    bool all; /* diff shows equal pairs too */
    bool progress, quiet, verbose, help, short_help, version;
    word_list paths, patterns, excluded, kinds, conditions, layouts, renames, transposed;
    SR_VECTOR(char *) joined; /* the values of repeated options */
} options;

#endif
