/* Reads a chunked array in C order. The chunks that a slice touches are decoded on all threads, each once. */
#ifndef SR_DATA_ARRAY_CHUNK_READER_H
#define SR_DATA_ARRAY_CHUNK_READER_H

#include "data/array/chunks.h"

/* Once its chunks are described in full: gives the array its dtype, its missing value and its readers. */
void sr_chunks_attach(sr_array *array);

#endif
