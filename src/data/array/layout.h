/* A layout: how raw bytes make arrays, and which cells they reduce to. */
#ifndef SR_DATA_ARRAY_LAYOUT_H
#define SR_DATA_ARRAY_LAYOUT_H

#include "base/vector.h"
#include "core/types/dtype.h"
#include "core/types/shape.h"

typedef enum { SR_ORDER_UNSET, SR_C_ORDER, SR_F_ORDER } sr_order;

/* The keys that describe one array. What is zero was not given. */
typedef struct {
    char *name; /* only in `arrays` */
    sr_dtype dtype;
    bool is_decimal,
        has_places; /* instead of a dtype. Without places, each column of text has the most that it shows */
    uint8_t places;
    sr_endian endian;
    bool endian_is_dtypes; /* it came with the dtype, and goes with it */
    sr_order order;
    bool has_shape, has_offset, has_strides;
    sr_shape shape, strides;
    uint64_t offset;
} sr_storage;

/* Starts zeroed. */
typedef struct {
    uint64_t memory; /* if set, what --memory allows for reading it */
    sr_storage storage;
    SR_VECTOR(sr_storage) arrays; /* their own keys only; `storage` has the defaults */
    sr_endian flagged;            /* the byte order that flags have stated */

    bool has_axes, keeps_axes; /* the latter if those listed are the ones that are not reduced */
    int axis_count, axes[SR_MOST_AXES];
    char *axis_names[SR_MOST_AXES]; /* for each that is given by name */

    uint64_t every;
    char *offsets, *keys, *group;   /* operands, with paths as seen from the working directory */
    SR_VECTOR(char *) later_groups; /* if `group` is the first of a list */
    bool group_is_flag;             /* then it may be several, with commas */
    sr_integers offset_list;        /* its `at` is not NULL if the offsets were given as a list */
} sr_layout;

/* Reads a JSON file, or JSON itself if `argument` starts with '{'. */
bool sr_layout_load(sr_layout *layout, const char *argument, sr_error *error);
/* `origin` names the text in errors. Relative paths in it get the first `folder_length` bytes of `origin` in front. */
bool sr_layout_parse(sr_layout *layout, const char *text, size_t size, const char *origin, size_t folder_length,
                     sr_error *error);
/* Sets a key from its flag, such as "shape" and "-1,3", over what the layout had. */
bool sr_layout_set(sr_layout *layout, const char *key, const char *value, sr_error *error);
void sr_layout_free(sr_layout *layout);

/* The keys of an entry of `arrays`, with the defaults filled in. */
sr_storage sr_layout_array(const sr_layout *layout, size_t index);

#endif
