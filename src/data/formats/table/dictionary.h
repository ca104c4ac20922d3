/* The elements that a page's indices stand for. Pages share it, and the thread that reads counts the shares. */
#ifndef SR_DATA_FORMATS_TABLE_DICTIONARY_H
#define SR_DATA_FORMATS_TABLE_DICTIONARY_H

#include "data/formats/table/page_job.h"

struct sr_dictionary {
    size_t shares;
    pthread_mutex_t lock; /* for a format that leaves the decoding to the first page that needs it */
    bool is_decoded;
    sr_bytes elements; /* in sr_page_dtype */
    sr_bytes valid;    /* a byte for each, or none at all */
};

sr_dictionary *sr_dictionary_new(sr_error *error);
/* Both take NULL too. */
sr_dictionary *sr_dictionary_share(sr_dictionary *dictionary);
void sr_dictionary_release(sr_dictionary *dictionary);

/* The element of each index, which must be under `entries`. */
bool sr_dictionary_look_up(const sr_page_job *job, const sr_dictionary *dictionary, uint64_t entries,
                           const uint32_t *indices, uint64_t count, void *to);

#endif
