#include "backend/cuda/context.h"
#include "tuning.h"

/* images.S */
extern const char sr_rows_image[], sr_segments_image[], sr_columns_image[], sr_streaks_image[], sr_groups_image[],
    sr_binned_groups_image[], sr_flush_l2_image[];

typedef struct {
    const char *name;
    sr_dtype dtype;
    uint32_t accumulators, blocks;
} kernel;

#define KERNEL(name, dtype, accumulators, blocks) {#name, dtype, accumulators, blocks},

static const kernel *choose_kernel(const sr_launch *launch) {
    static const kernel rows[] = {SR_ROW_KERNELS(KERNEL)}, segments[] = {SR_SEGMENT_KERNELS(KERNEL)},
                        columns[] = {SR_COLUMN_KERNELS(KERNEL)};
    const sr_spec *spec = &launch->spec;
    const kernel *k = launch->shape == SR_SHAPE_ROWS ? rows : launch->shape == SR_SHAPE_SEGMENTS ? segments : columns;
    bool tunable = !launch->indirect && (!(spec->accumulators & SR_ACC_PAIRED) || spec->y_dtype == spec->dtype);
    while (k->dtype != SR_NO_DTYPE &&
           !(tunable && k->dtype == spec->dtype && !(spec->accumulators & ~k->accumulators) &&
             !((spec->accumulators ^ k->accumulators) & SR_ACC_SUMS)))
        k++;
    return k;
}

sr_occupancy sr_cuda_occupancy(sr_backend *backend, const sr_launch *launch) {
    bool may_bin = launch->indirect && sr_can_bin(&launch->spec, 1);
    uint32_t resident =
        ((sr_cuda *)backend)->multiprocessors * (may_bin ? SR_BINNING_BLOCKS : choose_kernel(launch)->blocks);
    return (sr_occupancy){resident, SR_BLOCK * SR_LOADS * 16, SR_BLOCK, SR_BLOCK, SR_SHARED_WIDTH};
}

bool sr_cuda_load(sr_cuda *cuda, int module, sr_error *error) {
    static const char *const images[SR_MODULES] = {sr_rows_image,    sr_segments_image, sr_columns_image,
                                                   sr_streaks_image, sr_groups_image,   sr_binned_groups_image,
                                                   sr_flush_l2_image};
    return cuda->module[module] ||
           SR_CUDA(cuda, cuModuleLoadData(&cuda->module[module], images[module]), "loading the kernels", error);
}

static bool start_clock(sr_cuda *cuda, sr_error *error) {
    bool started = cuda->timing;
    cuda->timing = true;
    return started || SR_CUDA(cuda, cuEventRecord(cuda->steps_began, cuda->computing), "launching", error);
}

/* The driver would otherwise make room for the threads' stacks during the first launch, and so on the clock. */
static bool find_kernel(sr_cuda *cuda, int module, const char *name, CUfunction *function, sr_error *error) {
    const char *doing = "loading the kernels";
    int stack;
    size_t room;
    return sr_cuda_load(cuda, module, error) &&
           SR_CUDA(cuda, cuModuleGetFunction(function, cuda->module[module], name), doing, error) &&
           SR_CUDA(cuda, cuFuncGetAttribute(&stack, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, *function), doing, error) &&
           SR_CUDA(cuda, cuCtxGetLimit(&room, CU_LIMIT_STACK_SIZE), doing, error) &&
           ((size_t)stack <= room || SR_CUDA(cuda, cuCtxSetLimit(CU_LIMIT_STACK_SIZE, (size_t)stack), doing, error));
}

static bool queue_kernel(sr_cuda *cuda, CUfunction function, uint64_t blocks, const void *argument, sr_error *error) {
    void *arguments[] = {(void *)argument};
    return SR_CUDA(
        cuda, cuLaunchKernel(function, (unsigned)blocks, 1, 1, SR_BLOCK, 1, 1, 0, cuda->computing, arguments, NULL),
        "launching", error);
}

