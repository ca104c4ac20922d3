#include "counts_and_hist.h"

#include "bar_chart.h"

static sr_sink *open_results(const sr_output *output, bool is_hist, sr_error *error) {
    return (is_hist ? open_hist_sink : sr_output_open)(output, error);
}

sr_sink *open_summary_sink(const sr_order_request *order, const options *parsed, const sr_catalog *catalog,
                           sr_error *error) {
    if (parsed->request.partial)
        return sr_summary_state_open(order, &parsed->request, catalog, &parsed->output, error);
    return open_results(&parsed->output, order->kind == SR_ORDER_HIST, error);
}

bool write_merged_summaries(const options *parsed, sr_summary_merger *merger) {
    const sr_request *request = &parsed->request;
    const sr_order_request order = {.kind = merger->job.is_hist ? SR_ORDER_HIST : SR_ORDER_COUNTS};
    sr_error *error = merger->error;
    if (request->out_dtype || request->ddof || request->check_finite)
        return SR_FAIL(error, "--%s means nothing to a state of counts or hist; leave it out",
                       request->out_dtype ? "out-dtype"
                       : request->ddof    ? "ddof"
                                          : "check-finite");
    if (request->partial)
        return sr_summary_merger_keep(merger, parsed->output.path);
    sr_output output = parsed->output;
    output.tables = merger->tables.count;
    output.columns = sr_order_columns(&order, request);
    sr_sink *sink = sr_summary_merger_check(merger) ? open_results(&output, merger->job.is_hist, error) : NULL;
    if (!sink)
        return false;
    bool done = true;
    for (size_t i = 0; done && i < merger->tables.count; i++)
        done = sr_summary_write(&merger->tables.at[i].summary, sink, error);
    done = done && sink->finish(sink, error);
    sink->close(sink);
    return done;
}
