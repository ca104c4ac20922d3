#include "data/io/source_use.h"

#include "data/io/prefetch.h"

void sr_source_begin_read(sr_source *first, bool is_planned, bool in_full) {
    if (in_full && is_planned)
        sr_prefetch_start(first);
    sr_prefetch_wait(first);
    for (sr_source *source = first; source; source = source->parent) {
        source->use.readers++;
        source->use.reads_left -= is_planned;
    }
}

void sr_source_end_read(sr_source *first, bool stay) {
    sr_source *needed = NULL;
    for (sr_source *source = first; source; source = source->parent) {
        source->use.readers--;
        if (stay && !needed && source->use.reads_left)
            needed = source;
    }
    if (needed)
        needed->use.readers++; /* so the resting stops there */
    sr_source_suspend(first);
    if (needed)
        needed->use.readers--;
}
