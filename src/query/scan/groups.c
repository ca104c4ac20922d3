/* Reduces unsorted groups. The host numbers the keys as it reads them; the device sorts each chunk's rows by number
 * and reduces them as segments, all of which stay open until the input ends.
 *
 * A launch carries every open cell. Once those far outnumber its elements, they move to the host, and a launch has only
 * the groups of its own rows. */
#include <inttypes.h>

#include "base/system.h"
#include "base/tuning.h"
#include "query/output/sort_by_key.h"
#include "query/scan/host_groups.h"
#include "query/scan/rows.h"

enum { MOST_CELLS_AN_ELEMENT = 8 };    /* that a launch carries */
enum { DEPTH = 4, MAPPED_DEPTH = 64 }; /* elements that it would rather have for each of them */

typedef struct {
    sr_rows rows;
    sr_key_index key_index;
    sr_bytes keys; /* of a launch */
    SR_VECTOR(uint32_t) numbers;
    sr_sink *sink; /* the job's own */
    sr_key_sorter sorter;
    bool closed; /* by the launch of the last rows */
    sr_host_groups host;
    sr_spec unfinished; /* the job's spec, once its cells go to `host` */
} groups;

static bool read_keys(groups *self, uint64_t count, uint32_t size) {
    sr_job *job = self->rows.job;
    uint64_t got;
    return sr_bytes_reserve(&self->keys, count * size, job->error) &&
           sr_reader_read(job->operand[SR_GROUP], self->keys.data, count, &got, job->error) &&
           (got == count || sr_job_mismatch(job, SR_GROUP, "keys", true));
}

