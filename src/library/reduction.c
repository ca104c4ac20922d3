/* A job is one launch if it can be. Otherwise it is cut into slabs, and cells that span slabs are merged: on the host
 * in a table, which grows only as far as it must, and on a card in a flat state. */
#include "library/reduction.h"

#include <inttypes.h>

#include "base/tuning.h"
#include "core/plan/filter.h"
#include "core/plan/geometry.h"
#include "core/reduce/group_sums.h"
#include "library/in_place.h"

enum {
    COPIED_SLAB = SR_TUNED(1 << 21, 300), /* elements of a view that the host copies at once */
    ELEMENTS_AN_OPEN_CELL = SR_TUNED(256, 2),
    BINS_BYTES = 64 << 20 /* that bins and their pool may each take, however small the input */
};

typedef struct {
    sr_station *station;
    const sr_checked_job *job;
    const sr_columns_out *out; /* NULL if the state is what is wanted */
    sr_placed_state state;
    sr_cell_table table;
    sr_spec spec; /* partial, if cells are merged */
    uint64_t cells;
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
    fed->data = sr_station_dense(self->station, operand, &walk, 0, sr_shape_product(&arrangement->shape, varying), 1);
    return fed->data && (fed->dims = sr_station_put(self->station, dims, fed->rank * sizeof *dims));
}

static bool check_cuts(reduction *self) {
    const sr_checked_job *job = self->job;
    const sr_strided *cuts = job->group.dtype ? &job->group : &job->offsets;
    const uint64_t count = cuts->shape.length[0], intact = 0;
    if (count == 0)
        return true;
    sr_chore chore = {.dtype = cuts->dtype, .count = count, .walk = {1, {{count, cuts->stride[0]}}}};
    if (!(chore.from = sr_station_dense(self->station, cuts, &chore.walk, 0, count, 1)))
        return false;
    if (job->group.dtype) {
        chore.kind = SR_CHORE_NUMBER_GROUPS;
        chore.limit = job->cells.length[0];
        self->cuts = chore.to = sr_station_take(self->station, count * sizeof(uint32_t));
        return chore.to && sr_station_do(self->station, &chore);
    }
    chore.kind = SR_CHORE_CHECK_OFFSETS;
    chore.limit = job->x.shape.length[0];
    self->cuts = chore.from;
    self->is_broken = chore.is_broken = sr_station_put(self->station, &intact, sizeof intact);
    return chore.is_broken && sr_station_do(self->station, &chore);
}

static bool feed_filter(reduction *self, slab *part) {
    sr_filter filter = {.x.own = sr_number_of(SR_NAN), .y.own = sr_number_of(SR_NAN), .weights = self->weights};
    self->where.first = filter.weights.first = part->first_element;
    filter.condition_count = self->where.data != NULL;
    part->view.broadcasts = self->where.data || self->weights.data;
    if (self->where.data && !(filter.conditions = sr_station_put(self->station, &self->where, sizeof self->where)))
        return false;
    return (part->view.task.filter = sr_station_put(self->station, &filter, sizeof filter)) != NULL;
}

static bool feed_elements(reduction *self, sr_view *view, uint64_t first) {
    sr_station *station = self->station;
    sr_task *task = &view->task;
    const sr_checked_job *job = self->job;
    const uint64_t count = sr_task_elements(task);
    const uint32_t unit = station->queue ? SR_VECTOR_BYTES : 1;
    if (station->queue && sr_read_in_place(view, job, &self->arrangement, first))
        return true;
    return (task->x = sr_station_dense(station, &job->x, &self->x, first, count, unit)) &&
           (!job->y.dtype || (task->y = sr_station_dense(station, &job->y, &self->y, first, count, unit)));
}

/* For `count` indices of one axis of the geometry. */
static bool feed_slab(reduction *self, slab *part, const sr_geometry *geometry, int axis, uint64_t count) {
    sr_view *view = &part->view;
    sr_dim dims[SR_MOST_AXES];
    sr_shape_view(view, geometry, axis, count, dims);
    view->spec = &self->spec;
    view->pairing = self->job->y.dtype ? SR_PAIR_SAME : SR_PAIR_NONE;
    if (!feed_elements(self, view, part->first_element))
        return false;
    const uint32_t rank = view->task.kept_rank + view->task.reduced_rank;
    const sr_dim *all = rank <= SR_REARRANGED_AXES ? view->dims : dims;
    return (rank == 0 || (view->task.dims = sr_station_put(self->station, all, rank * sizeof *all))) &&
           (!sr_needs_full_cell(&self->spec) || feed_filter(self, part));
}

