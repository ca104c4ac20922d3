// The kernels that inflate, in the order in which they run. The host chains the spans between measuring and writing.
#include "inflate/checksum.cuh"
#include "inflate/find.cuh"
#include "inflate/resolve.cuh"
#include "inflate/span.cuh"

SR_KERNEL(find_starts, SR_SEARCH_BLOCKS)(sr_inflate_job job) {
    fill_space_of_three();
    uint32_t stride = grid_thread() / SR_WARP;
    if (stride >= job.strides)
        return;
    uint32_t start = first_start_in(job, stride);
    if (thread_number() % SR_WARP == 0)
        job.starts[stride] = start;
}

SR_KERNEL(mark_members, 8)(sr_inflate_job job) {
    for (uint32_t vector = job.first / 16 + grid_thread(); 16 * vector < job.size; vector += block_count() * SR_BLOCK)
        mark_members_in(job, vector);
}

SR_KERNEL(measure_spans, SR_SPAN_BLOCKS)(sr_inflate_job job) {
    uint32_t number = grid_thread() / SR_WARP, next = number;
    if (number >= job.span_count)
        return;
    sr_deflate_span &own = job.spans[number];
    sr_deflate_span done = SpanDecoder<false>(job, {own.start, 0, 0, 0, number, 0, 0, 0, 0}).run([&](uint32_t bit) {
        while (next < job.span_count && job.spans[next].start < bit)
            next++;
        return next < job.span_count ? job.spans[next].start : SR_NO_BIT;
    });
    if (thread_number() % SR_WARP == 0) {
        own.end = done.end;
        own.size = done.size;
        own.is_last = done.is_last;
    }
}

SR_KERNEL(write_symbols, SR_SPAN_BLOCKS)(sr_inflate_job job) {
    uint32_t number = grid_thread() / SR_WARP;
    if (number >= job.span_count)
        return;
    const sr_deflate_span span = job.spans[number];
    SpanDecoder<true>(job, span).run([&](uint32_t) { return span.end; });
}

SR_KERNEL(resolve_groups, SR_RESOLVE_BLOCKS)(sr_inflate_job job) {
    uint32_t group = block_number() * job.group_size;
    resolve_group(job.symbols + group, lesser(job.group_size, job.output_size - group));
}

SR_KERNEL(resolve_tails, 8)(sr_inflate_job job) {
    resolve_tail(job, grid_thread());
}

SR_KERNEL(write_output, 8)(sr_inflate_job job) {
    for (uint32_t place = 8 * grid_thread(); place < job.output_size; place += 8 * block_count() * SR_BLOCK)
        write_bytes(job, place);
}

SR_KERNEL(check_output, 8)(sr_inflate_job job) {
    fill_crc_tables();
    uint32_t at = grid_thread() * SR_CHECKSUM_BYTES;
    if (job.wants_adler)
        check_piece<Adler>(job, at);
    else
        check_piece<Crc>(job, at);
}
