/* The tensors that take a job's results. */
#ifndef SR_LIBRARY_RESULTS_H
#define SR_LIBRARY_RESULTS_H

#include "core/plan/chore.h"
#include "core/state/cell_table.h"
#include "library/call.h"
#include "library/job.h"

/* The request is the one that the spec was made from. */
void sr_forms_of(const sr_request *request, const sr_spec *spec, const sr_shape *cells, sr_forms *forms);
/* Checks that they have those forms and are on that card, or SR_ON_HOST. Sets where each column of results goes. */
bool sr_check_results(sr_columns_out *out, const sr_spec *spec, const sr_forms *forms, int card,
                      const sr_tensor *results, int32_t count, sr_error *error);
/* Rounds all cells of a table, which spoils them, into results on the host. `places` is NULL if the cells are in the
 * results' order. */
bool sr_finish_table(sr_call *call, sr_cell_table *table, const sr_columns_out *out, const sr_walk *places);

#endif
