/* Keeps a source and its parents open for as long as they are read. */
#ifndef SR_DATA_IO_SOURCE_USE_H
#define SR_DATA_IO_SOURCE_USE_H

#include "data/io/source.h"

/* `is_planned` says that this read counts in `use.reads_left`, and `in_full` that the later ones will follow. */
void sr_source_begin_read(sr_source *source, bool is_planned, bool in_full);
/* `stay` keeps the source open if a later item needs it. */
void sr_source_end_read(sr_source *source, bool stay);

#endif
