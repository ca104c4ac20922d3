/* Arrays whose f64 elements are small codes in one tensor, each times a scale in another. */
#ifndef SR_DATA_FORMATS_MODEL_SCALED_READER_H
#define SR_DATA_FORMATS_MODEL_SCALED_READER_H

#include "data/array/array.h"

typedef struct {
    sr_array *codes, *scales;
    bool has_nibbles;     /* a byte holds two of MXFP4's codes, the first in its low half; otherwise one of its dtype */
    sr_dtype scale_dtype; /* of at most 32 bits, so that every product is exact */
    sr_shape shape;       /* counted in codes; it has the first axis of `codes` */
    sr_shape block;       /* the codes that share a scale */
} sr_scaling;

/* The array has no source, and as many elements as there are codes. */
bool sr_array_set_scaling(sr_array *array, const sr_scaling *scaling, sr_error *error);

#endif
