/* Reduces unsorted groups. The host numbers the keys as it reads them; the device sorts each chunk's rows by number
 * and reduces them as segments, all of which stay open until the input ends. */
#include <inttypes.h>

#include "base/system.h"
#include "engine/rows.h"
#include "output/sort_by_key.h"

typedef struct {
    sr_rows rows;
    sr_key_index key_index;
    sr_bytes keys; /* of a launch */
    SR_VECTOR(uint32_t) numbers;
} groups;

static bool number_keys(groups *self, uint64_t count) {
    sr_job *job = self->rows.job;
    sr_profile *profile = &job->pipeline->outcome->profile;
    uint32_t size = sr_dtype_size(job->table.key_dtype);
    uint64_t got;
    double start = sr_seconds();
    if (!sr_bytes_reserve(&self->keys, count * size, job->error) || !SR_RESERVE(&self->numbers, count, job->error) ||
        !sr_reader_read(job->operand[SR_GROUP], self->keys.data, count, &got, job->error) ||
        (got < count && !sr_job_mismatch(job, SR_GROUP, "keys", true)) ||
        !sr_key_index_number(&self->key_index, self->keys.data, size, count, self->numbers.at, job->error))
        return false;
    profile->input_bytes += count * size;
    profile->phase[SR_DECODE] += sr_seconds() - start;
    return true;
}

/* A launch reads each open cell and writes it anew. */
static bool check_memory(const groups *self) {
    const sr_job *job = self->rows.job;
    uint64_t cell_bytes = 2 * sizeof(uint64_t) * job->spec->cell_words;
    uint64_t bytes = sr_times(sr_times(self->key_index.count, self->rows.cells), cell_bytes),
             limit = job->pipeline->memory;
    return (bytes <= limit && sr_key_index_bytes(&self->key_index) <= limit - bytes) ||
           SR_FAIL(job->error,
                   "%s: the cells of %" PRIu32 " distinct keys need more than the %" PRIu64 " bytes of --memory",
                   job->item->operand[SR_GROUP]->title, self->key_index.count, limit);
}

static bool reduce_launch(groups *self) {
    sr_job *job = self->rows.job;
    sr_pipeline *p = job->pipeline;
    uint64_t known = self->key_index.count, count = self->rows.most_rows;
    sr_entry entry;
    if (!p->schedule->chunk && self->rows.elements) /* so that carrying all cells never outweighs the rows */
        count = sr_max(count, sr_min(known * self->rows.cells, p->memory / 64) / self->rows.elements);
    count = sr_min(sr_min(count, INT32_MAX), job->shape.length[0] - self->rows.done);
    if (!sr_rows_feed(&self->rows, &entry, &count, count * sizeof(uint32_t), 0) || !number_keys(self, count) ||
        !check_memory(self))
        return false;
    if (count == 0 || self->rows.cells == 0)
        return true;
    entry.task.segments = self->key_index.count;
    entry.task.carried = known * self->rows.cells;
    p->filling->sort = (sr_group_sort){.groups = sr_pipeline_put(p, self->numbers.at, count * sizeof(uint32_t)),
                                       .rows = count,
                                       .count = self->key_index.count};
    p->filling->sort.binned =
        p->backend->is_gpu && self->rows.elements == 1 && sr_can_bin(job->spec, self->key_index.count);
    return p->filling->sort.groups && sr_pipeline_add(p, job->sink, &entry);
}

static bool write_groups(groups *self) {
    sr_job *job = self->rows.job;
    sr_key_sorter sorter = sr_key_sorter_of(job->sink, &job->table, &self->key_index);
    job->table.shape.length[0] = self->key_index.count;
    if (!sr_pipeline_begin(job->pipeline, job->sink, &job->table))
        return false;
    job->sink = &sorter.sink;
    bool written = self->rows.cells == 0 ? sr_rows_write_bare(&self->rows, NULL, self->key_index.count)
                                         : sr_job_close_cells(job, self->key_index.count * self->rows.cells, true, 0) &&
                                               sr_pipeline_drain(job->pipeline);
    job->sink = sorter.next;
    return written && sr_pipeline_end(job->pipeline, job->sink);
}

bool sr_reduce_groups(sr_job *job) {
    groups self = {0};
    job->table.key_dtype = job->item->operand[SR_GROUP]->dtype;
    job->table.labels = job->item->operand[SR_GROUP]->labels;
    bool done = sr_rows_start(&self.rows, job, SR_UNKNOWN, sizeof(uint32_t));
    while (done && !self.rows.ended)
        done = reduce_launch(&self);
    done = done && write_groups(&self);
    sr_key_index_free(&self.key_index);
    sr_bytes_free(&self.keys);
    SR_FREE(&self.numbers);
    return done;
}
