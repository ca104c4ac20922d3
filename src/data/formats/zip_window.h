/* A stored member of a zip archive as a random source, for arrays that are views of it or are reduced in place. */
#ifndef SR_DATA_FORMATS_ZIP_WINDOW_H
#define SR_DATA_FORMATS_ZIP_WINDOW_H

#include "data/formats/zip.h"

/* If it has a CRC, all of it is checked before any byte is given. The archive is random, and must outlive it. */
sr_source *sr_zip_window(sr_source *archive, const sr_zip_member *member, const char *name, bool has_crc,
                         sr_error *error);

#endif
