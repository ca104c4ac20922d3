/* Plays launches through the plan alone: parts carry counts of elements in place of sums. */
#include <stdlib.h>

#include "core/plan/arrival.h"
#include "core/plan/geometry.h"
#include "core/plan/planner.h"
#include "unit.h"

enum { MOST_TASKS = 4, MOST_SEGMENTS = 30 };

typedef struct {
    sr_launch launch;
    sr_task tasks[MOST_TASKS];
    int64_t offsets[MOST_TASKS][MOST_SEGMENTS + 1];
    uint8_t *taken[MOST_TASKS], *finished[MOST_TASKS]; /* for each element, and for each cell */
    uint32_t fan_in;
} play;

static void *zeroed(uint64_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    CHECK(memory);
    return memory;
}

static uint64_t some(int most) {
    return (uint64_t)random_between(1, random_between(1, most));
}

static uint64_t elements_of(const sr_task *task) {
    return task->outer * task->length * task->columns;
}

static uint64_t cells_of(const sr_task *task) {
    return task->segments * task->outer * task->columns;
}

static uint64_t take(play *p, uint32_t t, sr_box box) {
    const sr_task *task = &p->tasks[t];
    CHECK(box.begin <= box.end && box.end <= task->length && box.width >= 1 && box.width <= task->width);
    for (uint64_t position = box.begin; position < box.end; position++) {
        uint64_t at = box.base + sr_position_offset(task, position);
        CHECK(at + box.width <= elements_of(task));
        for (uint32_t column = 0; column < box.width; column++)
            CHECK(p->taken[t][at + column]++ == 0);
    }
    return box.end - box.begin;
}

static void finish(play *p, uint32_t t, sr_box box, uint64_t positions) {
    const sr_task *task = &p->tasks[t];
    uint64_t segment = box.cell / (task->outer * task->columns);
    CHECK(box.cell + box.width <= cells_of(task));
    CHECK(positions ==
          (task->offsets ? (uint64_t)(task->offsets[segment + 1] - task->offsets[segment]) : task->length));
    for (uint32_t column = 0; column < box.width; column++)
        CHECK(p->finished[t][box.cell + column]++ == 0);
}

/* A slot holds its count plus one, and 0 while it is free. */
static void arrive(play *p, uint32_t t, const sr_part *part, uint32_t run) {
    const sr_launch *launch = &p->launch;
    uint64_t positions = take(p, t, part->box);
    CHECK(part->holders > 1 && run - part->first_holder < part->holders && part->box.width <= launch->slot_width);
    for (sr_node node = sr_leaf(part, run); !sr_is_root(part, node);) {
        uint64_t *slot = sr_slot(launch, part, node.first, 0);
        CHECK(*slot == 0 &&
              (uint64_t)(slot - launch->slots) / launch->slot_width / 2 == part->first_holder + node.first);
        *slot = positions + 1;
        node = sr_parent(part, node, p->fan_in);
        CHECK(node.level <= SR_TREE_LEVELS);
        if (!sr_arrive(launch, part, node))
            return;
        positions = 0;
        for (uint32_t child = 0; child < node.children; child++) {
            slot = sr_slot(launch, part, node.first + child * node.spacing, 0);
            CHECK(*slot);
            positions += *slot - 1;
            *slot = 0;
        }
    }
    finish(p, t, part->box, positions);
}

static void play_run(play *p, uint32_t run) {
    const sr_launch *launch = &p->launch;
    sr_line line = sr_line_of(launch);
    uint64_t elements = 0, parked = 0;
    for (uint32_t t = sr_task_at(launch, sr_run_start(line, run)); sr_run_reaches(launch, line, run, t); t++) {
        sr_share share;
        sr_share_of(&share, &p->tasks[t], line, run);
        for (const sr_part *part = share.part; part < share.part + share.parts; part++, parked++) {
            arrive(p, t, part, run);
            elements += (part->box.end - part->box.begin) * part->box.width;
        }
        for (uint64_t number = share.first_whole; number < share.end_whole; number++) {
            sr_box box = sr_box_of(&p->tasks[t], number);
            finish(p, t, box, take(p, t, box));
            elements += (box.end - box.begin) * box.width;
        }
    }
    sr_run_plan plan = sr_plan_of_run(launch, run);
    CHECK(parked <= 2 && plan.parked == parked && plan.elements == elements);
}

static void check_once_and_free(uint8_t *counts, uint64_t count) {
    for (uint64_t i = 0; i < count; i++)
        CHECK(counts[i] == 1);
    free(counts);
}

