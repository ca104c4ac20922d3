/* The type of a column, whatever its format calls it. */
#ifndef SR_DATA_FORMATS_TABLE_COLUMN_TYPE_H
#define SR_DATA_FORMATS_TABLE_COLUMN_TYPE_H

#include "core/types/dtype.h"

typedef enum { SR_HOLDS_OTHER, SR_HOLDS_NUMBERS, SR_HOLDS_TEXT, SR_HOLDS_TIMES, SR_HOLDS_UNREADABLE } sr_holding;
typedef enum { SR_SECONDS, SR_MILLISECONDS, SR_MICROSECONDS, SR_NANOSECONDS, SR_DAYS } sr_time_step;

/* Its texts are constants. */
typedef struct {
    sr_holding holds;
    sr_dtype dtype; /* SR_U32 for text, and SR_I64 for times and decimals */
    bool is_list;
    uint8_t digits, places; /* of a decimal; otherwise 0 */
    const char *name;       /* for users, unless it holds numbers */
    const char *units;      /* of times, as NumPy names them */
    const char *why;        /* it cannot be reduced */
} sr_column_type;

/* How a page stores each value. */
typedef enum {
    SR_STORED_PLAIN,        /* little-endian; an integer of another size than its dtype is signed */
    SR_STORED_BIG_INTEGER,  /* big-endian, signed and of any size */
    SR_STORED_INT96,        /* nanoseconds of a Julian day */
    SR_STORED_MILLISECONDS, /* of a date */
    SR_STORED_TEXT,
    SR_STORED_UUID
} sr_stored_form;

typedef struct {
    sr_stored_form form;
    uint32_t size; /* in bytes; 0 for bits, and where each value has its own */
} sr_stored_type;

sr_column_type sr_type_of_numbers(sr_dtype dtype);
/* Of 8, 16, 32 or 64 bits; any other cannot be read. */
sr_column_type sr_type_of_integers(int64_t bits, bool is_signed);
sr_column_type sr_type_of_decimals(int64_t digits, int64_t places);
sr_column_type sr_type_of_text(void);
sr_column_type sr_type_of_times(sr_time_step step, bool is_duration);
sr_column_type sr_type_of_other(const char *name);
sr_column_type sr_type_unreadable(const char *name, const char *why);
/* That of a column of `item` that lies inside so many lists, of which one may be a map's. */
sr_column_type sr_type_in_lists(sr_column_type item, unsigned lists, bool in_map);

/* Decimals may differ in their count of digits. */
bool sr_column_types_agree(const sr_column_type *a, const sr_column_type *b);
/* The bits that stand for a null, unless a value has them. Few do. */
uint64_t sr_usual_mark(const sr_column_type *type);
/* The dtype that has room for a mark beside every value. SR_NO_DTYPE for those that hold the usual one only by design:
 * f32, and all of 64 bits. */
sr_dtype sr_wider_dtype(const sr_column_type *type);

#endif
