/* The functions of splitred.h that take a whole job. */
#include "library/reduction.h"

static bool describe(sr_checked_job *checked, const sr_job *job, sr_forms *forms, sr_error *error) {
    if (!sr_check_job(checked, job, error))
        return false;
    sr_forms_of(&checked->request, &checked->spec, &checked->cells, forms);
    return true;
}

sr_code sr_result_forms(const sr_job *job, sr_forms *forms) {
    sr_call call;
    sr_checked_job checked;
    sr_call_begin(&call);
    return sr_call_end(&call, forms ? describe(&checked, job, forms, &call.error)
                                    : SR_FAIL(&call.error, "the place for the forms is NULL"));
}

sr_code sr_compute(sr_context *context, const sr_job *job, const sr_tensor *results, int32_t count, sr_queue *queue) {
    sr_call call;
    sr_checked_job checked;
    sr_forms forms;
    sr_columns_out out;
    sr_call_begin(&call);
    bool done = describe(&checked, job, &forms, &call.error) &&
                sr_check_results(&out, &checked.spec, &forms, checked.x.card, results, count, &call.error) &&
                sr_reduce_to_results(&call, context, &checked, &out, queue);
    return sr_call_end(&call, done);
}
