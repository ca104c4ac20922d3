#include "backend/cuda/context.h"
#include "tuning.h"

/* images.S */
extern const char sr_rows_image[], sr_segments_image[], sr_columns_image[], sr_streaks_image[], sr_groups_image[],
    sr_binned_groups_image[], sr_cool_image[];

typedef struct {
    const char *name;
    sr_dtype dtype;
    uint32_t needs, blocks;
} kernel;

#define KERNEL(name, dtype, needs, blocks) {#name, dtype, needs, blocks},

static const kernel *choose_kernel(const sr_launch *launch) {
    static const kernel rows[] = {SR_ROW_KERNELS(KERNEL)}, segments[] = {SR_SEGMENT_KERNELS(KERNEL)},
                        columns[] = {SR_COLUMN_KERNELS(KERNEL)};
    const sr_rules *rules = &launch->rules;
    const kernel *k = launch->shape == SR_SHAPE_ROWS ? rows : launch->shape == SR_SHAPE_SEGMENTS ? segments : columns;
    bool tunable = !launch->indirect && (!(rules->needs & SR_NEED_DOT) || rules->y_dtype == rules->dtype);
    while (k->dtype != SR_NO_DTYPE && !(tunable && k->dtype == rules->dtype && !(rules->needs & ~k->needs) &&
                                        !((rules->needs ^ k->needs) & SR_NEED_SUMS)))
        k++;
    return k;
}

sr_appetite sr_card_appetite(sr_backend *backend, const sr_launch *launch) {
    bool may_bin = launch->indirect && sr_can_bin(&launch->rules, 1);
    uint32_t resident =
        ((sr_card *)backend)->multiprocessors * (may_bin ? SR_BINNING_BLOCKS : choose_kernel(launch)->blocks);
    return (sr_appetite){resident, SR_BLOCK * SR_LOADS * 16, SR_BLOCK, SR_BLOCK, SR_SHARED_WIDTH};
}

bool sr_card_load(sr_card *card, int module, sr_error *error) {
    static const char *const images[SR_MODULES] = {sr_rows_image,    sr_segments_image, sr_columns_image,
                                                   sr_streaks_image, sr_groups_image,   sr_binned_groups_image,
                                                   sr_cool_image};
    return card->module[module] ||
           SR_CUDA(card, cuModuleLoadData(&card->module[module], images[module]), "loading the kernels", error);
}

static bool start_clock(sr_card *card, sr_error *error) {
    bool started = card->timing;
    card->timing = true;
    return started || SR_CUDA(card, cuEventRecord(card->turn_began, card->computing), "launching", error);
}

/* The driver would otherwise make room for the threads' stacks during the first launch, and so on the clock. */
static bool find_kernel(sr_card *card, int module, const char *name, CUfunction *function, sr_error *error) {
    const char *doing = "loading the kernels";
    int stack;
    size_t room;
    return sr_card_load(card, module, error) &&
           SR_CUDA(card, cuModuleGetFunction(function, card->module[module], name), doing, error) &&
           SR_CUDA(card, cuFuncGetAttribute(&stack, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, *function), doing, error) &&
           SR_CUDA(card, cuCtxGetLimit(&room, CU_LIMIT_STACK_SIZE), doing, error) &&
           ((size_t)stack <= room || SR_CUDA(card, cuCtxSetLimit(CU_LIMIT_STACK_SIZE, (size_t)stack), doing, error));
}

static bool queue_kernel(sr_card *card, CUfunction function, uint64_t blocks, const void *argument, sr_error *error) {
    void *arguments[] = {(void *)argument};
    return SR_CUDA(
        card, cuLaunchKernel(function, (unsigned)blocks, 1, 1, SR_BLOCK, 1, 1, 0, card->computing, arguments, NULL),
        "launching", error);
}

/* Modules and kernels load when first used. A turn's clock starts only after that, with its first work. */
static bool run_kernel(sr_card *card, int module, const char *name, uint64_t blocks, const void *argument,
                       sr_error *error) {
    CUfunction function;
    return find_kernel(card, module, name, &function, error) && start_clock(card, error) &&
           queue_kernel(card, function, blocks, argument, error);
}

bool sr_card_cool(sr_backend *backend, sr_error *error) {
    sr_card *card = (sr_card *)backend;
    sr_cooling *cooling = &card->cooling;
    CUfunction function;
    if (!cooling->buffer && (!(cooling->buffer = backend->allocate(backend, cooling->size, error)) ||
                             !backend->zero(backend, cooling->buffer, cooling->size, error)))
        return false;
    return find_kernel(card, SR_MODULE_COOL, "cool_cache", &function, error) &&
           queue_kernel(card, function, (uint64_t)card->multiprocessors * SR_COOLING_BLOCKS, cooling, error);
}

bool sr_card_reduce(sr_backend *backend, const sr_launch *launch, sr_error *error) {
    sr_card *card = (sr_card *)backend;
    if (!launch->indirect || !card->sort.binned)
        return run_kernel(card, (int)launch->shape, choose_kernel(launch)->name, launch->runs, launch, error);
    sr_binning binning = {card->sort, *launch};
    return run_kernel(card, SR_MODULE_BINNED_GROUPS, "bin_groups", launch->runs, &binning, error) &&
           run_kernel(card, SR_MODULE_BINNED_GROUPS, "carry_groups", sr_divide_up(card->sort.count, SR_BLOCK), &binning,
                      error);
}

bool sr_card_find_streaks(sr_backend *backend, const sr_streak_search *search, sr_error *error) {
    sr_card *card = (sr_card *)backend;
    uint64_t blocks = sr_min(sr_divide_up(search->rows, SR_STREAK_TILE),
                             sr_min((uint64_t)card->multiprocessors * SR_STREAK_BLOCKS, SR_MOST_STREAK_BLOCKS));
    return run_kernel(card, SR_MODULE_STREAKS, "mark_streaks", blocks, search, error) &&
           run_kernel(card, SR_MODULE_STREAKS, "list_streaks", blocks, search, error);
}

bool sr_card_sort_groups(sr_backend *backend, const sr_group_sort *sort, sr_error *error) {
    sr_card *card = (sr_card *)backend;
    uint64_t row_blocks = sr_min(sr_divide_up(sort->rows, SR_SORT_TILE), (uint64_t)card->multiprocessors * 8);
    uint64_t group_blocks = sr_min(sr_divide_up(sort->count, SR_SORT_TILE), SR_SORT_BLOCKS);
    card->sort = *sort;
    if (!sr_card_load(card, sort->binned ? SR_MODULE_BINNED_GROUPS : SR_MODULE_GROUPS, error) ||
        !start_clock(card, error) || !backend->zero(backend, sort->scratch, sr_sort_scratch(sort), error))
        return false;
    if (sort->binned)
        return true;
    return run_kernel(card, SR_MODULE_GROUPS, "count_groups", row_blocks, sort, error) &&
           run_kernel(card, SR_MODULE_GROUPS, "total_groups", group_blocks, sort, error) &&
           run_kernel(card, SR_MODULE_GROUPS, "offset_groups", group_blocks, sort, error) &&
           run_kernel(card, SR_MODULE_GROUPS, "place_rows", row_blocks, sort, error);
}
