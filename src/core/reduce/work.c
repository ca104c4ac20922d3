#include "core/reduce/work.h"

#include "base/tuning.h"
#include "core/device/buffer.h"
#include "core/plan/line.h"
#include "core/reduce/rearranging.h"
#include "core/reduce/shapes.h"

enum { ALIGNMENT = 256 };

typedef struct {
    sr_work_plan *plan;
    const sr_work *work;
    uintptr_t workspace;
    sr_error *error;
} planner;

uint32_t sr_shape_view(sr_view *view, const sr_geometry *geometry, int axis, uint64_t count,
                       sr_dim dims[SR_MOST_AXES]) {
    const uint32_t rank = sr_task_shape(&view->task, geometry, axis, count, dims);
    memcpy(view->dims, dims, sr_min(rank, SR_REARRANGED_AXES) * sizeof *dims);
    return rank;
}

sr_view sr_bare_view(uint64_t cells, bool are_carried, sr_pairing pairing) {
    sr_view view = {{.outer = 1, .columns = cells, .stretch = 1, .segments = 1, .closed = cells}, .pairing = pairing};
    view.task.carried = are_carried ? cells : 0;
    return view;
}

/* The next stretch of the workspace. */
static void *take(const planner *self, uint64_t size) {
    uintptr_t start = self->workspace + self->plan->size;
    self->plan->size += sr_round_up(size, ALIGNMENT);
    return (void *)start; /* NOLINT(performance-no-int-to-ptr): there may be no workspace yet */
}

static sr_group_sort sort_for(const sr_work_plan *plan, const sr_view *view) {
    sr_group_sort sort = plan->sort;
    sort.binned_words = view->method == SR_BINNED ? sr_binned_words(view->spec->dtype) : 0;
    return sort;
}

static void lay_out_sort(const planner *self) {
    sr_group_sort *sort = &self->plan->sort;
    uint64_t scratch = 0, sorted_rows = self->work->wants_order ? sort->rows : 0;
    for (const sr_view *view = self->work->views; view < self->work->views + self->work->view_count; view++) {
        sr_group_sort own = sort_for(self->plan, view);
        scratch = sr_max(scratch, sr_sort_scratch(&own));
        sorted_rows = view->method == SR_SORTED ? sort->rows : sorted_rows;
    }
    sort->scratch = take(self, scratch);
    sort->offsets = take(self, (sort->count + 1) * sizeof *sort->offsets);
    const uint64_t ranks = self->work->device->is_gpu ? sorted_rows : 0; /* a GPU keeps them after the order */
    sort->order = take(self, (sorted_rows + ranks) * sizeof *sort->order);
    self->plan->sorts = sorted_rows > 0;
}

static void lay_out_search(const planner *self) {
    sr_streak_search *search = &self->plan->search;
    search->scratch = take(self, sr_streak_scratch(search->rows));
    search->values = take(self, search->rows * search->key_size);
    search->offsets = self->work->view_count ? take(self, (search->rows + 2) * sizeof *search->offsets) : NULL;
}

sr_task sr_planned_task(const sr_work_plan *plan, const sr_view *view) {
    sr_task task = view->task;
    task.offsets = plan->sort.groups ? plan->sort.offsets : plan->search.keys ? plan->search.offsets : task.offsets;
    task.order = plan->sort.groups ? plan->sort.order : NULL;
    return task;
}

static bool arrange_tasks(const planner *self) {
    const sr_work *work = self->work;
    sr_work_plan *plan = self->plan;
    if (!SR_RESERVE(&plan->arranged, work->view_count, self->error))
        return false;
    for (size_t i = 0; i < work->view_count; i++)
        plan->arranged.at[i] = sr_planned_task(plan, &work->views[i]);
    uint64_t copied = work->device->is_gpu ? sr_rearranged_bytes(plan, work) : 0;
    return copied == 0 || copied > work->most_copied || sr_rearrange_views(plan, work, take(self, copied), self->error);
}

/* A search tells the length of a task's line only on the device, so no other task can follow it there. */
static bool shares_launch(const planner *self, size_t first, size_t other) {
    const sr_view *a = &self->work->views[first], *b = &self->work->views[other];
    const sr_task *tasks = self->plan->arranged.at;
    return a->spec == b->spec && a->pairing == b->pairing && !self->plan->search.keys && a->method == SR_SORTED &&
           b->method == SR_SORTED && !tasks[first].order == !tasks[other].order &&
           sr_shape_of_view(self->work, a, &tasks[first]) == sr_shape_of_view(self->work, b, &tasks[other]);
}

