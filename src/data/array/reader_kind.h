/* What a kind of array gives to be read. The kinds (strided, joined) have a file each. */
#ifndef SR_DATA_ARRAY_READER_KIND_H
#define SR_DATA_ARRAY_READER_KIND_H

#include "data/array/array.h"

typedef struct sr_reader sr_reader;

/* Each does what the sr_reader_ function of its name says. */
typedef struct {
    bool (*read)(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error);
    bool (*finish)(sr_reader *reader, sr_error *error);
    void (*close)(sr_reader *reader);
    /* The rest may be NULL. */
    bool (*can_map)(const sr_reader *reader);
    const void *(*map)(sr_reader *reader, uint64_t count);
    bool (*expect)(sr_reader *reader, void *to, uint64_t count, sr_error *error);
    bool (*is_on_device)(const sr_reader *reader);
    bool (*read_on_device)(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error);
    bool (*start_on_device)(sr_reader *reader, sr_error *error);
    /* Before the first read, for a reduction along these axes. If it gives tiles, the elements come in their order. */
    const struct sr_tiles *(*use_tiles)(sr_reader *reader, uint32_t reduced, bool positions_matter);
} sr_reader_kind;

/* The start of each kind's own struct. */
struct sr_reader {
    const sr_reader_kind *kind;
    sr_array *array;
    sr_selection selection;
    bool is_part; /* of a joined array, so that its source must not stay open for a later item */
};

sr_reader *sr_open_strided(sr_array *array, sr_selection selection, sr_error *error);
sr_reader *sr_open_joined(sr_array *array, sr_selection selection, sr_error *error);
/* Gives a part's missing elements the bits that the joined array has for them. */
bool sr_mark_missing(const sr_array *whole, const sr_array *part, void *elements, uint64_t count, sr_error *error);

#endif
