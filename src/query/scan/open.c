/* Opens a scan: its axes, its specs, the order in which it is read, and its readers. */
#include "query/scan/keeper.h"
#include "query/scan/scan.h"

/* A consumer that skips NaNs anyway needs no filter to drop those that are missing. */
static bool choose_spec(sr_scan *scan, sr_member *member) {
    const sr_array *x = member->item->array;
    sr_missing missing;
    if (!(member->spec = sr_specs_for(&scan->scanner->specs, member->item, scan->error)) ||
        !sr_missing_of(&missing, x, &scan->scanner->filters.lists, scan->error))
        return false;
    member->leaves_out = scan->consumer && (member->item->condition_count || missing.listed_count ||
                                            (x->has_missing && !(missing.own_nans && member->spec->skip_nan)));
    member->has_filter = member->leaves_out || sr_needs_full_cell(member->spec);
    sr_table_set_ops(&member->table, scan->request, member->spec);
    if (scan->consumer && scan->consumer->add_columns)
        scan->consumer->add_columns(scan->consumer, member->spec, &member->table);
    return true;
}

static bool choose_axes(sr_scan *scan) {
    const sr_array *array = scan->item->array;
    bool by_rows = sr_scan_cuts_rows(scan);
    if (by_rows && sr_shape_unknown_axis(&array->shape) > 0 && !sr_array_find_length(scan->item->array, scan->error))
        return false; /* a row's length must be known */
    if (array->shape.rank == 0 && (by_rows || scan->request->shards))
        return SR_FAIL(scan->error, "%s: a single value has no rows to cut", array->title);
    scan->reduced = scan->item->reduced;
    return true;
}

static bool choose_pairing(sr_scan *scan) {
    const sr_array *x = scan->item->array, *indices = scan->item->operand[SR_GATHER];
    sr_array *y = scan->item->operand[SR_WITH];
    sr_shape reduced = sr_shape_pick(&x->shape, scan->reduced);
    if (!y)
        return true;
    scan->pairing = indices ? SR_PAIR_GATHER : sr_shapes_match(&x->shape, &y->shape) ? SR_PAIR_SAME : SR_PAIR_VECTOR;
    if (indices && indices->parts && y->parts)
        return SR_FAIL(scan->error,
                       "%s: --concat cannot join indices that each point into a vector of their own; give one vector "
                       "as --with FILE, or leave out --concat",
                       indices->title);
    if (scan->pairing != SR_PAIR_SAME && !sr_array_find_length(y, scan->error))
        return false;
    if (indices && !sr_shapes_match(&x->shape, &indices->shape))
        return SR_FAIL(scan->error, "%s: --gather has shape %s, but %s has %s", indices->title,
                       sr_shape_spell(&indices->shape).text, x->title, sr_shape_spell(&x->shape).text);
    if (indices && (y->shape.rank != 1 || y->shape.length[0] > UINT32_MAX))
        return SR_FAIL(scan->error, "%s: with --gather, --with must have one axis of under 2^32 elements", y->title);
    if (scan->pairing == SR_PAIR_VECTOR && !sr_shapes_match(&reduced, &y->shape))
        return SR_FAIL(
            scan->error, "%s: --with has shape %s, but must have that of %s (%s) or of its reduced axes (%s)", y->title,
            sr_shape_spell(&y->shape).text, x->title, sr_shape_spell(&x->shape).text, sr_shape_spell(&reduced).text);
    return true;
}

/* A Fortran array is reduced as it is stored unless positions or rows must come in C order. */
static bool can_read_as_stored(const sr_scan *scan) {
    const sr_spec *spec = scan->members->spec;
    const sr_array *x = scan->item->array, *y = scan->item->operand[SR_WITH];
    bool ordered = scan->pairing == SR_PAIR_VECTOR, broadcast = scan->item->weights;
    for (size_t i = 0; i < scan->item->condition_count; i++)
        broadcast |= scan->item->conditions[i].array != NULL;
    for (uint32_t k = 0; k < spec->ops; k++)
        ordered |= spec->finish[k].kind == SR_OF_INDEX;
    return sr_array_is_transposed(x) && !broadcast && !sr_scan_cuts_rows(scan) && !scan->request->shards &&
           scan->pairing != SR_PAIR_GATHER && (scan->pairing != SR_PAIR_SAME || sr_array_is_transposed(y)) &&
           !(ordered && sr_shape_long_axes(&x->shape, scan->reduced) > 1) &&
           !(spec->partial && sr_shape_long_axes(&x->shape, ~scan->reduced) > 1);
}

