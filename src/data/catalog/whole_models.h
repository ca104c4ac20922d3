/* Inputs that are only pieces of a model. */
#ifndef SR_DATA_CATALOG_WHOLE_MODELS_H
#define SR_DATA_CATALOG_WHOLE_MODELS_H

#include "data/catalog/select.h"

/* Once all arrays are chosen; those of the inputs are the store's from `first` on. Fails for a weight whose scales are
 * in another input. The parts of a split model that no input has are passed over, as numbers that cannot be read. */
bool sr_check_models_are_whole(sr_chooser *chooser, size_t first, bool all_are_picks, sr_error *error);

#endif