static bool merge_cells(reduction *self, const slab *part, uint64_t *spilled) {
    const sr_task *task = &part->view.task;
    const sr_walk *places = &self->arrangement.places;
    const uint64_t *cells = (const uint64_t *)(const void *)task->results;
    const sr_pool pool = {spilled, .accumulators = self->spec.accumulators};
    sr_error *error = self->station->error;
    if (self->station->queue) {
        const uint64_t rows = self->out ? 0 : self->job->x.shape.length[0];
        const sr_stored_cells stored = {cells, spilled, task->closed, part->first_cell, rows, places};
        return sr_append_to_state(self->station, &self->state, &stored);
    }
    bool done = sr_cell_table_grow(&self->table, self->cells, error);
    for (uint64_t i = 0; done && i < task->closed; i++)
        done = sr_cell_table_merge(&self->table, (uint64_t)sr_walk_to(places, part->first_cell + i),
                                   cells + i * self->spec.cell_words, &pool, error);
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
    return (sr_work){&part->view, 1, .sort = part->sort};
}

/* Moves a launch's results to their tensors, if it has any to move, and reports its bad weights. */
static bool emit(reduction *self, const slab *part, bool has_results, const sr_findings *findings) {
    const sr_task *task = &part->view.task;
    if (!has_results && !findings)
        return true;
    sr_chore chore = {SR_CHORE_EMIT,
                      .from = task->results,
                      .count = has_results ? task->closed : 1,
                      .first = part->first_cell,
                      .capacity = task->capacity,
                      .findings = findings};
    chore.walk = self->arrangement.places;
    if (has_results)
        chore.out = *self->out;
    return sr_station_do(self->station, &chore);
}

/* Reduces a slab, and passes on all of its cells. */
static bool close_cells(reduction *self, slab *part, const uint64_t *carried_pool) {
    sr_task *task = &part->view.task;
    sr_work work = work_of(part);
    sr_remains remains;
    uint8_t *in_place = place_of_results(self, part);
    work.carried_pool = carried_pool;
    task->closed = sr_task_cells(task);
    task->capacity = sr_round_up(task->closed, sizeof(uint64_t));
    task->results =
        in_place ? in_place : sr_station_take(self->station, task->capacity * sr_closed_cell_bytes(&self->spec));
    return task->results && sr_station_reduce(self->station, &work, &remains) &&
           emit(self, part, !in_place && !self->spec.partial, self->weights.data ? remains.findings : NULL) &&
           (!self->spec.partial || merge_cells(self, part, remains.pool));
}

/* Cells that get no more elements: empty ones, or those that `carried` holds. */
static bool close_bare_cells(reduction *self, const uint64_t *carried, const uint64_t *pool) {
    for (uint64_t first = 0; first < self->cells; first += SR_MOST_CELLS) {
        const uint64_t count = sr_min(self->cells - first, SR_MOST_CELLS);
        slab part = {sr_bare_view(count, carried, self->job->y.dtype ? SR_PAIR_SAME : SR_PAIR_NONE),
                     .first_cell = first};
        part.view.spec = &self->spec;
        part.view.task.carry_in = carried;
        if (!close_cells(self, &part, pool))
            return false;
    }
    return true;
}

/* The host adds rows straight to cells that stay open. */
static bool scatter_rows(reduction *self, slab *part) {
    sr_work work = work_of(part);
    sr_remains remains;
    uint64_t *open = sr_station_take(self->station, self->cells * self->spec.cell_words * sizeof *open);
    part->view.task.carry_out = open;
    return open && sr_station_reduce(self->station, &work, &remains) && close_bare_cells(self, open, remains.pool);
}

static bool reduce_groups(reduction *self, slab *part, uint64_t first_row, uint64_t rows) {
    const uint64_t groups = part->view.task.segments;
    const uint64_t memory = sr_max(BINS_BYTES, rows * sr_dtype_size(self->spec.dtype));
    part->sort = (sr_group_sort){(const uint32_t *)self->cuts + first_row, rows, .count = groups};
    if (sr_task_elements(&part->view.task) == rows &&
        (!self->station->queue || sr_pool_bytes(&self->spec, groups) <= memory))
        part->view.method = sr_group_method_for(self->station->backend, &self->spec, rows, groups, memory);
    return part->view.method == SR_SCATTERED ? scatter_rows(self, part) : close_cells(self, part, NULL);
}

static bool reduce_segments(reduction *self, slab *part, uint64_t first_row, uint64_t rows) {
    sr_chore cut = {SR_CHORE_CUT_OFFSETS, self->job->offsets.dtype, .from = self->cuts, .first = first_row,
                    .limit = rows};
    cut.count = part->view.task.segments + 1;
    cut.is_broken = self->is_broken;
    part->view.task.offsets = cut.to = sr_station_take(self->station, cut.count * sizeof(int64_t));
    return cut.to && sr_station_do(self->station, &cut) && close_cells(self, part, NULL);
}

