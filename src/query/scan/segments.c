/* Reduces the segments of --offsets and --every. The offsets are streamed beside the rows, and checked on the way. */
#include <inttypes.h>

#include "base/tuning.h"
#include "query/scan/rows.h"

typedef struct {
    sr_rows rows;
    sr_integers cuts; /* of a launch: 0, then each segment's end, counted from its first row */
    bool open;        /* a segment goes on from the last launch */

    int64_t ahead[SR_OFFSETS_A_READ]; /* ends of segments, as rows of the whole array */
    uint64_t next, held;              /* in `ahead` */
    /* With --concat, each input may have offsets of its own, which count from its own first row. */
    size_t part;
    uint64_t base, position; /* the rows before that part; its offsets that were read */
    int64_t last;            /* the last of those */
} segments;

static const sr_array *part_of(const segments *self, const sr_array *whole) {
    return self->rows.scan->item->operand[SR_OFFSETS]->parts ? whole->parts[self->part] : whole;
}

static const sr_array *own_offsets(const segments *self) {
    return part_of(self, self->rows.scan->item->operand[SR_OFFSETS]);
}

static const sr_array *own_rows(const segments *self) {
    return part_of(self, self->rows.scan->item->array);
}

static bool refuse_long(const segments *self, uint64_t position, int64_t offset, uint64_t rows) {
    return SR_FAIL(self->rows.scan->error,
                   "%s: position %" PRIu64 ": offset %" PRId64 " is past the %" PRIu64 " rows of %s",
                   own_offsets(self)->title, position, offset, rows, own_rows(self)->title);
}

static bool refuse_short(const segments *self) {
    return SR_FAIL(self->rows.scan->error,
                   "%s: position %" PRIu64 ": the offsets end at %" PRId64 ", before the rows of %s (shape %s) do",
                   own_offsets(self)->title, self->position - 1, self->last, own_rows(self)->title,
                   sr_shape_spell(&own_rows(self)->shape).text);
}

/* Checks what was just read into `ahead`, and makes it count from the start of the whole array. */
static bool accept_offsets(segments *self) {
    const char *title = own_offsets(self)->title;
    sr_error *error = self->rows.scan->error;
    uint64_t rows = own_rows(self)->shape.length[0];
    if (self->position == 0 && self->held == 0)
        return SR_FAIL(error, "%s: there are no offsets; they must start with 0", title);
    if (self->position == 0 && self->ahead[0] != 0)
        return SR_FAIL(error, "%s: position 0: offsets must start at 0, not %" PRId64, title, self->ahead[0]);
    int64_t last = self->position ? self->last : 0;
    for (uint64_t i = 0; i < self->held; i++) {
        int64_t offset = self->ahead[i];
        if (offset < last)
            return SR_FAIL(error, "%s: position %" PRIu64 ": offsets fall from %" PRId64 " to %" PRId64, title,
                           self->position + i, last, offset);
        if ((uint64_t)offset > rows)
            return refuse_long(self, self->position + i, offset, rows);
        self->ahead[i] += (int64_t)self->base;
        last = offset;
    }
    self->next = self->position == 0;
    self->position += self->held;
    self->last = last;
    return true;
}

/* Fills `ahead` with at least one end, unless there are no more: then next == held. */
static bool read_ahead(segments *self) {
    sr_scan *scan = self->rows.scan;
    size_t parts = scan->item->operand[SR_OFFSETS]->part_count;
    while (self->next == self->held) {
        self->held = sr_min(SR_OFFSETS_A_READ, own_offsets(self)->shape.length[0] - self->position);
        if (!sr_scan_read_integers(scan, SR_OFFSETS, self->ahead, &self->held) || !accept_offsets(self))
            return false;
        if (self->held)
            continue;
        if (parts && (uint64_t)self->last != own_rows(self)->shape.length[0])
            return refuse_short(self);
        if (self->part + 1 >= parts)
            break;
        self->part++;
        self->base += (uint64_t)self->last;
        self->position = 0;
    }
    return true;
}

static bool add_cut(segments *self, uint64_t row) {
    int64_t cut = (int64_t)row;
    return SR_PUSH(&self->cuts, cut, self->rows.scan->error);
}

static uint64_t closed_segments(const segments *self) {
    return self->cuts.count - 1;
}

static int64_t last_cut(const segments *self) {
    return self->cuts.at[closed_segments(self)];
}