static bool has_findings(const sr_work *work, const sr_spec *spec) {
    bool may_see_nan = work->seeks_nans && !spec->skip_nan && (sr_is_float(spec->dtype) || sr_is_float(spec->y_dtype));
    return work->check_finite || may_see_nan || sr_needs_full_cell(spec);
}

/* A thread keeps its superaccumulators from one finished cell to the next, but they go with a cell that is stored. A
 * part of a box is stored once by its run, and once more at each node that the run merges. */
static uint64_t most_spills_of_run(const sr_launch *launch, const sr_task *task, uint32_t threads) {
    const uint64_t boxes = task->segments * sr_segment_boxes(task);
    uint64_t whole = (task->offsets ? boxes : sr_divide_up(boxes, launch->runs)) * task->width, stores = 0;
    if (launch->runs > 1 && (task->offsets || task->grain < task->length)) {
        stores = 1;
        for (uint64_t holders = launch->runs; holders > 1; holders = sr_divide_up(holders, SR_LEAST_FAN_IN))
            stores++;
    }
    return (launch->spec.partial ? whole : sr_min(whole, threads)) + sr_min(boxes, 2) * task->width * stores;
}

/* Of view `first`, and of all later ones that can share it. A task that has been taken has its `width`. */
static bool plan_launch(const planner *self, size_t first) {
    const sr_work *work = self->work;
    sr_work_plan *plan = self->plan;
    const sr_view *view = &work->views[first];
    sr_task *arranged = plan->arranged.at;
    sr_launch launch = {.spec = *view->spec,
                        .carried_pool = {(uint64_t *)work->carried_pool, NULL, 0, view->spec->accumulators},
                        .shape = sr_shape_of_view(work, view, &arranged[first]),
                        .pairing = view->pairing,
                        .check_finite = work->check_finite,
                        .indirect = arranged[first].order != NULL};
    size_t start = plan->tasks.count;
    for (size_t i = first; i < work->view_count; i++) {
        if (i > first && (arranged[i].width || !shares_launch(self, first, i)))
            continue;
        arranged[i].width = 1;
        arranged[i].findings = plan->findings && has_findings(work, view->spec) ? plan->findings + i : NULL;
        if (!SR_PUSH(&plan->tasks, arranged[i], self->error))
            return false;
        launch.task_count++;
    }
    const sr_occupancy occupancy = work->device->occupancy(work->device, &launch);
    sr_plan(&launch, plan->tasks.at + start, occupancy, work->runs);
    if (work->is_unwatched && sr_can_redo(work))
        plan->most_spills = launch.runs * most_spills_of_run(&launch, plan->tasks.at, occupancy.threads);
    sr_planned_launch planned = {{sort_for(plan, view), launch}, view->method};
    return SR_PUSH(&plan->launches, planned, self->error);
}

static bool sums_streaks(const planner *self) {
    enum { LEAST_ROWS = SR_TUNED(1 << 16, 9) };
    const sr_work *work = self->work;
    if (!work->device->is_gpu || work->search.rows < LEAST_ROWS || work->search.key_size < 4 || work->view_count != 1 ||
        work->wants_order)
        return false;
    const sr_spec *spec = work->views->spec;
    return sr_task_elements(&work->views->task) == work->search.rows && sr_can_bin(spec) &&
           spec->accumulators == SR_ACC_SUM && spec->ops == 1 && !spec->partial && isnan(spec->missing.high) &&
           (spec->finish[0].type == SR_F32 || spec->finish[0].type == SR_F64);
}

static void lay_out_streak_sums(const planner *self) {
    sr_streak_sums *sums = &self->plan->streak_sums;
    sums->ends = take(self, sizeof *sums->ends * SR_RUN_WARPS * sr_plan_launch(self->plan, 0)->runs);
    sums->in_doubt = take(self, sizeof *sums->in_doubt);
}

