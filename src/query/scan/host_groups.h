/* The cells of groups on the host, which a launch adds just its own groups to. */
#ifndef SR_QUERY_SCAN_HOST_GROUPS_H
#define SR_QUERY_SCAN_HOST_GROUPS_H

#include "core/keys/key_index.h"
#include "query/output/sink.h"

/* Its sink takes a block of stored cells for each launch, in order. */
typedef struct {
    sr_sink sink;
    sr_cell_table table;
    uint64_t cells;              /* of a group */
    SR_VECTOR(uint32_t) awaited; /* the groups of the blocks to come */
    SR_VECTOR(uint32_t) local;   /* of each group: 0, but while a launch is being numbered */
} sr_host_groups;

sr_host_groups sr_host_groups_of(const sr_spec *spec, uint64_t cells);
/* The next block has groups 0 to `groups` - 1. */
bool sr_host_groups_await_all(sr_host_groups *self, uint32_t groups, sr_error *error);
/* Numbers the groups of a launch's rows anew, from 0, and says how many they are. All are below `groups`. */
bool sr_host_groups_await(sr_host_groups *self, uint32_t *numbers, uint64_t rows, uint32_t groups, uint32_t *count,
                          sr_error *error);
/* Drops the groups that were not admitted, and their keys, which can then only be sorted. */
void sr_host_groups_keep_admitted(sr_host_groups *self, sr_key_index *key_index);
void sr_host_groups_free(sr_host_groups *self);

#endif
