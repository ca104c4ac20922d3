/* A member of a zip as a source, checked against its size and CRC at its end. */
#ifndef SR_DATA_FORMATS_ZIP_MEMBER_H
#define SR_DATA_FORMATS_ZIP_MEMBER_H

#include "data/formats/zip.h"

/* Messages call it ARCHIVE:NAME. */
sr_source *sr_zip_member_source(sr_source *archive, const sr_zip_member *member, const char *name, sr_error *error);

#endif
