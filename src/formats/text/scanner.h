/* Parses the rows of a text on all threads, a batch of pieces at a time, into a stream of elements. */
#ifndef SR_FORMATS_TEXT_SCANNER_H
#define SR_FORMATS_TEXT_SCANNER_H

#include "formats/text/dialect.h"
#include "formats/text/value.h"
#include "io/stream_source.h"

/* The first field of some sort. */
typedef struct {
    uint64_t line; /* 0 if there is none */
    sr_field_kind kind;
    sr_excerpt excerpt;
} sr_sighting;

/* Some whole rows, which one thread parses. Its lines count from 1. */
typedef struct {
    const sr_dialect *dialect;
    const char *limit; /* its rows start before this */
    sr_cursor cursor;
    const char *row; /* the start of the row being read, and its line */
    uint64_t row_line;
    sr_words words; /* an element in the low bytes of each */
    uint64_t whole; /* the capped sum of sr_text_value's, for the parser to keep */
    unsigned marks; /* a bit for each sr_mark */
    sr_sighting doubtful[SR_MARKS];
    void *own; /* the parser's */
    bool failed;
    sr_error error; /* with no place: that is `row_line` */
} sr_text_piece;

typedef struct {
    /* On any thread: fills the piece. It may be called again for the same rows. */
    bool (*parse)(const void *context, sr_text_piece *piece);
    /* On one thread, in the order of the text. It is also called for a piece that failed, whose error counts only if
     * this finds none. `before` lines precede the piece. */
    bool (*accept)(void *context, sr_text_piece *piece, uint64_t before, sr_error *error);
    /* These two may be NULL. */
    bool (*finish)(void *context, sr_error *error);
    void (*free_own)(void *own);
    void *context;
    uint32_t element_size;
} sr_parser;

sr_stream *sr_scanner_open(sr_source *text, const sr_dialect *dialect, sr_parser parser, sr_error *error);

/* Starts the piece's next row. False at its end, or with `failed` set. */
bool sr_piece_next_row(sr_text_piece *piece);
sr_text_value sr_piece_value(sr_text_piece *piece, sr_field field, sr_dtype dtype);
/* After a row of `count` fields, which has a value outside the dialect's columns if `stray`. False if the row is not
 * to be kept: `failed` is then set, unless the row goes on in the next batch. */
bool sr_piece_end_row(sr_text_piece *piece, size_t count, bool stray);

/* Bytes `first` to `first + size - 1` of the elements that are the low `element_size` bytes of each word. */
void sr_narrow_words(void *to, const uint64_t *words, uint64_t first, size_t size, uint32_t element_size);

/* Warns, once in the process, if a capped sum of whole numbers has reached its cap. */
void sr_warn_of_rounding(uint64_t total, const char *file);

#endif
