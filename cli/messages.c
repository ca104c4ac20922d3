#include "messages.h"

#include "data/io/log.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/string_table.h"
#include "data/io/spool.h"
#include "query/output/escape.h"

enum { MESSAGE_BYTES = sizeof((sr_error *)NULL)->message, STATUS_BYTES = 128 };

static bool hears_notices, hears_details;
static atomic_bool status_shows;

void hide_status(void) {
    static const char erase[] = "\r\033[K";
    if (atomic_exchange(&status_shows, false))
        sr_write_all(STDERR_FILENO, erase, sizeof erase - 1);
}

/* A line that wrapped could not be erased. */
void show_status(const char *text) {
    char line[STATUS_BYTES + 8];
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int width = window.ws_col && window.ws_col <= STATUS_BYTES ? window.ws_col - 1 : STATUS_BYTES;
    status_shows = true;
    sr_write_all(STDERR_FILENO, line, (size_t)snprintf(line, sizeof line, "\r%.*s\033[K", width, text));
}

void print_message(const char *message) {
    static const char prefix[] = "splitred: ";
    char line[sizeof prefix + SR_ESCAPED_BYTES(MESSAGE_BYTES)];
    char *end = sr_escape(stpcpy(line, prefix), message, strnlen(message, MESSAGE_BYTES), SR_AS_MESSAGE);
    *end++ = '\n';
    hide_status();
    sr_write_all(STDERR_FILENO, line, (size_t)(end - line));
}

/* A file that is named twice, or a command that runs on both devices, would give each of its notices again. */
static bool is_news(const char *notice) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static sr_string_table said;
    sr_error ignored;
    pthread_mutex_lock(&lock);
    uint32_t known = said.count, number;
    bool is_new = !sr_string_table_intern(&said, notice, strlen(notice), &number, &ignored) || number == known;
    pthread_mutex_unlock(&lock);
    return is_new;
}

static void hear(sr_loudness loudness, const char *message) {
    if (loudness == SR_NOTICE ? hears_notices && is_news(message) : hears_details)
        print_message(message);
}

void listen_to_library(bool quiet, bool verbose) {
    hears_notices = !quiet;
    hears_details = verbose;
    sr_listen(hear);
}

amount amount_of(double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    amount spelt;
    for (; bytes >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1000;
    snprintf(spelt.text, sizeof spelt.text, "%.*f %s", unit && bytes < 99.95 ? 1 : 0, bytes, units[unit]);
    return spelt;
}
