/* Groups with no sort: each row, of one element, is added straight to its group's stored cell.
 *
 * Where groups are few, each thread takes a stretch of the rows into a table of its own, and the tables are merged.
 * Where they are many there is one table, and each thread looks through all rows for those of its own groups. */
#define SR_BASIC_CELL
#include "base/memory.h"
#include "base/system.h"
#include "base/thread_pool.h"
#include "base/tuning.h"
#include "core/cpu/kernels.h"
#include "core/plan/arrival.h"

enum {
    BYTES_AHEAD = 4096,
    LINE_WORDS = 8,
    ROWS_A_PRIVATE_CELL = 8, /* that pay for starting and merging it */
    NEIGHBOURS = 16          /* groups that go to one thread, so that two rarely share a cache line */
};

typedef struct {
    const sr_launch *launch;
    const sr_group_sort *sort;
    uint32_t parts;
    uint64_t *private_tables; /* of the parts but the first; or NULL */
} scatter;

static uint64_t *table_of(const scatter *self, uint64_t part) {
    return part && self->private_tables
               ? self->private_tables + (part - 1) * self->sort->count * self->launch->spec.cell_words
               : self->launch->tasks->carry_out;
}

static void merge_into(const sr_launch *launch, uint64_t *words, const uint64_t *other, const sr_pool *pool) {
    sr_cell cell;
    sr_cell_start(&cell, SR_ACC_ALL);
    uint32_t accumulators = launch->spec.accumulators, handle = sr_cell_unpack(&cell, accumulators, words, false);
    sr_cell_merge_stored(&cell, accumulators, other, pool, (sr_spill){&launch->pool, &handle});
    sr_cell_pack(&cell, accumulators, handle, words);
}

/* A carried cell is copied as it is, unless it has superaccumulators, which are in another pool. */
static void start_cells(void *context, uint64_t piece) {
    const scatter *self = context;
    const sr_launch *launch = self->launch;
    const sr_task *task = launch->tasks;
    const uint64_t words = launch->spec.cell_words, first = piece * SR_SCATTER_CELLS;
    const uint64_t end = sr_min(self->sort->count, first + SR_SCATTER_CELLS);
    sr_cell empty;
    sr_cell_start(&empty, SR_ACC_ALL);
    if (first < task->carried)
        memcpy(task->carry_out + first * words, task->carry_in + first * words,
               (sr_min(end, task->carried) - first) * words * sizeof(uint64_t));
    for (uint64_t cell = first, at = first * words; cell < end; cell++, at += words) {
        for (uint32_t part = 1; self->private_tables && part < self->parts; part++)
            sr_cell_pack(&empty, launch->spec.accumulators, SR_NO_HANDLE, table_of(self, part) + at);
        if (cell < task->carried && !(task->carry_in[at] & SR_SPILLED))
            continue;
        sr_cell_pack(&empty, launch->spec.accumulators, SR_NO_HANDLE, task->carry_out + at);
        if (cell < task->carried)
            merge_into(launch, task->carry_out + at, task->carry_in + at, &launch->carried_pool);
    }
}

static void merge_tables(void *context, uint64_t piece) {
    const scatter *self = context;
    const uint64_t words = self->launch->spec.cell_words, first = piece * SR_SCATTER_CELLS;
    for (uint32_t part = 1; part < self->parts; part++)
        for (uint64_t cell = first; cell < sr_min(self->sort->count, first + SR_SCATTER_CELLS); cell++)
            merge_into(self->launch, table_of(self, 0) + cell * words, table_of(self, part) + cell * words,
                       &self->launch->pool);
}

SR_COLD void add_row(const sr_launch *launch, uint64_t *words, uint32_t row) {
    const uint32_t accumulators = launch->spec.accumulators & ~(uint32_t)SR_ACC_PAIRED;
    const sr_task *task = launch->tasks;
    sr_cell cell;
    sr_cell_start(&cell, SR_ACC_ALL);
    uint32_t handle = sr_cell_unpack(&cell, accumulators, words, false), known = cell.flags;
    cell.count[SR_ELEMENTS]++;
    sr_cell_add(&cell, accumulators, &launch->spec, sr_load(launch->spec.dtype, task->x, row), sr_number_of(0),
                (int64_t)(task->first_index + row), (sr_spill){&launch->pool, &handle});
    sr_cell_pack(&cell, accumulators, handle, words);
    if (SR_RARELY(cell.flags != known) && task->findings)
        sr_launch_or(&task->findings->flags, cell.flags & SR_SAW_NON_FINITE);
}

