/* What a batch found in its arrays besides results: bad weights, NaNs and infinities. */
#include <inttypes.h>

#include "core/ops/cell.h"
#include "query/scan/executor.h"

/* Each thing is said once for an array. */
static void tell(sr_executor *self, const sr_item *item, const sr_view *view, uint32_t flags) {
    const sr_array *array = item->array;
    uint32_t told = self->told.at[item - self->items], news = flags & ~told;
    self->told.at[item - self->items] = told | flags;
    if (self->check_finite && news & SR_SAW_NON_FINITE && !(told & SR_SAW_NON_FINITE)) {
        self->outcome->non_finite = true;
        const sr_array *reference = view->spec->missing_is_nan ? item->operand[SR_WITH] : NULL;
        sr_say(SR_NOTICE, "%s: --check-finite found a NaN or an infinity%s%s", array->title,
               reference ? " here or in " : "", reference ? reference->title : "");
    }
    if (self->seeks_nans && news && !self->outcome->with_nan && sr_nan_spoils(view->spec, flags))
        self->outcome->with_nan = array->title;
    if (news & SR_SKIPPED_LONE_NAN && view->spec->missing_is_nan)
        sr_say(SR_NOTICE, "%s: NaNs stood on one side only, and were skipped", array->title);
}

bool sr_findings_report(sr_executor *self, const sr_batch *batch) {
    size_t count = self->plan.findings ? batch->views.count : 0;
    if (count && (!SR_RESERVE(&self->findings, count, self->error) ||
                  !self->backend->fetch(self->backend, self->findings.at, self->plan.findings,
                                        count * sizeof(sr_findings), self->error)))
        return false;
    for (size_t i = 0; i < count; i++) {
        const sr_view_note *note = &batch->notes.at[i];
        const sr_findings *found = &self->findings.at[i];
        if (found->bad_weight)
            return SR_FAIL(self->error,
                           "%s: the weight of element %" PRIu64 " of %s is negative, infinite or NaN; mend it, or "
                           "leave the element out with --where",
                           note->item->weights->title, note->first_element + ~found->bad_weight,
                           note->item->array->title);
        while (self->told.count <= (size_t)(note->item - self->items))
            if (!SR_PUSH(&self->told, 0, self->error))
                return false;
        tell(self, note->item, &batch->views.at[i], found->flags);
    }
    return true;
}
