#include "counts_and_hist.h"

#include "bar_chart.h"
#include "query/state/writer.h"

sr_sink *open_summary_sink(const sr_order_request *order, const options *parsed, const sr_catalog *catalog,
                           sr_error *error) {
    bool is_hist = order->kind == SR_ORDER_HIST;
    if (parsed->request.partial)
        return sr_state_open_as(is_hist ? SR_STATE_OF_HIST : SR_STATE_OF_COUNTS, &parsed->request, catalog,
                                parsed->output.path, error);
    return (is_hist ? open_hist_sink : sr_output_open)(&parsed->output, error);
}
