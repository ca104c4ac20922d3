/* Reduces unsorted groups. The host numbers the keys as it reads them, once for all members; the device sorts each
 * batch's rows by number and reduces them as segments, all of which stay open until the input ends.
 *
 * A launch carries every open cell. Once those far outnumber its elements, they move to the host, and a launch has only
 * the groups of its own rows. */
#include <inttypes.h>

#include "base/system.h"
#include "base/tuning.h"
#include "core/ops/cell.h"
#include "query/output/sort_by_key.h"
#include "query/scan/host_groups.h"
#include "query/scan/rows.h"

enum { MOST_CELLS_AN_ELEMENT = 8 };    /* that a launch carries */
enum { DEPTH = 4, MAPPED_DEPTH = 64 }; /* elements that it would rather have for each of them */

typedef struct {
    sr_sink writer; /* takes all closed cells of one member after another, and writes its table */
    sr_sink *sink;
    size_t written;
    sr_rows rows;
    sr_key_index key_index;
    uint32_t *batch_numbers;     /* of its rows: in the batch itself, if the host can write there */
    SR_VECTOR(uint32_t) numbers; /* else here */
    bool closed;                 /* by the launch of the last rows */
    sr_host_groups host;
    bool *is_listed;  /* for each member and group; NULL if all are */
    uint32_t *sorted; /* the numbers of the groups that are listed, by key */
    uint32_t listed;
} groups;

static bool number_keys(groups *self, uint64_t count) {
    sr_scan *scan = self->rows.scan;
    const sr_scan_column *keys = sr_scan_column_at(scan, scan->key_column);
    double start = sr_seconds();
    const bool is_gpu = scan->pipeline->backend->is_gpu;
    if (is_gpu && !SR_RESERVE(&self->numbers, count, scan->error))
        return false;
    self->batch_numbers = is_gpu ? self->numbers.at : sr_pipeline_take(scan->pipeline, count * sizeof(uint32_t));
    if (!sr_key_index_number(&self->key_index, keys->at, sr_dtype_size(keys->array->dtype), count, self->batch_numbers,
                             scan->error))
        return SR_FAIL_IN(scan->error, "%s", keys->array->title);
    scan->pipeline->outcome->profile.phase[SR_DECODE] += sr_seconds() - start;
    return true;
}

/* A launch reads each open cell and writes it anew. */
static bool check_memory(const groups *self) {
    const sr_scan *scan = self->rows.scan;
    uint64_t cell_bytes = 2 * sr_scan_cell_bytes(scan) + (scan->consumer ? scan->consumer->cell_bytes : 0);
    uint64_t bytes = sr_times(sr_times(self->key_index.count, self->rows.cells), cell_bytes),
             limit = scan->pipeline->memory;
    return (bytes <= limit && sr_key_index_bytes(&self->key_index) <= limit - bytes) ||
           SR_FAIL(scan->error,
                   "%s: the cells of %" PRIu32 " distinct keys need more than the %" PRIu64 " bytes of --memory",
                   scan->item->operand[SR_GROUP]->title, self->key_index.count, limit) ||
           sr_fail_for_memory(&scan->pipeline->executor);
}

static bool is_on_host(const groups *self) {
    return self->host.of != NULL;
}

static bool move_to_host(groups *self) {
    sr_scan *scan = self->rows.scan;
    if (!sr_host_groups_start(&self->host, scan->member_count, self->rows.cells, scan->error))
        return false;
    for (size_t i = 0; i < scan->member_count; i++) {
        sr_member *member = &scan->members[i];
        self->host.of[i].table.spec = member->spec;
        self->host.of[i].unfinished = *member->spec;
        self->host.of[i].unfinished.partial = true;
        member->spec = &self->host.of[i].unfinished;
        member->sink = &self->host.sink;
    }
    return sr_host_groups_await_all(&self->host, self->key_index.count, scan->error) &&
           sr_scan_close_cells(scan, self->key_index.count * self->rows.cells, true, 0);
}

