/* A job is one launch if it can be. Otherwise it is cut into slabs, and cells that span slabs meet in a table. */
#include "library/reduction.h"

#include <inttypes.h>

#include "base/tuning.h"
#include "core/plan/filter.h"
#include "core/plan/geometry.h"
#include "core/reduce/group_sums.h"
#include "library/arrangement.h"
#include "library/context.h"
#include "library/station.h"

enum {
    COPIED_SLAB = SR_TUNED(1 << 21, 300), /* elements of a view that the host copies at once */
    ELEMENTS_AN_OPEN_CELL = SR_TUNED(256, 2),
    LEAST_SPLIT_BYTES = SR_TUNED(8 << 20, 500), /* from which a card would rather make more launches than a copy */
    BINS_BYTES = 64 << 20                       /* that bins and their pool may each take, however small the input */
};

typedef struct {
    sr_station station;
    const sr_checked_job *job;
    const sr_columns_out *out; /* NULL if the table is what is wanted */
    sr_cell_table *table;      /* for cells that are not finished by their launch */
    sr_spec spec;
    uint64_t first_index, cells;
    sr_arrangement arrangement;
    sr_walk x, y;

    /* On the device, for all slabs. */
    sr_broadcast weights, where;
    const void *cuts; /* the offsets, or the groups' numbers */
    uint32_t *is_broken;
} reduction;

typedef struct {
    sr_view view;
    sr_group_sort sort;
    uint64_t first_element, first_cell;
} slab;

/* Open cells on the device. */
typedef struct {
    const uint64_t *cells, *pool;
} carry;

static uint64_t launch_elements(const sr_spec *spec) {
    return sr_min(sr_launch_elements(spec->accumulators), SR_TUNED(UINT64_MAX, 1 << 16));
}

static bool feed_operand(reduction *self, sr_broadcast *fed, const sr_strided *operand) {
    const sr_arrangement *arrangement = &self->arrangement;
    sr_dim dims[SR_MOST_AXES];
    sr_walk walk;
    *fed = (sr_broadcast){.dtype = operand->dtype, .missing.own = sr_number_of(SR_NAN), .accepts = SR_ABOVE};
    if (!operand->dtype)
        return true;
    uint32_t varying = sr_varying_axes(arrangement, operand);
    sr_walk_through(&walk, arrangement, operand, varying);
    fed->rank = sr_broadcast_dims(&arrangement->shape, varying, dims);
    fed->data =
        sr_station_dense(&self->station, operand, &walk, 0, sr_shape_product(&arrangement->shape, varying), true);
    return fed->data && (fed->dims = sr_station_put(&self->station, dims, fed->rank * sizeof *dims));
}

static bool check_cuts(reduction *self) {
    const sr_checked_job *job = self->job;
    const sr_strided *cuts = job->group.dtype ? &job->group : &job->offsets;
    const uint64_t count = cuts->shape.length[0], intact = 0;
    if (count == 0)
        return true;
    sr_chore chore = {.dtype = cuts->dtype, .count = count, .walk = {1, {{count, cuts->stride[0]}}}};
    if (!(chore.from = sr_station_dense(&self->station, cuts, &chore.walk, 0, count, false)))
        return false;
    if (job->group.dtype) {
        chore.kind = SR_CHORE_NUMBER_GROUPS;
        chore.limit = job->cells.length[0];
        self->cuts = chore.to = sr_station_take(&self->station, count * sizeof(uint32_t));
        return chore.to && sr_station_do(&self->station, &chore);
    }
    chore.kind = SR_CHORE_CHECK_OFFSETS;
    chore.limit = job->x.shape.length[0];
    self->cuts = chore.from;
    self->is_broken = chore.is_broken = sr_station_put(&self->station, &intact, sizeof intact);
    return chore.is_broken && sr_station_do(&self->station, &chore);
}

