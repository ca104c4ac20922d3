/* Reads a column. Its pages are decoded on all threads: straight into the caller's memory if they lie within what is
 * asked for, and otherwise ahead, into buffers. */
#ifndef SR_DATA_FORMATS_TABLE_PAGE_READER_H
#define SR_DATA_FORMATS_TABLE_PAGE_READER_H

#include "data/formats/table/page_job.h"

typedef struct sr_page_reader sr_page_reader;

/* Of the elements from `first` to `end` - 1; the latter is SR_UNKNOWN for all of them. */
sr_page_reader *sr_page_reader_open(sr_paged_column *column, uint64_t first, uint64_t end, sr_error *error);
/* Bytes of elements, fewer only at the end. If `to` is NULL they are dropped. */
bool sr_page_reader_read(sr_page_reader *reader, void *to, uint64_t size, uint64_t *got, sr_error *error);
/* The same, but pages that a device can decompress are left packed. The list of them is good until the next read. */
bool sr_page_reader_read_packed(sr_page_reader *reader, void *to, uint64_t size, uint64_t *got,
                                const sr_packed_page **packed, size_t *count, sr_error *error);
/* Decodes one of that list after all, over its compressed bytes. */
bool sr_page_reader_unpack(sr_page_reader *reader, size_t number, sr_error *error);
/* Starts on the read that will come next. */
bool sr_page_reader_expect(sr_page_reader *reader, void *to, uint64_t size, sr_error *error);
/* Of the pages that have been read from. A survey ends at the first list that is ragged. */
const sr_page_findings *sr_page_reader_findings(const sr_page_reader *reader);
void sr_page_reader_close(sr_page_reader *reader);

#endif
