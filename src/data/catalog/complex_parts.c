#include "data/catalog/complex_parts.h"

char *sr_complex_part_name(const sr_array *whole, int part, sr_error *error) {
    return sr_format(error, "%s%s%s", whole->name ? whole->name : "", whole->name ? "." : "", part ? "imag" : "real");
}

sr_array *sr_complex_part(sr_store *store, const sr_array *whole, int part, const char *file, sr_error *error) {
    char *name = sr_complex_part_name(whole, part, error);
    sr_array *array = name ? sr_store_new_array(store, whole->source, file, name, error) : NULL;
    free(name);
    if (!array)
        return NULL;
    sr_strided view = sr_array_view(whole);
    uint64_t whole_slice = sr_strided_span(&view);
    view.element_size /= 2;
    array->dtype = whole->dtype == SR_C64 ? SR_F32 : SR_F64;
    array->fortran = whole->fortran;
    array->big_endian = whole->big_endian;
    array->offset = whole->offset + (part ? view.element_size : 0);
    if (!sr_array_set_view(array, &view, error))
        return NULL;
    array->record_start = whole->strides ? whole->record_start : whole->offset;
    array->record_bytes = whole->strides ? whole->record_bytes : whole_slice;
    if (whole->source && whole->ends_source)
        whole->source->promised = sr_array_end(whole);
    return array;
}

bool sr_refuse_complex(const sr_array *array, sr_error *error) {
    char joint = array->name ? '.' : ':';
    return SR_FAIL(error, "%s: it is complex; pick a part, as %s%creal or %s%cimag%s", array->title, array->title,
                   joint, array->title, joint, array->name ? ", or both parts of all with --select '*'" : "");
}
