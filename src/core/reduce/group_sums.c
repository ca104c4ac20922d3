#include "core/reduce/group_sums.h"

enum {
    ALIGNMENT = 256,
    FEW_GROUPS = SR_TUNED(64, 2),             /* whose bins fit shared memory, which is quicker */
    LEAST_DIGIT_ROWS = SR_TUNED(1 << 19, 50), /* fewer are sorted in the time of the further launches */
    MOST_DIGIT_WIDTH = 7,
    CACHED_CELLS = SR_TUNED(1 << 19, 40), /* all of whose words fit the cache */
    SPREAD_CELLS = SR_TUNED(1 << 17, 64),
    MOST_COPIES = 64,
    BUSY_THREADS = 3 << 15, /* nearly all that a large card holds at once */
    LEAST_STRETCH = SR_TUNED(16, 3),
    MOST_STRETCH = 256
};

bool sr_suits_group_sums(const sr_spec *spec, uint64_t rows, uint64_t width, uint64_t groups) {
    const sr_finish op = spec->finish[0];
    if (spec->partial || spec->ops != 1 || op.kind != SR_OF_SUM || !sr_is_plain_sum(spec) ||
        (op.steps && spec->skip_nan))
        return false;
    return spec->dtype >= SR_F64 && spec->dtype <= SR_BF16 && rows && rows <= INT32_MAX && width && groups &&
           !(width == 1 && groups <= FEW_GROUPS && sr_can_bin(spec));
}

/* Clearing and reading a cell's words takes half as long as sorting a row. */
static uint32_t copies_of_digits(uint64_t rows, uint64_t width, uint64_t cells) {
    if (rows < LEAST_DIGIT_ROWS || width > MOST_DIGIT_WIDTH || rows < cells)
        return 0;
    return (uint32_t)sr_min(MOST_COPIES, sr_divide_up(SPREAD_CELLS, cells));
}

/* A float of the usual size fits the first digit, and a double two. Doubles of many sizes take all three, which cost
 * one access if they lie together. */
static uint32_t upper_words(const sr_group_sums *sums, uint64_t cells) {
    if (sums->dtype != SR_F64)
        return 1;
    return sums->width == 1 && cells <= CACHED_CELLS ? SR_GROUP_DIGITS + 1 : 2;
}

static void *take(uintptr_t *next, uint64_t size) {
    const uintptr_t start = *next;
    *next += sr_round_up(size, ALIGNMENT);
    return (void *)start; /* NOLINT(performance-no-int-to-ptr): there may be no workspace yet */
}

uint64_t sr_plan_group_sums(sr_group_sums *sums, void *workspace) {
    sr_group_sort *sort = &sums->sorting.sort;
    const uint64_t cells = sort->count * sums->width, upper = sums->upper_words = upper_words(sums, cells);
    sums->copies = copies_of_digits(sort->rows, sums->width, cells);
    sums->strips = (uint32_t)sr_divide_up(sums->width, SR_STRIP_COLUMNS);
    sums->stretch =
        (uint32_t)sr_min(MOST_STRETCH, sr_max(LEAST_STRETCH, sr_divide_up(sort->rows * sums->strips, BUSY_THREADS)));
    sums->stretches = (uint32_t)sr_divide_up(sort->rows, sums->stretch);

    const uint64_t slots = (uint64_t)sums->stretches * sums->strips, plane = sums->copies * cells * sizeof(uint64_t);
    uintptr_t next = (uintptr_t)workspace;
    sort->scratch = take(&next, sr_sort_scratch(sort));
    sums->arrivals = take(&next, slots * sizeof *sums->arrivals);
    sums->sorting.is_wanted = sums->copies ? take(&next, sizeof(uint32_t)) : NULL;
    sums->largest = take(&next, sizeof *sums->largest);
    sums->lower = take(&next, (SR_GROUP_DIGITS + 1 - upper) * plane);
    sums->upper = take(&next, upper * plane);
    sums->zeroed = next - (uintptr_t)workspace;
    sort->groups = take(&next, sort->rows * sizeof *sort->groups);
    sums->sorting.ranks = take(&next, sort->rows * sizeof *sums->sorting.ranks);
    sort->order = take(&next, sort->rows * sizeof *sort->order);
    sort->offsets = take(&next, (sort->count + 1) * sizeof *sort->offsets);
    sums->slots = take(&next, slots * SR_STRIP_SLOT_WORDS * sizeof *sums->slots);
    return next - (uintptr_t)workspace;
}
