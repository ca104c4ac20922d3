/* Classic NetCDF. Anything else would go to libhdf5, whose parsers are not ours. */
#include "data/formats/grid/netcdf.h"

#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (sr_is_netcdf(data, size))
        read_as(data, size, sr_format_named("netcdf"));
    return 0;
}
