#include "query/workload.h"

#include "base/system.h"
#include "base/tuning.h"
#include "data/codec/device_estimate.h"
#include "query/offload.h"

enum { READS_TIMED = 3 };

typedef struct {
    sr_workload found;
    double decoded_bytes, offloaded_bytes;
    bool samples;
    double ratio; /* of the one file that is sampled */
} survey;

/* Infinite if it cannot be told. */
static double bytes_of(survey *self, const sr_array *array) {
    const sr_source *source = array->source;
    double bytes = 0;
    if (sr_array_bytes(array) != SR_UNKNOWN)
        return (double)sr_array_bytes(array);
    for (size_t i = 0; i < array->part_count; i++)
        bytes += bytes_of(self, array->parts[i]);
    if (array->part_count)
        return bytes;
    if (array->base)
        return bytes_of(self, array->base);
    self->found.is_parsed |= !source || (source->parent && !source->is_compressed);
    if (!source || !source->parent || !source->is_compressed || source->parent->size == SR_UNKNOWN)
        return SR_INFINITY;
    if (self->samples && self->ratio == 0)
        self->ratio = fmax(1, sr_estimate_ratio(source));
    return (double)source->parent->size * fmax(1, self->ratio);
}

static void add_stored(survey *self, const sr_array *array, double bytes) {
    sr_workload *found = &self->found;
    if (sr_is_worth_inflating(array) || (array->heavy_work && sr_is_worth_unpacking(array)))
        self->offloaded_bytes += bytes;
    if (array->is_encoded || (sr_array_is_decoded(array) && !sr_source_is_random(array->source))) {
        self->decoded_bytes += bytes;
    } else if (array->source && sr_source_is_random(array->source)) {
        found->plain_bytes += bytes;
        if (!found->largest || array->source->size > found->largest->size)
            found->largest = array->source;
    }
}

/* A view reads about as many bytes as it gives, however large its base is. A pipe outweighs any file. */
static void add_array(survey *self, const sr_array *array, double most_bytes) {
    double bytes = fmin(most_bytes, bytes_of(self, array));
    for (size_t i = 0; i < array->part_count; i++)
        add_array(self, array->parts[i], bytes);
    if (array->base && !array->heavy_work)
        add_array(self, array->base, bytes);
    else if (!array->part_count)
        add_stored(self, array, bytes);
}

sr_workload sr_workload_of(const sr_catalog *catalog, uint64_t shards, bool samples) {
    survey self = {.samples = samples};
    for (const sr_item *item = catalog->items; item < catalog->items + catalog->count; item++) {
        self.found.elements += bytes_of(&self, item->array) / sr_dtype_size(item->array->dtype);
        add_array(&self, item->array, (double)INT64_MAX);
        if (item->operand[SR_WITH])
            add_array(&self, item->operand[SR_WITH], (double)INT64_MAX);
    }
    self.found.elements /= (double)sr_max(1, shards);
    self.found.plain_bytes /= (double)sr_max(1, shards);
    self.found.decoded_share = fmin(1, self.offloaded_bytes / fmax(1, self.decoded_bytes));
    return self.found;
}

/* Each read takes other bytes, from the file's end, so that a cold file shows the pace of its disk. */
double sr_feeding_seconds(const sr_workload *workload) {
    sr_source *file = workload->largest;
    size_t size = file ? sr_min((uint64_t)sr_threads() * SR_READ_PIECE, file->size / READS_TIMED) : 0, got;
    char *buffer = size ? malloc(size) : NULL;
    double least = SR_INFINITY;
    sr_error met_again_later;
    if (!buffer)
        return 0;
    for (uint64_t i = 1; i <= READS_TIMED; i++) {
        double start = sr_seconds();
        sr_source_read(file, file->size - i * size, buffer, size, &got, &met_again_later);
        least = fmin(least, sr_seconds() - start);
    }
    free(buffer);
    return least * workload->plain_bytes / (double)size;
}
