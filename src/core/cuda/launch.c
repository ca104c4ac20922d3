#include "core/cuda/context.h"
#include "core/plan/group_sums.h"
#include "core/plan/streak_sums.h"
#include "core/state/state_chore.h"
#include "load/dtype_class.h"
#include "op_sets.h"
#include "reduce/full_launch.h"
#include "tuning.h"

#define DECLARE_IMAGE(name, ...) extern const char sr_##name##_image[]; /* in images.S */
SR_REDUCTION_KERNELS(DECLARE_IMAGE)
SR_OTHER_UNITS(DECLARE_IMAGE)

typedef struct {
    const char *name;
    sr_unit unit;
    sr_shape_class shape;
    sr_dtype dtype;
    uint32_t accumulators, blocks;
} kernel;

#define KERNEL(name, shape, dtype, accumulators, blocks)                                                               \
    {#name, SR_UNIT_##name, SR_SHAPE_##shape, dtype, accumulators, blocks},
#define IMAGE(name, ...) sr_##name##_image,

/* Segments do not keep the origins that indices need. */
static bool takes_flexibly(const kernel *k, const sr_launch *launch) {
    const sr_spec *spec = &launch->spec;
    if (k->shape == SR_SHAPE_SEGMENTS && sr_gives_indices(spec))
        return false;
    return !launch->indirect && k->dtype == sr_dtype_class(spec->dtype) && !(spec->accumulators & ~k->accumulators);
}

static bool takes(const kernel *k, const sr_launch *launch) {
    const sr_spec *spec = &launch->spec;
    if (k->shape != launch->shape || k->dtype == SR_NO_DTYPE)
        return k->shape == launch->shape && launch->indirect;
    if (k->accumulators == SR_TUNED_FLEXIBLE)
        return takes_flexibly(k, launch);
    bool tunable = !launch->indirect && (!(spec->accumulators & SR_ACC_PAIRED) || spec->y_dtype == spec->dtype);
    return tunable && k->dtype == spec->dtype && !(spec->accumulators & ~k->accumulators) &&
           !((spec->accumulators ^ k->accumulators) & SR_ACC_SUMS);
}

static const kernel *full_kernel(const sr_spec *spec) {
    static const kernel full = {"full", SR_UNIT_full, .blocks = SR_FULL_BLOCKS};
    static const kernel powers = {"powers", SR_UNIT_powers, .blocks = SR_FULL_BLOCKS};
    return spec->accumulators & SR_ACC_POWERS ? &powers : &full;
}

static const kernel *choose_kernel(const sr_launch *launch) {
    static const kernel kernels[] = {SR_REDUCTION_KERNELS(KERNEL)};
    static const kernel short_cells = {"short_cells", SR_UNIT_short_cells, .blocks = SR_SHORT_BLOCKS};
    static const kernel short_pairs = {"short_pairs", SR_UNIT_short_pairs, .blocks = SR_SHORT_PAIR_BLOCKS};
    if (launch->shape == SR_SHAPE_SHORT)
        return launch->spec.accumulators & SR_ACC_PAIRED ? &short_pairs : &short_cells;
    for (const kernel *k = kernels; k < kernels + sizeof kernels / sizeof *kernels; k++)
        if (!sr_needs_full_cell(&launch->spec) && takes(k, launch))
            return k;
    return full_kernel(&launch->spec);
}

sr_occupancy sr_cuda_occupancy(sr_backend *backend, const sr_launch *launch) {
    bool may_bin = launch->indirect && sr_can_bin(&launch->spec);
    const kernel *k = choose_kernel(launch);
    uint32_t resident = ((sr_cuda *)backend)->multiprocessors * (may_bin ? SR_BINNING_BLOCKS : k->blocks);
    uint32_t merge_bytes = !k->dtype || k->accumulators == SR_TUNED_FLEXIBLE ? SR_FLEXIBLE_MERGE_BYTES : 0;
    return (sr_occupancy){resident,    SR_BLOCK * SR_LOADS * 16, SR_BLOCK, SR_BLOCK, SR_SHARED_WIDTH,
                          merge_bytes, SR_QUICK_ROW_BYTES};
}

static bool load_into(sr_cuda *cuda, CUmodule *modules, sr_unit unit, sr_error *error) {
    static const char *const images[SR_UNITS] = {SR_REDUCTION_KERNELS(IMAGE) SR_OTHER_UNITS(IMAGE)};
    return modules[unit] || SR_CUDA(cuda, cuModuleLoadData(&modules[unit], images[unit]), "loading the kernels", error);
}

/* A caller's context has no clock, so there a unit can wait for its first kernel. */
bool sr_cuda_load(sr_cuda *cuda, sr_unit unit, sr_error *error) {
    return cuda->shared_units || load_into(cuda, cuda->module, unit, error);
}

static bool start_clock(sr_cuda *cuda, sr_error *error) {
    bool started = cuda->timing;
    cuda->timing = true;
    return started || SR_CUDA(cuda, cuEventRecord(cuda->steps_began, cuda->computing), "launching", error);
}

/* The driver would otherwise make room for the threads' stacks during the first launch, and so on the clock. */
static bool make_room_for_stacks(sr_cuda *cuda, CUfunction function, sr_error *error) {
    const char *doing = "loading the kernels";
    int stack;
    size_t room;
    return SR_CUDA(cuda, cuFuncGetAttribute(&stack, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function), doing, error) &&
           SR_CUDA(cuda, cuCtxGetLimit(&room, CU_LIMIT_STACK_SIZE), doing, error) &&
           ((size_t)stack <= room || SR_CUDA(cuda, cuCtxSetLimit(CU_LIMIT_STACK_SIZE, (size_t)stack), doing, error));
}

/* In a caller's context, whose limits are left alone. Each unit keeps its last kernel, whose name is
 * static. */
static bool find_shared_kernel(sr_cuda *cuda, sr_unit unit, const char *name, CUfunction *function, sr_error *error) {
    sr_shared_units *shared = cuda->shared_units;
    pthread_mutex_lock(cuda->units_lock);
    *function = shared->last[unit].function;
    bool found =
        shared->last[unit].name == name ||
        (load_into(cuda, shared->module, unit, error) &&
         SR_CUDA(cuda, cuModuleGetFunction(function, shared->module[unit], name), "loading the kernels", error));
    if (found) {
        shared->last[unit].name = name;
        shared->last[unit].function = *function;
    }
    pthread_mutex_unlock(cuda->units_lock);
    return found;
}

bool sr_cuda_find_kernel(sr_cuda *cuda, sr_unit unit, const char *name, CUfunction *function, sr_error *error) {
    if (cuda->shared_units)
        return find_shared_kernel(cuda, unit, name, function, error);
    return sr_cuda_load(cuda, unit, error) &&
           SR_CUDA(cuda, cuModuleGetFunction(function, cuda->module[unit], name), "loading the kernels", error) &&
           make_room_for_stacks(cuda, *function, error);
}

static bool queue_kernel(sr_cuda *cuda, CUfunction function, uint64_t blocks, const void *argument, sr_error *error) {
    void *arguments[] = {(void *)argument};
    return SR_CUDA(
        cuda, cuLaunchKernel(function, (unsigned)blocks, 1, 1, SR_BLOCK, 1, 1, 0, cuda->computing, arguments, NULL),
        "launching", error);
}

/* Modules and kernels load when first used. A submission's clock starts only after that, with its first work. */
bool sr_cuda_run_kernel(sr_cuda *cuda, sr_unit unit, const char *name, uint64_t blocks, const void *argument,
                        sr_error *error) {
    CUfunction function;
    return sr_cuda_find_kernel(cuda, unit, name, &function, error) && start_clock(cuda, error) &&
           queue_kernel(cuda, function, blocks, argument, error);
}

bool sr_cuda_flush_l2(sr_backend *backend, sr_error *error) {
    sr_cuda *cuda = (sr_cuda *)backend;
    sr_l2_flush *l2_flush = &cuda->l2_flush;
    CUfunction function;
    if (!l2_flush->buffer && (!(l2_flush->buffer = backend->allocate(backend, l2_flush->size, error)) ||
                              !backend->zero(backend, l2_flush->buffer, l2_flush->size, error)))
        return false;
    return sr_cuda_find_kernel(cuda, SR_UNIT_flush_l2, "flush_l2", &function, error) &&
           queue_kernel(cuda, function, (uint64_t)cuda->multiprocessors * SR_FLUSH_BLOCKS, l2_flush, error);
}

static bool reduce(sr_cuda *cuda, const sr_step *step, sr_error *error) {
    const kernel *k = choose_kernel(step->launch);
    const sr_full_launch argument = {*step->launch, false}; /* other kernels take only its first member */
    return sr_cuda_run_kernel(cuda, k->unit, k->name, step->launch->runs, &argument, error);
}

static bool redo(sr_cuda *cuda, const sr_step *step, sr_error *error) {
    const sr_launch *launch = step->launch;
    static const kernel basic = {"redo", .unit = SR_UNIT_redo};
    const kernel *k = sr_needs_full_cell(&launch->spec) ? full_kernel(&launch->spec) : &basic;
    uint64_t blocks = sr_min(launch->pool.capacity / SR_LEAST_REDO_SPILLS, (uint64_t)2 * cuda->multiprocessors);
    return sr_cuda_run_kernel(cuda, k->unit, k->name, blocks, &(sr_full_launch){*launch, true}, error);
}

static bool mask(sr_cuda *cuda, const sr_step *step, sr_error *error) {
    uint64_t blocks =
        sr_min(sr_divide_up(step->masking->count, SR_BLOCK), (uint64_t)cuda->multiprocessors * SR_REARRANGE_BLOCKS);
    return sr_cuda_run_kernel(cuda, SR_UNIT_mask, "mask", blocks, step->masking, error);
}

static bool clear_scratch(sr_cuda *cuda, sr_unit unit, const sr_group_sort *sort, sr_error *error) {
    return sr_cuda_load(cuda, unit, error) && start_clock(cuda, error) &&
           cuda->backend.zero(&cuda->backend, sort->scratch, sr_sort_scratch(sort), error);
}

static bool bin(sr_cuda *cuda, const sr_step *step, sr_error *error) {
    const sr_binning *job = step->binning;
    const char *name = job->launch.spec.dtype == SR_F64 ? "bin_doubles" : "bin_floats";
    return clear_scratch(cuda, SR_UNIT_binned_groups, &job->sort, error) &&
           sr_cuda_run_kernel(cuda, SR_UNIT_binned_groups, name, job->launch.runs, job, error) &&
           sr_cuda_run_kernel(cuda, SR_UNIT_binned_groups, "carry_groups", sr_divide_up(job->sort.count, SR_BLOCK), job,
                              error);
}

static bool find_streaks(sr_cuda *cuda, const sr_step *step, sr_error *error) {
    sr_streak_sums job =
        step->kind == SR_STEP_SUM_STREAKS ? *step->streak_sums : (sr_streak_sums){.search = *step->search};
    const uint64_t most = sr_min((uint64_t)cuda->multiprocessors * SR_STREAK_BLOCKS, SR_MOST_STREAK_BLOCKS);
    job.search_blocks = (uint32_t)sr_min(sr_divide_up(job.search.rows, SR_STREAK_TILE), most);
    return sr_cuda_run_kernel(cuda, SR_UNIT_streaks, "mark_streaks", job.search_blocks, &job, error) &&
           (!job.ends ||
            (sr_cuda_run_kernel(cuda, SR_UNIT_streak_sums, "sum_streaks", job.launch.runs, &job, error) &&
             sr_cuda_run_kernel(cuda, SR_UNIT_streak_sums, "join_streaks", job.launch.runs + 1, &job, error))) &&
           sr_cuda_run_kernel(cuda, SR_UNIT_streaks, "list_streaks", job.search_blocks, &job, error);
}

/* Its scratch has been cleared. */
static bool queue_sort(sr_cuda *cuda, const sr_sorting *sorting, sr_error *error) {
    const sr_group_sort *sort = &sorting->sort;
    uint64_t row_blocks = sr_min(sr_divide_up(sort->rows, SR_SORT_TILE), (uint64_t)cuda->multiprocessors * 8);
    uint64_t group_blocks = sr_min(sr_divide_up(sort->count, SR_SORT_TILE), SR_SORT_BLOCKS);
    return sr_cuda_run_kernel(cuda, SR_UNIT_sort_groups, "count_groups", row_blocks, sorting, error) &&
           (group_blocks == 1 ||
            sr_cuda_run_kernel(cuda, SR_UNIT_sort_groups, "total_groups", group_blocks, sorting, error)) &&
           sr_cuda_run_kernel(cuda, SR_UNIT_sort_groups, "offset_groups", group_blocks, sorting, error) &&
           sr_cuda_run_kernel(cuda, SR_UNIT_sort_groups, "place_rows", row_blocks, sorting, error);
}

static bool sort_groups(sr_cuda *cuda, const sr_step *step, sr_error *error) {
    const sr_sorting sorting = {*step->sort, .ranks = step->sort->order + step->sort->rows};
    return clear_scratch(cuda, SR_UNIT_sort_groups, step->sort, error) && queue_sort(cuda, &sorting, error);
}

static bool queue_digits(sr_cuda *cuda, const sr_group_sums *sums, sr_error *error) {
    const uint64_t resident = (uint64_t)cuda->multiprocessors * SR_DIGIT_BLOCKS;
    const uint64_t cell_blocks = sr_divide_up(sums->sorting.sort.count * sums->width, SR_BLOCK);
    return sr_cuda_run_kernel(cuda, SR_UNIT_group_sums, "scale_digits", resident, sums, error) &&
           sr_cuda_run_kernel(cuda, SR_UNIT_group_sums, "add_digits", resident, sums, error) &&
           sr_cuda_run_kernel(cuda, SR_UNIT_group_sums, "finish_digits", cell_blocks, sums, error);
}

static bool sum_groups(sr_cuda *cuda, const sr_step *step, sr_error *error) {
    const sr_group_sums *sums = step->sums;
    const uint64_t threads = (sums->stretches + sums->sorting.sort.count) * sums->strips;
    const uint64_t blocks = sr_min(sr_divide_up(threads, SR_BLOCK), (uint64_t)cuda->multiprocessors * SR_STRIP_BLOCKS);
    return sr_cuda_zero(&cuda->backend, sums->sorting.sort.scratch, sums->zeroed, error) &&
           (!sums->copies || queue_digits(cuda, sums, error)) && queue_sort(cuda, &sums->sorting, error) &&
           sr_cuda_run_kernel(cuda, SR_UNIT_group_sums, "sum_strips", blocks, sums, error);
}

static bool rearrange(sr_cuda *cuda, const sr_step *step, sr_error *error) {
    uint64_t blocks = sr_min(sr_divide_up(step->copy->units, (uint64_t)SR_LOADS * SR_BLOCK),
                             (uint64_t)cuda->multiprocessors * SR_REARRANGE_BLOCKS);
    return sr_cuda_run_kernel(cuda, SR_UNIT_rearrange, "rearrange", blocks, step->copy, error);
}

static bool select_step(sr_cuda *cuda, const sr_step *step, sr_error *error) {
    uint64_t blocks = sr_min(step->select->tiles, (uint64_t)cuda->multiprocessors * SR_ORDER_BLOCKS);
    return sr_cuda_run_kernel(cuda, SR_UNIT_order, step->select->kernel, blocks, step->select->argument, error);
}

static bool do_chore(sr_cuda *cuda, const sr_step *step, sr_error *error) {
    bool copies = step->chore->kind == SR_CHORE_COPY;
    uint64_t blocks = sr_min(sr_divide_up(step->chore->count, (uint64_t)(copies ? SR_LOADS : 1) * SR_BLOCK),
                             (uint64_t)cuda->multiprocessors * SR_REARRANGE_BLOCKS);
    if (step->chore->kind != SR_CHORE_OF_STATE)
        return sr_cuda_run_kernel(cuda, SR_UNIT_chores, copies ? "copy_view" : "do_chore", blocks, step->chore, error);
    const sr_state_chore *chore = (const sr_state_chore *)step->chore;
    if (chore->form.accumulators & SR_ACC_FULL)
        return sr_cuda_run_kernel(cuda, SR_UNIT_full_states, "full_state_chore", blocks, chore, error);
    return sr_cuda_run_kernel(cuda, SR_UNIT_chores, "state_chore", blocks, chore, error);
}

bool sr_cuda_queue_step(sr_cuda *cuda, const sr_step *step, sr_error *error) {
    static bool (*const queue[SR_STEP_KINDS])(sr_cuda *, const sr_step *, sr_error *) = {
        [SR_STEP_MASK] = mask,
        [SR_STEP_FIND_STREAKS] = find_streaks,
        [SR_STEP_SUM_STREAKS] = find_streaks,
        [SR_STEP_SORT_GROUPS] = sort_groups,
        [SR_STEP_REARRANGE] = rearrange,
        [SR_STEP_REDUCE] = reduce,
        [SR_STEP_ADD_TO_GROUPS] = bin,
        [SR_STEP_SUM_GROUPS] = sum_groups,
        [SR_STEP_REDO] = redo,
        [SR_STEP_SELECT] = select_step,
        [SR_STEP_CHORE] = do_chore,
    };
    return queue[step->kind](cuda, step, error);
}