/* Rows that wait to be added. Each accumulator takes a pass over them, and finds its words in the stored cells. */
typedef struct {
    const sr_launch *launch;
    uint32_t count;
    uint32_t row[SR_SCATTER_ROWS];
    uint64_t *cell[SR_SCATTER_ROWS];
    double x[SR_SCATTER_ROWS];
} batch;

/* Keeps the numbers that are far from overflow and underflow. The others are added at once. */
SR_INLINE void load_as(batch *rows, sr_dtype dtype, const uint32_t *groups, uint64_t *table) {
    const sr_spec *spec = &rows->launch->spec;
    const char *array = rows->launch->tasks->x;
    const uint64_t words = spec->cell_words;
    const bool squares = spec->accumulators & SR_ACC_SQUARES;
    const double missing = spec->missing.high, most = squares ? 0x1p440 : SR_LARGEST_ADDEND,
                 least = squares ? 0x1p-440 : 0;
    uint32_t kept = 0;
    for (uint32_t i = 0, count = rows->count; i < count; i++) {
        uint32_t row = rows->row[i];
        uint64_t *cell = table + groups[row] * words;
        __builtin_prefetch(array + (size_t)row * sr_dtype_size(dtype) + BYTES_AHEAD);
        for (uint64_t word = 0; word < words; word += LINE_WORDS)
            __builtin_prefetch(cell + word, 1, 2);
        sr_number x = sr_load(dtype, array, row);
        if (SR_RARELY(x.low != 0 || x.high == missing || !(fabs(x.high) < most) ||
                      (fabs(x.high) < least && x.high != 0))) {
            add_row(rows->launch, cell, row);
            continue;
        }
        rows->row[kept] = row;
        rows->cell[kept] = cell;
        rows->x[kept++] = x.high;
    }
    rows->count = kept;
}

/* The first word of a stored cell has its flags and its handle. */
SR_COLD void spill(const sr_launch *launch, uint64_t *cell, int sum, double x) {
    uint32_t handle = (uint32_t)(*cell >> 32);
    sr_spill_add((sr_spill){&launch->pool, &handle}, sum, x, 0);
    *cell = (uint64_t)handle << 32 | (uint32_t)*cell | SR_SPILLED;
}

/* As sr_cell_add_term, from term `first` on. Whether the second term is needed cannot be foreseen, so it is not asked.
 */
SR_INLINE void add_term(const sr_launch *launch, uint64_t *cell, uint32_t word, int sum, double x, int first) {
    double *term = (double *)cell + word;
    SR_UNROLL
    for (int t = first; t < SR_TERMS; t++)
        if (t < 2 || sum == SR_SQUARES || SR_RARELY(x != 0))
            term[t] = sr_two_sum(term[t], x, &x);
    if (SR_RARELY(x != 0))
        spill(launch, cell, sum, x);
}

SR_INLINE void add_to_sum(const batch *rows, uint32_t word, int sum) {
    const sr_launch *launch = rows->launch;
    const bool squares_round = sr_dtype_size(launch->spec.dtype) > 2 && launch->spec.dtype != SR_F32;
    for (uint32_t i = 0, count = rows->count; i < count; i++) {
        double x = rows->x[i];
        add_term(launch, rows->cell[i], word, sum, sum == SR_SQUARES ? x * x : sum == SR_ASUM ? fabs(x) : x, 0);
        if (sum == SR_SQUARES && squares_round)
            add_term(launch, rows->cell[i], word, sum, fma(x, x, -(x * x)), 1);
    }
}

