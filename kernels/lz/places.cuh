// From sequences to bytes. Each place of the output is first written as its byte, or as the earlier place that it
// copies. Those are then followed by pointer jumping, so a chain of n copies takes about log n hops.
#ifndef SR_KERNELS_LZ_PLACES_CUH
#define SR_KERNELS_LZ_PLACES_CUH

#include "lz/backward.cuh"

constexpr uint32_t byte_bit = 1U << 31;

// The first from `low` to `high` that ends after `place`; `high` does.
SR_INLINE uint32_t sequence_at(const sr_lz_job &job, uint32_t place, uint32_t low, uint32_t high) {
    SR_ROLLED
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (read_only(&job.sequences[middle].end) > place)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

SR_INLINE sr_lz_sequence read_sequence(const sr_lz_job &job, uint32_t number) {
    const Vector all = read_only(reinterpret_cast<const Vector *>(job.sequences + number));
    return {all.word[0], all.word[1], all.word[2], all.word[3]};
}

// A match that overlaps itself is led back to before its start at once.
SR_INLINE uint32_t source_of(const sr_lz_job &job, const sr_lz_sequence &sequence, uint32_t place) {
    const uint8_t *byte;
    if (place < sequence.match) {
        uint32_t kind = sequence.literals_end / SR_LZ_LIMIT;
        uint32_t at = sequence.literals_end % SR_LZ_LIMIT - (kind == SR_REPEATED_LITERALS ? 0 : sequence.match - place);
        byte = (kind == SR_CODED_LITERALS ? job.literals : job.input) + at;
    } else {
        uint32_t into = place - sequence.match;
        if (into >= sequence.distance)
            into %= sequence.distance;
        int32_t from = (int32_t)(sequence.match - sequence.distance + into);
        if (from >= 0)
            return (uint32_t)from;
        byte = job.output + from;
    }
    return byte_bit | read_only(byte);
}

SR_INLINE void write_sources(const sr_lz_job &job, uint32_t first) {
    static_assert(SR_LZ_WRITTEN == 4, "they make a vector");
    const uint32_t *index = job.index + first / SR_LZ_STRETCH, last = read_only(index + 1);
    uint32_t number = sequence_at(job, first, read_only(index), last);
    sr_lz_sequence sequence = read_sequence(job, number);
    Vector sources;
    SR_UNROLL
    for (uint32_t k = 0; k < SR_LZ_WRITTEN; k++) {
        uint32_t place = lesser(first + k, job.size - 1);
        if (place >= sequence.end) {
            sequence = read_sequence(job, ++number);
            if (place >= sequence.end) // any number of sequences may be empty
                sequence = read_sequence(job, number = sequence_at(job, place, number, last));
        }
        sources.word[k] = source_of(job, sequence, place);
    }
    *reinterpret_cast<Vector *>(job.places + first) = sources;
}

// Every value that a place ever holds is its byte, or an earlier place with the same byte, so threads may meet in any
// order. Blocks start in about the order of their numbers, which keeps the walks short.
SR_INLINE void resolve_sources(const sr_lz_job &job, uint32_t first) {
    constexpr uint32_t count = SR_LZ_RESOLVED / SR_BLOCK;
    volatile uint32_t *places = job.places;
    uint32_t own[count], next[count], all = byte_bit;
    SR_UNROLL
    for (uint32_t k = 0, place = first; k < count; k++, place += SR_BLOCK)
        all &= own[k] = place < job.size ? job.places[place] : byte_bit;
    SR_ROLLED
    for (uint32_t hop = 0; !all && hop < SR_MOST_HOPS; hop++) {
        SR_UNROLL
        for (uint32_t k = 0; k < count; k++)
            next[k] = own[k] & byte_bit ? own[k] : places[own[k]];
        all = byte_bit;
        SR_UNROLL
        for (uint32_t k = 0; k < count; k++) {
            if (next[k] != own[k])
                places[first + k * SR_BLOCK] = next[k];
            all &= own[k] = next[k];
        }
    }
    SR_UNROLL
    for (uint32_t k = 0, place = first; k < count; k++, place += SR_BLOCK)
        if (place < job.size)
            job.output[place] = (uint8_t)own[k];
    if (!all)
        job.flags->unresolved = 1;
}

#endif