static bool feed_filter(reduction *self, slab *part) {
    sr_filter filter = {.x.own = sr_number_of(SR_NAN), .y.own = sr_number_of(SR_NAN), .weights = self->weights};
    self->where.first = filter.weights.first = part->first_element;
    filter.condition_count = self->where.data != NULL;
    part->view.broadcasts = self->where.data || self->weights.data;
    if (self->where.data && !(filter.conditions = sr_station_put(&self->station, &self->where, sizeof self->where)))
        return false;
    return (part->view.task.filter = sr_station_put(&self->station, &filter, sizeof filter)) != NULL;
}

/* For `count` indices of one axis of the geometry. */
static bool feed_slab(reduction *self, slab *part, const sr_geometry *geometry, int axis, uint64_t count) {
    sr_station *station = &self->station;
    sr_task *task = &part->view.task;
    sr_dim dims[SR_MOST_AXES];
    uint32_t rank = sr_task_shape(task, geometry, axis, count, dims);
    const uint64_t first = part->first_element, elements = sr_task_elements(task);
    memcpy(part->view.dims, dims, sr_min(rank, SR_REARRANGED_AXES) * sizeof *dims);
    part->view.pairing = self->job->y.dtype ? SR_PAIR_SAME : SR_PAIR_NONE;
    return (task->x = sr_station_dense(station, &self->job->x, &self->x, first, elements, true)) &&
           (!self->job->y.dtype ||
            (task->y = sr_station_dense(station, &self->job->y, &self->y, first, elements, true))) &&
           (rank == 0 || (task->dims = sr_station_put(station, dims, rank * sizeof *dims))) &&
           (!sr_needs_full_cell(&self->spec) || feed_filter(self, part));
}

static bool merge_cells(reduction *self, const slab *part, const sr_remains *remains) {
    const sr_task *task = &part->view.task;
    const uint64_t words = self->spec.cell_words;
    sr_error *error = self->station.error;
    void *cells_copy, *pool_copy = NULL;
    const uint64_t *cells =
        sr_station_fetch(&self->station, task->results, task->closed * words * sizeof *cells, &cells_copy);
    sr_pool pool = {.accumulators = self->spec.accumulators};
    if (cells)
        pool.words = (uint64_t *)sr_station_fetch(&self->station, remains->pool,
                                                  sr_pool_bytes(&self->spec, remains->spills), &pool_copy);
    bool done = pool.words && sr_cell_table_grow(self->table, self->cells, error);
    for (uint64_t i = 0; done && i < task->closed; i++)
        done = sr_cell_table_merge(self->table, (uint64_t)sr_walk_to(&self->arrangement.places, part->first_cell + i),
                                   cells + i * words, &pool, error);
    free(cells_copy);
    free(pool_copy);
    return done;
}

/* Where a launch can write its one column of results as it is, or NULL. */
static uint8_t *place_of_results(const reduction *self, const slab *part) {
    enum { ALIGNMENT = 16 };
    const sr_spec *spec = &self->spec;
    if (spec->partial || spec->ops > 1 || spec->finish[0].type == SR_I192 || !sr_is_dense(&self->arrangement.places, 1))
        return NULL;
    uint8_t *place = (uint8_t *)self->out->column[0].to + part->first_cell * spec->result_bytes;
    return (uintptr_t)place % ALIGNMENT ? NULL : place;
}

static sr_work work_of(const slab *part) {
    return (sr_work){&part->view, 1, .sort = part->sort, .most_copied = UINT64_MAX};
}

/* Reduces a slab, and passes on all of its cells. */
static bool close_cells(reduction *self, slab *part, const uint64_t *carried_pool) {
    sr_task *task = &part->view.task;
    sr_work work = work_of(part);
    sr_remains remains;
    uint8_t *in_place = place_of_results(self, part);
    part->view.spec = &self->spec;
    work.carried_pool = carried_pool;
    task->closed = sr_task_cells(task);
    task->capacity = sr_round_up(task->closed, sizeof(uint64_t));
    task->results =
        in_place ? in_place : sr_station_take(&self->station, task->capacity * sr_closed_cell_bytes(&self->spec));
    if (!task->results || !sr_station_reduce(&self->station, &work, &remains))
        return false;
    sr_chore emit = {SR_CHORE_EMIT, .from = task->results, .first = part->first_cell, .capacity = task->capacity};
    emit.walk = self->arrangement.places;
    emit.findings = self->weights.data ? remains.findings : NULL;
    emit.count = emit.findings != NULL;
    if (!in_place && !self->spec.partial) {
        emit.out = *self->out;
        emit.count = task->closed;
    }
    return sr_station_do(&self->station, &emit) &&
           (!self->spec.partial || self->station.measures || merge_cells(self, part, &remains));
}