SR_INLINE void offer_to_extreme(const batch *rows, uint32_t word, int extreme) {
    const uint64_t first_index = rows->launch->tasks->first_index;
    for (uint32_t i = 0, count = rows->count; i < count; i++) {
        double x = sr_has_extreme(SR_ACC_ABSOLUTE, extreme) ? fabs(rows->x[i]) : rows->x[i];
        sr_extreme_offer((sr_extreme *)(rows->cell[i] + word), sr_rank(sr_has_extreme(SR_ACC_MINIMA, extreme) ? -x : x),
                         0, (int64_t)(first_index + rows->row[i]));
    }
}

static void add_batch(batch *rows, const uint32_t *groups, uint64_t *table) {
    const sr_spec *spec = &rows->launch->spec;
    if (spec->dtype == SR_F64)
        load_as(rows, SR_F64, groups, table);
    else if (spec->dtype == SR_F32)
        load_as(rows, SR_F32, groups, table);
    else
        load_as(rows, spec->dtype, groups, table);
    uint32_t word = 1;
    SR_UNROLL
    for (int k = 0; k <= SR_SQUARES; k++) {
        if (sr_has_sum(spec->accumulators, k)) {
            add_to_sum(rows, word, k);
            word += SR_TERMS;
        }
    }
    SR_UNROLL
    for (int k = 0; k < SR_EXTREMES; k++) {
        if (sr_has_extreme(spec->accumulators, k)) {
            offer_to_extreme(rows, word, k);
            word += sizeof(sr_extreme) / sizeof(uint64_t);
        }
    }
    SR_UNROLL
    for (int k = 0; k < SR_COUNTERS; k++) {
        if (sr_has_counter(spec->accumulators, k)) {
            for (uint32_t i = 0, count = k == SR_ELEMENTS || k == SR_NONZEROS ? rows->count : 0; i < count; i++)
                rows->cell[i][word] += k == SR_ELEMENTS || rows->x[i] != 0;
            word++;
        }
    }
}

/* Lists the part's rows from `row` on until the batch is full, and gives the next. */
static uint32_t list_rows(const scatter *self, uint64_t part, uint32_t row, uint32_t end, batch *rows) {
    const uint32_t *groups = self->sort->groups;
    const uint64_t parts = self->private_tables ? 1 : self->parts;
    uint32_t count = 0;
    for (; parts == 1 && row < end && count < SR_SCATTER_ROWS; row++)
        rows->row[count++] = row;
    for (; parts > 1 && row < end && count < SR_SCATTER_ROWS; row++) {
        rows->row[count] = row;
        count += (groups[row] / NEIGHBOURS * 0x9e3779b9U * parts) >> 32 == part;
    }
    rows->count = count;
    return row;
}

static void add_part(void *context, uint64_t part) {
    const scatter *self = context;
    const uint64_t all = self->sort->rows, end = self->private_tables ? all * (part + 1) / self->parts : all;
    sr_run_record record = {.start = sr_nanoseconds()};
    batch rows = {self->launch, .count = 0};
    for (uint64_t row = self->private_tables ? all * part / self->parts : 0; row < end;) {
        row = list_rows(self, part, (uint32_t)row, (uint32_t)end, &rows);
        record.elements += rows.count;
        add_batch(&rows, self->sort->groups, table_of(self, part));
    }
    record.end = sr_nanoseconds();
    for (uint64_t run = part; self->launch->records && run < self->launch->runs; run += self->parts) {
        self->launch->records[run] = record;
        record = (sr_run_record){.start = record.end, .end = record.end};
    }
}

void sr_cpu_scatter_groups(const sr_group_sort *sort, const sr_launch *launch, sr_thread_pool *threads) {
    scatter self = {launch, sort, (uint32_t)sr_min(sr_thread_count(threads), launch->runs), NULL};
    uint64_t pieces = sr_divide_up(sort->count, SR_SCATTER_CELLS);
    if (self.parts > 1 && sort->count * self.parts * ROWS_A_PRIVATE_CELL <= sort->rows)
        self.private_tables = malloc((self.parts - 1) * sort->count * launch->spec.cell_words * sizeof(uint64_t));
    sr_run_loop(threads, pieces, start_cells, &self);
    sr_run_loop(threads, self.parts, add_part, &self);
    if (self.private_tables)
        sr_run_loop(threads, pieces, merge_tables, &self);
    free(self.private_tables);
}
