/* The process's one pool of threads. Any number of loops may be on it at once, also from inside another. */
#ifndef SR_BASE_THREAD_POOL_H
#define SR_BASE_THREAD_POOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef void sr_loop_body(void *context, uint64_t index);

/* A loop in progress. Zeroed, it counts as done. */
typedef struct sr_loop {
    sr_loop_body *body;
    void *context;
    uint64_t count, started, done;
    bool is_background;
    struct sr_loop *next;
} sr_loop;

/* The count includes the thread that waits. Threads are made only once there is work for them. */
void sr_set_threads(unsigned count);
unsigned sr_threads(void);

/* Starts body(context, i) for each i below `count`, in rising order. `loop` must stay in place until waited for. */
void sr_loop_start(sr_loop *loop, uint64_t count, sr_loop_body *body, void *context);
/* The same for work ahead of need, which gives way to every other loop. Its turns are short and wait for nothing, so a
 * thread that waits for one such loop takes turns of the others meanwhile. */
void sr_loop_start_background(sr_loop *loop, uint64_t count, sr_loop_body *body, void *context);
/* Joins in, and returns when all are done. With one thread, this is where the whole loop runs. */
void sr_loop_wait(sr_loop *loop);
/* Meanwhile it takes turns of any other loop, so the caller must hold nothing that those wait for. */
void sr_loop_wait_helping(sr_loop *loop);
void sr_parallel(uint64_t count, sr_loop_body *body, void *context);

/* memcpy, on several threads if it is large. */
void sr_parallel_copy(void *to, const void *from, size_t size);

#endif
