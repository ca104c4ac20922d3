/* Text keys. Each distinct text gets a number, and arrays of keys hold those numbers. */
#ifndef SR_BASE_STRING_TABLE_H
#define SR_BASE_STRING_TABLE_H

#include "base/vector.h"

enum { SR_MOST_PARTS = 16 };

#define SR_FIRST_OVERFLOWED ((uint32_t)1 << 31)

/* Where a full table puts its new texts, if it must not fail. Each gets a new number from SR_FIRST_OVERFLOWED on, so
 * equal texts may then have different numbers. */
typedef struct sr_string_overflow {
    bool (*add)(struct sr_string_overflow *self, const char *text, size_t length, uint32_t *number, sr_error *error);
    uint64_t room; /* the bytes at which the table is full */
    /* As in the table, but set only after the last text is added. */
    const char *text;
    const size_t *ends;
} sr_string_overflow;

/* Starts zeroed. */
typedef struct {
    sr_bytes text;
    SR_VECTOR(size_t) ends; /* of each string, in `text` */
    uint64_t *table;        /* open addressing: a hash in the high half, and a number plus one in the low */
    size_t table_size;
    uint32_t count;
    uint64_t most_bytes;          /* if set, what --memory allows */
    sr_string_overflow *overflow; /* or NULL */
    /* Empty, or each string is a tuple of keys, with a letter here for each part: t for text, and i or u for an integer
     * in decimal, of a signed or an unsigned dtype. A part is its length in decimal, a colon, and its bytes. */
    char parts[SR_MOST_PARTS + 1];
    uint32_t null_number; /* see sr_string_table_null; 0 until then */
    bool empty_is_null;   /* as a key, the empty text then leaves the others to sort as numbers */
} sr_string_table;

/* Gives the next part of a tuple that ends at `end`, and moves *tuple past it. Damage gives a short part. */
static inline const char *sr_tuple_next(const char **tuple, const char *end, size_t *length) {
    const char *next = *tuple;
    size_t stated = 0;
    for (; next < end && *next != ':'; next++)
        stated = 10 * stated + (size_t)(*next - '0');
    next += next < end;
    *length = stated < (size_t)(end - next) ? stated : (size_t)(end - next);
    *tuple = next + *length;
    return next;
}

/* The number of a text, which is new if the text is. Numbers count from 0. */
bool sr_string_table_intern(sr_string_table *strings, const char *text, size_t length, uint32_t *number,
                            sr_error *error);
/* Makes room among its entries for so many more texts. The pool may be NULL. */
struct sr_thread_pool;
bool sr_string_table_reserve(sr_string_table *strings, size_t more, struct sr_thread_pool *threads, sr_error *error);
/* The number of a second empty text, which stands for a null, and which no look-up finds. */
bool sr_string_table_null(sr_string_table *strings, uint32_t *number, sr_error *error);
/* Not terminated, and good until the next string is added. */
const char *sr_string_at(const sr_string_table *strings, uint64_t number, size_t *length);
void sr_string_table_free(sr_string_table *strings);

/* Says that these strings are about to be read, so that their waits for memory overlap. */
void sr_strings_prefetch(const sr_string_table *strings, const uint32_t *numbers, size_t count);

/* One of many texts that are looked up together, so that their waits for memory overlap. */
typedef struct {
    const char *text;
    uint32_t length, hash;
    void *number; /* where its uint32_t goes, aligned or not */
} sr_string_query;

/* Numbers those that the table has, and moves the others to the front, with their hashes. Gives how many those are.
 * Several threads may do this at once, while none adds a string. */
size_t sr_string_table_find_all(const sr_string_table *strings, sr_string_query *queries, size_t count);
/* Numbers those others. */
bool sr_string_table_intern_all(sr_string_table *strings, const sr_string_query *queries, size_t count,
                                sr_error *error);

#endif
