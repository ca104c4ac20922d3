/* Bytes that are written once and then read in any order: in memory while few, else in an unlinked file in $TMPDIR. */
#ifndef SR_DATA_IO_SPOOL_H
#define SR_DATA_IO_SPOOL_H

#include "base/memory.h"

/* Starts zeroed. */
typedef struct {
    uint64_t size;
    sr_bytes buffer;
    void *mapping;
    int fd;
    bool has_file, is_held; /* is_held: it is finished, and stays in `buffer` */
} sr_spool;

bool sr_spool_write(sr_spool *spool, const void *data, size_t size, sr_error *error);
/* Ends the writing and gives all `size` bytes, 16-byte aligned, until the spool is freed. It then holds no open file.
 */
const void *sr_spool_map(sr_spool *spool, sr_error *error);
/* Says that a mapped spool was read from `first` to `end`, so that its pages need not count as this process's memory.
 * They stay readable. */
void sr_spool_evict(const sr_spool *spool, uint64_t first, uint64_t end);
/* Ends the writing, and hands over all of it in order. */
typedef bool sr_byte_taker(void *context, const void *data, size_t size, sr_error *error);
bool sr_spool_pour(sr_spool *spool, sr_byte_taker *take, void *context, sr_error *error);
/* Leaves it empty and ready for use. */
void sr_spool_free(sr_spool *spool);

/* An unlinked file in $TMPDIR, or -1. */
int sr_temporary_file(sr_error *error);
/* Sets the error from errno, after a failure on such a file. */
bool sr_fail_temporary(sr_error *error);

/* Maps the start of a file for reading. On failure it gives NULL, and errno says why. */
void *sr_map_for_reading(int fd, size_t size);

/* write(2) until all is written, even if another program left the descriptor non-blocking. On failure errno says why.
 */
bool sr_write_all(int fd, const void *data, size_t size);

#endif
