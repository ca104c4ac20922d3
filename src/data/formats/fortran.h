/* Fortran's unformatted sequential files. Each record lies between two markers that give its length. */
#ifndef SR_DATA_FORMATS_FORTRAN_H
#define SR_DATA_FORMATS_FORTRAN_H

#include "data/formats/format.h"

/* Lists the layout's arrays in the records' payloads, joined. */
bool sr_fortran_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error);
/* For what would be read as raw elements of `dtype`: fails if it is such records from end to end. */
bool sr_refuse_fortran(sr_source *source, sr_dtype dtype, sr_error *error);

#endif
