/* Makes one gzip member, on several threads. Its bytes depend neither on their number nor on how the data was cut into
 * writes, and it holds no name or time. */
#ifndef SR_QUERY_OUTPUT_COMPRESSOR_H
#define SR_QUERY_OUTPUT_COMPRESSOR_H

#include "data/io/spool.h"

typedef struct sr_compressor sr_compressor;

sr_compressor *sr_compressor_new(sr_byte_taker *take, void *context, sr_error *error);
bool sr_compressor_write(sr_compressor *self, const void *data, size_t size, sr_error *error);
bool sr_compressor_finish(sr_compressor *self, sr_error *error);
void sr_compressor_free(sr_compressor *self);

#endif
