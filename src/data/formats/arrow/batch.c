#include "data/formats/arrow/batch.h"

/* A compressed buffer starts with its size, or with -1 if it was left as it is. */
enum { PREFIX_BYTES = 8 };

static sr_page_codec codec_of(sr_flat_table compression) {
    int64_t codec = sr_flat_integer(compression, 0, 1, 0);
    if (!compression.at)
        return SR_PAGE_STORED;
    return sr_flat_integer(compression, 1, 1, 0) || codec < 0 || codec > 1 ? SR_PAGE_UNKNOWN_CODEC
           : codec                                                         ? SR_PAGE_ZSTD
                                                                           : SR_PAGE_LZ4_FRAME;
}

static bool makes_sense(const sr_arrow_batch *batch, size_t nodes, size_t buffers, uint64_t body_bytes) {
    bool is_sound = batch->rows <= INT64_MAX;
    for (const sr_arrow_node *node = batch->nodes; node < batch->nodes + nodes; node++)
        is_sound &= node->length <= INT64_MAX && node->nulls <= node->length;
    for (const sr_arrow_buffer *buffer = batch->buffers; buffer < batch->buffers + buffers; buffer++)
        is_sound &= !buffer->size || (buffer->start <= body_bytes && buffer->size <= body_bytes - buffer->start);
    return is_sound;
}

static void *copy_items(void *to, sr_flat_vector items, size_t item_size) {
    return items.count ? memcpy(to, items.items, items.count * item_size) : to;
}

sr_arrow_batch *sr_arrow_batch_new(sr_flat_table header, sr_arrow_counts counts, size_t dictionaries,
                                   uint64_t body_bytes, sr_error *error) {
    enum { LENGTH, NODES, BUFFERS, COMPRESSION, ADDED_BUFFERS };
    const sr_flat_vector nodes = sr_flat_vector_of(header, NODES, sizeof(sr_arrow_node)),
                         buffers = sr_flat_vector_of(header, BUFFERS, sizeof(sr_arrow_buffer)),
                         added = sr_flat_vector_of(header, ADDED_BUFFERS, 8);
    if ((header.buffer->failed |= !header.at || nodes.count != counts.nodes || added.count != counts.views))
        return NULL;
    size_t bytes = sizeof(sr_arrow_batch) + nodes.count * sizeof(sr_arrow_node) +
                   buffers.count * sizeof(sr_arrow_buffer) + (added.count + 1) * sizeof(size_t) +
                   dictionaries * sizeof(sr_arrow_dictionary);
    sr_arrow_batch *batch = sr_new(1, bytes, error);
    if (!batch)
        return NULL;
    batch->bytes = bytes;
    batch->rows = (uint64_t)sr_flat_integer(header, LENGTH, 8, 0);
    batch->codec = codec_of(sr_flat_child(header, COMPRESSION));
    batch->nodes = copy_items(batch + 1, nodes, sizeof *batch->nodes);
    batch->buffers = copy_items(batch->nodes + nodes.count, buffers, sizeof *batch->buffers);
    batch->added_buffers = (size_t *)(batch->buffers + buffers.count);
    batch->dictionaries = (sr_arrow_dictionary *)(batch->added_buffers + added.count + 1);
    for (size_t i = 0; i < added.count; i++)
        batch->added_buffers[i + 1] = batch->added_buffers[i] + sr_min(sr_little(added.items + 8 * i, 8), UINT32_MAX);
    header.buffer->failed |= buffers.count != counts.buffers + batch->added_buffers[added.count] ||
                             !makes_sense(batch, nodes.count, buffers.count, body_bytes);
    if (!header.buffer->failed)
        return batch;
    free(batch);
    return NULL;
}

static const uint8_t *load_stored(sr_page_job *job, const sr_arrow_batch *batch, uint64_t start, uint64_t size,
                                  void *place, int scratch) {
    if (batch->held.data)
        return (const uint8_t *)batch->held.data + start;
    place = place ? place : sr_page_scratch(job, scratch, size);
    return place && sr_page_fetch(job, *batch->source, batch->start + start, place, size) ? place : NULL;
}

/* A buffer's own bytes, and their size once they are decompressed. */
typedef struct {
    sr_arrow_buffer stored;
    uint64_t size;
    bool is_compressed;
} contents;

static bool find_contents(sr_page_job *job, const sr_arrow_batch *batch, size_t index, contents *found) {
    const sr_arrow_buffer buffer = batch->buffers[index];
    uint8_t room[PREFIX_BYTES];
    *found = (contents){buffer, buffer.size, false};
    if (batch->codec == SR_PAGE_STORED || !buffer.size)
        return true;
    if (buffer.size < PREFIX_BYTES)
        return sr_page_damaged(job, "a compressed buffer is cut short");
    const uint8_t *prefix = load_stored(job, batch, buffer.start, PREFIX_BYTES, room, 0);
    if (!prefix)
        return false;
    found->stored = (sr_arrow_buffer){buffer.start + PREFIX_BYTES, buffer.size - PREFIX_BYTES};
    found->is_compressed = sr_little(prefix, PREFIX_BYTES) != UINT64_MAX;
    found->size = found->is_compressed ? sr_little(prefix, PREFIX_BYTES) : found->stored.size;
    return !found->is_compressed || sr_page_codec_check(batch->codec, job->error);
}

bool sr_arrow_buffer_size(sr_page_job *job, const sr_arrow_batch *batch, size_t index, uint64_t *size) {
    contents found;
    bool is_found = find_contents(job, batch, index, &found);
    *size = found.size;
    return is_found && sr_page_may_take(job, *size);
}

const uint8_t *sr_arrow_load(sr_page_job *job, const sr_arrow_batch *batch, size_t index, uint64_t start, uint64_t size,
                             void *place, int scratch) {
    contents found;
    if (!size)
        return sr_page_scratch(job, scratch, 0);
    if (!find_contents(job, batch, index, &found) ||
        ((start > found.size || size > found.size - start) && !sr_page_damaged(job, "a buffer is too short")))
        return NULL;
    if (!found.is_compressed)
        return load_stored(job, batch, found.stored.start + start, size, place, scratch);
    const uint8_t *stored = load_stored(job, batch, found.stored.start, found.stored.size, NULL, SR_SCRATCH_COMPRESSED);
    uint8_t *whole = place && size == found.size ? place : sr_page_scratch(job, scratch, found.size);
    return stored && whole && sr_page_decompress(job, batch->codec, stored, found.stored.size, whole, found.size)
               ? whole + start
               : NULL;
}
