/* Keeps batches for a consumer that needs them again, so that a scan can be replayed. What lies in a mapped file stays
 * there. All else is copied: within the device's memory up to a budget, and past that into a temporary file. */
#ifndef SR_QUERY_SCAN_KEEPER_H
#define SR_QUERY_SCAN_KEEPER_H

#include "core/select/portions.h"
#include "data/array/reader.h"
#include "query/scan/consumer.h"

typedef struct sr_kept_block sr_kept_block;
typedef SR_VECTOR(sr_kept_block) sr_kept_blocks;

/* Starts zeroed but for its selector. */
typedef struct sr_keeper {
    sr_selector *selector;

    SR_VECTOR(sr_kept_blocks) pieces;
    sr_kept_blocks fresh; /* of the present batch */
    uint64_t resident;    /* bytes of all of them in the device's memory */
    uint64_t room;        /* that the last of those has left */
    size_t members_left;  /* of the batch, with the present one */
    bool spills;          /* the present batch goes to the file */
    bool reorders;        /* or its rows are copied group by group, while they are in the cache */
    sr_portion shared;    /* what its first array's portion became */
    sr_integers offsets;  /* its offsets, fetched from a GPU */
    bool borrows;         /* from the present reader */
    SR_VECTOR(sr_reader *) readers;

    int fd;
    uint64_t file_size; /* 0 while there is no file */
    SR_VECTOR(struct sr_kept_extent) extents;
    sr_bytes bounce;
} sr_keeper;

/* What the delivery holds of its cells, with its filter tested. It is good until the next delivery. False for a
 * failure; the portion's task has no segments if there are no elements. */
bool sr_portion_of(sr_keeper *self, const sr_delivery *delivery, sr_portion *portion);
/* Adds that to `portions`, or only what it has of its last segment, in a form that lasts. */
bool sr_keep_portion(sr_keeper *self, const sr_delivery *delivery, sr_portion portion, bool only_last,
                     sr_portions *portions);
/* After the last delivery of a batch. With `drops_earlier`, the batches that were kept of this piece before it go. */
bool sr_keeper_end_batch(sr_keeper *self, uint64_t piece, bool drops_earlier);
/* If kept portions lie in the reader's map, it takes the reader, and leaves NULL. */
void sr_keeper_adopt(sr_keeper *self, sr_reader **reader);
/* Drops all that it has, and stays ready for use. */
void sr_keeper_clear(sr_keeper *self);

#endif