/* How text keys sort depends on which of them are listed. */
static bool sort_listed(groups *self, const sr_table *table, const bool *is_listed) {
    sr_error *error = self->rows.scan->error;
    sr_key_index listed = {.threads = self->key_index.threads};
    if (!SR_RESERVE(&self->numbers, self->key_index.count, error) ||
        !SR_RESERVE(&listed.keys, self->key_index.count, error))
        return false;
    for (uint32_t group = 0; group < self->key_index.count; group++) {
        listed.keys.at[listed.count] = self->key_index.keys.at[group];
        self->numbers.at[listed.count] = group;
        listed.count += is_listed[group];
    }
    free(self->sorted);
    self->sorted = sr_key_index_order(&listed, table->key_dtype, table->labels, error);
    self->listed = listed.count;
    for (uint32_t i = 0; self->sorted && i < listed.count; i++)
        self->sorted[i] = self->numbers.at[self->sorted[i]];
    sr_key_index_free(&listed);
    return self->sorted != NULL;
}

/* The rows that lack a key have made a group, unless a condition has left them out. */
static bool unlist_missing(groups *self) {
    const sr_scan *scan = self->rows.scan;
    const sr_array *keys = scan->item->operand[SR_GROUP];
    const size_t count = self->key_index.count;
    size_t group = keys->has_missing ? 0 : count;
    while (group < count && self->key_index.keys.at[group] != keys->missing_bits)
        group++;
    if (group < count && !self->is_listed) {
        if (!(self->is_listed = sr_new(scan->member_count, count, scan->error)))
            return false;
        memset(self->is_listed, true, scan->member_count * count);
    }
    for (size_t i = 0; group < count && i < scan->member_count; i++)
        self->is_listed[i * count + group] = false;
    return true;
}

static bool sort_keys(groups *self, const sr_table *table) {
    const size_t count = self->key_index.count;
    const bool *is_listed = self->is_listed ? self->is_listed + self->written * count : NULL;
    if (is_listed)
        return (self->written && memcmp(is_listed, is_listed - count, count) == 0) ||
               sort_listed(self, table, is_listed);
    self->listed = self->key_index.count;
    return self->sorted || (self->sorted = sr_key_index_order(&self->key_index, table->key_dtype, table->labels,
                                                              self->rows.scan->error));
}

static bool write_table(sr_sink *writer, const sr_block *all, sr_error *error) {
    groups *self = (groups *)writer;
    sr_table *table = &self->rows.scan->members[self->written].table;
    if ((!self->written && !unlist_missing(self)) || !sort_keys(self, table))
        return false;
    self->written++;
    table->shape = self->rows.table;
    table->shape.length[0] = self->listed;
    if (table->origin.shape.length[0] == SR_UNKNOWN)
        table->origin.shape.length[0] = self->rows.done;
    sr_key_sorter sorter = sr_key_sorter_of(self->sink, table, &self->key_index);
    return self->sink->begin(self->sink, table, error) &&
           sr_write_in_order(&sorter, all, self->sorted, self->listed, error) && self->sink->end(self->sink, error);
}

/* Only a sort can close cells on the CPU, and only their flags tell which are to be listed. */
static bool send_view(groups *self, sr_view *view, uint64_t count, uint64_t known) {
    sr_scan *scan = self->rows.scan;
    sr_pipeline *p = scan->pipeline;
    uint32_t segments = self->key_index.count;
    if (p->schedule->on_plan) /* no block will come */
        self->host.awaited.count = 0;
    if (is_on_host(self) &&
        !sr_host_groups_await(&self->host, self->batch_numbers, count, segments, &segments, scan->error))
        return false;
    bool may_skip_sort = self->rows.elements == 1 && !is_on_host(self) && scan->request->op_count;
    view->method = !may_skip_sort ? SR_SORTED : p->backend->is_gpu ? SR_BINNED : SR_SCATTERED;
    view->task.segments = segments;
    view->task.carried = is_on_host(self) ? 0 : known * self->rows.cells;
    self->closed =
        self->rows.ended && view->method != SR_SCATTERED && !is_on_host(self) && !scan->scanner->filters.admits;
    view->task.closed = is_on_host(self) || self->closed ? segments * self->rows.cells : 0;
    const uint32_t *numbers =
        p->backend->is_gpu ? sr_pipeline_put(p, self->batch_numbers, count * sizeof(uint32_t)) : self->batch_numbers;
    p->filling->sort = (sr_group_sort){numbers, count, .count = segments};
    return p->filling->sort.groups && sr_scan_add(scan, view, 0);
}

/* Carrying all cells should never outweigh the rows. Mapped rows cost no memory, so a launch takes many for each cell,
 * and expects many cells before it has seen any. */
