/* How a text is laid out, found from the flags and a bounded head. Later rows that disagree are errors. */
#ifndef SR_INPUT_TEXT_DIALECT_H
#define SR_INPUT_TEXT_DIALECT_H

#include "input/text.h"
#include "input/text_fields.h"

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

/* Sets `names` to the header's fields, each terminated: `end` of them, or none. */
bool sr_find_dialect(sr_source *text, const sr_text_request *request, sr_dialect *dialect, sr_bytes *names,
                     sr_error *error);

/* Whether it holds a byte that no text does. */
bool sr_is_binary(const char *bytes, size_t size);

#endif
