/* The numbers that the kernels for zstd and LZ4 are tuned with. None of them can change a result. */
#ifndef SR_KERNELS_LZ_TUNING_H
#define SR_KERNELS_LZ_TUNING_H

enum {
    SR_CODES_BLOCKS = 5,     /* on a multiprocessor: as many as its shared memory holds the tables of */
    SR_SEATS_A_WARP = 2,     /* so each scheduler has one warp of a block */
    SR_ROUND_LITERALS = 32,  /* that a lane decodes between two requests for input */
    SR_ROUND_SEQUENCES = 20, /* likewise */
    SR_GUESSED_LENGTH = 2,   /* bytes of an LZ4 length that a lane reads of what may be no token */
    SR_TOKENS_AHEAD = 512,   /* bytes that are prefetched */
    SR_LIST_BLOCKS = 4,
    SR_MEASURED_SEQUENCES = 8, /* that a thread takes between two scans */
    SR_LISTED_SEQUENCES = 4,
    SR_MOST_HOPS = 64 /* of a place in one launch of resolving */
};

#endif
