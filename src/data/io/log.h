/* Things worth saying that are no failure. Nothing is said until the program sets a listener. */
#ifndef SR_DATA_IO_LOG_H
#define SR_DATA_IO_LOG_H

#include "base/error.h"

typedef enum { SR_NOTICE, SR_DETAIL } sr_loudness;

void sr_listen(void (*listener)(sr_loudness loudness, const char *message));
void sr_say(sr_loudness loudness, const char *format, ...) SR_PRINTF(2, 3);

#endif
