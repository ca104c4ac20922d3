/* What the command line says of the output. */
#ifndef SR_QUERY_OUTPUT_OPTIONS_H
#define SR_QUERY_OUTPUT_OPTIONS_H

#include "base/common.h"

typedef enum {
    SR_TO_AUTO,
    SR_TO_TEXT,
    SR_TO_JSON,
    SR_TO_NPY,
    SR_TO_NPZ,
    SR_TO_RAW,
    SR_TO_CSV,
    SR_TO_NETCDF,
    SR_TO_SAFETENSORS
} sr_output_format;

typedef struct {
    const char *path; /* NULL for standard output */
    sr_output_format format;
    bool header, index, coords, hex;
    bool with_name, no_name;          /* without either, the output carries names if there are several tables */
    size_t tables;                    /* how many will come */
    int columns;                      /* that each will have */
    uint64_t name_bytes;              /* sr_name_room of all their names together, or 0 if that is not known */
    struct sr_thresholds *thresholds; /* of --fail-if, or NULL */
} sr_output;

static inline bool sr_output_has_names(const sr_output *output) {
    return !output->no_name && (output->with_name || output->tables > 1);
}

/* The most that a name takes in a header of JSON. */
uint64_t sr_name_room(const char *name);

#endif
