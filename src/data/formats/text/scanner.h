/* Parses the rows of a text on all threads, a batch of pieces at a time. The next batch is parsed while one is used. */
#ifndef SR_DATA_FORMATS_TEXT_SCANNER_H
#define SR_DATA_FORMATS_TEXT_SCANNER_H

#include "data/formats/text/piece.h"

typedef struct sr_text_scanner sr_text_scanner;

typedef struct {
    /* On any thread, at any time until the scanner is closed: fills the piece. It may be called again for the same
     * rows. */
    void (*parse)(const void *context, sr_text_piece *piece);
    /* On one thread, in the order of the text. `before` lines precede the piece. `facts` are those of the text up to
     * its end, or NULL if it has added nothing to them. A piece that is refused comes with its rows above the fault. */
    bool (*accept)(void *context, sr_text_piece *piece, uint64_t before, const sr_column_facts *facts, sr_error *error);
    /* On that thread, once all pieces of a batch are accepted, and before any is handed out. May be NULL. */
    bool (*complete)(void *context, sr_text_piece *pieces, size_t count, sr_error *error);
    void (*free_own)(void *own);
    void *context;
} sr_parser;

/* The findings must outlive it. */
sr_text_scanner *sr_scanner_open(sr_source *text, const sr_dialect *dialect, sr_parser parser,
                                 sr_text_findings *findings, sr_error *error);
/* The next piece, which is the caller's until the next call; or NULL once the text has passed the rules for its end. */
bool sr_scanner_next(sr_text_scanner *scanner, sr_text_piece **piece, sr_error *error);
const sr_column_facts *sr_scanner_facts(const sr_text_scanner *scanner);
/* NULL passes. */
void sr_scanner_close(sr_text_scanner *scanner);
/* The most pieces that a scanner holds of a wide table. One of a narrower table holds more, in bounded memory. */
enum { SR_WIDE_TABLE_PIECES = 16 };

/* Warns, once in the process, if a capped sum of whole numbers has reached its cap. */
void sr_warn_of_rounding(uint64_t total, const char *file);

#endif
