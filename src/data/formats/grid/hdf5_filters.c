#include "data/formats/grid/hdf5_filters.h"

/* Where n-bit and scale-offset keep these among their settings. */
enum { MANNER_AT, FACTOR_AT, COUNT_AT = 2, CLASS_AT = 3, SIZE_AT = 4, BITS_AT = 6, SETTINGS };

static bool settings_agree(int number, const unsigned *settings, const sr_hdf5_dataset *dataset, uint64_t items) {
    if (number == H5Z_FILTER_SHUFFLE)
        return !dataset->lies_flat || settings[0] == dataset->item_size;
    return (number != H5Z_FILTER_NBIT && number != H5Z_FILTER_SCALEOFFSET) ||
           (settings[COUNT_AT] == items &&
            (!settings[SIZE_AT] || !dataset->lies_flat || settings[SIZE_AT] == dataset->item_size));
}

static bool read_filter(const sr_hdf5_dataset *dataset, int place, sr_chunks *chunks, sr_hdf5_filters *filters,
                        sr_error *error) {
    enum { PLAIN_NUMBER = 1, BY_INTEGERS = 2 };
    static const sr_filter packer = {.name = "packed"};
    char name[48] = "";
    unsigned flags, settings[SETTINGS] = {0};
    int number = sr_h5.H5Pget_filter2(dataset->creation, (unsigned)place, &flags, &(size_t){SETTINGS}, settings,
                                      sizeof name - 1, name, NULL);
    if (number < 0 || !settings_agree(number, settings, dataset, filters->items))
        return sr_hdf5_fail(error);
    const sr_filter *filter = sr_filter_numbered((uint32_t)number);
    if (filter)
        return sr_chunks_add_filter(chunks, filter, settings[0], error);
    if (number < H5Z_FILTER_SZIP || number > H5Z_FILTER_SCALEOFFSET || sr_h5.H5Zfilter_avail(number) <= 0)
        return sr_chunks_refuse(chunks, error, "HDF5 filter %d (%s) is not read; write it with deflate or zstd", number,
                                *name ? name : "unnamed");
    filters->is_idle = number == H5Z_FILTER_SCALEOFFSET && settings[MANNER_AT] == BY_INTEGERS &&
                       settings[FACTOR_AT] == 8 * settings[SIZE_AT];
    filters->packers++;
    filters->packer = number;
    filters->place = place;
    filters->bits = settings[CLASS_AT] == PLAIN_NUMBER ? settings[BITS_AT] : 0;
    return sr_chunks_add_filter(chunks, &packer, 0, error);
}

bool sr_hdf5_read_filters(const sr_hdf5_dataset *dataset, sr_chunks *chunks, sr_hdf5_filters *filters,
                          sr_error *error) {
    int count = sr_h5.H5Pget_nfilters(dataset->creation);
    unsigned spares_edges = 0;
    if (count < 0 || sr_h5.H5Pget_chunk_opts(dataset->creation, &spares_edges) < 0)
        return sr_hdf5_fail(error);
    filters->spares_edges = spares_edges;
    for (int place = 0; place < count; place++)
        if (!read_filter(dataset, place, chunks, filters, error))
            return false;
    return true;
}

/* szip starts with the size that it decodes to, and the header of scale-offset with the bits that an item has. */
static bool holds_its_items(const sr_hdf5_filters *filters, const sr_raw_chunk *raw) {
    enum { SCALEOFFSET_HEADER = 21 };
    if (filters->is_idle)
        return raw->size >= raw->chunks->bytes;
    if (filters->packer == H5Z_FILTER_NBIT)
        return raw->size >= sr_times(filters->items, filters->bits) / 8;
    if (raw->size < 4)
        return false;
    uint64_t stated = sr_little(raw->data, 4);
    if (filters->packer == H5Z_FILTER_SZIP)
        return filters->packers > 1 || stated >= raw->chunks->bytes;
    return raw->size >= SCALEOFFSET_HEADER + sr_times(filters->items, stated) / 8;
}

bool sr_hdf5_check_chunk(const sr_hdf5_filters *filters, sr_raw_chunk *raw, sr_error *error) {
    sr_bytes spare = {0};
    bool is_sound;
    if (filters->packers && !(raw->skipped >> filters->place & 1))
        is_sound = sr_raw_chunk_undo(raw, filters->place + 1, &spare, error) &&
                   (holds_its_items(filters, raw) || sr_hdf5_damaged("it is too short for its items", error));
    else
        is_sound = filters->packers > 1 || sr_raw_chunk_decode(raw, 0, &spare, error);
    sr_bytes_free(&spare);
    return is_sound;
}
