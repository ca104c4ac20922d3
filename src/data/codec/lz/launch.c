#include "data/codec/lz/launch.h"

static uint32_t coded_literals(const sr_lz_block *block) {
    return block->literal_kind == SR_CODED_LITERALS ? block->literal_count : 0;
}

void sr_lz_keep_blocks(sr_lz_launch *self, size_t count) {
    while (self->blocks.count > count) {
        const sr_lz_block *last = &self->blocks.at[--self->blocks.count];
        self->literal_bytes -= coded_literals(last);
        self->record_count = last->records;
    }
}

bool sr_lz_add_block(sr_lz_launch *self, sr_lz_block block, sr_error *error) {
    if (block.literal_kind == SR_CODED_LITERALS)
        block.literals = (uint32_t)self->literal_bytes;
    block.records = (uint32_t)self->record_count;
    if (!SR_PUSH(&self->blocks, block, error))
        return false;
    self->literal_bytes += coded_literals(&block);
    self->record_count += block.sequence_count;
    return true;
}

/* Launches are much alike, so a little to spare saves allocating again. */
static void *reserve(const sr_lz_launch *self, sr_device_room *room, size_t size, sr_error *error) {
    return sr_device_reserve(self->device, room, size, size + size / 4, error) ? room->at : NULL;
}

bool sr_lz_measure(sr_lz_launch *self, const uint8_t *input, sr_error *error) {
    sr_input_queue *device = self->device;
    sr_lz_job *job = &self->job;
    const size_t count = self->blocks.count, size = SR_BYTES_OF(&self->blocks);
    bool has_lz4 = false;
    for (size_t i = 0; i < count; i++)
        has_lz4 |= self->blocks.at[i].is_lz4;
    const sr_kernel kernels[] = {{"decode_codes", 2 * sr_divide_up(count, SR_LZ_SEATS), SR_A_BLOCK},
                                 {"find_tokens", has_lz4 ? count : 0, SR_A_WARP},
                                 {"measure_blocks", count, SR_A_BLOCK}};
    *job = (sr_lz_job){.input = input, .block_count = (uint32_t)count};
    self->placed.count = 0;
    return (job->blocks = reserve(self, &self->block_list, size, error)) &&
           (job->literals = reserve(self, &self->literals, self->literal_bytes, error)) &&
           (job->records = reserve(self, &self->records, self->record_count * sizeof *job->records, error)) &&
           device->copy(device, job->blocks, self->blocks.at, size, SR_TO_DEVICE, error) &&
           device->run(device, SR_LZ_UNIT, kernels, sizeof kernels / sizeof *kernels, job, error) &&
           device->copy(device, self->blocks.at, job->blocks, size, SR_TO_HOST, error);
}

bool sr_lz_place(sr_lz_launch *self, size_t number, sr_lz_frame *frame, uint64_t history, sr_error *error) {
    const sr_lz_block *block = &self->blocks.at[number];
    sr_lz_job *job = &self->job;
    int32_t floor = (int32_t)job->size - (int32_t)sr_min(frame->size, job->size + history);
    sr_lz_placed placed = {(uint32_t)number, job->size, job->sequence_count, .floor = floor};
    memcpy(placed.repeats, frame->repeats, sizeof placed.repeats);
    for (int k = 0; k < SR_LZ_REPEATS; k++)
        frame->repeats[k] = sr_distance_after(block->repeats[k], placed.repeats);
    frame->size += block->size;
    job->size += block->size;
    job->sequence_count += block->sequence_count + 1;
    return SR_PUSH(&self->placed, placed, error);
}

static uint64_t index_entries(const sr_lz_job *job) {
    return sr_divide_up(job->size, SR_LZ_STRETCH) + 1;
}

static bool prepare_writing(sr_lz_launch *self, sr_error *error) {
    sr_lz_job *job = &self->job;
    const size_t size = SR_BYTES_OF(&self->placed), places = sr_round_up(job->size, SR_LZ_WRITTEN);
    if (!(job->flags = reserve(self, &self->placed_list, sizeof *job->flags + size, error)) ||
        !(job->sequences = reserve(self, &self->sequences, job->sequence_count * sizeof *job->sequences, error)) ||
        !(job->index = reserve(self, &self->index, index_entries(job) * sizeof *job->index, error)) ||
        !(job->places = reserve(self, &self->places, places * sizeof *job->places, error)))
        return false;
    job->placed = (sr_lz_placed *)(job->flags + 1);
    return self->device->copy(self->device, job->flags + 1, self->placed.at, size, SR_TO_DEVICE, error);
}

static bool run_flagged(sr_lz_launch *self, const sr_kernel *kernels, size_t count, sr_lz_flags *flags,
                        sr_error *error) {
    sr_input_queue *device = self->device;
    *flags = (sr_lz_flags){0};
    return device->copy(device, self->job.flags, flags, sizeof *flags, SR_TO_DEVICE, error) &&
           device->run(device, SR_LZ_UNIT, kernels, count, &self->job, error) &&
           device->copy(device, flags, self->job.flags, sizeof *flags, SR_TO_HOST, error);
}

/* Each launch of resolving cuts every chain to a 64th or less, so there are five at most. */
bool sr_lz_write(sr_lz_launch *self, uint8_t *output, bool *is_sound, sr_error *error) {
    sr_lz_job *job = &self->job;
    const sr_kernel resolving = {"resolve_places", sr_divide_up(job->size, SR_LZ_RESOLVED), SR_A_BLOCK};
    const sr_kernel kernels[] = {{"list_sequences", self->placed.count, SR_A_BLOCK},
                                 {"index_sequences", index_entries(job), SR_A_THREAD},
                                 {"write_places", sr_divide_up(job->size, SR_LZ_WRITTEN), SR_A_THREAD},
                                 resolving};
    sr_lz_flags flags = {0};
    job->output = output;
    bool done = job->size == 0 || (prepare_writing(self, error) &&
                                   run_flagged(self, kernels, sizeof kernels / sizeof *kernels, &flags, error));
    while (done && flags.unresolved)
        done = run_flagged(self, &resolving, 1, &flags, error);
    *is_sound = !flags.too_far;
    sr_unit_named(self->device, SR_LZ_UNIT)->decoded += *is_sound ? job->size : 0;
    self->placed.count = job->size = job->sequence_count = 0;
    return done;
}

void sr_lz_free(sr_lz_launch *self) {
    const sr_device_room *rooms[] = {&self->block_list, &self->literals, &self->records, &self->placed_list,
                                     &self->sequences,  &self->index,    &self->places};
    for (size_t i = 0; i < sizeof rooms / sizeof(void *); i++)
        self->device->release(self->device, rooms[i]->at);
    SR_FREE(&self->blocks);
    SR_FREE(&self->placed);
}
