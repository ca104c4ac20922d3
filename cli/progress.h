/* The progress line: how much is done, how fast, and how long the rest will take. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "options.h"

typedef struct {
    bool asked, on_terminal;
    double start, due;
    double expected; /* bytes in all, or 0 if that is not known */
    uint64_t done;
} progress;

/* The line is drawn only if there is anyone to show it to. */
void start_progress(progress *meter, const options *parsed, const sr_catalog *catalog);
/* With the bytes of elements so far. */
void advance_progress(progress *meter, uint64_t bytes);
/* If --progress asked for the line, its last state stays. */
void end_progress(const progress *meter, bool succeeded);

#endif