static bool choose_rows(sr_scan *scan) {
    sr_array *array = scan->item->array;
    const sr_request *request = scan->request;
    if (!request->shards)
        return true;
    if (sr_array_reads_twice(array) && !sr_array_find_length(array, scan->error))
        return false;
    uint64_t rows = array->shape.length[0];
    if (sr_shape_unknown_axis(&array->shape) >= 0)
        return SR_FAIL(scan->error, "%s: --shard needs the row count; give the whole --shape", array->title);
    scan->selection.some_rows = true;
    scan->selection.first_row = sr_shard_start(rows, request->shard, request->shards);
    scan->selection.end_row = sr_shard_start(rows, request->shard + 1, request->shards);
    scan->first_element = scan->selection.first_row * sr_shape_product(&array->shape, ~1U);
    if (scan->reduced & 1)
        scan->first_position = scan->selection.first_row * sr_shape_product(&array->shape, scan->reduced & ~1U);
    return true;
}

static bool load_vector(sr_scanner *self, sr_array *y) {
    sr_error *error = self->pipeline.error;
    if (self->vector_array == y)
        return true;
    sr_reader *reader = sr_pipeline_drain(&self->pipeline) ? sr_reader_open(y, (sr_selection){0}, error) : NULL;
    bool loaded =
        reader && sr_pipeline_load(&self->pipeline, &self->vector, reader, y) && sr_reader_finish(reader, error);
    sr_reader_close(reader);
    self->vector_array = y;
    return loaded;
}

static bool check_operand(const sr_scan *scan, sr_operand k) {
    sr_array *operand = scan->item->operand[k];
    const sr_array *x = scan->item->array;
    if (k != SR_WITH && k != SR_KEYS && (!sr_is_integer(operand->dtype) || (operand->labels && k != SR_GROUP)))
        return SR_FAIL(scan->error, "%s: %s must be integers%s, not %s", operand->title,
                       k == SR_GATHER    ? "indices"
                       : k == SR_OFFSETS ? "offsets"
                                         : "the keys of --group",
                       k == SR_GROUP ? " or text" : "", operand->labels ? "text" : sr_dtype_name(operand->dtype));
    if (k >= SR_OFFSETS && (operand->shape.rank == 0 || sr_shape_product(&operand->shape, ~1U) != 1))
        return SR_FAIL(scan->error, "%s: %s must have one axis, not shape %s", operand->title,
                       k == SR_OFFSETS ? "offsets" : "keys", sr_shape_spell(&operand->shape).text);
    if (scan->selection.some_rows && !sr_array_find_length(operand, scan->error))
        return false;
    uint64_t rows = x->shape.length[0], own = operand->shape.length[0];
    if (k != SR_OFFSETS && x->shape.rank && rows != own && rows != SR_UNKNOWN && own != SR_UNKNOWN)
        return SR_FAIL(scan->error, "%s: there are %llu %s, but %s has %llu rows", operand->title,
                       (unsigned long long)own, k >= SR_KEYS ? "keys" : "rows", x->title, (unsigned long long)rows);
    return true;
}

/* The host numbers the keys of groups, and finds streaks itself where they have no cells. */
static bool open_operand(sr_scan *scan, sr_operand k) {
    sr_array *operand = scan->item->operand[k];
    if (k == SR_WITH && scan->pairing != SR_PAIR_SAME)
        return load_vector(scan->scanner, operand);
    if (!check_operand(scan, k))
        return false;
    if (k == SR_GATHER || k == SR_OFFSETS)
        return (scan->operand[k] = sr_reader_open(operand, scan->selection, scan->error)) != NULL;
    bool is_on_host = k == SR_GROUP || (k == SR_KEYS && sr_shape_product(&scan->shape, ~scan->reduced) == 0);
    return sr_columns_open(&scan->scanner->columns, (sr_scan_column){operand, k, .is_on_host = is_on_host},
                           &scan->selection, k == SR_WITH ? &scan->y_column : &scan->key_column);
}

