/* A tensor of a distributed checkpoint, which is put together from boxes that torch.save wrote one by one. */
#ifndef SR_DATA_FORMATS_MODEL_SHARD_READER_H
#define SR_DATA_FORMATS_MODEL_SHARD_READER_H

#include "data/formats/format.h"

/* The bytes of one torch.save, among others in a file. */
typedef struct {
    sr_source *file;
    uint64_t start, size;
} sr_saved_item;

/* Adds the arrays that the item holds. `name` is for messages. */
bool sr_saved_item_list(sr_store *store, sr_saved_item item, const char *name, const sr_list_request *request,
                        sr_error *error);

/* Makes an array, whose dtype and shape are set, one that is read from the shards that are then added. */
bool sr_array_set_shards(sr_array *array, uint64_t memory, sr_error *error);
/* The box is not empty, and starts at the indices `first`. The item is opened only when it is read. */
bool sr_array_add_shard(sr_store *store, sr_array *array, const sr_shape *first, const sr_shape *box,
                        sr_saved_item item, sr_error *error);
/* After the last: they must have as many elements as the array. Reading finds any other gap or overlap. */
bool sr_array_check_shards(sr_array *array, sr_error *error);

#endif
