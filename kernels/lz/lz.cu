// The kernels for zstd and LZ4, in the order in which they run. The host places the blocks between measuring and
// listing. They take only what the formats allow, and mark any other block as bad.
#include "lz/literals.cuh"
#include "lz/places.cuh"
#include "lz/sequences.cuh"
#include "lz/shuffles.cuh"

// The first half of the grid follows states, and the second decodes literals. Both are chains of look-ups, which take
// as long for one block as for a thousand, so they share a launch. Four lanes have a seat with the tables of a block.
SR_KERNEL(decode_codes, SR_CODES_BLOCKS)(sr_lz_job job) {
    static SR_SHARED union {
        StateSeat states;
        LiteralSeat literals;
    } seats[SR_LZ_SEATS];
    const uint32_t lane = thread_number() % SR_WARP, first_seat = thread_number() / SR_WARP * SR_SEATS_A_WARP;
    if (first_seat >= SR_LZ_SEATS)
        return;
    const uint32_t half = block_count() / 2, seat = first_seat + lane / 4 % SR_SEATS_A_WARP;
    const uint32_t number = block_number() % half * SR_LZ_SEATS + seat;
    sr_lz_block *block = lane < 4 * SR_SEATS_A_WARP && number < job.block_count ? job.blocks + number : nullptr;
    if (block_number() < half)
        follow_states(job, block, seats[seat].states, lane % 4);
    else
        decode_literals(job, block, seats[seat].literals, lane % 4);
}

SR_KERNEL(find_tokens, 8)(sr_lz_job job) {
    const uint32_t number = grid_thread() / SR_WARP;
    if (number >= job.block_count || !job.blocks[number].is_lz4)
        return;
    sr_lz_block &block = job.blocks[number];
    const uint32_t count = record_tokens(job, block);
    sync_warp();
    if (thread_number() % SR_WARP == 0) {
        block.is_bad = !ends_well(job, block, count);
        block.sequence_count = count;
    }
}

SR_KERNEL(measure_blocks, SR_LIST_BLOCKS)(sr_lz_job job) {
    measure_block(job, job.blocks[block_number()]);
}

SR_KERNEL(list_sequences, SR_LIST_BLOCKS)(sr_lz_job job) {
    list_block(job, job.placed[block_number()]);
}

SR_KERNEL(index_sequences, 8)(sr_lz_job job) {
    const uint32_t place = grid_thread() * SR_LZ_STRETCH;
    if (place < job.size + SR_LZ_STRETCH)
        job.index[grid_thread()] = sequence_at(job, lesser(place, job.size - 1), 0, job.sequence_count - 1);
}

SR_KERNEL(write_places, 8)(sr_lz_job job) {
    const uint32_t place = grid_thread() * SR_LZ_WRITTEN;
    if (place < job.size && !read_only(&job.flags->too_far))
        write_sources(job, place);
}

SR_KERNEL(resolve_places, 8)(sr_lz_job job) {
    if (!read_only(&job.flags->too_far))
        resolve_sources(job, block_number() * SR_LZ_RESOLVED + thread_number());
}

SR_KERNEL(unshuffle_blocks, 8)(sr_unshuffling job) {
    const uint32_t tiles = (job.chunk_size + SR_LZ_UNSHUFFLED - 1) / SR_LZ_UNSHUFFLED, chunk = block_number() / tiles;
    const uint32_t first = block_number() % tiles * SR_LZ_UNSHUFFLED, start = chunk * job.chunk_size;
    const sr_shuffle shuffle = job.shuffles[chunk];
    for (uint32_t at = first + thread_number(); at < lesser(first + SR_LZ_UNSHUFFLED, job.chunk_size); at += SR_BLOCK)
        job.to[start + at] = (uint8_t)unshuffled_byte(job.from + start, job.chunk_size, shuffle, at);
}

SR_KERNEL(sort_lanes, 8)(sr_lane_sorting job) {
    const uint32_t stripe = grid_thread() / SR_LZ_HASH_LANES, lane = grid_thread() % SR_LZ_HASH_LANES;
    if (stripe >= job.stripes)
        return;
    const uint32_t first = stripe / job.piece_stripes * job.piece_stripes;
    uint64_t word = 0;
    SR_UNROLL
    for (uint32_t k = 0; k < 8; k++)
        word |= (uint64_t)read_only(job.from + 8 * grid_thread() + k) << 8 * k;
    job.to[SR_LZ_HASH_LANES * first + lane * lesser(job.piece_stripes, job.stripes - first) + stripe - first] = word;
}
