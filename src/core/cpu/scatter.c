/* Groups with no sort: each row, of one element, is added straight to its group's stored cell.
 *
 * Where groups are few, each thread takes a stretch of the rows into a table of its own, and the tables are merged.
 * Where they are many there is one table, and each thread looks through all rows for those of its own groups. */
#include "core/cpu/scatter.h"

#include "base/memory.h"
#include "base/system.h"
#include "base/tuning.h"

enum { ROWS_A_PRIVATE_CELL = 8 }; /* that pay for starting and merging it */

typedef struct {
    const sr_launch *launch;
    const sr_group_sort *sort;
    sr_cpu_scatter *add;
    uint32_t parts;
    uint64_t *private_tables; /* of the parts but the first; or NULL */
    uint64_t piece_cells;
    sr_stored_layout layout;
    uint64_t empty[SR_MOST_CELL_WORDS];
} scatter;

void sr_scatter_row(const sr_launch *launch, uint64_t *cell, uint32_t row) {
    add_row_as(launch, cell, row);
}

/* As sr_cell_pack has them. */
static sr_stored_layout layout_of(uint32_t accumulators) {
    sr_stored_layout layout = {{0}, {0}, {0}};
    size_t word = 1;
    for (int k = 0; k < SR_SUMS; k++) {
        layout.sum[k] = (uint8_t)(sr_has_sum(accumulators, k) ? word : 0);
        word += layout.sum[k] ? SR_TERMS : 0;
    }
    for (int k = 0; k < SR_EXTREMES; k++) {
        layout.extreme[k] = (uint8_t)(sr_has_extreme(accumulators, k) ? word : 0);
        word += layout.extreme[k] ? sizeof(sr_extreme) / sizeof(uint64_t) : 0;
    }
    for (int k = 0; k < SR_COUNTERS; k++)
        layout.counter[k] = (uint8_t)(sr_has_counter(accumulators, k) ? word++ : 0);
    return layout;
}

static uint64_t *table_of(const scatter *self, uint64_t part) {
    return part && self->private_tables
               ? self->private_tables + (part - 1) * self->sort->count * self->launch->spec.cell_words
               : self->launch->tasks->carry_out;
}

/* As sr_cell_merge_stored, in place. The counters come last. */
static void merge_into(const scatter *self, uint64_t *cell, const uint64_t *other, const sr_pool *pool) {
    const sr_launch *launch = self->launch;
    uint32_t word = 1;
    for (uint32_t sums = launch->spec.accumulators & SR_ACC_SUMS; sums; sums &= sums - 1, word += SR_TERMS)
        for (uint32_t t = 0; t < SR_TERMS; t++)
            if (other[word + t])
                add_to_stored(launch, cell, word, __builtin_ctz(sums), sr_double(other[word + t]));
    for (uint32_t left = launch->spec.accumulators & SR_ACC_EXTREMES; left; left &= left - 1) {
        const sr_extreme *best = (const sr_extreme *)(other + word);
        sr_extreme_offer((sr_extreme *)(cell + word), best->rank, best->low, best->index);
        word += sizeof *best / sizeof *cell;
    }
    for (; word < launch->spec.cell_words; word++)
        cell[word] += other[word];
    uint32_t handle = (uint32_t)(*cell >> 32);
    if (SR_RARELY(*other >> 32))
        sr_spill_merge((sr_spill){&launch->pool, &handle}, pool, (uint32_t)(*other >> 32));
    *cell = (uint64_t)handle << 32 | (uint32_t)(*cell | *other);
}

static void empty_cells(const scatter *self, uint64_t *cells, uint64_t count) {
    const uint64_t words = self->launch->spec.cell_words;
    for (; count; count--, cells += words)
        for (uint64_t word = 0; word < words; word++)
            cells[word] = self->empty[word];
}

/* A carried cell is copied as it is, unless it has superaccumulators, which are in another pool. */
static void start_cells(void *context, uint64_t piece) {
    const scatter *self = context;
    const sr_task *task = self->launch->tasks;
    const uint64_t words = self->launch->spec.cell_words, first = piece * SR_SCATTER_CELLS;
    const uint64_t end = sr_min(self->sort->count, first + SR_SCATTER_CELLS);
    const uint64_t carried = sr_max(first, sr_min(end, task->carried));
    if (first < carried)
        memcpy(task->carry_out + first * words, task->carry_in + first * words,
               (carried - first) * words * sizeof(uint64_t));
    for (uint64_t at = first * words; at < carried * words; at += words) {
        if (SR_RARELY(task->carry_in[at] & SR_SPILLED)) {
            empty_cells(self, task->carry_out + at, 1);
            merge_into(self, task->carry_out + at, task->carry_in + at, &self->launch->carried_pool);
        }
    }
    empty_cells(self, task->carry_out + carried * words, end - carried);
}

static void merge_tables(void *context, uint64_t piece) {
    const scatter *self = context;
    const uint64_t words = self->launch->spec.cell_words, first = piece * self->piece_cells;
    for (uint32_t part = 1; part < self->parts; part++)
        for (uint64_t cell = first; cell < sr_min(self->sort->count, first + self->piece_cells); cell++)
            merge_into(self, table_of(self, 0) + cell * words, table_of(self, part) + cell * words,
                       &self->launch->pool);
}

static void add_part(void *context, uint64_t number) {
    const scatter *self = context;
    const uint64_t rows = self->sort->rows;
    sr_scatter_part part = {self->launch,   self->sort,       self->layout, table_of(self, number), 0,
                            (uint32_t)rows, (uint32_t)number, self->parts};
    sr_run_record record = {.start = sr_nanoseconds()};
    if (self->private_tables) {
        empty_cells(self, part.cells, number ? self->sort->count : 0);
        part.first = (uint32_t)(rows * number / self->parts);
        part.end = (uint32_t)(rows * (number + 1) / self->parts);
        part.shares = 1;
    }
    record.elements = self->add(&part);
    record.end = sr_nanoseconds();
    for (uint64_t run = number; self->launch->records && run < self->launch->runs; run += self->parts) {
        self->launch->records[run] = record;
        record = (sr_run_record){.start = record.end, .end = record.end};
    }
}

void sr_cpu_scatter_groups(const sr_binning *binning, sr_cpu_scatter *add, uint32_t parts, sr_thread_pool *threads) {
    const sr_launch *launch = &binning->launch;
    const sr_group_sort *sort = &binning->sort;
    scatter self = {launch, sort, add, (uint32_t)sr_min(parts, launch->runs),
                    .layout = layout_of(launch->spec.accumulators)};
    sr_cell empty;
    sr_cell_start(&empty, SR_ACC_ALL);
    sr_cell_pack(&empty, launch->spec.accumulators, SR_NO_HANDLE, self.empty);
    self.piece_cells = sr_divide_up(SR_SCATTER_CELLS, (uint64_t)4 * self.parts);
    if (self.parts > 1 && sort->count * self.parts * ROWS_A_PRIVATE_CELL <= sort->rows)
        self.private_tables = malloc((self.parts - 1) * sort->count * launch->spec.cell_words * sizeof(uint64_t));
    sr_run_loop(threads, sr_divide_up(sort->count, SR_SCATTER_CELLS), start_cells, &self);
    sr_run_loop(threads, self.parts, add_part, &self);
    if (self.private_tables)
        sr_run_loop(threads, sr_divide_up(sort->count, self.piece_cells), merge_tables, &self);
    free(self.private_tables);
}
