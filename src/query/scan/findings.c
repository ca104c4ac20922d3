/* What a batch found in its arrays besides results: bad weights, NaNs and infinities. */
#include <inttypes.h>

#include "core/ops/cell.h"
#include "core/reduce/executor.h"

static bool is_wanted(const sr_executor *self, const sr_entry *entry) {
    return self->check_finite || sr_needs_full_cell(entry->spec);
}

bool sr_findings_prepare(sr_executor *self, sr_batch *batch) {
    size_t count = 0;
    for (size_t i = 0; i < batch->entries.count; i++)
        count += is_wanted(self, &batch->entries.at[i]);
    if (!SR_RESERVE(&self->fetched_findings, count, self->error))
        return false;
    self->fetched_findings.count = count;
    if (!sr_buffer_reserve(self->backend, &self->findings, SR_BYTES_OF(&self->fetched_findings), self->error))
        return false;
    sr_findings *next = self->findings.at;
    for (size_t i = 0; i < batch->entries.count; i++)
        batch->entries.at[i].task.findings = is_wanted(self, &batch->entries.at[i]) ? next++ : NULL;
    return true;
}

/* Each thing is said once for an array, whose entries are neighbours. */
static void tell(sr_executor *self, const sr_entry *entry, uint32_t flags) {
    const sr_array *array = entry->item->array;
    uint32_t told = self->told_item == entry->item ? self->told_flags : 0, news = flags & ~told;
    bool spoilt = entry->spec->accumulators & (SR_ACC_SUMS | SR_ACC_EXTREMES) && !entry->spec->missing_is_nan;
    self->told_item = entry->item;
    self->told_flags = told | flags;
    if (self->check_finite && news & SR_SAW_NON_FINITE && !(told & SR_SAW_NON_FINITE)) {
        self->outcome->non_finite = true;
        sr_say(SR_NOTICE, "%s: --check-finite found a NaN or an infinity", array->title);
    }
    if (news & SR_SAW_NAN && array->has_missing && spoilt)
        sr_say(SR_NOTICE, "%s: a NaN that is not its missing value makes a result nan; --skip-nan leaves it out",
               array->title);
    if (news & SR_SKIPPED_LONE_NAN && entry->spec->missing_is_nan)
        sr_say(SR_NOTICE, "%s: NaNs stood on one side only, and were skipped", array->title);
}

bool sr_findings_report(sr_executor *self, const sr_batch *batch) {
    const sr_findings *next = self->fetched_findings.at;
    size_t size = SR_BYTES_OF(&self->fetched_findings);
    if (size && !self->backend->fetch(self->backend, self->fetched_findings.at, self->findings.at, size, self->error))
        return false;
    for (size_t i = 0; size && i < batch->entries.count; i++) {
        const sr_entry *entry = &batch->entries.at[i];
        if (!entry->task.findings)
            continue;
        if (next->bad_weight)
            return SR_FAIL(self->error,
                           "%s: the weight of element %" PRIu64 " of %s is negative, infinite or NaN; mend it, or "
                           "leave the element out with --where",
                           entry->item->weights->title, entry->first_element + ~next->bad_weight,
                           entry->item->array->title);
        tell(self, entry, next++->flags);
    }
    return true;
}
