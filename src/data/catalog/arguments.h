/* From an argument such as FILE:NAME to an open file. */
#ifndef SR_DATA_CATALOG_ARGUMENTS_H
#define SR_DATA_CATALOG_ARGUMENTS_H

#include "data/catalog/item.h"
#include "data/catalog/names.h"
#include "data/io/replay.h"

typedef struct {
    const char *path, *pick; /* FILE, and NAME or NULL */
} sr_argument;

/* Starts zeroed but for its first three members. */
typedef struct {
    sr_catalog *catalog;
    uint64_t memory;   /* --memory */
    sr_replay *replay; /* or NULL */
    SR_VECTOR(sr_argument) list;
    sr_names by_path;
    sr_source **pipes; /* for the first argument of each path, if that is a pipe that has been spooled */
    bool has_pipes;
    size_t emptied; /* the items before this one have been taken out of their pipes */
} sr_arguments;

bool sr_arguments_add(sr_arguments *arguments, const char *text, sr_error *error);
/* Comes after the last is added. */
bool sr_arguments_seal(sr_arguments *arguments, sr_error *error);
/* A pipe that is named more than once is spooled, and each gets all of it. */
sr_source *sr_arguments_open(sr_arguments *arguments, size_t index, sr_error *error);
void sr_arguments_free(sr_arguments *arguments);

bool sr_path_exists(const char *path);
/* Cuts FILE:NAME down to FILE. False if there is no such file. */
bool sr_cut_to_path(char *text);

#endif
