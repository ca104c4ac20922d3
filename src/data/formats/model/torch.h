/* The files of torch.save: a zip of a pickle, FOLDER/data.pkl, and the storages that it names, FOLDER/data/KEY. */
#ifndef SR_DATA_FORMATS_MODEL_TORCH_H
#define SR_DATA_FORMATS_MODEL_TORCH_H

#include "data/formats/format.h"

bool sr_is_torch_member(const char *name);
/* Whether it is of the format before PyTorch 1.6, a bare pickle. */
bool sr_is_old_torch(const uint8_t *head, size_t size);
/* Adds an array for each tensor, in the pickle's order. */
bool sr_torch_list(sr_store *store, sr_source *archive, const sr_list_request *request, sr_error *error);

#endif
