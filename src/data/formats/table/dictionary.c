#include "data/formats/table/dictionary.h"

sr_dictionary *sr_dictionary_new(sr_error *error) {
    sr_dictionary *dictionary = sr_new(1, sizeof *dictionary, error);
    if (dictionary)
        *dictionary = (sr_dictionary){.shares = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    return dictionary;
}

sr_dictionary *sr_dictionary_share(sr_dictionary *dictionary) {
    if (dictionary)
        dictionary->shares++;
    return dictionary;
}

void sr_dictionary_release(sr_dictionary *dictionary) {
    if (!dictionary || --dictionary->shares)
        return;
    sr_bytes_free(&dictionary->elements);
    sr_bytes_free(&dictionary->valid);
    free(dictionary);
}

SR_INLINE bool gather(uint32_t size, const char *elements, uint64_t entries, const uint32_t *indices, uint64_t count,
                      char *to) {
    SR_UNROLL
    for (uint64_t i = 0; i < count; i++) {
        if (SR_RARELY(indices[i] >= entries))
            return false;
        memcpy(to + i * size, elements + (size_t)indices[i] * size, size);
    }
    return true;
}

bool sr_dictionary_look_up(const sr_page_job *job, const sr_dictionary *dictionary, uint64_t entries,
                           const uint32_t *indices, uint64_t count, void *to) {
    uint32_t size = sr_dtype_size(sr_page_dtype(job->column));
    return SR_BY_SIZE(size, gather, dictionary->elements.data, entries, indices, count, to) ||
           sr_page_damaged(job, "an index lies outside its dictionary");
}
