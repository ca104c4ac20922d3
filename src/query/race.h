/* Judges between the CPU and a card by their pace in the command at hand.
 *
 * The CPU starts at once. If much is left that a card could take off it, the card starts in the background. Once that
 * is ready the CPU pauses, and the card does the command from its beginning. If the card fails, or would finish later
 * than the CPU, the CPU goes on from where it paused. So the card holds nothing that could be lost. */
#ifndef SR_QUERY_RACE_H
#define SR_QUERY_RACE_H

#include "query/placement.h"
#include "query/workload.h"

/* How far a device has come. */
typedef struct {
    double seconds, elements;
    double host_seconds, pipe_seconds; /* of those, what no card would save */
} sr_reading;

typedef struct {
    sr_reading first, last;
    uint64_t batches;
} sr_lane;

typedef enum { SR_CPU_ALONE, SR_CARD_STARTING, SR_CARD_AT_WORK, SR_CPU_FINISHES } sr_race_stage;

/* Starts zeroed. */
typedef struct {
    sr_race_stage stage;
    sr_replay *replay;
    uint64_t most_recorded;
    const sr_catalog *catalog;
    uint64_t shards;
    double opening_seconds; /* which the card would spend again */
    sr_workload workload;
    bool is_measured; /* by a sample of its files */
    double feeding_seconds;
    sr_lane cpu, card;
    bool is_card_warm;
    uint64_t forced_start, forced_end; /* the batches that SPLITRED_HANDOVER names, or 0 */
} sr_race;

/* Comes before the CPU's first batch. The catalog is the CPU's, and took so long to open. */
bool sr_race_begin(sr_race *race, const sr_placement *placement, const sr_catalog *catalog, double opening_seconds,
                   sr_error *error);
/* Follows each batch of the CPU. At most once it gives a card to try, which the caller then owns. */
sr_backend *sr_race_offers_card(sr_race *race, const sr_profile *profile);
/* Follows each batch of that card. It fails, with the reason, if the CPU should go on instead. */
bool sr_race_keeps_card(sr_race *race, const sr_profile *profile, sr_error *error);
/* Leaves the rest to the CPU. Any source that the card read from must have been closed. */
void sr_race_drop_card(sr_race *race, const char *why);

#endif
