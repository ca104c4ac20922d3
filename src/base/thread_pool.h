/* A pool of threads. Any number of loops may be on one at once, from any threads and from inside each other. Wherever a
 * pool is asked for, NULL stands for the calling thread alone. */
#ifndef SR_BASE_THREAD_POOL_H
#define SR_BASE_THREAD_POOL_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef void sr_loop_body(void *context, uint64_t index);
typedef struct sr_thread_pool sr_thread_pool;

/* A loop in progress. Zeroed, it counts as done. */
typedef struct sr_loop {
    sr_loop_body *body;
    void *context;
    uint64_t count;
    /* Work ahead of need, which gives way to every other loop. Its turns must be short and wait for nothing, since a
     * thread that waits for one such loop takes turns of the others meanwhile. */
    bool is_background;

    sr_thread_pool *pool;
    uint64_t started, done;
    struct sr_loop *next;
} sr_loop;

/* Starts as SR_THREAD_POOL(count). The count includes the thread that waits, and others are made only once there is
 * work for them. */
struct sr_thread_pool {
    unsigned allowed;
    pthread_mutex_t lock;
    pthread_cond_t work_came, work_ended;
    sr_loop *queue; /* loops with turns not yet started, oldest first, but those in the background last */
    unsigned made, busy;
    bool is_ending;
};
#define SR_THREAD_POOL(count)                                                                                          \
    { count, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .work_ended = PTHREAD_COND_INITIALIZER }

static inline unsigned sr_thread_count(const sr_thread_pool *pool) {
    return pool ? pool->allowed : 1;
}

/* Returns once its threads have left it. No loop may be on it. */
void sr_thread_pool_end(sr_thread_pool *pool);

/* Starts body(context, i) for each i below `count`, in rising order. The caller sets the loop's first four fields, and
 * keeps it in place until it has been waited for. */
void sr_thread_pool_start(sr_thread_pool *pool, sr_loop *loop);
/* Joins in, and returns when all are done. With one thread, this is where the whole loop runs. */
void sr_loop_wait(sr_loop *loop);
/* Meanwhile it takes turns of any other loop, so the caller must hold nothing that those wait for. */
void sr_loop_wait_helping(sr_loop *loop);
/* Starts a loop and waits for it. */
void sr_run_loop(sr_thread_pool *pool, uint64_t count, sr_loop_body *body, void *context);

/* memcpy, on several threads if it is large. */
void sr_copy_on(sr_thread_pool *pool, void *to, const void *from, size_t size);

#endif
