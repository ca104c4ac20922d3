/* An item's axes: which are reduced, how its weights and conditions lie along them, and what --slice leaves of them. */
#ifndef SR_CATALOG_FIT_H
#define SR_CATALOG_FIT_H

#include "array/index.h"
#include "catalog/operands.h"

typedef struct {
    sr_store *store;
    const sr_operands *operands;
    const sr_layout *layout;
    const sr_index *index; /* NULL without --slice */
    const char *missing;
    bool listing;  /* nothing is reduced */
    bool has_told; /* of a fit in several places */
} sr_fitter;

/* The name of an axis that the command line has and the array lacks, or NULL. */
const char *sr_fitter_lacking_axis(const sr_fitter *fitter, const sr_array *array);
/* Whether the operand, as it is, starts with the axes that x starts with: one of them, or `all` of its own. */
bool sr_operand_leads(const sr_array *x, const sr_array *operand, bool all);
/* An operand for one part of a joined array. With `every_row`, it has the part's rows even if they are all alike. */
sr_array *sr_fit_to_part(sr_store *store, sr_array *x, sr_array *operand, const char *flag, bool every_row,
                         sr_error *error);
/* Makes the item all that item.h says of it. */
bool sr_fit_item(sr_fitter *fitter, sr_item *item, sr_error *error);

#endif
