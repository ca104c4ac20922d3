/* Reading headers: the tokens that JSON and Python's literals share. */
#ifndef SR_DATA_FORMATS_HEADER_TOKENS_H
#define SR_DATA_FORMATS_HEADER_TOKENS_H

#include "base/memory.h"
#include "core/types/shape.h"

/* Each function passes over blanks first. False means that the text is not what was asked for; `error` is changed only
 * if there is more to say than that. */
typedef struct {
    const char *next, *end;
    sr_error *error;
} sr_scan;

bool sr_scan_take(sr_scan *scan, const char *token);
bool sr_scan_sees(sr_scan *scan, char character);
bool sr_scan_ended(sr_scan *scan);
/* Digits. A number past 2^63 is given as one that is just past it. */
bool sr_scan_number(sr_scan *scan, uint64_t *number);
/* Numbers with commas between, up to and with `close`. Python 2 puts an L after them. */
bool sr_scan_lengths(sr_scan *scan, const char *close, sr_shape *shape);
/* A string in either quotes, with its escapes undone, as terminated UTF-8. `latin1` says how the header is encoded. */
bool sr_scan_string(sr_scan *scan, bool latin1, sr_bytes *text);

/* JSON: a string; a comma, or the `close` of the list, which is left; and any value, nested at most 64 deep. */
bool sr_scan_json_string(sr_scan *scan, sr_bytes *text);
bool sr_scan_json_separator(sr_scan *scan, char close);
bool sr_scan_json_value(sr_scan *scan, sr_bytes *scratch);

/* Appends a name's bytes. A NUL would cut it short, so that becomes the replacement character. */
bool sr_append_name(sr_bytes *text, const char *name, size_t size, sr_error *error);
/* Appends a character as UTF-8. */
bool sr_append_character(sr_bytes *text, uint32_t character, sr_error *error);

#endif
