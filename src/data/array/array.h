/* An array: its type and shape, and where its elements are. */
#ifndef SR_DATA_ARRAY_ARRAY_H
#define SR_DATA_ARRAY_ARRAY_H

#include "base/string_table.h"
#include "base/vector.h"
#include "core/types/decimals.h"
#include "data/array/layout.h"
#include "data/array/slice.h"
#include "data/array/strided.h"
#include "data/io/source.h"

typedef struct sr_array sr_array;

/* Which elements are wanted, and in which order. */
typedef struct {
    bool as_stored; /* Fortran order for a Fortran array; otherwise always C order */
    bool some_rows; /* only rows first_row to end_row - 1 of axis 0, whose length must be known; in C order */
    bool any_true;  /* a bool that is mapped may be any byte but 0 where it is true */
    uint64_t first_row, end_row;
} sr_selection;

typedef struct {
    char *name;           /* or NULL */
    sr_array *coordinate; /* one axis of this one's length, in the same store; or NULL */
    sr_array *names;      /* instead, strings that name its indices, such as stations; or NULL */
    bool is_unlimited;    /* in its file, which was made to grow along it */
} sr_axis;

/* A name that an enum gives to a value. */
typedef struct {
    int64_t value;
    char *label;
} sr_enum_label;

/* An attribute that is only handed on to the output: a text, or else numbers. */
typedef struct {
    const char *name, *text;
    const double *numbers;
    size_t count;
} sr_note;

struct sr_array {
    char *name;     /* its own; NULL if its file is just this array */
    char *title;    /* for messages: FILE or FILE:NAME */
    sr_dtype dtype; /* SR_NO_DTYPE if it is not numbers */
    sr_shape shape; /* only the slowest axis can be SR_UNKNOWN */
    bool fortran, big_endian;
    const sr_string_table *labels; /* if set, the elements are SR_U32 numbers of these texts */
    /* Text has the dtype SR_NO_DTYPE. */
    uint32_t text_unit;  /* the bytes of a character; 0 if it is not text */
    uint32_t text_bytes; /* of a NumPy string */
    bool is_parsed;      /* from text, where the words of --missing have become NaNs */
    bool is_codes;       /* text that has numbers, some with leading zeros or among words: == compares it as text */
    char *first_word;    /* of a column, with its line, for messages; or NULL */
    /* A constant, shown for the dtype if set: "q4_k", whose elements are read as `dtype`; or what `unreadable` is. */
    const char *type_name;
    bool unreadable;  /* it holds numbers, but of a kind that cannot be read; its dtype is SR_NO_DTYPE */
    bool is_stand_in; /* for things that are no numbers: an element tells only whether one is missing */
    bool is_decimal;  /* its SR_I64 elements count units of 10^-places */
    uint8_t places;
    /* Elements with just these bits, as a reader gives them, are missing. Those of any other NaN are not. */
    bool has_missing;
    uint64_t missing_bits;
    bool missing_is_null;  /* they are a table's nulls, which as keys are kept */
    sr_dtype widened_from; /* if set, its values are of this dtype, which has no bits to spare for them */
    bool spells_integers;  /* its labels all do, and conditions compare them so */

    bool is_coordinate; /* it is reduced only if picked by its exact name */
    sr_axis *axes;      /* one for each axis, or NULL if none has a name; see sr_array_name_axis */
    bool is_static;     /* it lacks the time or unlimited axis that others in its file have */
    int cut_axis;       /* where its axis 0 stood before keys moved it to the front; results put the keys back there */
    const struct sr_cut *cut; /* what cuts its axis 0 into cells, or NULL */
    /* Of a coordinate: another that it was last found to equal, or to be the reverse of; or NULL. */
    const sr_array *same_as, *reverse_of;
    char *units, *calendar;                /* or NULL */
    SR_VECTOR(sr_enum_label) enum_labels;  /* if its integers are those of an enum; it owns the labels */
    const sr_note *notes;                  /* the store owns these and the companions */
    const struct sr_companion *companions; /* see companions.h */
    size_t note_count, companion_count;
    bool is_cell_area;    /* of another array */
    bool is_tensor;       /* of a checkpoint */
    bool is_plain_number; /* that a checkpoint holds beside its tensors, such as a step or a learning rate */

    /* Arrays with the same one are columns of a table, which are best read side by side. NULL for any other. */
    const void *table;

    sr_source *source;
    uint64_t offset;
    bool ends_source;  /* nothing may follow it */
    uint64_t *strides; /* in bytes, one for each axis; NULL if it is dense */
    /* With strides and an unknown length: where the first slice's record starts, and the bytes that make it whole. A
     * record may hold the slices of other arrays too. */
    uint64_t record_start, record_bytes;
    bool is_planned; /* it counts in its source's `reads_left` */

