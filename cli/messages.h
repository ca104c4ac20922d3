/* What is said on standard error. Each message is one line, whatever bytes the names in it hold. */
#ifndef CLI_MESSAGES_H
#define CLI_MESSAGES_H

#include <stdbool.h>

/* Safe in a signal handler, and on any thread. */
void print_message(const char *message);
/* Prints what the library says: notices unless `quiet`, and details if `verbose`. */
void listen_to_library(bool quiet, bool verbose);

/* A line on a terminal that the next one, or any message, takes the place of. */
void show_status(const char *text);
void hide_status(void);

/* An amount of bytes, such as "12.3 MB". */
typedef struct {
    char text[32];
} amount;
amount amount_of(double bytes);

#endif
