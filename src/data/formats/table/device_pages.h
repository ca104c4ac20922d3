/* Reads a column into a device's memory, a window at a time. The host's threads leave each page that suits as it lies,
 * in the place of its elements, and decode the others. The device then decompresses those pages in one launch. */
#ifndef SR_DATA_FORMATS_TABLE_DEVICE_PAGES_H
#define SR_DATA_FORMATS_TABLE_DEVICE_PAGES_H

#include "core/device/input_queue.h"
#include "data/formats/table/page_reader.h"

/* The caller sets the first two, and leaves the rest zero. */
typedef struct {
    sr_paged_column *column;
    sr_page_reader *pages;
    sr_page_unpacker *unpacker; /* a share of what the table's columns take turns with */
    sr_device_room window;
    uint64_t size, given;    /* bytes of the window */
    uint64_t read, unpacked; /* bytes of all windows, and those of them that the device decompressed */
} sr_device_pages;

/* Of the pages that a device could decompress, or NULL. */
const sr_codec *sr_device_codec_of(const sr_paged_column *column);
/* Whether the next read is best made on a device. It stops being so if few pages turn out to suit. */
bool sr_pages_suit_device(const sr_device_pages *self);
/* Both are like sr_page_reader_read, and may follow each other. */
bool sr_read_pages_on_device(sr_device_pages *self, sr_input_queue *device, void *to, uint64_t size, uint64_t *got,
                             sr_error *error);
bool sr_read_pages_on_host(sr_device_pages *self, void *to, uint64_t size, uint64_t *got, sr_error *error);
void sr_device_pages_free(sr_device_pages *self);

#endif
