/* Small codes times their scales, in C11 and CUDA C++. A code has at most 8 bits and a scale 24, so f64 holds the
 * product exactly. */
#ifndef SR_DATA_FORMATS_MODEL_SCALED_H
#define SR_DATA_FORMATS_MODEL_SCALED_H

#include "core/types/shape.h"
#include "data/formats/model/quantized.h"

/* Expands `count` elements from `first` on. */
typedef struct {
    const uint8_t *codes; /* from byte `first_code` of their tensor on */
    const void *scales;   /* from `first_scale` on */
    double *to;
    uint64_t first, count, first_code, first_scale;
    sr_dtype code_dtype, scale_dtype;
    bool has_nibbles; /* instead of the former: a byte holds two floats of 4 bits, the first in its low half */
    sr_shape shape;
    uint64_t block[SR_MOST_AXES];  /* the indices that share a scale */
    uint64_t stride[SR_MOST_AXES]; /* from one block's scale to the next */
} sr_scaled_job;

/* The place, among all scales, of the first one of a line along the last axis. */
SR_INLINE uint64_t sr_scale_of_line(const sr_scaled_job *job, uint64_t line) {
    uint64_t place = 0;
    for (int axis = job->shape.rank - 2; axis > 0; line /= job->shape.length[axis--])
        place += line % job->shape.length[axis] / job->block[axis] * job->stride[axis];
    return place + line / job->block[0] * job->stride[0];
}

SR_INLINE double sr_scale_at(const sr_scaled_job *job, uint64_t place) {
    return sr_load(job->scale_dtype, job->scales, place - job->first_scale).high;
}

SR_INLINE uint32_t sr_code_at(const sr_scaled_job *job, bool has_nibbles, uint64_t element) {
    return has_nibbles ? (uint32_t)job->codes[element / 2 - job->first_code] >> element % 2 * 4 & 15
                       : job->codes[element - job->first_code];
}

SR_INLINE double sr_code_value(const sr_scaled_job *job, uint32_t code) {
    uint64_t element = code;
    if (job->has_nibbles)
        return sr_doubled_fp4((int)code & 7) * (code & 8 ? -0.5 : 0.5);
    return sr_load(job->code_dtype, &element, 0).high;
}

#endif