static void play_launch(play *p, uint32_t runs) {
    sr_launch *launch = &p->launch;
    launch->spec = (sr_spec){.dtype = SR_F32, .cell_words = 1};
    launch->tasks = p->tasks;
    sr_plan(launch, p->tasks, (sr_occupancy){.runs = 40, .run_bytes = 64, .box_width = 64, .threads = 64}, runs);
    CHECK(launch->runs >= 1 && launch->runs <= (runs ? runs : 40));
    launch->slots = zeroed((uint64_t)2 * launch->runs * launch->slot_width, sizeof(uint64_t));
    launch->counters = zeroed((uint64_t)launch->runs * SR_RUN_COUNTERS, sizeof(uint32_t));
    for (uint32_t t = 0; t < launch->task_count; t++) {
        p->taken[t] = zeroed(elements_of(&p->tasks[t]), 1);
        p->finished[t] = zeroed(cells_of(&p->tasks[t]), 1);
    }
    uint32_t *order = zeroed(launch->runs, sizeof *order);
    for (uint32_t i = 0; i < launch->runs; i++) {
        uint64_t other = random_bits() % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (uint32_t i = 0; i < launch->runs; i++)
        play_run(p, order[i]);
    for (uint32_t i = 0; i < launch->runs * SR_RUN_COUNTERS; i++)
        CHECK(launch->counters[i] == 0);
    for (uint32_t t = 0; t < launch->task_count; t++) {
        check_once_and_free(p->taken[t], elements_of(&p->tasks[t]));
        check_once_and_free(p->finished[t], cells_of(&p->tasks[t]));
    }
    free(order);
    free(launch->slots);
    free(launch->counters);
}

static sr_task dense(uint64_t outer, uint64_t length, uint64_t columns) {
    return (sr_task){
        .outer = outer, .length = length, .columns = columns, .stretch = length, .segments = 1, .row_positions = 1};
}

static void test_launches(void) {
    for (int trial = 0; trial < 1500; trial++) {
        play p = {.launch.task_count = (uint32_t)some(MOST_TASKS), .fan_in = (uint32_t)some(4) * SR_LEAST_FAN_IN};
        for (uint32_t t = 0; t < p.launch.task_count; t++) {
            sr_task *task = &p.tasks[t];
            *task = trial % 2 ? dense(some(300), some(200) - 1, 1) : dense(some(3), some(200) - 1, some(150));
            if (random_bits() % 3)
                continue;
            uint64_t segments = some(MOST_SEGMENTS);
            for (uint64_t s = 0; s < segments; s++)
                p.offsets[t][s + 1] = p.offsets[t][s] + (int64_t)some(s % 9 ? 4 : 200) - 1;
            *task = dense(1, (uint64_t)p.offsets[t][segments], task->columns);
            task->segments = segments;
            task->offsets = p.offsets[t];
        }
        play_launch(&p, (uint32_t)some(trial % 3 ? 12 : 900) - 1);
    }
}

static void test_most_runs(void) {
    const uint32_t runs[] = {2, 9, 64, 65, 4097, SR_MOST_RUNS};
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++) {
        for (uint64_t rows = 1; rows <= 3; rows += 2) {
            play p = {.launch.task_count = 1, .tasks = {dense(rows, 150001, 1)}, .fan_in = SR_LEAST_FAN_IN};
            play_launch(&p, runs[i]);
            CHECK(p.launch.runs == runs[i]);
        }
    }
}

static void test_slabs(void) {
    for (int trial = 0; trial < 1000; trial++) {
        sr_shape shape = {.rank = random_between(1, 5)};
        uint64_t total = 1, elements = 0, opened = 0, closed = 0, most_elements = some(600), most_cells = some(100);
        for (int axis = 0; axis < shape.rank; axis++)
            total *= shape.length[axis] = some(8);
        sr_geometry geometry = sr_geometry_of(&shape, (uint32_t)(random_bits() % (1U << shape.rank)), trial % 2, false);
        sr_cutter cutter = sr_cutter_of(&geometry, most_elements, most_cells);
        sr_slab slab;
        do {
            sr_dim dims[SR_MOST_AXES];
            play p = {.launch.task_count = 1, .tasks = {{.dims = dims}}, .fan_in = SR_LEAST_FAN_IN};
            slab = sr_cutter_slab(&cutter);
            sr_task_shape(p.tasks, &geometry, cutter.axis, slab.count, dims);
            CHECK(elements_of(p.tasks) <= most_elements && cells_of(p.tasks) <= most_cells);
            play_launch(&p, (uint32_t)some(9));
            elements += elements_of(p.tasks);
            opened += slab.opens * cells_of(p.tasks);
            closed += slab.closes * cells_of(p.tasks);
        } while (sr_cutter_advance(&cutter, slab.count));
        CHECK(elements == total && opened == closed && closed == sr_geometry_cells(&geometry, 0));
    }
}

const unit_case unit_cases[] = {
    {"launches", test_launches}, {"most-runs", test_most_runs}, {"slabs", test_slabs}, {NULL, NULL}};
