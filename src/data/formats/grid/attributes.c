#include "data/formats/grid/attributes.h"

#include <string.h>

#include "core/types/dtype.h"

const struct sr_attribute_row sr_attribute_table[SR_ATTRIBUTES] = {
    [SR_FILL_VALUE] = {.name = "_FillValue"},
    [SR_MISSING_VALUE] = {.name = "missing_value"},
    [SR_VALID_RANGE] = {.name = "valid_range"},
    [SR_VALID_MIN] = {.name = "valid_min"},
    [SR_VALID_MAX] = {.name = "valid_max"},
    [SR_SCALE_FACTOR] = {.name = "scale_factor"},
    [SR_ADD_OFFSET] = {.name = "add_offset"},
    [SR_UNSIGNED] = {.name = "_Unsigned"},
    [SR_UNITS] = {.name = "units"},
    [SR_CALENDAR] = {.name = "calendar"},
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
    [SR_FIRST_NOTE] = {.name = "long_name"},
    {.name = "standard_name"},
    {.name = "cell_methods"},
    {.name = "axis"},
    {.name = "positive"},
    [SR_MAPPING_NAME] = {.name = "grid_mapping_name"},
    [SR_MAPPING_WKT] = {.name = "crs_wkt"},
    {.name = "azimuth_of_central_line"},
    {.name = "earth_radius"},
    {.name = "false_easting"},
    {.name = "false_northing"},
    {.name = "fixed_angle_axis"},
    {.name = "geographic_crs_name"},
    {.name = "geoid_name"},
    {.name = "geopotential_datum_name"},
    {.name = "grid_north_pole_latitude"},
    {.name = "grid_north_pole_longitude"},
    {.name = "horizontal_datum_name"},
    {.name = "inverse_flattening"},
    {.name = "latitude_of_projection_origin"},
    {.name = "longitude_of_central_meridian"},
    {.name = "longitude_of_prime_meridian"},
    {.name = "longitude_of_projection_origin"},
    {.name = "north_pole_grid_longitude"},
    {.name = "perspective_point_height"},
    {.name = "prime_meridian_name"},
    {.name = "projected_crs_name"},
    {.name = "reference_ellipsoid_name"},
    {.name = "scale_factor_at_central_meridian"},
    {.name = "scale_factor_at_projection_origin"},
    {.name = "semi_major_axis"},
    {.name = "semi_minor_axis"},
    {.name = "standard_parallel"},
    {.name = "straight_vertical_longitude_from_pole"},
    {.name = "sweep_angle_axis"},
    {.name = "towgs84"},
    {.name = "spatial_ref"},
    {.name = "proj4"},
    {.name = "proj_params"},
    {.name = "epsg_code"},
    [SR_BOUNDS] = {.name = "bounds"},
    [SR_CLIMATOLOGY] = {.name = "climatology"},
    [SR_COORDINATES] = {.name = "coordinates"},
    [SR_GRID_MAPPING] = {.name = "grid_mapping"},
    [SR_CELL_MEASURES] = {.name = "cell_measures"},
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
