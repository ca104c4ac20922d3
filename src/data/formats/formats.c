#include "data/formats/formats.h"

#include "data/formats/array_folder.h"
#include "data/formats/arrow/arrow.h"
#include "data/formats/fortran.h"
#include "data/formats/grid/hdf5.h"
#include "data/formats/grid/netcdf.h"
#include "data/formats/grid/zarr.h"
#include "data/formats/model/distributed.h"
#include "data/formats/model/safetensors.h"
#include "data/formats/model/sharded.h"
#include "data/formats/model/split_gguf.h"
#include "data/formats/model/torch.h"
#include "data/formats/npy.h"
#include "data/formats/npz.h"
#include "data/formats/parquet/parquet.h"
#include "data/formats/parquet/parts.h"
#include "data/formats/raw.h"
#include "data/formats/text/text.h"
#include "data/formats/zip.h"

static bool list_raw(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    return sr_raw_list(store, source, source->name, request->inputs->layout, error);
}

static bool list_npy(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    return sr_npy_list(store, source, source->name, NULL, &request->inputs->layout->storage, error);
}

static bool is_zarr_member(const char *name) {
    const char *slash = strrchr(name, '/'), *last = slash ? slash + 1 : name;
    return strcmp(last, ".zarray") == 0 || strcmp(last, ".zgroup") == 0 || strcmp(last, "zarr.json") == 0;
}

static bool refuse_zipped_zarr(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    (void)store, (void)request;
    return SR_FAIL(error, "%s: this is a zipped Zarr store, which is not read; unzip it, and name the folder",
                   source->name);
}

/* Probes are tried in this order. */
static const sr_file_format table[] = {
    {"raw", "raw data", .list = list_raw, .needs_layout = true},
    {"fortran", "Fortran's records", .list = sr_fortran_list, .needs_layout = true},
    {"npy",
     ".npy",
     {".npy"},
     sr_is_npy,
     list_npy,
     .has_header = true,
     .has_opaque_dtypes = true,
     .overrules_layout = true},
    {"npz",
     ".npz",
     {".npz"},
     sr_is_zip,
     sr_npz_list,
     .has_header = true,
     .has_members = true,
     .has_opaque_dtypes = true,
     .overrules_layout = true,
     .probe_member = sr_is_npz_member},
    {"safetensors",
     "safetensors",
     {".safetensors"},
     sr_is_safetensors,
     sr_safetensors_list,
     .has_header = true,
     .overrules_layout = true},
    {"torch",
     "a file of torch.save",
     {".pt", ".pth", ".ckpt"},
     sr_is_old_torch,
     sr_torch_list,
     .has_header = true,
     .probe_member = sr_is_torch_member},
    {"gguf", "GGUF", {".gguf"}, sr_is_gguf, sr_split_gguf_list, .has_header = true},
    {"netcdf", "NetCDF", {".nc", ".nc4"}, sr_is_netcdf, sr_netcdf_list, .has_header = true},
    {"hdf5", "HDF5", {".h5", ".hdf5"}, sr_is_hdf5, sr_hdf5_list, .has_header = true, .search = sr_hdf5_search},
    {"zarr", "Zarr", .list = sr_zarr_list, .has_header = true, .probe_folder = sr_is_zarr},
    {NULL, "a zipped Zarr store", .list = refuse_zipped_zarr, .probe_member = is_zarr_member},
    {NULL,
     "a model's folder or index",
     {".index.json"},
     .list = sr_sharded_list,
     .has_header = true,
     .probe_folder = sr_is_model_folder},
    {"parquet",
     "Parquet",
     {".parquet"},
     sr_is_parquet,
     sr_parquet_list,
     .has_header = true,
     .probe_folder = sr_is_parquet_folder},
    {"arrow", "Arrow", {".arrow", ".arrows", ".feather"}, sr_is_arrow, sr_arrow_list, .has_header = true},
    {NULL, "a distributed checkpoint", .list = sr_distributed_list, .has_header = true,
     .probe_folder = sr_is_distributed},
    {NULL, "a folder of arrays", .list = sr_array_folder_list, .has_header = true, .has_opaque_dtypes = true,
     .probe_folder = sr_is_array_folder},
    {"text", "text", {".txt", ".csv", ".tsv"}, .list = sr_text_list},
};
const sr_file_format *const sr_formats = table, *const sr_formats_end = table + sizeof table / sizeof *table;

const sr_file_format *sr_format_named(const char *name) {
    for (const sr_file_format *row = table; row < sr_formats_end; row++)
        if (row->name && strcmp(name, row->name) == 0)
            return row;
    return NULL;
}

sr_format_names sr_spell_formats(void) {
    sr_format_names names;
    char *end = names.text;
    for (const sr_file_format *row = table; row < sr_formats_end; row++)
        if (row->name)
            end = stpcpy(stpcpy(end, row == table ? "" : "|"), row->name);
    return names;
}
