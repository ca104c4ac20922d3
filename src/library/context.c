#include "library/context.h"

#include "base/memory.h"
#include "core/cpu/cpu.h"
#include "core/cuda/gpu.h"
#include "core/reduce/work.h"
#include "library/call.h"

enum { MOST_THREADS = 4096 };

/* The child of a fork has none of the threads, and may find the locks held. So it leaves all this, and starts anew. */
typedef struct sr_resources {
    unsigned forks; /* when they were made */
    sr_thread_pool threads;
    sr_cards cards;
    sr_kit *spare;
} resources;

struct sr_context {
    unsigned threads;
    resources *current;
};

/* That led to this process. getpid would tell as much, but in a sandbox it takes as long as a small call. */
static unsigned forks;

static void count_fork(void) {
    forks++;
}

static bool watches_forks;

static void watch_forks(void) {
    watches_forks = pthread_atfork(NULL, NULL, count_fork) == 0;
}

static resources *resources_of(sr_context *context, sr_error *error) {
    resources *known = __atomic_load_n(&context->current, __ATOMIC_ACQUIRE);
    if (known && known->forks == forks)
        return known;
    resources *made = sr_new(1, sizeof *made, error);
    if (!made)
        return NULL;
    *made = (resources){forks, SR_THREAD_POOL(context->threads), {PTHREAD_MUTEX_INITIALIZER, NULL}, NULL};
    if (__atomic_compare_exchange_n(&context->current, &known, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return made;
    free(made);
    return known;
}

static void free_kit(sr_kit *kit) {
    if (kit && kit->host)
        kit->host->close(kit->host);
    if (kit)
        sr_work_plan_free(&kit->plan);
    free(kit);
}

sr_kit *sr_borrow_kit(sr_context *context, int card, const sr_queue *queue, sr_error *error) {
    if (!context || (card != SR_ON_HOST && !queue)) {
        sr_error_set(error, SR_BAD_INPUT, context ? "tensors on a card need a queue" : "the context is NULL");
        return NULL;
    }
    resources *own = resources_of(context, error);
    sr_kit *kit = own ? __atomic_exchange_n(&own->spare, NULL, __ATOMIC_ACQ_REL) : NULL;
    if (!kit && !(own && (kit = sr_new(1, sizeof *kit, error))))
        return NULL;
    kit->home = own;
    if (card == SR_ON_HOST && !kit->host)
        kit->host = sr_cpu_open(&own->threads, NULL, error);
    kit->backend = card == SR_ON_HOST ? kit->host : sr_gpu_attach(&own->cards, (unsigned)card, queue->stream, error);
    if (kit->backend)
        return kit;
    free_kit(kit);
    return NULL;
}

void sr_return_kit(sr_kit *kit) {
    if (kit->backend != kit->host)
        kit->backend->close(kit->backend);
    free_kit(__atomic_exchange_n(&kit->home->spare, kit, __ATOMIC_ACQ_REL));
}

static bool make_context(int threads, sr_context **context, sr_error *error) {
    if (!context)
        return SR_FAIL(error, "the place for the context is NULL");
    *context = NULL;
    if (threads < 0 || threads > MOST_THREADS)
        return SR_FAIL(error, "threads: %d is not from 0 to %d", threads, MOST_THREADS);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    if (!watches_forks) {
        sr_out_of_memory(error, sizeof **context);
        return false;
    }
    if (!(*context = sr_new(1, sizeof **context, error)))
        return false;
    (*context)->threads = threads ? (unsigned)threads : sr_usable_threads();
    return true;
}

sr_code sr_context_new(int threads, sr_context **context) {
    sr_call call;
    sr_call_begin(&call);
    return sr_call_end(&call, make_context(threads, context, &call.error));
}

void sr_context_free(sr_context *context) {
    resources *own = context ? context->current : NULL;
    if (own && own->forks == forks) {
        free_kit(own->spare);
        sr_thread_pool_end(&own->threads);
        sr_cards_free(&own->cards);
    }
    free(own);
    free(context);
}