/* Comes before the first of several slabs that have the same cells. */
static bool start_merging(reduction *self) {
    const bool has_place = self->spec.partial || !self->station->queue;
    self->spec.partial = true;
    if (has_place)
        return true;
    if (self->cells > SR_LAUNCH_CELLS)
        return SR_FAIL(self->station->error, "x: on a card, so large an array can have only 2^31 - 1 results");
    self->state.form =
        (sr_flat_form){1, self->spec.accumulators, self->spec.cell_words, .cells = (uint32_t)self->cells};
    self->state.at = sr_station_take(self->station, sr_flat_bytes(&self->state.form, self->state.form.cells));
    return sr_start_state(self->station, &self->state);
}

static bool reduce_rows(reduction *self) {
    sr_shape shape = self->arrangement.shape;
    const uint32_t reduced = self->arrangement.reduced;
    const uint64_t all = shape.length[0], row = sr_shape_product(&shape, ~1U);
    const uint64_t positions = sr_shape_product(&shape, reduced & ~1U);
    const uint64_t most = sr_min(launch_elements(&self->spec) / row, INT32_MAX & ~3);
    if (most == 0)
        return SR_FAIL(self->station->error, "x: a row that offsets or group cut has more than %" PRIu64 " elements",
                       launch_elements(&self->spec));
    if (most < all && !start_merging(self))
        return false;
    const size_t used = self->station->used;
    for (uint64_t first = 0; first < all; first += most) {
        const uint64_t rows = shape.length[0] = sr_min(most, all - first);
        const sr_geometry geometry = sr_geometry_of(&shape, reduced, false, true);
        slab part = {.first_element = first * row};
        if (!feed_slab(self, &part, &geometry, 0, geometry.length[0]))
            return false;
        part.view.task.first_index = first * positions;
        part.view.task.row_positions = positions;
        part.view.task.segments = self->job->cells.length[0];
        if (!(self->job->group.dtype ? reduce_groups : reduce_segments)(self, &part, first, rows))
            return false;
        sr_station_give_back(self->station, used);
    }
    return true;
}

