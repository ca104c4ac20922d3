/* How the library fails: a function returns false or NULL, and leaves one line for the user in an sr_error. */
#ifndef SR_BASE_ERROR_H
#define SR_BASE_ERROR_H

#include <stdbool.h>

/* These are the program's exit statuses. What is found is a difference, or a value that is not finite. */
typedef enum { SR_OK = 0, SR_FOUND = 1, SR_BAD_INPUT = 2, SR_BAD_DEVICE = 3 } sr_status_code;

typedef struct {
    sr_status_code status;
    bool lacks_memory;  /* an allocation failed: on the card if that is the status, and else on the host */
    char message[2048]; /* "FILE: where: what is wrong, and what to do" */
} sr_error;

#define SR_PRINTF(format_at, first) __attribute__((format(printf, format_at, first)))

void sr_error_set(sr_error *error, sr_status_code status, const char *format, ...) SR_PRINTF(3, 4);
/* Puts "TEXT: " before the message. */
void sr_error_prefix(sr_error *error, const char *format, ...) SR_PRINTF(2, 3);
/* "NAME: " and what errno says. */
void sr_error_from_errno(sr_error *error, const char *name);

/* For `return SR_FAIL(error, ...);`. They are macros so that checkers see the false. */
#define SR_FAIL(error, ...) (sr_error_set(error, SR_BAD_INPUT, __VA_ARGS__), false)
#define SR_FAIL_DEVICE(error, ...) (sr_error_set(error, SR_BAD_DEVICE, __VA_ARGS__), false)
#define SR_FAIL_IN(error, ...) (sr_error_prefix(error, __VA_ARGS__), false)
#define SR_FAIL_ERRNO(error, name) (sr_error_from_errno(error, name), false)

#endif
