/* Where the results of `hist` go. */
#ifndef CLI_HIST_H
#define CLI_HIST_H

#include "output/output.h"

/* As sr_output_open, but text on a terminal gets bars. */
sr_sink *open_hist_sink(const sr_output *output, sr_error *error);

#endif