/* Cells that get no more elements: empty ones, or those that `carried` holds. */
static bool close_bare_cells(reduction *self, const uint64_t *carried, const uint64_t *pool) {
    for (uint64_t first = 0; first < self->cells; first += SR_MOST_CELLS) {
        const uint64_t count = sr_min(self->cells - first, SR_MOST_CELLS);
        slab part = {.first_cell = first, .view.pairing = self->job->y.dtype ? SR_PAIR_SAME : SR_PAIR_NONE};
        part.view.task = (sr_task){.outer = 1, .columns = count, .stretch = 1, .segments = 1, .carry_in = carried};
        part.view.task.carried = carried ? count : 0;
        if (!close_cells(self, &part, pool))
            return false;
    }
    return true;
}

/* Reduces a slab that has all cells, and leaves them open. */
static bool leave_open(reduction *self, slab *part, carry *open) {
    sr_work work = work_of(part);
    sr_remains remains;
    part->view.spec = &self->spec;
    work.carried_pool = open->pool;
    part->view.task.carry_out = sr_station_take(&self->station, self->cells * self->spec.cell_words * sizeof(uint64_t));
    if (!part->view.task.carry_out || !sr_station_reduce(&self->station, &work, &remains))
        return false;
    *open = (carry){part->view.task.carry_out, remains.pool};
    return true;
}

static bool scatter_rows(reduction *self, slab *part) {
    carry open = {NULL, NULL};
    return leave_open(self, part, &open) && close_bare_cells(self, open.cells, open.pool);
}

static bool reduce_groups(reduction *self, slab *part, uint64_t first_row, uint64_t rows) {
    const uint64_t groups = part->view.task.segments;
    const uint64_t memory = sr_max(BINS_BYTES, rows * sr_dtype_size(self->spec.dtype));
    part->sort = (sr_group_sort){(const uint32_t *)self->cuts + first_row, rows, .count = groups};
    if (sr_task_elements(&part->view.task) == rows &&
        (!self->station.queue || sr_pool_bytes(&self->spec, groups) <= memory))
        part->view.method = sr_group_method_for(self->station.backend, &self->spec, rows, groups, memory);
    return part->view.method == SR_SCATTERED ? scatter_rows(self, part) : close_cells(self, part, NULL);
}

static bool reduce_segments(reduction *self, slab *part, uint64_t first_row, uint64_t rows) {
    sr_chore cut = {SR_CHORE_CUT_OFFSETS, self->job->offsets.dtype, .from = self->cuts, .first = first_row,
                    .limit = rows};
    cut.count = part->view.task.segments + 1;
    cut.is_broken = self->is_broken;
    part->view.task.offsets = cut.to = sr_station_take(&self->station, cut.count * sizeof(int64_t));
    return cut.to && sr_station_do(&self->station, &cut) && close_cells(self, part, NULL);
}

/* Only a call that waits can merge cells in a table. */
static bool use_table(reduction *self) {
    self->spec.partial = true;
    return self->station.waits ||
           SR_FAIL(self->station.error,
                   "x: on a card, one call reduces its slowest axis only up to %" PRIu64
                   " elements in all, and 2^31 - 1 rows that are cut; update a state with its parts",
                   launch_elements(&self->spec));
}

