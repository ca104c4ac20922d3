/* Telling how a source is compressed, and looking through that. */
#ifndef SR_CODEC_COMPRESSION_H
#define SR_CODEC_COMPRESSION_H

#include "array/store.h"

typedef enum { SR_PACKED_AUTO, SR_PACKED_NONE, SR_PACKED_GZIP, SR_PACKED_ZLIB, SR_PACKED_ZSTD } sr_compression;

/* What `file` holds, which may be `file` itself. A stated compression is undone once; otherwise each that is found. */
sr_source *sr_decompressed(sr_store *store, sr_source *file, sr_compression compression, sr_error *error);
/* Whether a file's name has this ending, in any case, perhaps before one of compression. */
bool sr_has_ending(const char *name, const char *ending);

#endif
