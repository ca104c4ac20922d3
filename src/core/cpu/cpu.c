#include "core/cpu/cpu.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/system.h"
#include "base/thread_pool.h"
#include "base/tuning.h"
#include "core/cpu/chores.h"
#include "core/cpu/kernels.h"

enum { HUGE_PAGE = 2 << 20 };

typedef struct {
    sr_backend backend;
    sr_cpu_run *run, *run_full;
    sr_cpu_scatter *scatter;
    sr_launch launch; /* in progress */
    sr_loop loop;
    uint64_t first_start, last_end; /* of its runs */
    uint64_t busy;                  /* nanoseconds of this submission */
} cpu;

static sr_occupancy occupancy(sr_backend *self, const sr_launch *launch) {
    (void)launch;
    uint64_t threads = sr_thread_count(self->threads);
    uint32_t runs = threads > 1 ? (uint32_t)sr_min(threads * SR_RUNS_A_THREAD, SR_MOST_RUNS) : 1;
    return (sr_occupancy){runs, SR_CPU_RUN_BYTES, SR_CPU_BOX_WIDTH, .threads = SR_CPU_BOX_WIDTH};
}

static void *allocate(sr_backend *self, size_t size, sr_error *error) {
    (void)self;
    void *memory;
    bool large = size >= (size_t)8 * HUGE_PAGE;
    if (posix_memalign(&memory, large ? HUGE_PAGE : 256, size) != 0) {
        sr_out_of_memory(error, size);
        return NULL;
    }
    if (large)
        sr_use_huge_pages(memory, size);
    return memory;
}

static void release(sr_backend *self, void *memory) {
    (void)self;
    free(memory);
}

static void *stage(sr_backend *self, void *to, size_t *size, sr_error *error) {
    (void)self, (void)size, (void)error;
    return to;
}

static bool send(sr_backend *self, void *to, size_t size, sr_error *error) {
    (void)self, (void)to, (void)size, (void)error;
    return true;
}

static bool fetch(sr_backend *self, void *to, const void *from, size_t size, sr_error *error) {
    (void)error;
    sr_copy_on(self->threads, to, from, size);
    return true;
}

static bool zero(sr_backend *self, void *memory, size_t size, sr_error *error) {
    (void)self, (void)error;
    memset(memory, 0, size);
    return true;
}

/* A prefetch from a page that is not mapped yet walks the page tables in vain, which made sums of a cached file four
 * times as slow on a virtual EPYC. So each run first reads a byte of each stretch that Linux maps at one fault. */
static void touch_share(const char *array, uint64_t bytes, uint64_t run, uint64_t runs) {
    enum { FAULT_BYTES = 64 << 10 };
    const uint64_t stretches = array ? bytes / FAULT_BYTES : 0;
    for (uint64_t at = stretches * run / runs; at < stretches * (run + 1) / runs; at++)
        (void)*(const volatile char *)(array + at * FAULT_BYTES);
}

static void touch_input(const sr_launch *launch, uint64_t run) {
    const sr_spec *spec = &launch->spec;
    if (spec->accumulators == SR_ACC_COUNT)
        return;
    for (const sr_task *task = launch->tasks; task < launch->tasks + launch->task_count; task++) {
        touch_share(task->x, sr_task_elements(task) * sr_dtype_size(spec->dtype), run, launch->runs);
        if (launch->pairing == SR_PAIR_SAME)
            touch_share(task->y, sr_task_elements(task) * sr_dtype_size(spec->y_dtype), run, launch->runs);
    }
}

