#include "base/thread_pool.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "base/common.h"
#include "base/tuning.h"

/* A run keeps just over a MiB of cells on the stack, and ThreadSanitizer puts about one MiB of its own there. The
 * default size would count twice this against RLIMIT_DATA. */
enum { STACK_BYTES = 4 << 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_came = PTHREAD_COND_INITIALIZER, work_ended = PTHREAD_COND_INITIALIZER;
static sr_loop *queue; /* loops with turns not yet started, oldest first, but those in the background last */
static unsigned allowed = 1, made, busy;

void sr_set_threads(unsigned count) {
    allowed = count ? count : 1;
}

unsigned sr_threads(void) {
    return allowed;
}

/* The lock is held, but for the time of the body. */
static void take_turn(sr_loop *loop) {
    uint64_t index = loop->started++;
    if (loop->started == loop->count) {
        sr_loop **link = &queue;
        while (*link != loop)
            link = &(*link)->next;
        *link = loop->next;
    }
    pthread_mutex_unlock(&lock);
    loop->body(loop->context, index);
    pthread_mutex_lock(&lock);
    if (++loop->done == loop->count)
        pthread_cond_broadcast(&work_ended);
}

static void *work(void *unused) {
    pthread_mutex_lock(&lock);
    for (;;) {
        while (!queue)
            pthread_cond_wait(&work_came, &lock);
        busy++;
        take_turn(queue);
        busy--;
    }
    return unused;
}

/* A thread that cannot be made is no error: the others do its share. Signals from outside go to the main thread. */
static void make_threads(uint64_t wanted) {
    pthread_attr_t attributes;
    sigset_t blocked, old;
    if (made >= wanted || pthread_attr_init(&attributes) != 0)
        return;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &blocked, &old);
    for (pthread_t thread; made < wanted && pthread_create(&thread, &attributes, work, NULL) == 0;)
        made++;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    pthread_attr_destroy(&attributes);
}

static void enqueue(sr_loop *loop) {
    if (loop->count == 0)
        return;
    pthread_mutex_lock(&lock);
    sr_loop **link = &queue;
    while (*link && (loop->is_background || !(*link)->is_background))
        link = &(*link)->next;
    loop->next = *link;
    *link = loop;
    uint64_t wanted = busy;
    for (const sr_loop *queued = queue; queued; queued = queued->next)
        wanted += queued->count - queued->started;
    make_threads(sr_min(allowed - 1, wanted));
    pthread_cond_broadcast(&work_came);
    pthread_mutex_unlock(&lock);
}

void sr_loop_start(sr_loop *loop, uint64_t count, sr_loop_body *body, void *context) {
    *loop = (sr_loop){.body = body, .context = context, .count = count};
    enqueue(loop);
}

void sr_loop_start_background(sr_loop *loop, uint64_t count, sr_loop_body *body, void *context) {
    *loop = (sr_loop){.body = body, .context = context, .count = count, .is_background = true};
    enqueue(loop);
}

/* A turn of any other loop could be long, or could itself wait for the caller. */
static sr_loop *other_work(const sr_loop *loop, bool takes_any) {
    sr_loop *other = queue;
    while (other && !takes_any && !(loop->is_background && other->is_background))
        other = other->next;
    return other;
}

static void wait_for(sr_loop *loop, bool takes_any) {
    pthread_mutex_lock(&lock);
    while (loop->done < loop->count) {
        sr_loop *next = loop->started < loop->count ? loop : other_work(loop, takes_any);
        if (next)
            take_turn(next);
        else
            pthread_cond_wait(&work_ended, &lock);
    }
    pthread_mutex_unlock(&lock);
}

void sr_loop_wait(sr_loop *loop) {
    wait_for(loop, false);
}

void sr_loop_wait_helping(sr_loop *loop) {
    wait_for(loop, true);
}

void sr_parallel(uint64_t count, sr_loop_body *body, void *context) {
    if (count == 1) {
        body(context, 0);
        return;
    }
    sr_loop loop;
    sr_loop_start(&loop, count, body, context);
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

void sr_parallel_copy(void *to, const void *from, size_t size) {
    copy whole = {to, from, size};
    sr_parallel(sr_divide_up(size, SR_COPY_PIECE), copy_piece, &whole);
}
