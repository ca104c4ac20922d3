/* Python's pickle, protocols 1 to 5, parsed into a graph of values. Nothing is imported or called: a call is only
 * recorded, with its arguments. */
#ifndef SR_DATA_FORMATS_MODEL_PICKLE_H
#define SR_DATA_FORMATS_MODEL_PICKLE_H

#include "base/vector.h"

enum { SR_MOST_PICKLE_BYTES = 1 << 30, SR_MOST_PICKLE_STEPS = 1 << 26 };

typedef enum {
    SR_PY_OTHER,
    SR_PY_NONE,
    SR_PY_BOOL,
    SR_PY_INTEGER,
    SR_PY_FLOAT,
    SR_PY_TEXT,
    SR_PY_BYTES,
    SR_PY_LONG, /* an integer past 64 bits, as its bytes */
    /* The rest have items. */
    SR_PY_TUPLE,
    SR_PY_LIST,
    SR_PY_DICT, /* keys and values in turn */
    SR_PY_SET,
    SR_PY_GLOBAL,     /* the texts of its module and name */
    SR_PY_PERSISTENT, /* its id */
    SR_PY_OBJECT,     /* none: once it is given some, it is a list, dict or set that has `parts` */
} sr_py_kind;

/* The number of a value. That of 0 is SR_PY_OTHER, and stands for none too. */
typedef uint32_t sr_py_id;

typedef struct {
    uint8_t kind, marks; /* the marks are the caller's */
    uint32_t count;      /* of items or bytes */
    union {
        int64_t integer;
        double real;
        const char *text; /* in the pickle's own bytes */
        struct {
            uint32_t first, last; /* links */
            sr_py_id parts;       /* if a call made it: a tuple of what was called, its arguments, and any state */
        };
    };
} sr_py_value;

typedef struct {
    sr_py_id item;
    uint32_t next; /* 0 after the last */
} sr_py_link;

/* Starts zeroed. */
typedef struct {
    SR_VECTOR(sr_py_value) values;
    SR_VECTOR(sr_py_link) links;
    sr_py_id root;
} sr_pickle;

/* The bytes must outlive it. `memory` is what --memory allows. Messages lack the file's name. */
bool sr_pickle_parse(sr_pickle *pickle, const uint8_t *bytes, size_t size, uint64_t memory, sr_error *error);
void sr_pickle_free(sr_pickle *pickle);

static inline sr_py_value *sr_py(const sr_pickle *pickle, sr_py_id id) {
    return &pickle->values.at[id];
}

/* The link to its first item, or 0. */
static inline uint32_t sr_py_first(const sr_pickle *pickle, sr_py_id id) {
    return sr_py(pickle, id)->kind >= SR_PY_TUPLE ? sr_py(pickle, id)->first : 0;
}

static inline sr_py_id sr_py_parts(const sr_pickle *pickle, sr_py_id id) {
    return sr_py(pickle, id)->kind >= SR_PY_TUPLE ? sr_py(pickle, id)->parts : 0;
}

/* 0 if there is none. It takes `index` steps. */
sr_py_id sr_py_item(const sr_pickle *pickle, sr_py_id id, uint32_t index);
/* Argument `index` of the call that made a value, or 0. */
sr_py_id sr_py_argument(const sr_pickle *pickle, sr_py_id call, uint32_t index);
/* False unless it is an integer that is not negative. */
bool sr_py_count(const sr_pickle *pickle, sr_py_id id, uint64_t *count);
/* Whether it is this text. A last * stands for any ending. */
bool sr_py_is_text(const sr_pickle *pickle, sr_py_id id, const char *text);
/* Whether it is the global of this module and name, each matched so. */
bool sr_py_is_global(const sr_pickle *pickle, sr_py_id id, const char *module, const char *name);
/* Whether a call of such a global made it. */
bool sr_py_is_call(const sr_pickle *pickle, sr_py_id id, const char *module, const char *name);

/* A short text, terminated. It is empty if the value is none. */
typedef struct {
    char text[64];
} sr_py_word;
sr_py_word sr_py_word_of(const sr_pickle *pickle, sr_py_id id);

#endif
