#include "query/order/order.h"

#include "query/order/statistics.h"
#include "query/order/summary_state.h"

static bool write_summary(const sr_order_request *order, sr_scan *scan, const char *name, sr_sink *sink) {
    sr_summary summary = {name, .is_hist = order->kind == SR_ORDER_HIST};
    const sr_request *request = scan->worker->request;
    const sr_array *array = request->total ? NULL : scan->inputs->item->array;
    bool done = sr_summarize(&summary, order, scan) &&
                (request->partial ? sr_summary_state_add(sink, &summary, array, scan->worker->error)
                                  : sr_summary_write(&summary, sink, scan->worker->error));
    sr_summary_free(&summary);
    return done;
}

static bool write_table(const sr_order_request *order, sr_worker *worker, const sr_item *items, size_t count,
                        sr_sink *sink) {
    const sr_schedule *schedule = worker->schedule;
    const char *name = !worker->request->total ? items->name : items->total ? items->total : "total";
    sr_profile *profile = &worker->outcome->profile;
    sr_input *inputs = sr_new(count, sizeof *inputs, worker->error);
    if (!inputs)
        return false;
    for (size_t i = 0; i < count; i++)
        inputs[i] = (sr_input){&items[i], .streams = order->kind == SR_ORDER_COUNTS || sr_order_has_edges(order)};
    sr_scan scan = sr_scan_of(worker, inputs, count);
    bool done = (order->kind == SR_ORDER_OPS ? sr_write_statistics : write_summary)(order, &scan, name, sink);
    for (size_t i = 0; i < count; i++) {
        if (!inputs[i].streams)
            profile->input_bytes += sr_shape_elements(&inputs[i].x.shape) * sr_dtype_size(items[i].array->dtype);
        sr_input_free(&inputs[i]);
    }
    free(inputs);
    if (done && schedule->on_progress)
        schedule->on_progress(schedule->context, profile->input_bytes);
    return done;
}

bool sr_order_reduce(const sr_order_request *order, const sr_request *request, const sr_catalog *catalog,
                     const sr_schedule *schedule, sr_backend *backend, sr_sink *sink, sr_outcome *outcome,
                     sr_error *error) {
    if (order->kind == SR_NO_ORDER)
        return sr_reduce(request, catalog, schedule, backend, sink, outcome, error);
    sr_worker worker = {request, schedule, backend, outcome, error, .lists.text = request->missing};
    sr_profile *profile = &outcome->profile;
    profile->reduce_seconds.count = sr_max(1, schedule->repeat);
    bool done = SR_RESERVE(&profile->reduce_seconds, profile->reduce_seconds.count, error);
    if (done)
        memset(profile->reduce_seconds.at, 0, SR_BYTES_OF(&profile->reduce_seconds));
    for (size_t first = 0, end; done && first < catalog->count; first = end) {
        end = first + 1;
        while (request->total && end < catalog->count && catalog->items[end].total == catalog->items[first].total)
            end++;
        done = write_table(order, &worker, catalog->items + first, end - first, sink);
    }
    profile->phase[SR_COPY] = backend->copy_seconds;
    sr_worker_free(&worker);
    return done;
}