static bool reduce_rows(reduction *self) {
    sr_shape shape = self->arrangement.shape;
    const uint32_t reduced = self->arrangement.reduced;
    const uint64_t all = shape.length[0], row = sr_shape_product(&shape, ~1U);
    const uint64_t positions = sr_shape_product(&shape, reduced & ~1U);
    const uint64_t most = sr_min(launch_elements(&self->spec) / row, INT32_MAX & ~3);
    const size_t used = self->station.used;
    if (most == 0)
        return SR_FAIL(self->station.error, "x: a row that offsets or group cut has more than %" PRIu64 " elements",
                       launch_elements(&self->spec));
    if (most < all && !use_table(self))
        return false;
    for (uint64_t first = 0; first < all; first += most) {
        const uint64_t rows = shape.length[0] = sr_min(most, all - first);
        const sr_geometry geometry = sr_geometry_of(&shape, reduced, false, true);
        slab part = {.first_element = first * row};
        if (!feed_slab(self, &part, &geometry, 0, geometry.length[0]))
            return false;
        part.view.task.first_index = self->first_index + first * positions;
        part.view.task.row_positions = positions;
        part.view.task.segments = self->job->cells.length[0];
        if (!(self->job->group.dtype ? reduce_groups : reduce_segments)(self, &part, first, rows))
            return false;
        sr_station_give_back(&self->station, used);
    }
    return true;
}

/* The host copies a view a little at a time, unless merging the cells of the slabs would cost more than that saves. */
static uint64_t slab_elements(const reduction *self, const sr_geometry *geometry) {
    const sr_strided *x = &self->job->x, *y = &self->job->y;
    const uint64_t most = launch_elements(&self->spec);
    if (self->station.queue || (sr_is_dense(&self->x, sr_dtype_size(x->dtype)) &&
                                (!y->dtype || sr_is_dense(&self->y, sr_dtype_size(y->dtype)))))
        return most;
    if (!geometry->reduced[0] && sr_geometry_elements(geometry, 1) <= COPIED_SLAB)
        return COPIED_SLAB;
    return sr_min(most, sr_max(COPIED_SLAB, sr_times(self->cells, ELEMENTS_AN_OPEN_CELL)));
}

static uint64_t first_cell_of(const sr_cutter *cutter) {
    uint64_t cell = 0;
    for (int d = 0; d <= cutter->axis; d++)
        if (!cutter->geometry.reduced[d])
            cell = cell * cutter->geometry.length[d] + cutter->index[d];
    return cell * sr_geometry_cells(&cutter->geometry, cutter->axis + 1);
}

/* Whether x is dense, and a card would copy all of it only because it starts or ends within a vector. */
static bool has_ragged_ends(const reduction *self) {
    const sr_strided *x = &self->job->x;
    return self->station.queue && sr_is_dense(&self->x, sr_dtype_size(x->dtype)) && x->end >= LEAST_SPLIT_BYTES &&
           ((uintptr_t)x->data | (uint64_t)x->end) % SR_VECTOR_BYTES;
}

/* Adds elements of the one cell to what `open` carries. The last of them close it. */
static bool add_stretch(reduction *self, uint64_t first, uint64_t count, bool closes, carry *open) {
    const sr_geometry geometry = {1, {count}, {true}};
    slab part = {.first_element = first};
    sr_task *task = &part.view.task;
    if (count == 0)
        return true;
    if (!feed_slab(self, &part, &geometry, 0, count))
        return false;
    task->first_index = self->first_index + first;
    task->carry_in = open->cells;
    task->carried = open->cells != NULL;
    return closes ? close_cells(self, &part, open->pool) : leave_open(self, &part, open);
}

/* The few elements at each end are copied, and their cell is carried to the launch of all others. */
static bool reduce_ends_apart(reduction *self) {
    const sr_strided *x = &self->job->x;
    const uint64_t size = sr_dtype_size(x->dtype), all = (uint64_t)x->end / size;
    const uint64_t head = -(uintptr_t)x->data % SR_VECTOR_BYTES / size, tail = (all - head) % (SR_VECTOR_BYTES / size);
    carry open = {NULL, NULL};
    return add_stretch(self, 0, head, false, &open) && add_stretch(self, all - tail, tail, false, &open) &&
           add_stretch(self, head, all - head - tail, true, &open);
}

