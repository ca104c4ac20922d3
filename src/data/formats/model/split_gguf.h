/* A model that is split over several GGUF files, named as in model-00001-of-00003.gguf. */
#ifndef SR_DATA_FORMATS_MODEL_SPLIT_GGUF_H
#define SR_DATA_FORMATS_MODEL_SPLIT_GGUF_H

#include "data/formats/format.h"
#include "data/formats/model/gguf.h"

/* The first part stands for the whole model, unless another part is an input too. Any part
 * that is read alone ends with an array that stands for the others, as numbers that cannot be read. */
bool sr_split_gguf_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error);
bool sr_is_other_parts(const sr_array *array);
/* Whether each part of its model is among those that the arrays of that kind come from. */
bool sr_has_all_parts(const sr_array *array, const sr_arrays *of_inputs);

#endif
