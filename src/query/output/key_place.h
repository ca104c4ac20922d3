/* Keys that cut a later axis come first in the cells that the engine gives. This sink puts them where that axis stood.
 */
#ifndef SR_QUERY_OUTPUT_KEY_PLACE_H
#define SR_QUERY_OUTPUT_KEY_PLACE_H

#include "query/output/sink.h"

/* It passes other tables on as they come. It takes `next`, and closes that on failure. */
sr_sink *sr_placing_keys(sr_sink *next, sr_error *error);

#endif
