/* What comes off a text before its rows are read. */
#ifndef SR_DATA_FORMATS_TEXT_DECODE_H
#define SR_DATA_FORMATS_TEXT_DECODE_H

#include "data/array/store.h"

/* The text without its first lines, and in UTF-8 if it was in a wide encoding. It may be `text` itself. */
sr_source *sr_text_decoded(sr_source *text, uint64_t skip_lines, sr_store *store, sr_error *error);

#endif
