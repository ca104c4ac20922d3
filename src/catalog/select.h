/* Which arrays of a file are wanted, and for what. */
#ifndef SR_CATALOG_SELECT_H
#define SR_CATALOG_SELECT_H

#include "catalog/item.h"
#include "formats/formats.h"

/* For one file. The caller sets all but `contents`. */
typedef struct {
    sr_catalog *catalog;
    const sr_inputs *inputs;
    const char *path, *pick;           /* FILE, and NAME or NULL */
    const char *operands[SR_OPERANDS]; /* NAME, for each that is given as :NAME */
    bool *matched;                     /* for each pattern: whether any array has matched it */
    sr_arrays *passed_over;            /* gets each array that would be wanted if it were numbers */
    sr_contents contents;
} sr_chooser;

/* Of an input: appends each array that is to be reduced, and sets the operands that it holds. */
bool sr_choose_arrays(sr_chooser *chooser, sr_source *file, sr_arrays *chosen, sr_array **operands, sr_error *error);
/* Of an operand's own file: the picked array, or its only one. */
sr_array *sr_choose_operand(sr_chooser *chooser, sr_source *file, sr_operand operand, sr_error *error);

#endif
