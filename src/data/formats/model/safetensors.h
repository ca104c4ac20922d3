/* The safetensors format: the length of a JSON header, the header, and the tensors with no gaps. */
#ifndef SR_DATA_FORMATS_MODEL_SAFETENSORS_H
#define SR_DATA_FORMATS_MODEL_SAFETENSORS_H

#include "data/formats/format.h"

enum { SR_MOST_SAFETENSORS_HEADER = 100000000 };

/* As a header spells it: "BF16". */
const char *sr_safetensors_tag(sr_dtype dtype);
bool sr_is_safetensors(const uint8_t *head, size_t size);
/* Adds an array for each tensor, in the order of their data. */
bool sr_safetensors_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error);

#endif
