/* The cells of groups on the host, which a launch adds just its own groups to. */
#ifndef SR_QUERY_SCAN_HOST_GROUPS_H
#define SR_QUERY_SCAN_HOST_GROUPS_H

#include "query/output/sink.h"

/* Its sink takes a block of stored cells for each launch and array, in order. */
typedef struct {
    sr_sink sink;
    uint64_t cells; /* of a group */
    size_t arrays, next;
    struct {
        sr_cell_table table;
        sr_spec unfinished; /* that launches have instead of the table's */
    } * of;
    SR_VECTOR(uint32_t) awaited; /* the groups of the blocks to come */
    SR_VECTOR(uint32_t) local;   /* of each group: 0, but while a launch is being numbered */
} sr_host_groups;

/* Each array then needs its specs. */
bool sr_host_groups_start(sr_host_groups *self, size_t arrays, uint64_t cells, sr_error *error);
/* The next block has groups 0 to `groups` - 1. */
bool sr_host_groups_await_all(sr_host_groups *self, uint32_t groups, sr_error *error);
/* Numbers the groups of a launch's rows anew, from 0, and says how many they are. All are below `groups`. */
bool sr_host_groups_await(sr_host_groups *self, uint32_t *numbers, uint64_t rows, uint32_t groups, uint32_t *count,
                          sr_error *error);
void sr_host_groups_free(sr_host_groups *self);

#endif
