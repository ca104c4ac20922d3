/* A growing array of one type. It starts zeroed, and its items move as it grows. */
#ifndef SR_BASE_VECTOR_H
#define SR_BASE_VECTOR_H

#include <string.h>

#include "base/memory.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `at` */
#define SR_VECTOR(type)                                                                                                \
    struct {                                                                                                           \
        type *at;                                                                                                      \
        size_t count, capacity;                                                                                        \
    }

/* For the macros below: `at` is the address of a vector's pointer. */
bool sr_reserve_items(void *at, size_t *capacity, size_t count, size_t item_size, sr_error *error);

/* Each takes the address of a vector, and evaluates it more than once. */
#define SR_ITEM_SIZE(v) sizeof(__typeof__(*(v)->at))
#define SR_BYTES_OF(v) ((v)->count * SR_ITEM_SIZE(v))
/* Afterwards `at` is not NULL. */
#define SR_RESERVE(v, items, error) sr_reserve_items(&(v)->at, &(v)->capacity, items, SR_ITEM_SIZE(v), error)
#define SR_PUSH(v, item, error) (SR_RESERVE(v, (v)->count + 1, error) && ((v)->at[(v)->count] = (item), ++(v)->count))
/* Makes it `more` items longer and gives the first of them, or NULL. They are not zeroed. */
#define SR_EXTEND(v, more, error)                                                                                      \
    (SR_RESERVE(v, (v)->count + (more), error) ? (v)->at + ((v)->count += (more)) - (more) : NULL)
#define SR_FREE(v) (free((v)->at), memset(v, 0, sizeof *(v)))

typedef SR_VECTOR(uint64_t) sr_words;
typedef SR_VECTOR(int64_t) sr_integers;

#endif
