/* Text with one number a line. */
#ifndef SR_INPUT_TEXT_H
#define SR_INPUT_TEXT_H

#include "input/array.h"

/* The numbers of `text`, as elements of `dtype`. */
sr_source *sr_text_numbers(sr_source *text, sr_dtype dtype, sr_error *error);

#endif