static bool reduce_axes(reduction *self) {
    const sr_geometry geometry = sr_geometry_of(&self->arrangement.shape, self->arrangement.reduced, false, false);
    const size_t used = self->station.used;
    sr_cutter cutter = sr_cutter_of(&geometry, slab_elements(self, &geometry), SR_MOST_CELLS);
    if (!sr_cutter_slab(&cutter).closes && !use_table(self))
        return false;
    if (has_ragged_ends(self) && self->cells == 1 && !self->station.waits && !self->weights.data)
        return reduce_ends_apart(self);
    if (has_ragged_ends(self) && !geometry.reduced[0] && cutter.axis == 0 && cutter.block > SR_VECTOR_BYTES)
        cutter.block -= cutter.block % SR_VECTOR_BYTES; /* only the last rows are then copied */
    for (uint64_t first = 0;;) {
        const sr_slab cut = sr_cutter_slab(&cutter);
        slab part = {.first_element = first, .first_cell = first_cell_of(&cutter)};
        part.view.task.first_index = self->first_index + cut.first_position;
        if (!feed_slab(self, &part, &geometry, cutter.axis, cut.count) || !close_cells(self, &part, NULL))
            return false;
        sr_station_give_back(&self->station, used);
        first += sr_task_elements(&part.view.task);
        if (!sr_cutter_advance(&cutter, cut.count))
            return true;
    }
}

static bool suits_group_sums(const reduction *self) {
    const sr_shape *shape = &self->arrangement.shape;
    const uint64_t width = sr_shape_product(shape, ~1U);
    return !self->station.waits && self->job->group.dtype && sr_is_dense(&self->arrangement.places, 1) &&
           sr_shape_product(shape, self->arrangement.reduced & ~1U) == 1 &&
           sr_suits_group_sums(&self->spec, shape->length[0], width, self->job->cells.length[0]);
}

/* The step reads wide numbers as they are. */
static bool give_numbers(reduction *self, sr_group_numbers *given) {
    const sr_strided *group = &self->job->group;
    const sr_walk walk = {1, {{group->shape.length[0], group->stride[0]}}};
    *given = (sr_group_numbers){.size = sr_dtype_size(group->dtype), .faults = self->station.faults};
    if (given->size >= sizeof(uint32_t))
        return (given->at = sr_station_dense(&self->station, group, &walk, 0, walk.axis[0].length, false)) != NULL;
    given->size = sizeof(uint32_t);
    return check_cuts(self) && (given->at = self->cuts);
}

static bool sum_groups(reduction *self) {
    sr_station *station = &self->station;
    const uint64_t rows = self->arrangement.shape.length[0], groups = self->job->cells.length[0];
    sr_group_sums sums = {.sorting.sort = {.rows = rows, .count = groups},
                          .results = self->out->column[0].to,
                          .width = (uint32_t)(self->cells / groups),
                          .dtype = self->spec.dtype,
                          .op = self->spec.finish[0],
                          .skip_nan = self->spec.skip_nan};
    const sr_step step = {SR_STEP_SUM_GROUPS, .sums = &sums};
    sums.x = sr_station_dense(station, &self->job->x, &self->x, 0, rows * sums.width, false);
    if (!sums.x || !give_numbers(self, &sums.sorting.given))
        return false;
    sr_plan_group_sums(&sums, sr_station_take(station, sr_plan_group_sums(&sums, NULL)));
    return station->measures || station->backend->execute(station->backend, &step, 1, station->error);
}

static bool go_through(reduction *self, bool measures) {
    const sr_checked_job *job = self->job;
    if (!sr_station_begin(&self->station, measures))
        return false;
    if (suits_group_sums(self))
        return sum_groups(self);
    if (sr_is_ragged(job) && !check_cuts(self))
        return false;
    if (self->cells == 0 || sr_shape_elements(&job->x.shape) == 0)
        return close_bare_cells(self, NULL, NULL);
    return feed_operand(self, &self->weights, &job->weights) && feed_operand(self, &self->where, &job->where) &&
           (sr_is_ragged(job) ? reduce_rows(self) : reduce_axes(self));
}

