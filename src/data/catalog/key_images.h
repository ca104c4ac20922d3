/* Keys with several axes, such as an image of labels. Those axes become one, which the keys then cut as any others do.
 */
#ifndef SR_DATA_CATALOG_KEY_IMAGES_H
#define SR_DATA_CATALOG_KEY_IMAGES_H

#include "data/catalog/item.h"
#include "data/catalog/placing.h"

static inline bool sr_is_key_image(const sr_array *keys) {
    return keys->shape.rank > 1 && sr_shape_product(&keys->shape, ~1U) != 1;
}

/* Broadcasts the keys of --group as weights are, and sets the item's `key_axes` and `key_axis`. */
bool sr_place_key_image(const sr_placer *placer, sr_item *item, sr_error *error);
/* Makes the keys' axes one, and the first, in the array and in all that is broadcast to it. */
bool sr_flatten_key_axes(sr_store *store, sr_item *item, sr_error *error);
/* As sr_combine_keys, for keys that lie along different axes of x, or along several. It has all of those axes. */
sr_array *sr_combine_key_images(sr_store *store, const sr_array *x, sr_array *const *keys, size_t count, bool no_align,
                                sr_error *error);
/* Whether that is how they must be combined. */
bool sr_keys_span_axes(const sr_array *x, sr_array *const *keys, size_t count);

#endif