    /* If set, it opens the readers of an array that is of neither kind in reader_kind.h. */
    struct sr_reader *(*open_reader)(sr_array *array, sr_selection selection, sr_error *error);
    /* May be set with it. Opens a reader of just a slice's elements, in C order. Without it, a slice is picked out of
     * the rows that open_reader gives. The slice outlives the reader. */
    struct sr_reader *(*open_slice)(sr_array *array, const sr_slice *slice, sr_error *error);
    /* The kind's own. The store calls free_own, if set, before it frees any source. */
    void *own;
    void (*free_own)(void *own);
    uint64_t stored_bytes;         /* if the kind reads `source` from `offset` on: how far */
    sr_array *base;                /* if the kind reads another array: that one */
    bool is_encoded;               /* its kind decompresses or unpacks what it reads */
    struct sr_input_queue *device; /* that its kind may leave this to, or NULL */
    bool heavy_work;               /* a GPU can take over the costly part of reading it */

    /* Instead of a source: arrays joined along axis 0. */
    sr_array **parts;
    size_t part_count;
};

/* Checks the shape against the limits and, if the source's size is known, against that, which also settles a -1. */
bool sr_array_fit(sr_array *array, sr_error *error);
/* The same for a stream that has ended after `size` bytes. It gives the whole shape, and leaves the array as it is. */
bool sr_array_fit_to(const sr_array *array, uint64_t size, sr_shape *shape, sr_error *error);
/* Makes every length known, by reading the source through if need be. A pipe is spooled. */
bool sr_array_find_length(sr_array *array, sr_error *error);
/* The same, and lets it be read any number of times. */
bool sr_array_hold(sr_array *array, sr_error *error);
/* Whether its storage order differs from C order. */
bool sr_array_is_transposed(const sr_array *array);
sr_strided sr_array_view(const sr_array *array);
/* Gives it the shape and strides of `view`, and the order in which they rise. Each slice is a record of its own. */
bool sr_array_set_view(sr_array *array, const sr_strided *view, sr_error *error);
/* The offset just past its last element, or SR_UNKNOWN. */
uint64_t sr_array_end(const sr_array *array);

/* Takes a copy of the name, once the rank is set. */
bool sr_array_name_axis(sr_array *array, int axis, const char *name, sr_error *error);
/* Gives it the name and all else of another's axis, if that has a name. */
bool sr_array_copy_axis(sr_array *array, int axis, const sr_array *model, int model_axis, sr_error *error);
/* Comes before any change of its rank. */
void sr_array_forget_axes(sr_array *array);
/* The first axis of that name, or -1. */
int sr_array_axis_called(const sr_array *array, const char *name);
/* The text of its note of that name, or NULL. */
const char *sr_array_note(const sr_array *array, const char *name);
/* For users: "f32", "q4_k", "text". */
const char *sr_array_type_name(const sr_array *array);
/* Whether their dtypes are the same, as users see them. */
bool sr_arrays_share_type(const sr_array *a, const sr_array *b);

/* That of its values, which a reader may give wider. */
static inline sr_dtype sr_array_own_dtype(const sr_array *array) {
    return array->widened_from ? array->widened_from : array->dtype;
}

static inline const char *sr_array_axis_name(const sr_array *array, int axis) {
    return array->axes ? array->axes[axis].name : NULL;
}

static inline sr_array *sr_array_coordinate(const sr_array *array, int axis) {
    return array->axes ? array->axes[axis].coordinate : NULL;
}

/* Of its elements, as a reader gives them; or SR_UNKNOWN. */
static inline uint64_t sr_array_bytes(const sr_array *array) {
    return sr_times(sr_shape_elements(&array->shape), sr_dtype_size(array->dtype));
}

/* For units and calendars, where NULL is the empty text. */
static inline bool sr_same_text(const char *a, const char *b) {
    return strcmp(a ? a : "", b ? b : "") == 0;
}

/* The array may be NULL. */
static inline sr_scale sr_array_scale(const sr_array *array) {
    return array ? (sr_scale){array->is_decimal, (int8_t)array->places} : (sr_scale){false, 0};
}

/* Whether a reduction can read it. */
static inline bool sr_array_has_elements(const sr_array *array) {
    return sr_is_float(array->dtype) || sr_is_integer(array->dtype);
}

/* And they stand for nothing else. */
static inline bool sr_array_has_numbers(const sr_array *array) {
    return sr_array_has_elements(array) && !array->labels && !array->is_stand_in;
}

/* False for the array of a layout alone, which can only be planned. */
static inline bool sr_array_has_input(const sr_array *array) {
    return array->source || array->parts || array->open_reader;
}

/* Whether it can be read through once, to find its length, and then again. */
static inline bool sr_array_reads_twice(const sr_array *array) {
    return array->source && !array->source->once;
}

/* Whether reading it means decompressing or parsing. */
static inline bool sr_array_is_decoded(const sr_array *array) {
    return array->is_encoded || (array->source && array->source->parent);
}

#endif
