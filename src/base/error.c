#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void sr_error_set(sr_error *error, sr_status_code status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    error->lacks_memory = false;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void sr_error_prefix(sr_error *error, const char *format, ...) {
    sr_error old = *error;
    char prefix[sizeof old.message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    sr_error_set(error, old.status, "%s: %s", prefix, old.message);
    error->lacks_memory = old.lacks_memory;
}

void sr_error_from_errno(sr_error *error, const char *name) {
    char room[256];
    sr_error_set(error, SR_BAD_INPUT, "%s: %s", name, strerror_r(errno, room, sizeof room));
}
