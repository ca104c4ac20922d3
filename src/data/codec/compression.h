/* The table of the ways in which a whole file can be compressed, and looking through them. */
#ifndef SR_DATA_CODEC_COMPRESSION_H
#define SR_DATA_CODEC_COMPRESSION_H

#include "data/codec/codec.h"
#include "data/io/source.h"

typedef struct {
    const char *name;                                /* for --compression, and of the tool that undoes it */
    const char *endings[2];                          /* of files' names */
    bool (*probe)(const uint8_t *head, size_t size); /* NULL if only a name can tell */
    const sr_codec *codec;                           /* NULL if it is known but not read */
    const char *cure;                                /* for that */
} sr_compression;

/* By the word of --compression. NULL stands for "auto". */
bool sr_compression_named(const char *name, const sr_compression **compression, sr_error *error);
/* What `file` holds, which may be `file` itself. A stated compression is undone once; otherwise each that is found. */
sr_source *sr_decompressed(sr_sources *owner, sr_source *file, const sr_compression *stated, sr_error *error);
/* That of a source which sr_decompressed made; NULL for any other. */
const sr_codec *sr_codec_of(const sr_source *source);
/* Whether a file's name has this ending, in any case, perhaps before one of compression. */
bool sr_has_ending(const char *name, const char *ending);
/* The length of the name less the ending of any compression. */
size_t sr_uncompressed_length(const char *name);

#endif
