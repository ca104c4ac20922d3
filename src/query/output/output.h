/* The table of the forms of results. */
#ifndef SR_QUERY_OUTPUT_OUTPUT_H
#define SR_QUERY_OUTPUT_OUTPUT_H

#include "query/output/file.h"
#include "query/output/options.h"
#include "query/output/sink.h"

bool sr_output_format_named(const char *name, sr_output_format *format, sr_error *error);
bool sr_output_is_binary(sr_output_format format);
/* The form that the output takes, by its `format` or else its ending, if that can hold its columns. */
bool sr_output_choose(const sr_output *output, sr_output_format *format, sr_error *error);
/* The file at `path`, compressed if that ends in .gz. `binary` ones, and so those, are refused on a terminal. */
sr_file *sr_output_file(const char *path, bool binary, sr_error *error);

sr_sink *sr_output_open(const sr_output *output, sr_error *error);

#endif
