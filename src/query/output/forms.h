/* The sinks behind sr_output_open. Each is given an output whose format is settled, and owns the file if it opens. */
#ifndef SR_QUERY_OUTPUT_FORMS_H
#define SR_QUERY_OUTPUT_FORMS_H

#include "query/output/file.h"
#include "query/output/options.h"
#include "query/output/sink.h"

/* Text, CSV and JSON Lines. */
sr_sink *sr_lines_open(const sr_output *output, sr_file *file, sr_error *error);
/* Raw, .npy and .npz. */
sr_sink *sr_binary_open(const sr_output *output, sr_file *file, sr_error *error);
sr_sink *sr_netcdf_open(const sr_output *output, sr_file *file, sr_error *error);
sr_sink *sr_safetensors_open(const sr_output *output, sr_file *file, sr_error *error);

/* For forms that hold named arrays: a new string, the name of that for column k. */
char *sr_result_name(const sr_output *output, const sr_table *table, int k, sr_error *error);

#endif
