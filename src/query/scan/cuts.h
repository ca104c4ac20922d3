/* The ways in which a scan cuts its arrays into cells. Each writes a table for each member. */
#ifndef SR_QUERY_SCAN_CUTS_H
#define SR_QUERY_SCAN_CUTS_H

#include "query/scan/scan.h"

bool sr_reduce_axes(sr_scan *scan);
/* For that: the tiles in which x would rather be read, or NULL; and the cells of a scan that is read so. */
const struct sr_tiles *sr_scan_tiles(sr_scan *scan);
bool sr_reduce_tiles(sr_scan *scan, const struct sr_tiles *tiles);
bool sr_reduce_segments(sr_scan *scan);
bool sr_reduce_streaks(sr_scan *scan);
bool sr_reduce_groups(sr_scan *scan);
bool sr_encode_streaks(sr_scan *scan);

#endif
