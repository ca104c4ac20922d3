#include "data/codec/device_spans.h"

#include "base/tuning.h"

enum { ADLER_MODULUS = 65521, MOST_WRITERS = 32, LEAST_RATIO_A_WRITER = 16 };

/* Long matches take far longer to write than to decode, and a launch waits for its slowest warp. */
static uint16_t writers_for(const sr_deflate_span *span) {
    uint64_t least = sr_max(SR_LEAST_WRITTEN, (uint64_t)(span->end - span->start) / 8 * LEAST_RATIO_A_WRITER);
    uint16_t writers = 1;
    while (writers < MOST_WRITERS && span->size / writers >= 2 * least)
        writers *= 2;
    return writers;
}

bool sr_chain_span(sr_span_launch *self, const sr_survey *survey, const sr_deflate_span *span, uint32_t place,
                   int32_t floor, sr_error *error) {
    sr_deflate_span chained = *span;
    chained.number = (uint32_t)(span - survey->spans.at);
    chained.place = place;
    chained.floor = floor;
    for (chained.writers = writers_for(span); chained.writer < chained.writers; chained.writer++)
        if (!SR_PUSH(&self->chain, chained, error))
            return false;
    return true;
}

/* The sums are followed by one more, whose `crc` serves as the job's `too_far`. */
static bool prepare(sr_span_launch *self, sr_input_queue *device, sr_inflate_job *job, sr_error *error) {
    job->sum_count = (uint32_t)self->sums.count;
    job->span_count = (uint32_t)self->chain.count;
    job->output_size = self->sums.at[job->sum_count - 1].end;
    size_t room = sr_round_up(job->output_size, 16), most = sr_min(SR_MOST_INFLATED, device->memory / 4);
    if (!SR_PUSH(&self->sums, ((sr_member_sums){.end = job->output_size}), error) ||
        !sr_device_reserve(device, &self->lists, SR_HISTORY + SR_BYTES_OF(&self->sums) + SR_BYTES_OF(&self->chain),
                           SIZE_MAX, error) ||
        !sr_device_reserve(device, &self->symbols, 2 * room, 2 * most, error) ||
        !sr_device_reserve(device, &self->output, room, most, error))
        return false;
    job->history = self->lists.at;
    job->sums = (sr_member_sums *)((char *)self->lists.at + SR_HISTORY);
    job->too_far = &job->sums[job->sum_count].crc;
    job->spans = (sr_deflate_span *)(job->sums + self->sums.count);
    job->symbols = self->symbols.at;
    job->output = self->output.at;
    return device->copy(device, job->sums, self->sums.at, SR_BYTES_OF(&self->sums), SR_TO_DEVICE, error) &&
           device->copy(device, job->spans, self->chain.at, SR_BYTES_OF(&self->chain), SR_TO_DEVICE, error);
}

/* All groups are resolved at once. Fewer would leave the card idle, and more would make more tails. */
static bool decode(sr_input_queue *device, sr_inflate_job *job, sr_error *error) {
    uint64_t share = sr_divide_up(job->output_size, (uint64_t)device->multiprocessors * SR_RESOLVE_BLOCKS);
    job->group_size = (uint32_t)sr_round_up(sr_max(share, SR_HISTORY), SR_RESOLVE_TILE);
    uint64_t groups = sr_divide_up(job->output_size, job->group_size);
    const sr_kernel kernels[] = {{"write_symbols", job->span_count, SR_A_WARP},
                                 {"resolve_groups", groups, SR_A_BLOCK},
                                 {"resolve_tails", groups ? (groups - 1) * SR_HISTORY : 0, SR_A_THREAD},
                                 {"write_output", sr_divide_up(job->output_size, 8), SR_A_STRIDE},
                                 {"check_output", sr_divide_up(job->output_size, SR_CHECKSUM_BYTES), SR_A_THREAD}};
    return device->run(device, SR_INFLATE_UNIT, kernels, sizeof kernels / sizeof *kernels, job, error);
}

bool sr_launch_spans(sr_span_launch *self, sr_input_queue *device, const sr_survey *survey, sr_inflate_job job,
                     const uint8_t *history, size_t history_size, sr_error *error) {
    job.kept = survey->kept.at;
    if (!prepare(self, device, &job, error) ||
        !device->copy(device, (char *)job.sums - history_size, history, history_size, SR_TO_DEVICE, error) ||
        !decode(device, &job, error) ||
        !device->copy(device, self->sums.at, job.sums, SR_BYTES_OF(&self->sums), SR_TO_HOST, error))
        return false;
    self->too_far = self->sums.at[job.sum_count].crc;
    sr_unit_named(device, SR_INFLATE_UNIT)->decoded += self->too_far ? 0 : job.output_size;
    return true;
}

sr_checksum sr_launched_checksum(const sr_span_launch *self, size_t member, sr_framing framing) {
    const sr_member_sums *sums = &self->sums.at[member];
    uint64_t size = sums->end - (member ? sums[-1].end : 0);
    uint64_t adler = (sums->weighted_sum + size) % ADLER_MODULUS << 16 | (sums->sum + 1) % ADLER_MODULUS;
    return (sr_checksum){framing == SR_FRAMING_ZLIB ? (uint32_t)adler : sums->crc, size};
}

void sr_span_launch_free(sr_span_launch *self, sr_input_queue *device) {
    device->release(device, self->lists.at);
    device->release(device, self->symbols.at);
    device->release(device, self->output.at);
    SR_FREE(&self->chain);
    SR_FREE(&self->sums);
}
