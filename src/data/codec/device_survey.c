#include "data/codec/device_survey.h"

#include "base/tuning.h"
#include "data/codec/framing.h"

enum { ZIP_HEADER = 30, ZIP_DEFLATED = 8, LONGEST_GUESSED_HEADER = 1024 };

static const struct {
    uint32_t magic, mask;
} magics[] = {[SR_FRAMING_BARE] = {0x04034b50, 0xffffffff},
              [SR_FRAMING_ZLIB] = {0, 0},
              [SR_FRAMING_GZIP] = {0x00088b1f, 0xe0ffffff}};

/* 0 if no deflated member starts there. */
static size_t header_size(sr_framing framing, const uint8_t *bytes, size_t size) {
    if (framing == SR_FRAMING_BARE)
        return size >= ZIP_HEADER && sr_little(bytes + 8, 2) == ZIP_DEFLATED
                   ? ZIP_HEADER + sr_little(bytes + 26, 2) + sr_little(bytes + 28, 2)
                   : 0;
    sr_member_header header = sr_parse_member_header(framing, bytes, sr_min(size, LONGEST_GUESSED_HEADER));
    return header.status == SR_HEADER_WHOLE ? header.size : 0;
}

static int compare_bits(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Leaves the device's starts and marks, one after the other, in `starts`. */
static bool search(sr_survey *self, sr_input_queue *device, sr_inflate_job *job, sr_error *error) {
    const uint32_t zero = 0;
    const sr_kernel kernels[] = {{"find_starts", job->strides, SR_A_WARP},
                                 {"mark_members", job->most_marks ? job->size / 16 + 1 : 0, SR_A_STRIDE}};
    self->starts.count = (size_t)job->strides + 1 + job->most_marks;
    if (!SR_RESERVE(&self->starts, self->starts.count, error) ||
        !sr_device_reserve(device, &self->scratch, SR_BYTES_OF(&self->starts), SIZE_MAX, error))
        return false;
    job->starts = self->scratch.at;
    job->marks = job->starts + job->strides;
    return device->copy(device, job->marks, &zero, sizeof zero, SR_TO_DEVICE, error) &&
           device->run(device, SR_INFLATE_UNIT, kernels, sizeof kernels / sizeof *kernels, job, error) &&
           device->copy(device, self->starts.at, job->starts, SR_BYTES_OF(&self->starts), SR_TO_HOST, error);
}

static bool list_members(sr_survey *self, const sr_input_window *window, sr_framing framing, const sr_inflate_job *job,
                         sr_error *error) {
    const uint32_t *marks = self->starts.at + job->strides;
    self->members.count = 0;
    if (!SR_RESERVE(&self->members, job->most_marks, error))
        return false;
    for (uint32_t i = 0; i < sr_min(*marks, job->most_marks); i++) {
        size_t at = marks[1 + i],
               size = at >= job->first && at < job->size ? header_size(framing, window->host + at, job->size - at) : 0;
        if (size && at + size < job->size)
            self->members.at[self->members.count++] = (uint32_t)(8 * (at + size));
    }
    qsort(self->members.at, self->members.count, sizeof(uint32_t), compare_bits);
    return true;
}

/* Merges the two sorted lists. */
static bool list_spans(sr_survey *self, uint32_t strides, sr_error *error) {
    const uint32_t *start = self->starts.at, *member = self->members.at;
    self->spans.count = 0;
    for (uint32_t bit = self->first; bit != SR_NO_BIT;) {
        if (!SR_PUSH(&self->spans, ((sr_deflate_span){.start = bit}), error))
            return false;
        while (start < self->starts.at + strides && (*start <= bit || *start == SR_NO_BIT))
            start++;
        while (member < self->members.at + self->members.count && *member <= bit)
            member++;
        bit = (uint32_t)sr_min(start < self->starts.at + strides ? *start : SR_NO_BIT,
                               member < self->members.at + self->members.count ? *member : SR_NO_BIT);
    }
    return true;
}

static bool measure(sr_survey *self, sr_input_queue *device, sr_inflate_job *job, sr_error *error) {
    size_t size = SR_BYTES_OF(&self->spans);
    if (!sr_device_reserve(device, &self->scratch, size, SIZE_MAX, error) ||
        !sr_device_reserve(device, &self->kept, self->spans.count * sizeof *job->kept, SIZE_MAX, error))
        return false;
    job->kept = self->kept.at;
    job->spans = self->scratch.at;
    job->span_count = (uint32_t)self->spans.count;
    return device->copy(device, job->spans, self->spans.at, size, SR_TO_DEVICE, error) &&
           device->run(device, SR_INFLATE_UNIT, &(sr_kernel){"measure_spans", job->span_count, SR_A_WARP}, 1, job,
                       error) &&
           device->copy(device, self->spans.at, job->spans, size, SR_TO_HOST, error);
}

static void set_strides(sr_inflate_job *job, uint32_t bit) {
    job->first = bit / 8;
    job->stride = SR_SEARCH_STRIDE;
    job->strides = (uint32_t)sr_divide_up(job->size - job->first, job->stride);
}

bool sr_survey_window(sr_survey *self, const sr_device_input *input, sr_framing framing, uint32_t bit,
                      sr_inflate_job job, sr_error *error) {
    set_strides(&job, bit);
    job.magic = magics[framing].magic;
    job.magic_mask = magics[framing].mask;
    job.most_marks = job.magic_mask ? (job.size - job.first) / SR_BYTES_A_MARK + 1 : 0;
    self->first = bit;
    self->moves = 0;
    if (!search(self, input->device, &job, error) || !list_members(self, &input->present, framing, &job, error))
        return false;
    if (!list_spans(self, job.strides, error) || !measure(self, input->device, &job, error))
        return false;
    self->moves = input->moves;
    return true;
}

bool sr_survey_members(sr_survey *self, sr_input_queue *device, sr_inflate_job job, sr_error *error) {
    set_strides(&job, self->first = self->members.at[0]);
    return search(self, device, &job, error) && list_spans(self, job.strides, error) &&
           measure(self, device, &job, error);
}

const sr_deflate_span *sr_span_from(const sr_survey *self, uint32_t bit) {
    _Static_assert(offsetof(sr_deflate_span, start) == 0, "a span compares as its start");
    const sr_deflate_span *span = bsearch(&bit, self->spans.at, self->spans.count, sizeof *span, compare_bits);
    return span && span->end != span->start ? span : NULL;
}

uint32_t sr_member_after(const sr_survey *self, uint32_t bit) {
    size_t low = 0, high = self->members.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (self->members.at[middle] < bit)
            low = middle + 1;
        else
            high = middle;
    }
    return low < self->members.count ? self->members.at[low] : SR_NO_BIT;
}

void sr_survey_free(sr_survey *self, sr_input_queue *device) {
    SR_FREE(&self->spans);
    SR_FREE(&self->starts);
    SR_FREE(&self->members);
    device->release(device, self->scratch.at);
    device->release(device, self->kept.at);
}