/* The launches run one after another, so they share slots and counters. */
static void equip_launches(const planner *self) {
    sr_work_plan *plan = self->plan;
    uint64_t most_runs = 0;
    for (size_t i = 0; i < plan->launches.count; i++) {
        const sr_launch *launch = sr_plan_launch(plan, i);
        uint64_t cells = (uint64_t)2 * launch->runs * launch->slot_width;
        plan->slot_bytes = sr_max(plan->slot_bytes, cells * launch->spec.cell_words * sizeof(uint64_t));
        most_runs = sr_max(most_runs, launch->runs);
    }
    uint32_t *counters = take(self, most_runs * SR_RUN_COUNTERS * sizeof *counters);
    plan->zeroed = self->workspace + plan->size - (uintptr_t)plan->status;
    plan->zeros = !plan->findings && plan->zeroed <= self->work->zeros_size ? self->work->zeros : NULL;
    sr_task *tasks = plan->search.tasks = take(self, SR_BYTES_OF(&plan->tasks));
    plan->search.task_count = (uint32_t)plan->tasks.count;
    for (size_t i = 0; i < plan->launches.count; tasks += sr_plan_launch(plan, i++)->task_count) {
        sr_launch *launch = sr_plan_launch(plan, i);
        launch->tasks = tasks;
        launch->counters = counters;
        launch->status = plan->status;
        launch->records = self->work->records_runs ? take(self, launch->runs * sizeof(sr_run_record)) : NULL;
    }
    plan->streak_sums.ends = NULL;
    if (sums_streaks(self))
        lay_out_streak_sums(self);
    uint64_t *slots = take(self, plan->slot_bytes);
    for (size_t i = 0; i < plan->launches.count; i++)
        sr_plan_launch(plan, i)->slots = slots;
}

static bool wants_findings(const sr_work *work) {
    bool wants = false;
    for (size_t i = 0; i < work->view_count; i++)
        wants |= has_findings(work, work->views[i].spec);
    return wants;
}

bool sr_plan_work(sr_work_plan *plan, const sr_work *work, void *workspace, sr_error *error) {
    const planner self = {plan, work, workspace ? (uintptr_t)workspace : ALIGNMENT, error};
    plan->size = plan->slot_bytes = plan->launches.count = plan->tasks.count = plan->copies.count = 0;
    plan->most_spills = UINT64_MAX;
    plan->masking = work->masking;
    plan->search = work->search;
    plan->sort = work->sort;
    plan->sorts = plan->has_sent_tasks = false;
    if (work->search.keys)
        lay_out_search(&self);
    if (work->sort.groups)
        lay_out_sort(&self);
    if (!arrange_tasks(&self))
        return false;
    plan->status = plan->search.status = take(&self, sizeof *plan->status);
    plan->findings = wants_findings(work) ? take(&self, work->view_count * sizeof *plan->findings) : NULL;
    for (size_t i = 0; i < work->view_count; i++)
        if (work->views[i].spec->ops && !plan->arranged.at[i].width && !plan_launch(&self, i))
            return false;
    equip_launches(&self);
    return true;
}

uint64_t sr_pool_bytes(const sr_spec *spec, uint64_t cells) {
    return (cells + 1) * sr_superacc_words(spec->accumulators, SR_SUMS) * sizeof(uint64_t);
}

uint64_t sr_more_spills(uint32_t wanted) {
    return (uint64_t)wanted + wanted / 8;
}

bool sr_can_redo(const sr_work *work) {
    bool can = work->device->is_gpu && !work->search.keys;
    for (const sr_view *view = work->views; view < work->views + work->view_count; view++)
        can &= (!view->spec->partial || work->is_unwatched) && view->task.closed == sr_task_cells(&view->task) &&
               view->method == SR_SORTED;
    return can;
}

static bool add_step(sr_work_plan *plan, bool is_wanted, sr_step step, sr_error *error) {
    return !is_wanted || SR_PUSH(&plan->steps, step, error);
}

static bool list_cuts(sr_work_plan *plan, sr_error *error) {
    plan->steps.count = 0;
    return add_step(plan, plan->search.keys, (sr_step){SR_STEP_FIND_STREAKS, .search = &plan->search}, error) &&
           add_step(plan, plan->sorts, (sr_step){SR_STEP_SORT_GROUPS, .sort = &plan->sort}, error);
}

static bool submit(sr_work_plan *plan, sr_backend *backend, sr_error *error) {
    bool sent = plan->has_sent_tasks ||
                sr_backend_send(backend, plan->search.tasks, plan->tasks.at, SR_BYTES_OF(&plan->tasks), error);
    plan->has_sent_tasks = true;
    return sent && backend->zero(backend, plan->status, plan->zeroed, error) &&
           backend->execute(backend, plan->steps.at, plan->steps.count, error);
}

bool sr_queue_cuts(sr_work_plan *plan, sr_backend *backend, sr_error *error) {
    return list_cuts(plan, error) && submit(plan, backend, error);
}

