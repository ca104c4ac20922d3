/* diff's short cut: pairs with the same bytes need not be reduced. */
#ifndef CLI_EQUAL_PAIRS_H
#define CLI_EQUAL_PAIRS_H

#include "data/catalog/item.h"

/* Drops the pairs whose elements have the same bytes, where that is quick to see. */
bool drop_equal_pairs(sr_catalog *catalog, sr_error *error);

#endif
