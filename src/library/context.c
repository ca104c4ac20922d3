#include "library/context.h"

#include <unistd.h>

#include "base/memory.h"
#include "core/cpu/cpu.h"
#include "core/cuda/gpu.h"
#include "library/call.h"

enum { MOST_THREADS = 4096 };

/* The child of a fork has none of the threads, and may find the locks held. So it leaves all this, and starts anew. */
typedef struct {
    pid_t owner;
    sr_thread_pool threads;
    sr_cards cards;
} resources;

struct sr_context {
    unsigned threads;
    resources *current;
};

static resources *resources_of(sr_context *context, sr_error *error) {
    resources *known = __atomic_load_n(&context->current, __ATOMIC_ACQUIRE);
    pid_t self = getpid();
    if (known && known->owner == self)
        return known;
    resources *made = sr_new(1, sizeof *made, error);
    if (!made)
        return NULL;
    *made = (resources){self, SR_THREAD_POOL(context->threads), {PTHREAD_MUTEX_INITIALIZER, NULL}};
    if (__atomic_compare_exchange_n(&context->current, &known, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return made;
    free(made);
    return known;
}

sr_backend *sr_context_backend(sr_context *context, int card, const sr_queue *queue, sr_error *error) {
    if (!context || (card != SR_ON_HOST && !queue)) {
        sr_error_set(error, SR_BAD_INPUT, context ? "tensors on a card need a queue" : "the context is NULL");
        return NULL;
    }
    resources *own = resources_of(context, error);
    if (!own)
        return NULL;
    return card == SR_ON_HOST ? sr_cpu_open(&own->threads, NULL, error)
                              : sr_gpu_attach(&own->cards, (unsigned)card, queue->stream, error);
}

static bool make_context(int threads, sr_context **context, sr_error *error) {
    if (!context)
        return SR_FAIL(error, "the place for the context is NULL");
    *context = NULL;
    if (threads < 0 || threads > MOST_THREADS)
        return SR_FAIL(error, "threads: %d is not from 0 to %d", threads, MOST_THREADS);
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
    if (own && own->owner == getpid()) {
        sr_thread_pool_end(&own->threads);
        sr_cards_free(&own->cards);
    }
    free(own);
    free(context);
}
