/* What the terminal on standard output can show. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include "query/output/options.h"

/* Whether the results are text that goes there. */
bool is_shown_on_terminal(const sr_output *output);
size_t terminal_width(void);
bool terminal_takes_utf8(void);

#endif
