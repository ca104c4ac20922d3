/* The table that `describe` shows on a terminal. */
#ifndef CLI_DESCRIBE_TABLE_H
#define CLI_DESCRIBE_TABLE_H

#include "describe_row.h"
#include "query/output/output.h"

/* No line is wider than the terminal. */
bool show_table(const described *rows, size_t count, const sr_output *output, sr_file *to, sr_error *error);

#endif
