/* The line that each row of a table starts on, for messages that come after its text is gone. */
#ifndef SR_DATA_FORMATS_TEXT_LINE_MAP_H
#define SR_DATA_FORMATS_TEXT_LINE_MAP_H

#include "base/vector.h"

/* A row that is not on the line after that of the row before. */
typedef struct {
    uint64_t row, line;
} sr_line_jump;

/* Starts zeroed. Past so many jumps it notes no more, so that it does not grow with the text. */
typedef SR_VECTOR(sr_line_jump) sr_line_map;
enum { SR_MOST_LINE_JUMPS = 1 << 18 };

/* Rows come in order, and those that are left out follow the last line by line. */
static inline bool sr_map_line(sr_line_map *map, uint64_t row, uint64_t line, sr_error *error) {
    const sr_line_jump *last = map->count ? &map->at[map->count - 1] : NULL;
    return (last && last->line - last->row == line - row) || map->count == SR_MOST_LINE_JUMPS ||
           SR_PUSH(map, ((sr_line_jump){row, line}), error);
}

/* Or 0 if it is not known. */
static inline uint64_t sr_line_of_row(const sr_line_map *map, uint64_t row) {
    size_t jumps = map->count;
    while (jumps && map->at[jumps - 1].row > row)
        jumps--;
    return jumps && jumps < SR_MOST_LINE_JUMPS ? map->at[jumps - 1].line + (row - map->at[jumps - 1].row) : 0;
}

#endif
