/* `describe` is a sink over six ops, which gives a row for each array of the inputs. */
#ifndef CLI_DESCRIBE_H
#define CLI_DESCRIBE_H

#include "options.h"

void add_describe_ops(sr_request *request);
sr_sink *open_describe_sink(const options *parsed, const sr_catalog *catalog, sr_error *error);
/* After the reduction. Reads the arrays again for their histograms, if those will be shown and no input is a pipe. */
bool sketch_arrays(sr_sink *sink, sr_backend *device, sr_error *error);

#endif