/* Takes the offsets that a launch can hold, and says how many rows that is. */
static bool take_offsets(segments *self, uint64_t *count) {
    const sr_rows *rows = &self->rows;
    for (; self->next < self->held || read_ahead(self); self->next++) {
        bool exhausted = self->next == self->held;
        if (exhausted || closed_segments(self) == rows->most_segments) {
            *count = (uint64_t)last_cut(self);
            return true;
        }
        int64_t offset = self->ahead[self->next];
        if ((uint64_t)offset - rows->done > rows->most_rows) {
            *count = rows->most_rows;
            return true;
        }
        if (!add_cut(self, (uint64_t)offset - rows->done))
            return false;
    }
    return false;
}

/* A stream of rows ended at rows.done, in a launch that began at `first`. Names the first offset past them. */
static bool past_the_rows(const segments *self, uint64_t first) {
    const int64_t *cuts = self->cuts.at;
    uint64_t position = self->position - (self->held - self->next);
    int64_t offset = self->next < self->held ? self->ahead[self->next] : 0;
    for (uint64_t i = closed_segments(self); i > 0 && first + (uint64_t)cuts[i] > self->rows.done; i--, position--)
        offset = (int64_t)first + cuts[i];
    return refuse_long(self, position, offset, self->rows.done);
}

static bool send_view(segments *self, sr_view *view, uint64_t count, bool stays_open) {
    sr_scan *scan = self->rows.scan;
    view->task.closed = closed_segments(self) * self->rows.cells;
    view->task.carried = self->open ? self->rows.cells : 0;
    if (self->rows.cells == 0)
        return sr_rows_write_bare(&self->rows, NULL, closed_segments(self));
    if (stays_open && !add_cut(self, count))
        return false;
    view->task.segments = closed_segments(self);
    self->open = stays_open;
    if (view->task.segments == 0)
        return true;
    return (view->task.offsets = sr_pipeline_put(scan->pipeline, self->cuts.at, SR_BYTES_OF(&self->cuts))) &&
           sr_scan_add(scan, view, 0);
}

static bool start_launch(segments *self) {
    self->cuts.count = 0;
    return add_cut(self, 0);
}

static bool check_all_rows_taken(segments *self) {
    uint64_t extra = 1;
    sr_view unused;
    if (!self->rows.ended && !sr_rows_feed(&self->rows, &unused, &extra, 0, 0))
        return false;
    return self->rows.done == self->base + (uint64_t)self->last || refuse_short(self);
}

static bool reduce_by_offsets(segments *self) {
    do {
        uint64_t first = self->rows.done, asked, count;
        sr_view view;
        if (!start_launch(self) || !take_offsets(self, &asked))
            return false;
        count = asked;
        if (!sr_rows_feed(&self->rows, &view, &count, SR_BYTES_OF(&self->cuts) + sizeof(int64_t),
                          closed_segments(self)))
            return false;
        if (count < asked)
            return past_the_rows(self, first);
        if (!send_view(self, &view, count, count > (uint64_t)last_cut(self)))
            return false;
    } while (self->next < self->held);
    return check_all_rows_taken(self);
}

static bool reduce_by_every(segments *self, uint64_t every) {
    while (!self->rows.ended) {
        uint64_t first = self->rows.done,
                 count = sr_min(self->rows.most_rows, sr_times(self->rows.most_segments, every));
        count = sr_min(count, self->rows.scan->shape.length[0] - first);
        uint64_t most = count / every + 2;
        sr_view view;
        if (!start_launch(self) || !sr_rows_feed(&self->rows, &view, &count, (most + 1) * sizeof(int64_t), most))
            return false;
        for (uint64_t cut = every - first % every; cut <= count; cut += every)
            if (!add_cut(self, cut))
                return false;
        bool unfinished = self->rows.done % every != 0;
        if ((unfinished && self->rows.ended && !add_cut(self, count)) ||
            !send_view(self, &view, count, unfinished && !self->rows.ended))
            return false;
    }
    return true;
}

bool sr_reduce_segments(sr_scan *scan) {
    uint64_t every = scan->request->every;
    const sr_array *offsets = scan->item->operand[SR_OFFSETS];
    uint64_t length = every ? scan->shape.length[0] : offsets->shape.length[0];
    uint64_t count = length == SR_UNKNOWN ? length
                     : every              ? sr_divide_up(length, every)
                                          : length - sr_min(length, sr_max(1, offsets->part_count));
    segments *self = sr_new(1, sizeof *self, scan->error);
    bool done = self && sr_rows_start(&self->rows, scan, count, 0) && sr_scan_begin(scan, &self->rows.table) &&
                (every ? reduce_by_every(self, every) : reduce_by_offsets(self)) && sr_scan_end(scan);
    if (self)
        SR_FREE(&self->cuts);
    free(self);
    return done;
}