static bool list_launch(sr_work_plan *plan, sr_planned_launch *planned, bool redoes, sr_error *error) {
    const sr_launch *launch = &planned->binning.launch;
    if (planned->method != SR_SORTED)
        return add_step(plan, true, (sr_step){SR_STEP_ADD_TO_GROUPS, .binning = &planned->binning}, error);
    return add_step(plan, true, (sr_step){SR_STEP_REDUCE, .launch = launch}, error) &&
           add_step(plan, redoes, (sr_step){SR_STEP_REDO, .launch = launch}, error);
}

/* The launch of unwatched work brings its task along. If each run can have all the superaccumulators that it could
 * want, there is nothing to redo. One such run counts nothing at all. */
static bool submit_alone(sr_work_plan *plan, sr_backend *backend, sr_error *error) {
    sr_launch *launch = sr_plan_launch(plan, 0);
    launch->tasks = NULL;
    launch->lone_task = *plan->tasks.at;
    launch->own_spills = launch->pool.capacity >= plan->most_spills ? (uint32_t)(plan->most_spills / launch->runs) : 0;
    if (plan->zeros) {
        launch->status = plan->zeros;
        launch->pool.used = &launch->status->spills;
        launch->counters = (uint32_t *)plan->zeros + ALIGNMENT / sizeof *launch->counters;
    }
    const bool is_clear = plan->zeros || (launch->own_spills && launch->runs == 1 && !plan->findings);
    return add_step(plan, !launch->own_spills, (sr_step){SR_STEP_REDO, .launch = launch}, error) &&
           (is_clear || backend->zero(backend, plan->status, plan->zeroed, error)) &&
           backend->execute(backend, plan->steps.at, plan->steps.count, error);
}

bool sr_queue_work(sr_work_plan *plan, sr_backend *backend, void *pool, uint64_t pool_bytes, bool redoes,
                   sr_error *error) {
    const bool is_alone = plan->most_spills != UINT64_MAX;
    bool listed = list_cuts(plan, error) &&
                  add_step(plan, plan->masking.filter, (sr_step){SR_STEP_MASK, .masking = &plan->masking}, error);
    for (size_t i = 0; listed && i < plan->copies.count; i++)
        listed = add_step(plan, true, (sr_step){SR_STEP_REARRANGE, .copy = &plan->copies.at[i]}, error);
    for (size_t i = 0; listed && i < plan->launches.count; i++) {
        sr_launch *launch = sr_plan_launch(plan, i);
        uint64_t each = sr_pool_bytes(&launch->spec, 0), capacity = each ? pool_bytes / each - 1 : INT32_MAX;
        launch->pool =
            (sr_pool){pool, &plan->status->spills, (uint32_t)sr_min(capacity, INT32_MAX), launch->spec.accumulators};
        listed = list_launch(plan, &plan->launches.at[i], redoes && !is_alone, error);
    }
    if (listed && plan->streak_sums.ends) { /* it takes the place of the search */
        plan->streak_sums.search = plan->search;
        plan->streak_sums.launch = *sr_plan_launch(plan, 0);
        plan->steps.at[0] = (sr_step){SR_STEP_SUM_STREAKS, .streak_sums = &plan->streak_sums};
    }
    return listed && (is_alone ? submit_alone : submit)(plan, backend, error);
}

void sr_work_plan_free(sr_work_plan *plan) {
    SR_FREE(&plan->launches);
    SR_FREE(&plan->tasks);
    SR_FREE(&plan->arranged);
    SR_FREE(&plan->copies);
    SR_FREE(&plan->steps);
}

/* Each launch clears and reads all of a group's bins. */
static bool is_worth_binning(const sr_spec *spec, uint64_t rows, uint64_t groups, uint64_t memory) {
    enum { ROWS_A_GROUP = 8 };
    return sr_can_bin(spec) && (groups <= SR_MANY_BINNED_GROUPS || groups * ROWS_A_GROUP <= rows) &&
           groups * sr_binned_words(spec->dtype) * sizeof(uint64_t) <= memory;
}

sr_group_method sr_group_method_for(const sr_backend *backend, const sr_spec *spec, uint64_t rows, uint64_t groups,
                                    uint64_t memory) {
    if (backend->is_gpu)
        return is_worth_binning(spec, rows, groups, memory) ? SR_BINNED : SR_SORTED;
    return spec->accumulators & (SR_ACC_POWERS | SR_ACC_PAIRED) || spec->missing_is_nan ? SR_SORTED : SR_SCATTERED;
}