static bool number_keys(groups *self, uint64_t count) {
    sr_job *job = self->rows.job;
    sr_profile *profile = &job->pipeline->outcome->profile;
    uint32_t size = sr_dtype_size(job->table.key_dtype);
    double start = sr_seconds();
    const void *mapped = count * size >= SR_LEAST_MAPPED ? sr_reader_map(job->operand[SR_GROUP], count) : NULL;
    if ((!mapped && !read_keys(self, count, size)) || !SR_RESERVE(&self->numbers, count, job->error) ||
        !sr_key_index_number(&self->key_index, mapped ? mapped : self->keys.data, size, count, self->numbers.at,
                             job->error))
        return false;
    if (mapped)
        sr_evict_pages(mapped, count * size);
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

static bool is_on_host(const groups *self) {
    return self->rows.job->spec == &self->unfinished;
}

static bool move_to_host(groups *self) {
    sr_job *job = self->rows.job;
    self->unfinished = *job->spec;
    self->unfinished.partial = true;
    job->spec = &self->unfinished;
    job->sink = &self->host.sink;
    return sr_host_groups_await_all(&self->host, self->key_index.count, job->error) &&
           sr_job_close_cells(job, self->key_index.count * self->rows.cells, true, 0);
}

/* Each launch clears and reads all of a group's bins. */
static bool is_worth_binning(const sr_job *job, uint64_t count, uint64_t rows) {
    enum { ROWS_A_GROUP = 8, SHARE_OF_MEMORY = 4 };
    uint64_t bytes = count * sr_binned_words(job->spec->dtype) * sizeof(uint64_t);
    return sr_can_bin(job->spec) && (count <= SR_MANY_BINNED_GROUPS || count * ROWS_A_GROUP <= rows) &&
           bytes <= job->pipeline->memory / SHARE_OF_MEMORY;
}

static sr_group_method choose_method(const groups *self, uint64_t count, uint64_t rows) {
    const sr_job *job = self->rows.job;
    if (self->rows.elements != 1 || is_on_host(self))
        return SR_SORTED;
    if (job->pipeline->backend->is_gpu)
        return is_worth_binning(job, count, rows) ? SR_BINNED : SR_SORTED;
    return job->spec->accumulators & (SR_ACC_FULL | SR_ACC_PAIRED) ? SR_SORTED : SR_SCATTERED;
}

/* From here on, closed cells go to the job's sink in the order of their keys. */
static bool begin_table(groups *self) {
    sr_job *job = self->rows.job;
    job->table.shape.length[0] = self->key_index.count;
    if (job->table.origin.shape.length[0] == SR_UNKNOWN)
        job->table.origin.shape.length[0] = self->rows.done;
    self->sorter = sr_key_sorter_of(self->sink, &job->table, &self->key_index);
    job->sink = &self->sorter.sink;
    return sr_pipeline_begin(job->pipeline, self->sink, &job->table);
}

static bool send_entry(groups *self, sr_entry *entry, uint64_t count, uint64_t known) {
    sr_job *job = self->rows.job;
    sr_pipeline *p = job->pipeline;
    uint32_t segments = self->key_index.count;
    if (p->schedule->on_plan) /* no block will come */
        self->host.awaited.count = 0;
    if (is_on_host(self) &&
        !sr_host_groups_await(&self->host, self->numbers.at, count, segments, &segments, job->error))
        return false;
    entry->task.segments = segments;
    entry->task.carried = is_on_host(self) ? 0 : known * self->rows.cells;
    sr_group_method method = choose_method(self, segments, count);
    self->closed = self->rows.ended && method != SR_SCATTERED && !is_on_host(self) && !job->filters->admits;
    if (self->closed && !begin_table(self))
        return false;
    entry->task.closed = is_on_host(self) || self->closed ? segments * self->rows.cells : 0;
    p->filling->sort = (sr_group_sort){.groups = sr_pipeline_put(p, self->numbers.at, count * sizeof(uint32_t)),
                                       .rows = count,
                                       .count = segments,
                                       .method = method,
                                       .binned_words = sr_binned_words(job->spec->dtype)};
    return p->filling->sort.groups && sr_pipeline_add(p, job->sink, entry) &&
           (!is_on_host(self) || sr_pipeline_submit(p));
}

/* Carrying all cells should never outweigh the rows. Mapped rows cost no memory, so a launch takes many for each cell,
 * and expects many cells before it has seen any. */
static uint64_t rows_of_launch(const groups *self) {
    const sr_job *job = self->rows.job;
    const sr_pipeline *p = job->pipeline;
    if (p->schedule->chunk || self->rows.elements == 0)
        return self->rows.most_rows;
    bool mapped = !p->backend->is_gpu && job->x && sr_reader_can_map(job->x);
    uint64_t depth = mapped && self->rows.elements > 1 ? MAPPED_DEPTH : DEPTH;
    uint64_t open = sr_times(sr_max(self->key_index.count, mapped ? SR_EXPECTED_GROUPS : 0), self->rows.cells);
    uint64_t elements =
        sr_max(self->key_index.count * self->rows.cells, sr_min(sr_times(open, depth), SR_DEEPEST_LAUNCH));
    return sr_max(self->rows.most_rows,
                  sr_min(elements, sr_min(p->memory / 64, SR_FULL_LAUNCH_ELEMENTS)) / self->rows.elements);
}

static bool reduce_launch(groups *self) {
    sr_job *job = self->rows.job;
    uint64_t known = self->key_index.count, count = rows_of_launch(self), open = known * self->rows.cells;
    sr_entry entry;
    if (!is_on_host(self) && self->rows.elements && open / MOST_CELLS_AN_ELEMENT > count * self->rows.elements &&
        !move_to_host(self))
        return false;
    count = sr_min(sr_min(count, INT32_MAX), job->shape.length[0] - self->rows.done);
    if (!sr_rows_feed(&self->rows, &entry, &count, count * sizeof(uint32_t), 0) || !number_keys(self, count) ||
        !check_memory(self))
        return false;
    return count == 0 || self->rows.cells == 0 || send_entry(self, &entry, count, known);
}

static bool drop_unlisted(groups *self) {
    sr_job *job = self->rows.job;
    if (!job->filters->admits || self->rows.elements == 0 || job->pipeline->schedule->on_plan)
        return true;
    if ((!is_on_host(self) && !move_to_host(self)) || !sr_pipeline_drain(job->pipeline))
        return false;
    sr_host_groups_keep_admitted(&self->host, &self->key_index);
    return true;
}

static bool write_cells(groups *self) {
    sr_job *job = self->rows.job;
    sr_cell_table *table = &self->host.table;
    if (self->rows.cells == 0)
        return sr_rows_write_bare(&self->rows, NULL, self->key_index.count);
    if (!is_on_host(self))
        return (self->closed || sr_job_close_cells(job, self->key_index.count * self->rows.cells, true, 0)) &&
               sr_pipeline_drain(job->pipeline);
    return sr_pipeline_drain(job->pipeline) &&
           (job->pipeline->schedule->on_plan || sr_write_cells(job->sink, table, 0, table->count, job->error));
}

static bool write_groups(groups *self) {
    return (self->closed || begin_table(self)) && write_cells(self) &&
           sr_pipeline_end(self->rows.job->pipeline, self->sink);
}

bool sr_reduce_groups(sr_job *job) {
    groups self = {.sink = job->sink,
                   .key_index = {.direct_bytes = job->pipeline->memory / 16, .threads = &sr_command_threads}};
    job->table.key_dtype = job->item->operand[SR_GROUP]->dtype;
    job->table.labels = job->item->operand[SR_GROUP]->labels;
    bool done = sr_rows_start(&self.rows, job, SR_UNKNOWN, sizeof(uint32_t));
    self.host = sr_host_groups_of(job->spec, self.rows.cells);
    while (done && !self.rows.ended)
        done = reduce_launch(&self);
    done = done && drop_unlisted(&self) && write_groups(&self);
    job->spec = self.host.table.spec;
    job->sink = self.sink;
    sr_host_groups_free(&self.host);
    sr_key_index_free(&self.key_index);
    sr_bytes_free(&self.keys);
    SR_FREE(&self.numbers);
    return done;
}
