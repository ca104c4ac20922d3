/* How a text is laid out. */
#ifndef SR_FORMATS_TEXT_DIALECT_H
#define SR_FORMATS_TEXT_DIALECT_H

#include "formats/format.h"
#include "formats/text/fields.h"

typedef struct {
    char separator;
    bool decimal_comma; /* one was seen */
    bool is_table;      /* a header or a text column was seen, or the request needs columns */
    bool text_first;    /* the first column may hold words, so a row could start with # */
    bool flowing;       /* lines break anywhere, and of the counts below only `padded` holds */
    bool padded;        /* if flowing: an empty last field is a trailing separator */
    /* A row has `end` to `most` fields, of which all but `first` to `end` - 1 are empty. */
    size_t first, end, most;
    uint64_t offset, line; /* where the data starts */
} sr_dialect;

/* Lists of terminated strings. Starts zeroed. */
typedef struct {
    sr_bytes names;   /* the header's fields: `end` of them, or none */
    sr_bytes notices; /* of what was guessed; they would only clutter an error, so they wait */
} sr_findings;

/* Takes a new string, or NULL after a failure. */
bool sr_add_notice(sr_findings *findings, char *notice, sr_error *error);

/* Whether it holds a byte that no text does. */
bool sr_is_binary(const char *bytes, size_t size);

#endif
