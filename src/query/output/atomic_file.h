/* Where an output's bytes land. Devices, pipes and open descriptors are written directly. For a regular file there is a
 * draft in its folder, which has no name where the file system allows that, and replaces the file in one step. */
#ifndef SR_QUERY_OUTPUT_ATOMIC_FILE_H
#define SR_QUERY_OUTPUT_ATOMIC_FILE_H

#include <limits.h>
#include <stdbool.h>

typedef struct {
    int fd;
    bool replaces, draft_has_name;
    char target[PATH_MAX]; /* with symbolic links followed */
    char draft[PATH_MAX];
} sr_place;

/* These two leave the cause of a failure in errno. A NULL path is standard output. The place must not move. */
bool sr_place_open(sr_place *place, const char *path);
bool sr_place_commit(sr_place *place);
/* Also after a failure to open. */
void sr_place_close(sr_place *place);

/* For a process that is about to die. Safe in a signal handler. */
void sr_remove_drafts(void);

#endif