/* The host copies a view a little at a time, unless merging the cells of the slabs would cost more than that saves. */
static uint64_t slab_elements(const reduction *self, const sr_geometry *geometry) {
    const sr_strided *x = &self->job->x, *y = &self->job->y;
    const uint64_t most = launch_elements(&self->spec);
    if (self->station->queue || (sr_is_dense(&self->x, sr_dtype_size(x->dtype)) &&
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

static bool reduce_axes(reduction *self) {
    const sr_geometry geometry = sr_geometry_of(&self->arrangement.shape, self->arrangement.reduced, false, false);
    sr_cutter cutter = sr_cutter_of(&geometry, slab_elements(self, &geometry), SR_MOST_CELLS);
    if (!sr_cutter_slab(&cutter).closes && !start_merging(self))
        return false;
    const size_t used = self->station->used;
    for (uint64_t first = 0;;) {
        const sr_slab cut = sr_cutter_slab(&cutter);
        slab part = {.first_element = first, .first_cell = first_cell_of(&cutter)};
        part.view.task.first_index = cut.first_position;
        if (!feed_slab(self, &part, &geometry, cutter.axis, cut.count) || !close_cells(self, &part, NULL))
            return false;
        sr_station_give_back(self->station, used);
        first += sr_task_elements(&part.view.task);
        if (!sr_cutter_advance(&cutter, cut.count))
            return true;
    }
}

static bool suits_group_sums(const reduction *self) {
    const sr_shape *shape = &self->arrangement.shape;
    const uint64_t width = sr_shape_product(shape, ~1U);
    return self->station->queue && self->out && self->job->group.dtype && sr_is_dense(&self->arrangement.places, 1) &&
           sr_shape_product(shape, self->arrangement.reduced & ~1U) == 1 &&
           sr_suits_group_sums(&self->spec, shape->length[0], width, self->job->cells.length[0]);
}

/* The step reads wide numbers as they are. */
static bool give_numbers(reduction *self, sr_group_numbers *given) {
    const sr_strided *group = &self->job->group;
    const sr_walk walk = {1, {{group->shape.length[0], group->stride[0]}}};
    *given = (sr_group_numbers){.size = sr_dtype_size(group->dtype), .faults = self->station->queue->faults};
    if (given->size >= sizeof(uint32_t))
        return (given->at = sr_station_dense(self->station, group, &walk, 0, walk.axis[0].length, 1)) != NULL;
    given->size = sizeof(uint32_t);
    return check_cuts(self) && (given->at = self->cuts);
}

static bool sum_groups(reduction *self) {
    sr_station *station = self->station;
    const uint64_t rows = self->arrangement.shape.length[0], groups = self->job->cells.length[0];
    sr_group_sums sums = {.sorting.sort = {.rows = rows, .count = groups},
                          .results = self->out->column[0].to,
                          .width = (uint32_t)(self->cells / groups),
                          .dtype = self->spec.dtype,
                          .op = self->spec.finish[0],
                          .skip_nan = self->spec.skip_nan};
    const sr_step step = {SR_STEP_SUM_GROUPS, .sums = &sums};
    sums.x = sr_station_dense(station, &self->job->x, &self->x, 0, rows * sums.width, 1);
    if (!sums.x || !give_numbers(self, &sums.sorting.given))
        return false;
    sr_plan_group_sums(&sums, sr_station_take(station, sr_plan_group_sums(&sums, NULL)));
    return station->measures || station->backend->execute(station->backend, &step, 1, station->error);
}

static bool go_through(reduction *self) {
    const sr_checked_job *job = self->job;
    if (suits_group_sums(self))
        return sum_groups(self);
    if (sr_is_ragged(job) && !check_cuts(self))
        return false;
    if (self->cells == 0 || sr_shape_elements(&job->x.shape) == 0)
        return close_bare_cells(self, NULL, NULL);
    return feed_operand(self, &self->weights, &job->weights) && feed_operand(self, &self->where, &job->where) &&
           (sr_is_ragged(job) ? reduce_rows(self) : reduce_axes(self));
}

static bool check_input(reduction *self, const sr_strided *tensor) {
    if (!tensor->dtype || tensor->end == 0)
        return true;
    if (!tensor->data)
        return SR_FAIL(self->station->error, "%s: its data is NULL", tensor->name);
    if (self->station->queue && (uintptr_t)tensor->data % sr_dtype_size(tensor->dtype))
        return SR_FAIL(self->station->error, "%s: on a card, elements must be aligned to their size", tensor->name);
    const char *start = tensor->data + tensor->lowest;
    const uint64_t size = (uint64_t)(tensor->end - tensor->lowest);
    if (!self->out && sr_overlap(start, size, self->state.at, sr_flat_bytes(&self->state.form, self->state.form.cells)))
        return SR_FAIL(self->station->error, "%s: it overlaps the state", tensor->name);
    return sr_admit_beside(self->station, tensor->name, start, size, self->out, self->cells);
}

static bool check_memory(reduction *self) {
    const sr_checked_job *job = self->job;
    const sr_strided *const inputs[] = {&job->x, &job->y, &job->weights, &job->where, &job->offsets, &job->group};
    for (size_t i = 0; i < sizeof inputs / sizeof(const sr_strided *); i++)
        if (!check_input(self, inputs[i]))
            return false;
    return self->out ? sr_admit_results(self->station, self->out, self->cells)
                     : sr_admit_state(self->station, &self->state, NULL);
}

/* The host changes a state only once nothing more can fail. */
static bool pass_on_merged_cells(reduction *self) {
    sr_station *station = self->station;
    if (self->out)
        return station->queue ? sr_finish_state(station, &self->state, &self->spec, self->out)
                              : sr_finish_table(station->call, &self->table, self->out);
    const sr_stored_cells stored = {self->table.cells.at, self->table.pool.at, self->table.count,
                                    .rows = self->job->x.shape.length[0]};
    return sr_append_to_state(station, &self->state, &stored) &&
           sr_count_state_rows(station, &self->state, stored.rows);
}

static bool pass(sr_station *station, void *argument) {
    reduction *self = argument;
    self->station = station;
    self->spec.partial = !self->out;
    return check_memory(self) && go_through(self) && (!self->spec.partial || pass_on_merged_cells(self));
}

static bool reduce(reduction *self, sr_call *call, sr_context *context, sr_queue *queue) {
    const sr_checked_job *job = self->job;
    self->table.spec = &job->spec;
    self->spec = job->spec;
    self->spec.partial = !self->out;
    self->cells = sr_shape_elements(&job->cells);
    sr_arrange(&self->arrangement, job, sr_keeps_indices(&self->spec));
    sr_walk_through(&self->x, &self->arrangement, &job->x, UINT32_MAX);
    if (job->y.dtype)
        sr_walk_through(&self->y, &self->arrangement, &job->y, UINT32_MAX);
    bool done = sr_work_at_station(call, context, job->x.card, queue, pass, self);
    sr_cell_table_free(&self->table);
    return done;
}

bool sr_reduce_to_results(sr_call *call, sr_context *context, const sr_checked_job *job, const sr_columns_out *out,
                          sr_queue *queue) {
    reduction self = {.job = job, .out = out};
    return reduce(&self, call, context, queue);
}

bool sr_reduce_to_state(sr_call *call, sr_context *context, const sr_checked_job *job, const sr_placed_state *state,
                        sr_queue *queue) {
    reduction self = {.job = job, .state = *state};
    return reduce(&self, call, context, queue);
}