/* `plan` reads no elements if their number is known. */
static bool open_member(sr_scan *scan, sr_member *member) {
    sr_array *array = member->item->array;
    const sr_array *keys = scan->item->operand[scan->item->operand[SR_GROUP] ? SR_GROUP : SR_KEYS];
    bool reads = !scan->pipeline->schedule->on_plan || sr_shape_unknown_axis(&array->shape) >= 0;
    if (reads && !sr_array_has_input(array) && !sr_array_find_length(array, scan->error))
        return false;
    sr_selection of_values = scan->selection;
    of_values.any_true = scan->request->op_count && !member->spec->bitwise && !scan->consumer;
    if (!sr_columns_open(&scan->scanner->columns, (sr_scan_column){array, .slot = SR_X_SLOT}, reads ? &of_values : NULL,
                         &member->column))
        return false;
    member->table.origin = (sr_origin){member->spec, array->shape, scan->reduced, array};
    member->table.key_dtype = keys ? keys->dtype : SR_NO_DTYPE;
    member->table.labels = keys ? keys->labels : NULL;
    return true;
}

static bool open_readers(sr_scan *scan) {
    sr_array *array = scan->item->array, *offsets = scan->item->operand[SR_OFFSETS];
    bool has_filter = false;
    if (offsets && offsets->parts && /* each part's offsets are checked against its own rows */
        !(sr_array_find_length(array, scan->error) && sr_array_find_length(offsets, scan->error)))
        return false;
    SR_EACH_MEMBER (member, scan)
        has_filter |= member->has_filter;
    if (has_filter && !sr_filter_feed_open(&scan->scanner->filters, scan->item, scan->member_count, scan->selection))
        return false;
    SR_EACH_MEMBER (member, scan)
        if (!open_member(scan, member))
            return false;
    scan->scanner->columns.first_x = scan->members->column;
    scan->shape = array->shape;
    if (scan->selection.some_rows)
        scan->shape.length[0] = scan->selection.end_row - scan->selection.first_row;
    for (sr_operand k = SR_WITH; k < SR_OPERANDS; k++)
        if (scan->item->operand[k] && !open_operand(scan, k))
            return false;
    return true;
}

bool sr_scan_open(sr_scan *scan, sr_scanner *scanner, const sr_item *items, size_t count, sr_sink *sink) {
    sr_pipeline *p = &scanner->pipeline;
    *scan = (sr_scan){
        scanner, p, scanner->request, p->error, p->executor.consumer, .item = items, .first_index = scan->first_index};
    if (!(scan->members = sr_new(count, sizeof *scan->members, scan->error)))
        return false;
    for (; scan->member_count < count; scan->member_count++) {
        const sr_item *item = &items[scan->member_count];
        scan->members[scan->member_count] = (sr_member){item, .sink = sink, .table.name = item->name};
        if (!choose_spec(scan, &scan->members[scan->member_count]))
            return false;
    }
    if (!choose_axes(scan) || !choose_pairing(scan) || !choose_rows(scan))
        return false;
    scan->selection.as_stored = can_read_as_stored(scan);
    return open_readers(scan);
}

bool sr_scan_finish(sr_scan *scan) {
    if (!sr_columns_finish(&scan->scanner->columns))
        return false;
    for (sr_operand k = SR_WITH; k < SR_OPERANDS; k++) {
        uint64_t extra, got = 0;
        if (scan->operand[k] &&
            (!sr_reader_read(scan->operand[k], &extra, 1, &got, scan->error) ||
             (got ? !sr_scan_mismatch(scan, k, false) : !sr_reader_finish(scan->operand[k], scan->error))))
            return false;
    }
    int unknown = sr_shape_unknown_axis(&scan->shape);
    if (scan->pairing == SR_PAIR_VECTOR && unknown >= 0 && scan->reduced >> unknown & 1 &&
        sr_scan_elements_read(scan) / sr_shape_product(&scan->shape, ~scan->reduced) <
            sr_shape_elements(&scan->item->operand[SR_WITH]->shape))
        return sr_scan_mismatch(scan, SR_WITH, false);
    return sr_filter_feed_finish(&scan->scanner->filters) && sr_pipeline_release_maps(scan->pipeline);
}

void sr_scan_close(sr_scan *scan) {
    sr_columns *columns = &scan->scanner->columns;
    if (scan->consumer && scan->consumer->keeper && columns->first_x < columns->list.count)
        sr_keeper_adopt(scan->consumer->keeper, &columns->list.at[columns->first_x].reader);
    sr_columns_close(columns);
    for (sr_operand k = SR_WITH; k < SR_OPERANDS; k++)
        sr_reader_close(scan->operand[k]);
    sr_filter_feed_close(&scan->scanner->filters);
    sr_deferrer_free(&scan->deferrer);
    SR_FREE(&scan->indices);
    free(scan->members);
}
