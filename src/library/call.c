#include "library/call.h"

#include <stdio.h>
#include <string.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "base/memory.h"

static _Thread_local char last_error[512];

const char *sr_last_error(void) {
    return last_error;
}

const char *sr_version(void) {
    return SR_VERSION;
}

#ifdef __x86_64__
/* Most callers have the default modes, so only their flags need keeping. The whole environment takes 0.2 us a call. */
static uint32_t default_controls(void) {
    enum { DEFAULT = 0x1f80 };
    const uint32_t controls = _mm_getcsr();
    return (controls & ~(uint32_t)_MM_EXCEPT_MASK) == DEFAULT && fegetround() == FE_TONEAREST ? controls : 0;
}

static void restore_controls(uint32_t controls) {
    if (_mm_getcsr() != controls)
        _mm_setcsr(controls);
}
#else
static uint32_t default_controls(void) {
    return 0;
}

static void restore_controls(uint32_t controls) {
    (void)controls;
}
#endif

/* Threads that the call starts inherit the environment. */
void sr_call_begin(sr_call *call) {
    call->code = SR_SUCCESS;
    if ((call->controls = default_controls()))
        return;
    fegetenv(&call->callers);
    fesetenv(FE_DFL_ENV);
}

/* The advice that follows a failed allocation is for the command. */
sr_code sr_call_end(sr_call *call, bool succeeded) {
    if (call->controls)
        restore_controls(call->controls);
    else
        fesetenv(&call->callers);
    if (succeeded)
        return SR_SUCCESS;
    const char *message = call->error.message;
    bool lacks_memory = sr_is_out_of_memory(&call->error);
    snprintf(last_error, sizeof last_error, "%.*s", (int)strcspn(message, lacks_memory ? ";" : "\n"), message);
    if (call->code != SR_SUCCESS)
        return call->code;
    return lacks_memory ? SR_NO_MEMORY : call->error.status == SR_BAD_DEVICE ? SR_DEVICE_FAILED : SR_INVALID;
}

/* Those that can cause others come first. */
bool sr_call_check_faults(sr_call *call, uint32_t faults) {
    static const struct {
        uint32_t fault;
        sr_code code;
        const char *message;
    } known[] = {
        {SR_FAULT_STATE, SR_INVALID,
         "the bytes are no state of this type: they were not started, or are of another job"},
        {SR_FAULT_ROWS, SR_INVALID, "joined, the state's rows pass the limit of 2^63 bytes"},
        {SR_FAULT_OFFSETS, SR_INVALID, "offsets: they must start at 0, never fall, and end at the number of rows"},
        {SR_FAULT_GROUP, SR_INVALID, "group: a number is negative, or not below groups"},
        {SR_FAULT_WEIGHT, SR_INVALID, "weights: one is negative, infinite or NaN"},
        {SR_FAULT_OVERFLOW, SR_OVERFLOW, "an integer result does not fit 64 bits; give a dtype, such as f64"},
        {SR_FAULT_NO_VALUE, SR_INVALID, "an empty cell has no integer result; give a dtype, such as f64, to get NaN"},
        {UINT32_MAX, SR_INVALID, "the faults word holds no known fault; zero it before its first use"}};
    for (size_t i = 0; faults && i < sizeof known / sizeof *known; i++) {
        if (faults & known[i].fault) {
            call->code = known[i].code;
            return SR_FAIL(&call->error, "%s", known[i].message);
        }
    }
    return true;
}

sr_code sr_explain_faults(uint32_t faults) {
    sr_call call;
    sr_call_begin(&call);
    return sr_call_end(&call, sr_call_check_faults(&call, faults));
}