static uint64_t rows_of_launch(const groups *self) {
    const sr_scan *scan = self->rows.scan;
    const sr_pipeline *p = scan->pipeline;
    if (p->schedule->chunk || self->rows.elements == 0)
        return self->rows.most_rows;
    bool mapped = !p->backend->is_gpu && sr_scan_reader(scan) && sr_reader_can_map(sr_scan_reader(scan));
    uint64_t depth = mapped && self->rows.elements > 1 ? MAPPED_DEPTH : DEPTH;
    uint64_t open = sr_times(sr_max(self->key_index.count, mapped ? SR_EXPECTED_GROUPS : 0), self->rows.cells);
    uint64_t elements =
        sr_max(self->key_index.count * self->rows.cells, sr_min(sr_times(open, depth), SR_DEEPEST_LAUNCH));
    return sr_max(self->rows.most_rows,
                  sr_min(elements, sr_min(p->memory / 64 / scan->member_count, SR_FULL_LAUNCH_ELEMENTS)) /
                      self->rows.elements);
}

/* A consumer knows cells by their groups' own numbers, so they stay on the device. */
static bool reduce_launch(groups *self) {
    sr_scan *scan = self->rows.scan;
    uint64_t known = self->key_index.count, count = rows_of_launch(self), open = known * self->rows.cells;
    sr_view view;
    if (!is_on_host(self) && !scan->consumer && self->rows.elements &&
        open / MOST_CELLS_AN_ELEMENT > count * self->rows.elements && !move_to_host(self))
        return false;
    count = sr_min(sr_min(count, INT32_MAX), scan->shape.length[0] - self->rows.done);
    if (!sr_rows_feed(&self->rows, &view, &count, count * sizeof(uint32_t), 0) || !number_keys(self, count) ||
        !check_memory(self))
        return false;
    return count == 0 || self->rows.cells == 0 || send_view(self, &view, count, known);
}

/* A stored cell starts with its flags. */
static bool find_listed(groups *self) {
    sr_scan *scan = self->rows.scan;
    sr_backend *backend = scan->pipeline->backend;
    const size_t count = self->key_index.count;
    uint64_t bytes = is_on_host(self) ? 0 : count * self->rows.cells * sr_scan_cell_bytes(scan);
    uint64_t *fetched = sr_new(1, bytes, scan->error), *next = fetched;
    bool done = fetched && (self->is_listed = sr_new(scan->member_count, count, scan->error)) &&
                sr_pipeline_drain(scan->pipeline) &&
                backend->fetch(backend, fetched, scan->pipeline->executor.pieces.at->cells.at, bytes, scan->error);
    for (size_t i = 0; done && i < scan->member_count; i++) {
        uint64_t words = self->rows.cells * scan->members[i].spec->cell_words;
        const uint64_t *cells = is_on_host(self) ? self->host.of[i].table.cells.at : next;
        for (size_t group = 0; group < count; group++)
            self->is_listed[i * count + group] = cells[group * words] & SR_ADMITTED;
        next += is_on_host(self) ? 0 : count * words;
    }
    free(fetched);
    return done;
}

static bool write_groups(groups *self) {
    sr_scan *scan = self->rows.scan;
    const uint64_t cells = self->key_index.count * self->rows.cells;
    const bool plans = scan->pipeline->schedule->on_plan;
    if (scan->scanner->filters.admits && cells && self->rows.elements && !plans && !find_listed(self))
        return false;
    if ((!self->closed && !is_on_host(self) && !sr_scan_close_cells(scan, cells, true, 0)) ||
        !sr_pipeline_drain(scan->pipeline))
        return false;
    for (size_t i = self->written; !plans && i < scan->member_count; i++)
        if (!(cells ? sr_write_cells(&self->writer, &self->host.of[i].table, 0, cells, scan->error)
                    : write_table(&self->writer, &(sr_block){0}, scan->error)))
            return false;
    return true;
}

bool sr_reduce_groups(sr_scan *scan) {
    groups self = {
        {.write = write_table},
        scan->members->sink,
        .key_index = {.direct_bytes = scan->pipeline->memory / 16, .threads = scan->pipeline->backend->threads}};
    SR_EACH_MEMBER (member, scan)
        member->sink = &self.writer;
    bool done = sr_rows_start(&self.rows, scan, SR_UNKNOWN, sizeof(uint32_t));
    while (done && !self.rows.ended)
        done = reduce_launch(&self);
    done = done && write_groups(&self);
    if (!done)
        sr_pipeline_halt(scan->pipeline);
    sr_host_groups_free(&self.host);
    sr_key_index_free(&self.key_index);
    SR_FREE(&self.numbers);
    free(self.is_listed);
    free(self.sorted);
    return done;
}
