/* The forms of results. */
#ifndef SR_OUTPUT_OUTPUT_H
#define SR_OUTPUT_OUTPUT_H

#include "output/file.h"
#include "output/sink.h"

typedef enum { SR_TO_AUTO, SR_TO_TEXT, SR_TO_JSON, SR_TO_NPY, SR_TO_NPZ, SR_TO_RAW, SR_TO_CSV } sr_output_format;

typedef struct {
    const char *path; /* NULL for standard output */
    sr_output_format format;
    bool header, index, hex;
    bool with_name, no_name; /* without either, the output carries names if there are several tables */
    size_t tables;           /* how many will come */
    int columns;             /* that each will have */
} sr_output;

static inline bool sr_output_has_names(const sr_output *output) {
    return !output->no_name && (output->with_name || output->tables > 1);
}

/* The form that the output takes, by its `format` or else its ending, if that can hold its columns. */
bool sr_output_choose(const sr_output *output, sr_output_format *format, sr_error *error);
/* The file at `path`, compressed if that ends in .gz. `binary` ones, and so those, are refused on a terminal. */
sr_file *sr_output_file(const char *path, bool binary, sr_error *error);

sr_sink *sr_output_open(const sr_output *output, sr_error *error);

#endif
