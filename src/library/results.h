/* The tensors that take a job's results. */
#ifndef SR_LIBRARY_RESULTS_H
#define SR_LIBRARY_RESULTS_H

#include "core/state/cell_table.h"
#include "library/job.h"
#include "library/station.h"

/* The request is the one that the spec was made from. */
void sr_forms_of(const sr_request *request, const sr_spec *spec, const sr_shape *cells, sr_forms *forms);
/* Checks that they have those forms and are on that card, or SR_ON_HOST. Sets where each column of results goes. */
bool sr_check_results(sr_columns_out *out, const sr_spec *spec, const sr_forms *forms, int card,
                      const sr_tensor *results, int32_t count, sr_error *error);
/* As sr_station_admit, for bytes that must also lie apart from results of so many cells; and for those results. */
bool sr_admit_beside(sr_station *station, const char *name, const void *start, uint64_t size, const sr_columns_out *out,
                     uint64_t cells);
bool sr_admit_results(sr_station *station, const sr_columns_out *out, uint64_t cells);
/* Rounds all cells of a table, which spoils them, into results on the host. */
bool sr_finish_table(sr_call *call, sr_cell_table *table, const sr_columns_out *out);

#endif
