/* The one pool of threads that a command reads, reduces and writes on. */
#ifndef SR_DATA_IO_THREADS_H
#define SR_DATA_IO_THREADS_H

#include "base/thread_pool.h"

extern sr_thread_pool sr_command_threads;

/* Comes before any loop. */
static inline void sr_set_threads(unsigned count) {
    sr_command_threads.allowed = count ? count : 1;
}

static inline unsigned sr_threads(void) {
    return sr_thread_count(&sr_command_threads);
}

static inline void sr_loop_start(sr_loop *loop, uint64_t count, sr_loop_body *body, void *context) {
    *loop = (sr_loop){body, context, .count = count};
    sr_thread_pool_start(&sr_command_threads, loop);
}

static inline void sr_loop_start_background(sr_loop *loop, uint64_t count, sr_loop_body *body, void *context) {
    *loop = (sr_loop){body, context, count, .is_background = true};
    sr_thread_pool_start(&sr_command_threads, loop);
}

static inline void sr_parallel(uint64_t count, sr_loop_body *body, void *context) {
    sr_run_loop(&sr_command_threads, count, body, context);
}

static inline void sr_parallel_copy(void *to, const void *from, size_t size) {
    sr_copy_on(&sr_command_threads, to, from, size);
}

#endif
