/* The bars that `hist` draws on a terminal. */
#ifndef CLI_BAR_CHART_H
#define CLI_BAR_CHART_H

#include "query/output/output.h"

/* As sr_output_open, but text on a terminal gets bars. */
sr_sink *open_hist_sink(const sr_output *output, sr_error *error);

#endif
