/* The numbers that the inflating kernels are tuned with. None of them can change a result. */
#ifndef SR_KERNELS_INFLATE_TUNING_H
#define SR_KERNELS_INFLATE_TUNING_H

enum {
    SR_SEARCH_BLOCKS = 5, /* on a multiprocessor, here and below */
    SR_SEARCH_WORDS = 16, /* that a lane searches before the warp compares notes */

    SR_SPAN_BLOCKS = 4,
    SR_LITERAL_TABLE_BITS = 10,
    SR_DISTANCE_TABLE_BITS = 8,
    SR_LEAD_IN_BITS = 512, /* a multiple of 8, as a stretch is, since a code of only 8 bits never falls into step */
    SR_LEAST_STRETCH_BITS = 64,
    SR_MOST_STRETCH_BITS = 16384
};

#endif
