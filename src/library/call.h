/* What surrounds each function of splitred.h: the default floating-point environment, and the last error. */
#ifndef SR_LIBRARY_CALL_H
#define SR_LIBRARY_CALL_H

#include <fenv.h>

#include "base/error.h"
#include "splitred.h"

typedef struct {
    sr_error error;
    sr_code code;      /* of a failure, if the error does not tell it; else SR_SUCCESS */
    uint32_t controls; /* the caller's MXCSR if that is all that the call can change; else 0 */
    fenv_t callers;
} sr_call;

void sr_call_begin(sr_call *call);
sr_code sr_call_end(sr_call *call, bool succeeded);
/* True if there are none. */
bool sr_call_check_faults(sr_call *call, uint32_t faults);

#endif
