#include "base/thread_pool.h"

#include <signal.h>
#include <string.h>

#include "base/common.h"
#include "base/tuning.h"

/* A run keeps just over a MiB of cells on the stack, and ThreadSanitizer puts about one MiB of its own there. The
 * default size would count twice this against RLIMIT_DATA. */
enum { STACK_BYTES = 4 << 20 };

/* The lock is held, but for the time of the body. */
static void take_turn(sr_thread_pool *pool, sr_loop *loop) {
    uint64_t index = loop->started++;
    if (loop->started == loop->count) {
        sr_loop **link = &pool->queue;
        while (*link != loop)
            link = &(*link)->next;
        *link = loop->next;
    }
    pthread_mutex_unlock(&pool->lock);
    loop->body(loop->context, index);
    pthread_mutex_lock(&pool->lock);
    if (++loop->done == loop->count)
        pthread_cond_broadcast(&pool->work_ended);
}

static void *work(void *context) {
    sr_thread_pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_ending) {
        if (!pool->queue) {
            pthread_cond_wait(&pool->work_came, &pool->lock);
            continue;
        }
        pool->busy++;
        take_turn(pool, pool->queue);
        pool->busy--;
    }
    pool->made--;
    pthread_cond_broadcast(&pool->work_ended);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

void sr_thread_pool_end(sr_thread_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->is_ending = true;
    pthread_cond_broadcast(&pool->work_came);
    while (pool->made)
        pthread_cond_wait(&pool->work_ended, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

/* A thread that cannot be made is no error: the others do its share. Signals from outside go to the main thread. */
static void make_threads(sr_thread_pool *pool, uint64_t wanted) {
    pthread_attr_t attributes;
    sigset_t blocked, old;
    if (pool->made >= wanted || pthread_attr_init(&attributes) != 0)
        return;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &blocked, &old);
    for (pthread_t thread; pool->made < wanted && pthread_create(&thread, &attributes, work, pool) == 0;)
        pool->made++;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    pthread_attr_destroy(&attributes);
}

void sr_thread_pool_start(sr_thread_pool *pool, sr_loop *loop) {
    loop->pool = pool;
    loop->started = loop->done = 0;
    if (loop->count == 0 || !pool)
        return;
    pthread_mutex_lock(&pool->lock);
    sr_loop **link = &pool->queue;
    while (*link && (loop->is_background || !(*link)->is_background))
        link = &(*link)->next;
    loop->next = *link;
    *link = loop;
    uint64_t wanted = pool->busy;
    for (const sr_loop *queued = pool->queue; queued; queued = queued->next)
        wanted += queued->count - queued->started;
    make_threads(pool, sr_min(pool->allowed - 1, wanted));
    pthread_cond_broadcast(&pool->work_came);
    pthread_mutex_unlock(&pool->lock);
}

/* A turn of any other loop could be long, or could itself wait for the caller. */
static sr_loop *other_work(const sr_loop *loop, bool takes_any) {
    sr_loop *other = loop->pool->queue;
    while (other && !takes_any && !(loop->is_background && other->is_background))
        other = other->next;
    return other;
}

static void wait_for(sr_loop *loop, bool takes_any) {
    sr_thread_pool *pool = loop->pool;
    if (!pool) {
        for (; loop->done < loop->count; loop->done++)
            loop->body(loop->context, loop->done);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    while (loop->done < loop->count) {
        sr_loop *next = loop->started < loop->count ? loop : other_work(loop, takes_any);
        if (next)
            take_turn(pool, next);
        else
            pthread_cond_wait(&pool->work_ended, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
}

void sr_loop_wait(sr_loop *loop) {
    wait_for(loop, false);
}

void sr_loop_wait_helping(sr_loop *loop) {
    wait_for(loop, true);
}

void sr_run_loop(sr_thread_pool *pool, uint64_t count, sr_loop_body *body, void *context) {
    sr_loop loop = {body, context, .count = count};
    sr_thread_pool_start(count > 1 ? pool : NULL, &loop);
    sr_loop_wait(&loop);
}

typedef struct {
    char *to;
    const char *from;
    size_t size;
} copy;

static void copy_piece(void *context, uint64_t index) {
    const copy *whole = context;
    size_t start = index * SR_COPY_PIECE;
    memcpy(whole->to + start, whole->from + start, sr_min(SR_COPY_PIECE, whole->size - start));
}

void sr_copy_on(sr_thread_pool *pool, void *to, const void *from, size_t size) {
    copy whole = {to, from, size};
    sr_run_loop(pool, sr_divide_up(size, SR_COPY_PIECE), copy_piece, &whole);
}
