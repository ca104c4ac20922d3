#include "base/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#include "base/common.h"

enum { LONGEST = 40, LEAST_PREFIX = 3 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* An edit adds, drops or changes a letter, or swaps two neighbours. */
static size_t edits(const char *a, size_t a_length, const char *b, size_t b_length) {
    uint8_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            uint64_t least = i + j;
            if (i && j)
                least = sr_min(sr_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                               (uint64_t)cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                least = sr_min(least, (uint64_t)cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)least;
        }
    return cost[a_length][b_length];
}

const char *sr_nearest_word(const char *word, size_t length, const char *const *candidates, size_t count) {
    const char *nearest = NULL, *longer = NULL;
    size_t too_many = length < 2 ? 1 : length < 5 ? 2 : 3;
    for (size_t i = 0; length <= LONGEST && i < count; i++) {
        size_t own = strlen(candidates[i]);
        size_t needed = own <= LONGEST ? edits(word, length, candidates[i], own) : too_many;
        if (needed < too_many) {
            too_many = needed;
            nearest = candidates[i];
        }
        if (!longer && length >= LEAST_PREFIX && strncasecmp(word, candidates[i], length) == 0)
            longer = candidates[i];
    }
    return nearest ? nearest : longer;
}
