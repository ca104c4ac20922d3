/* What a mistyped word may have meant. */
#ifndef SR_BASE_SUGGEST_H
#define SR_BASE_SUGGEST_H

#include <stddef.h>

/* The candidate that is fewest edits from `word`, ignoring case, or else one that starts with it. The earlier of equals
 * wins. NULL if none is near. */
const char *sr_nearest_word(const char *word, size_t length, const char *const *candidates, size_t count);

#endif
