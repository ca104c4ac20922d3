/* The GGUF format of ggml and llama.cpp: a header of metadata and tensors, then the tensors' data, aligned. */
#ifndef SR_DATA_FORMATS_MODEL_GGUF_H
#define SR_DATA_FORMATS_MODEL_GGUF_H

#include "data/formats/format.h"

/* Which of a split model's files it is, from 0. The count is 0 if it does not say. */
typedef struct {
    uint64_t index, count;
} sr_gguf_part;

bool sr_is_gguf(const uint8_t *head, size_t size);
/* Adds an array for each tensor, in the order of their data. It reads only this one file. */
bool sr_gguf_list(sr_store *store, sr_source *source, sr_gguf_part *part, sr_error *error);

#endif
