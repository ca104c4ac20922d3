/* The table of filters: what a chunk's bytes went through on their way into a file, undone one step at a time. */
#ifndef SR_DATA_ARRAY_CHUNK_FILTERS_H
#define SR_DATA_ARRAY_CHUNK_FILTERS_H

#include "base/common.h"
#include "data/codec/codec.h"

typedef struct {
    const uint8_t *from;
    size_t size; /* of the input, and afterwards of the output */
    uint8_t *to;
    size_t room;
    uint32_t element_size; /* for the shuffle */
} sr_filter_job;

typedef struct {
    const char *name;      /* for messages */
    uint32_t hdf5_number;  /* or 0 */
    const char *zarr_name; /* or NULL */
    /* Gives NULL, or what is wrong. Any number of threads may call it. */
    const char *(*undo)(sr_filter_job *job);
    bool is_checksum;      /* it only takes bytes off the end, and leaves the rest where they are */
    const sr_codec *codec; /* if a device may undo it as that */
    bool is_shuffle;       /* which a device also undoes */
    /* May be NULL. Loads what `undo` needs. */
    bool (*prepare)(sr_error *error);
} sr_filter;

/* NULL if there is none. */
const sr_filter *sr_filter_numbered(uint32_t hdf5_number);
const sr_filter *sr_filter_named(const char *zarr_name);

#endif
