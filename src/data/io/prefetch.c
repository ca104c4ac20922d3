#include "data/io/prefetch.h"

#include "base/common.h"
#include "base/tuning.h"

/* Each source at work holds a file open. It decodes into its head, which may take HEAD_ALLOWANCES times its allowance;
 * its decoder has two buffers more. */
enum { MOST_AHEAD = 24, HEAD_ALLOWANCES = 6, ALLOWANCES = HEAD_ALLOWANCES + 2 };
static unsigned most_ahead(void) {
    return (unsigned)sr_min(sr_threads() - 1, MOST_AHEAD);
}

sr_source *sr_prefetch_candidate(sr_source *source) {
    while (source && !source->is_compressed && !sr_source_is_random(source))
        source = source->parent;
    return source && source->is_compressed && !sr_source_is_random(source) && sr_source_is_random(source->parent)
               ? source
               : NULL;
}

void sr_prefetch_share(sr_source *first, uint64_t memory) {
    uint64_t at_once = 0;
    for (const sr_source *source = first; source && at_once <= most_ahead(); source = source->prefetch.next)
        at_once++;
    for (sr_source *source = first; at_once > 1 && source; source = source->prefetch.next)
        source->allowance = sr_max(SR_LEAST_PREFETCH, sr_min(memory / at_once / ALLOWANCES, SR_MOST_PREFETCH));
}

static void decode_head(void *context, uint64_t index) {
    sr_source *source = context;
    sr_error met_again_later;
    size_t got;
    (void)index;
    source->prefetch.failed = !sr_source_peek(source, HEAD_ALLOWANCES * source->allowance, &got, &met_again_later);
}

void sr_prefetch_start(sr_source *source) {
    sr_error met_again_later;
    source = sr_prefetch_candidate(source);
    for (unsigned i = 0; source && i < most_ahead() && (source = source->prefetch.next); i++) {
        if (!source->prefetch.is_listed || source->device || !sr_source_resume(source->parent, &met_again_later))
            continue;
        source->prefetch.is_listed = false;
        source->prefetch.is_ahead = true;
        for (sr_source *held = source; held; held = held->parent)
            held->use.readers++;
        sr_loop_start(&source->prefetch.loop, 1, decode_head, source);
    }
}

void sr_prefetch_wait(sr_source *source) {
    for (; source && !source->prefetch.is_ahead; source = source->parent)
        source->prefetch.is_listed = false;
    if (!source)
        return;
    sr_loop_wait(&source->prefetch.loop);
    source->prefetch.is_ahead = false;
    if (source->prefetch.failed)
        sr_source_rewind(source);
    for (; source; source = source->parent)
        source->use.readers--;
}
