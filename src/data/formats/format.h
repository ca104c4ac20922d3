/* What a format is given, and what it gives. */
#ifndef SR_DATA_FORMATS_FORMAT_H
#define SR_DATA_FORMATS_FORMAT_H

#include "data/array/store.h"
#include "data/codec/compression.h"
#include "data/formats/table/options.h"
#include "data/formats/text/options.h"
#include "data/io/replay.h"

typedef struct sr_file_format sr_file_format;
typedef enum { SR_GUESS, SR_YES, SR_NO } sr_tristate;

/* What the command line says of the inputs. */
typedef struct {
    const char *const *paths; /* FILE, FILE:NAME or - */
    size_t path_count;        /* 0: one array with no elements to read, of the layout's shape, for planning */
    const sr_layout *layout;
    const char *with, *gather;
    const char *const *patterns; /* of --select */
    size_t pattern_count;
    const sr_file_format *format; /* these two are NULL if they are to be guessed */
    const sr_compression *compression;
    const char *separator;
    uint64_t skip_lines;
    sr_tristate header;
    sr_text_options text;
    sr_table_options tables;
    bool no_decode;    /* ignore the attributes that mark missing values and packing */
    uint64_t memory;   /* --memory, of which decoders take a part */
    sr_replay *replay; /* that records the pipes, or NULL */
    bool concat;
    bool always_file;   /* name arrays as if there were several inputs */
    bool listing;       /* for `info`: keep arrays that are not numbers */
    bool describes;     /* keep those too, as stand-ins where some of their elements may be missing */
    bool plain_numbers; /* list those of a checkpoint too; the catalog sets it */
} sr_inputs;

typedef enum {
    SR_COLUMN_UNUSED,
    SR_COLUMN_VALUES,         /* to be reduced: f64, or the storage's dtype */
    SR_COLUMN_FLOATS,         /* f64 */
    SR_COLUMN_MATCHED,        /* compared with a number by == or !=: as FLOATS, or as KEYS if it holds codes */
    SR_COLUMN_MATCHED_VALUES, /* that, and to be reduced too */
    SR_COLUMN_INTEGERS,       /* i64 */
    SR_COLUMN_KEYS            /* kept as text: SR_U32 numbers of the request's labels */
} sr_column_use;

/* All that matters of a column of text, if that is only the hour or the day of the times in it. */
typedef enum { SR_BY_TEXT, SR_BY_HOUR, SR_BY_DAY } sr_time_grain;

/* What is wanted of one file. */
typedef struct {
    const sr_inputs *inputs;
    const sr_storage *storage; /* NULL for an operand's own file */
    sr_string_table *labels;
    sr_column_use whole; /* the use if the text is one array */
    bool by_column;      /* a column was picked by name or pattern */
    sr_column_use (*use)(void *context, const char *name);
    void *context;
    /* Is shown a table's header before any column's use is asked for. May be NULL. */
    bool (*see_header)(void *context, const char *const *names, size_t count, sr_error *error);
    /* Whether a condition is on a column; with `by_year`, one whose number may be a year. A column of words then stays
     * text, since they may be dates. May be NULL. */
    bool (*is_tested)(void *context, const char *name, bool by_year);
    sr_time_grain (*grain)(void *context, const char *name); /* may be NULL */
} sr_list_request;

/* A row of the table in formats.c. */
struct sr_file_format {
    const char *name;        /* for --from; NULL if it is only ever guessed */
    const char *description; /* for messages */
    const char *endings[4];  /* of files' names */
    /* Whether the first bytes show its magic number; NULL if it has none. */
    bool (*probe)(const uint8_t *head, size_t size);
    /* Adds the arrays of `source` to the store. */
    bool (*list)(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error);
    bool has_header;        /* it describes its arrays, so that a layout can only agree or reshape */
    bool needs_layout;      /* which alone describes its arrays */
    bool has_members;       /* each array is a source of its own, with a checksum */
    bool has_opaque_dtypes; /* which the layout's dtype may name */
    bool overrules_layout;  /* a layout's offset, strides or arrays do not make it raw data */
    /* Whether a zip with a member of this name is one of these; may be NULL. */
    bool (*probe_member)(const char *name);
    /* Looks for a magic number that may lie past the first bytes; may be NULL. */
    bool (*search)(sr_source *source, bool *found, sr_error *error);
    /* Whether a folder is one of these; NULL if none can be. `list` then gets a source of folder.h. */
    bool (*probe_folder)(const char *path);
};

#endif