static bool overlap(const void *a, uint64_t a_size, const void *b, uint64_t b_size) {
    return a_size && b_size && (uintptr_t)a < (uintptr_t)b + b_size && (uintptr_t)b < (uintptr_t)a + a_size;
}

static uint64_t result_size(const reduction *self, uint32_t k) {
    return self->cells * sr_min(sizeof(int64_t), sr_dtype_size(self->out->column[k].type));
}

/* They must be in reach, and apart from the workspace and from the first so many results. */
static bool check_bytes(reduction *self, const char *name, const void *start, uint64_t size, uint32_t results) {
    const sr_queue *queue = self->station.queue;
    for (uint32_t k = 0; k < results; k++)
        if (overlap(start, size, self->out->column[k].to, result_size(self, k)))
            return SR_FAIL(self->station.error, "%s: it overlaps result %u", name, k);
    if (queue && queue->workspace && overlap(start, size, queue->workspace, queue->workspace_size))
        return SR_FAIL(self->station.error, "%s: it overlaps the workspace", name);
    return sr_station_reaches(&self->station, name, start, size);
}

static bool check_input(reduction *self, const sr_strided *tensor) {
    if (!tensor->dtype || tensor->end == 0)
        return true;
    if (!tensor->data)
        return SR_FAIL(self->station.error, "%s: its data is NULL", tensor->name);
    if (self->station.queue && (uintptr_t)tensor->data % sr_dtype_size(tensor->dtype))
        return SR_FAIL(self->station.error, "%s: on a card, elements must be aligned to their size", tensor->name);
    return check_bytes(self, tensor->name, tensor->data + tensor->lowest, (uint64_t)(tensor->end - tensor->lowest),
                       self->out ? self->out->count : 0);
}

static bool check_memory(reduction *self) {
    const sr_checked_job *job = self->job;
    const sr_strided *const inputs[] = {&job->x, &job->y, &job->weights, &job->where, &job->offsets, &job->group};
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < sizeof inputs / sizeof(const sr_strided *); i++)
        is_sound = check_input(self, inputs[i]);
    for (uint32_t k = 0; is_sound && self->out && k < self->out->count; k++)
        is_sound = check_bytes(self, "a result", self->out->column[k].to, result_size(self, k), k);
    return is_sound;
}

static bool reduce(reduction *self, sr_call *call, sr_context *context, sr_queue *queue) {
    const sr_checked_job *job = self->job;
    sr_station *station = &self->station;
    *station =
        (sr_station){call, &call->error, .backend = sr_context_backend(context, job->x.card, queue, &call->error)};
    if (!station->backend)
        return false;
    station->queue = station->backend->is_gpu ? queue : NULL;
    station->waits = !station->queue || !self->out;
    self->spec = job->spec;
    self->spec.partial = !self->out;
    self->cells = sr_shape_elements(&job->cells);
    sr_arrange(&self->arrangement, job, sr_keeps_indices(&self->spec));
    sr_walk_through(&self->x, &self->arrangement, &job->x, UINT32_MAX);
    if (job->y.dtype)
        sr_walk_through(&self->y, &self->arrangement, &job->y, UINT32_MAX);
    bool done = check_memory(self) &&
                (!station->queue || (go_through(self, true) && sr_station_check_queue(station))) &&
                go_through(self, false);
    sr_station_close(station);
    return done;
}

bool sr_reduce_to_results(sr_call *call, sr_context *context, const sr_checked_job *job, const sr_columns_out *out,
                          sr_queue *queue) {
    sr_cell_table table = {.spec = &job->spec};
    reduction self = {.job = job, .out = out, .table = &table};
    bool done = reduce(&self, call, context, queue) && (!table.count || sr_finish_table(call, &table, out, NULL));
    sr_cell_table_free(&table);
    return done;
}

bool sr_reduce_to_table(sr_call *call, sr_context *context, const sr_checked_job *job, uint64_t first_index,
                        sr_cell_table *table, sr_queue *queue) {
    reduction self = {.job = job, .table = table, .first_index = first_index};
    return reduce(&self, call, context, queue);
}
