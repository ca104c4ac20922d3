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
} sr_tokens;

bool sr_tokens_take(sr_tokens *scan, const char *token);
bool sr_tokens_sees(sr_tokens *scan, char character);
bool sr_tokens_ended(sr_tokens *scan);
/* Digits. A number past 2^63 is given as one that is just past it. */
bool sr_tokens_number(sr_tokens *scan, uint64_t *number);
/* Numbers with commas between, up to and with `close`. Python 2 puts an L after them. */
bool sr_tokens_lengths(sr_tokens *scan, const char *close, sr_shape *shape);
/* A string in either quotes, with its escapes undone, as terminated UTF-8. `latin1` says how the header is encoded. */
bool sr_tokens_string(sr_tokens *scan, bool latin1, sr_bytes *text);

/* JSON: a string; a comma, or the `close` of the list, which is left; and any value, nested at most 64 deep. */
bool sr_tokens_json_string(sr_tokens *scan, sr_bytes *text);
bool sr_tokens_json_separator(sr_tokens *scan, char close);
bool sr_tokens_json_value(sr_tokens *scan, sr_bytes *scratch);

/* Appends a name's bytes. A NUL would cut it short, so that becomes the replacement character. */
bool sr_append_name(sr_bytes *text, const char *name, size_t size, sr_error *error);
/* Appends a character as UTF-8. */
bool sr_append_character(sr_bytes *text, uint32_t character, sr_error *error);

#endif
