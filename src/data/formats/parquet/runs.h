/* Parquet's hybrid of runs and packed bits, which holds levels, bools and the indices of dictionaries. Input and output
 * must have SR_SCRATCH_SLACK bytes to spare. */
#ifndef SR_DATA_FORMATS_PARQUET_RUNS_H
#define SR_DATA_FORMATS_PARQUET_RUNS_H

#include "data/formats/parquet/thrift.h"

/* What a page's job keeps in each of its scratch memories. */
enum {
    SR_SCRATCH_STORED,
    SR_SCRATCH_DATA,
    SR_SCRATCH_REPETITION,
    SR_SCRATCH_DEFINITION,
    SR_SCRATCH_VALID,
    SR_SCRATCH_PLAIN,
    SR_SCRATCH_LENGTHS,
    SR_SCRATCH_LAST_TEXT
};

/* The bytes that follow a length of four. */
sr_thrift sr_take_sized(sr_thrift *in);

/* These set `failed` if there are fewer than `count` values of `width` bits. */
void sr_unpack_runs(sr_thrift *in, unsigned width, uint32_t *to, uint64_t count);
void sr_unpack_runs_to_bytes(sr_thrift *in, unsigned width, uint8_t *to, uint64_t count);
/* Whether its first run says that `count` values are all this one, of at most 8 bits. */
bool sr_is_one_run(sr_thrift in, uint8_t value, uint64_t count);

#endif
