#include "data/io/log.h"

#include <stdarg.h>
#include <stdio.h>

static void (*current_listener)(sr_loudness, const char *);

void sr_listen(void (*listener)(sr_loudness, const char *)) {
    current_listener = listener;
}

void sr_say(sr_loudness loudness, const char *format, ...) {
    if (!current_listener)
        return;
    sr_error line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.message, sizeof line.message, format, arguments);
    va_end(arguments);
    current_listener(loudness, line.message);
}
