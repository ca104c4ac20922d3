/* The GGUF format of ggml and llama.cpp: a header of metadata and tensors, then the tensors' data, aligned. */
#ifndef SR_FORMATS_MODEL_GGUF_H
#define SR_FORMATS_MODEL_GGUF_H

#include "formats/format.h"

bool sr_is_gguf(const uint8_t *head, size_t size);
/* Adds an array for each tensor, in the order of their data. */
bool sr_gguf_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error);

#endif
