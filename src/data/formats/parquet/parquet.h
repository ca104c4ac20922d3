/* Parquet: a file, or a folder of parts. */
#ifndef SR_DATA_FORMATS_PARQUET_PARQUET_H
#define SR_DATA_FORMATS_PARQUET_PARQUET_H

#include "data/formats/format.h"

bool sr_is_parquet(const uint8_t *head, size_t size);
bool sr_parquet_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error);

#endif