/* Modules and kernels load when first used. A submission's clock starts only after that, with its first work. */
static bool run_kernel(sr_cuda *cuda, int module, const char *name, uint64_t blocks, const void *argument,
                       sr_error *error) {
    CUfunction function;
    return find_kernel(cuda, module, name, &function, error) && start_clock(cuda, error) &&
           queue_kernel(cuda, function, blocks, argument, error);
}

bool sr_cuda_flush_l2(sr_backend *backend, sr_error *error) {
    sr_cuda *cuda = (sr_cuda *)backend;
    sr_l2_flush *l2_flush = &cuda->l2_flush;
    CUfunction function;
    if (!l2_flush->buffer && (!(l2_flush->buffer = backend->allocate(backend, l2_flush->size, error)) ||
                              !backend->zero(backend, l2_flush->buffer, l2_flush->size, error)))
        return false;
    return find_kernel(cuda, SR_MODULE_FLUSH_L2, "flush_l2", &function, error) &&
           queue_kernel(cuda, function, (uint64_t)cuda->multiprocessors * SR_FLUSH_BLOCKS, l2_flush, error);
}

bool sr_cuda_reduce(sr_backend *backend, const sr_launch *launch, sr_error *error) {
    sr_cuda *cuda = (sr_cuda *)backend;
    if (!launch->indirect || !cuda->sort.binned)
        return run_kernel(cuda, (int)launch->shape, choose_kernel(launch)->name, launch->runs, launch, error);
    sr_binning binning = {cuda->sort, *launch};
    return run_kernel(cuda, SR_MODULE_BINNED_GROUPS, "bin_groups", launch->runs, &binning, error) &&
           run_kernel(cuda, SR_MODULE_BINNED_GROUPS, "carry_groups", sr_divide_up(cuda->sort.count, SR_BLOCK), &binning,
                      error);
}

bool sr_cuda_find_streaks(sr_backend *backend, const sr_streak_search *search, sr_error *error) {
    sr_cuda *cuda = (sr_cuda *)backend;
    uint64_t blocks = sr_min(sr_divide_up(search->rows, SR_STREAK_TILE),
                             sr_min((uint64_t)cuda->multiprocessors * SR_STREAK_BLOCKS, SR_MOST_STREAK_BLOCKS));
    return run_kernel(cuda, SR_MODULE_STREAKS, "mark_streaks", blocks, search, error) &&
           run_kernel(cuda, SR_MODULE_STREAKS, "list_streaks", blocks, search, error);
}

bool sr_cuda_sort_groups(sr_backend *backend, const sr_group_sort *sort, sr_error *error) {
    sr_cuda *cuda = (sr_cuda *)backend;
    uint64_t row_blocks = sr_min(sr_divide_up(sort->rows, SR_SORT_TILE), (uint64_t)cuda->multiprocessors * 8);
    uint64_t group_blocks = sr_min(sr_divide_up(sort->count, SR_SORT_TILE), SR_SORT_BLOCKS);
    cuda->sort = *sort;
    if (!sr_cuda_load(cuda, sort->binned ? SR_MODULE_BINNED_GROUPS : SR_MODULE_GROUPS, error) ||
        !start_clock(cuda, error) || !backend->zero(backend, sort->scratch, sr_sort_scratch(sort), error))
        return false;
    if (sort->binned)
        return true;
    return run_kernel(cuda, SR_MODULE_GROUPS, "count_groups", row_blocks, sort, error) &&
           run_kernel(cuda, SR_MODULE_GROUPS, "total_groups", group_blocks, sort, error) &&
           run_kernel(cuda, SR_MODULE_GROUPS, "offset_groups", group_blocks, sort, error) &&
           run_kernel(cuda, SR_MODULE_GROUPS, "place_rows", row_blocks, sort, error);
}
