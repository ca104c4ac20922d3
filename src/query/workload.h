/* What a command has to read, as far as that bears on which device is faster. */
#ifndef SR_QUERY_WORKLOAD_H
#define SR_QUERY_WORKLOAD_H

#include "data/catalog/item.h"

/* Bytes are those of the reduced arrays and of those that they are paired with. */
typedef struct {
    double elements;      /* of the reduced arrays; infinite if a stream does not tell */
    double decoded_share; /* of the arrays that need decoding, the part that a card would decode itself */
    double plain_bytes;   /* that lie in files as they are */
    sr_source *largest;   /* of those files, or NULL */
    bool is_parsed;       /* its length shows only as the host parses it */
} sr_workload;

/* With `samples`, the length of a compressed file with no header is estimated from its start, in some 2 ms. */
sr_workload sr_workload_of(const sr_catalog *catalog, uint64_t shards, bool samples);
/* The least time that the threads take to read the plain bytes into a buffer, as they must for a card. It is measured
 * on a few MiB a thread. */
double sr_feeding_seconds(const sr_workload *workload);

#endif