static void take_run(void *context, uint64_t run) {
    cpu *self = context;
    if (run == 0)
        self->first_start = sr_nanoseconds();
    touch_input(&self->launch, run);
    (sr_needs_full_cell(&self->launch.spec) ? self->run_full : self->run)(&self->launch, (uint32_t)run);
    uint64_t now = sr_nanoseconds(), last = __atomic_load_n(&self->last_end, __ATOMIC_RELAXED);
    while (last < now &&
           !__atomic_compare_exchange_n(&self->last_end, &last, now, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        ;
}

static void finish_launch(cpu *self) {
    sr_loop_wait(&self->loop);
    self->busy += self->last_end - self->first_start;
    self->first_start = self->last_end = 0;
}

typedef struct {
    const cpu *backend;
    const sr_step *steps;
    uint32_t parts; /* of each */
} scattering;

static void scatter_step(void *context, uint64_t number) {
    const scattering *all = context;
    sr_cpu_scatter_groups(all->steps[number].binning, all->backend->scatter, all->parts, all->backend->backend.threads);
}

/* Neighbouring steps that add to groups have different cells, so they run side by side, which saves most merging. */
static size_t count_together(const sr_step *step, const sr_step *end) {
    size_t count = 1;
    while (step->kind == SR_STEP_ADD_TO_GROUPS && step + count < end && step[count].kind == step->kind)
        count++;
    return count;
}

/* These steps have ended when they return. */
static void run_at_once(cpu *self, const sr_step *step, size_t count) {
    sr_thread_pool *threads = self->backend.threads;
    uint64_t start = sr_nanoseconds();
    if (step->kind == SR_STEP_MASK)
        sr_cpu_mask(step->masking, threads);
    else if (step->kind == SR_STEP_FIND_STREAKS)
        sr_cpu_find_streaks(step->search, threads);
    else if (step->kind == SR_STEP_SORT_GROUPS)
        sr_cpu_sort_groups(step->sort, threads);
    else if (step->kind == SR_STEP_ADD_TO_GROUPS)
        sr_run_loop(threads, count, scatter_step,
                    &(scattering){self, step, (uint32_t)sr_divide_up(sr_thread_count(threads), count)});
    else if (step->kind == SR_STEP_CHORE)
        sr_cpu_do_chore(step->chore, threads);
    else
        step->select->on_host(step->select->argument, threads);
    self->busy += sr_nanoseconds() - start;
}

/* A launch too small to be worth waking a thread runs at once. */
static void reduce(cpu *self, const sr_step *step) {
    self->launch = *step->launch;
    if (self->launch.runs == 1) {
        take_run(self, 0);
        return;
    }
    self->loop = (sr_loop){take_run, self, .count = self->launch.runs};
    sr_thread_pool_start(self->backend.threads, &self->loop);
}

/* The last step may still be running when it returns. */
static bool execute(sr_backend *backend, const sr_step *steps, size_t count, sr_error *error) {
    (void)error;
    for (size_t i = 0, together; i < count; i += together) {
        together = count_together(steps + i, steps + count);
        finish_launch((cpu *)backend);
        if (steps[i].kind == SR_STEP_REDUCE)
            reduce((cpu *)backend, steps + i);
        else
            run_at_once((cpu *)backend, steps + i, together);
    }
    return true;
}

static bool wait_for_steps(sr_backend *backend, double *seconds, sr_error *error) {
    (void)error;
    cpu *self = (cpu *)backend;
    finish_launch(self);
    *seconds = (double)self->busy * 1e-9;
    self->busy = 0;
    return true;
}

static void close_cpu(sr_backend *backend) {
    finish_launch((cpu *)backend);
    free(backend);
}

static bool choose_instructions(cpu *self, const char *most, sr_error *error) {
    const struct {
        const char *name;
        sr_cpu_run *run, *run_full;
        sr_cpu_scatter *scatter;
        bool present;
    } sets[] = {
#if SR_HAVE_AVX
        {"avx512", sr_run_avx512, sr_run_avx512_full, sr_scatter_avx2,
         __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
             __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")},
        {"avx2", sr_run_avx2, sr_run_avx2_full, sr_scatter_avx2,
         __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")},
#else
        {"avx512", NULL, NULL, NULL, false},
        {"avx2", NULL, NULL, NULL, false},
#endif
        {"portable", sr_run_portable, sr_run_portable_full, sr_scatter_portable, true}
    };
    unsigned threads = sr_thread_count(self->backend.threads);
    bool allowed = !most || !*most;
    for (size_t i = 0; i < sizeof sets / sizeof *sets; i++) {
        allowed = allowed || strcmp(most, sets[i].name) == 0;
        if (allowed && sets[i].present) {
            self->run = sets[i].run;
            self->run_full = sets[i].run_full;
            self->scatter = sets[i].scatter;
            snprintf(self->backend.name, sizeof self->backend.name, "CPU, %u thread%s, %s", threads,
                     threads == 1 ? "" : "s", sets[i].name);
            return true;
        }
    }
    return SR_FAIL(error, "'%s' is not avx512, avx2 or portable", most);
}

sr_backend *sr_cpu_open(sr_thread_pool *threads, const char *instructions, sr_error *error) {
    cpu *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->backend = (sr_backend){.memory = UINT64_MAX,
                                 .threads = threads,
                                 .occupancy = occupancy,
                                 .allocate = allocate,
                                 .release = release,
                                 .stage = stage,
                                 .send = send,
                                 .fetch = fetch,
                                 .copy = fetch,
                                 .zero = zero,
                                 .execute = execute,
                                 .wait = wait_for_steps,
                                 .close = close_cpu};
    if (choose_instructions(self, instructions, error))
        return &self->backend;
    free(self);
    return NULL;
}
