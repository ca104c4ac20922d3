#include "data/formats/grid/attributes.h"

#include <string.h>

#include "core/types/dtype.h"

const struct sr_attribute_row sr_attribute_table[SR_ATTRIBUTES] = {
    [SR_FILL_VALUE] = {"_FillValue"},
    [SR_MISSING_VALUE] = {"missing_value"},
    [SR_VALID_RANGE] = {"valid_range"},
    [SR_VALID_MIN] = {"valid_min"},
    [SR_VALID_MAX] = {"valid_max"},
    [SR_SCALE_FACTOR] = {"scale_factor"},
    [SR_ADD_OFFSET] = {"add_offset"},
    [SR_UNSIGNED] = {"_Unsigned"},
    [SR_UNITS] = {"units"},
    [SR_CALENDAR] = {"calendar"},
    [SR_R_NA] = {"rhdf5-NA.OK", SR_OF_DATASET},
    [SR_R_MODE] = {"storage.mode", SR_OF_DATASET},
    [SR_ANNDATA_ENCODING] = {"encoding-type", SR_OF_GROUP},
    [SR_ODIM_GAIN] = {"gain", SR_OF_WHAT},
    [SR_ODIM_OFFSET] = {"offset", SR_OF_WHAT},
    [SR_ODIM_NODATA] = {"nodata", SR_OF_WHAT},
    [SR_ODIM_UNDETECT] = {"undetect", SR_OF_WHAT},
    [SR_MATLAB_CLASS] = {"MATLAB_class", SR_OF_DATASET},
    [SR_MATLAB_EMPTY] = {"MATLAB_empty", SR_OF_DATASET},
    [SR_MATLAB_SPARSE] = {"MATLAB_sparse", SR_OF_GROUP},
    [SR_MATLAB_OBJECT] = {"MATLAB_object_decode", SR_OF_GROUP},
    [SR_FIRST_NOTE] = {"long_name"},
    {"standard_name"},
    {"cell_methods"},
    {"axis"},
    {"positive"},
    [SR_MAPPING_NAME] = {"grid_mapping_name"},
    [SR_MAPPING_WKT] = {"crs_wkt"},
    {"azimuth_of_central_line"},
    {"earth_radius"},
    {"false_easting"},
    {"false_northing"},
    {"fixed_angle_axis"},
    {"geographic_crs_name"},
    {"geoid_name"},
    {"geopotential_datum_name"},
    {"grid_north_pole_latitude"},
    {"grid_north_pole_longitude"},
    {"horizontal_datum_name"},
    {"inverse_flattening"},
    {"latitude_of_projection_origin"},
    {"longitude_of_central_meridian"},
    {"longitude_of_prime_meridian"},
    {"longitude_of_projection_origin"},
    {"north_pole_grid_longitude"},
    {"perspective_point_height"},
    {"prime_meridian_name"},
    {"projected_crs_name"},
    {"reference_ellipsoid_name"},
    {"scale_factor_at_central_meridian"},
    {"scale_factor_at_projection_origin"},
    {"semi_major_axis"},
    {"semi_minor_axis"},
    {"standard_parallel"},
    {"straight_vertical_longitude_from_pole"},
    {"sweep_angle_axis"},
    {"towgs84"},
    {"spatial_ref"},
    {"proj4"},
    {"proj_params"},
    {"epsg_code"},
    [SR_BOUNDS] = {"bounds"},
    [SR_CLIMATOLOGY] = {"climatology"},
    [SR_COORDINATES] = {"coordinates"},
    [SR_GRID_MAPPING] = {"grid_mapping"},
    [SR_CELL_MEASURES] = {"cell_measures"},
};

bool sr_attribute_is_sought(const sr_attributes *so_far, int key, sr_attribute_holder holder) {
    bool is_parameter = key > SR_MAPPING_WKT && key < SR_BOUNDS;
    return sr_attribute_table[key].holder == holder && !so_far->at[key].is_set &&
           (!is_parameter || so_far->at[SR_MAPPING_NAME].is_set || so_far->at[SR_MAPPING_WKT].is_set);
}

void sr_attribute_add_number(sr_attribute *attribute, sr_number number, bool is_float) {
    if (attribute->count < SR_MOST_FILLS)
        attribute->numbers[attribute->count] = number;
    attribute->count++;
    attribute->is_set = true;
    attribute->is_float |= is_float;
}

bool sr_parse_number(const char *text, const char *end, sr_number *number, bool *is_float) {
    sr_dtype dtype = text + strspn(text, "+-0123456789") < end ? SR_F64 : *text == '-' ? SR_I64 : SR_U64;
    uint64_t bits;
    if (!sr_element_parse(text, end, dtype, &bits) && !sr_element_parse(text, end, dtype = SR_F64, &bits))
        return false;
    *number = sr_load(dtype, &bits, 0);
    *is_float = dtype == SR_F64;
    return true;
}

void sr_attributes_free(sr_attributes *attributes) {
    for (int key = 0; key < SR_ATTRIBUTES; key++)
        free(attributes->at[key].text);
    memset(attributes, 0, sizeof *attributes);
}
