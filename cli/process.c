#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "data/formats/grid/hdf5_work.h"
#include "messages.h"
#include "query/output/atomic_file.h"
#include "query/output/file.h"

enum { MAP_LINE_BYTES = 1024 };

/* A file that was opened later must not pass for a closed standard stream. The stand-in is open the wrong way round, so
 * using it still fails. */
static bool fill_standard_descriptors(sr_error *error) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) != fd)
            return SR_FAIL_ERRNO(error, "/dev/null");
    return true;
}

/* The handler has been reset, so the signal ends the process as this returns. */
static void die_tidily(int number) {
    int interrupted = errno;
    sr_remove_drafts();
    if (number != SIGPIPE)
        hide_status();
    raise(number);
    errno = interrupted;
}

static uintptr_t read_hexadecimal(const char *text) {
    uintptr_t value = 0;
    for (; *text >= '0'; text++)
        value = value << 4 | (uintptr_t)(*text <= '9' ? *text - '0' : *text - 'a' + 10);
    return value;
}

/* The file that is mapped at `address`, or NULL. It is found with only such calls as a signal handler may make. */
static const char *file_mapped_at(uintptr_t address, char line[MAP_LINE_BYTES]) {
    int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    for (char next; read(fd, &next, 1) == 1;) {
        if (next != '\n') {
            line[length] = next;
            length += length + 1 < MAP_LINE_BYTES;
            continue;
        }
        line[length] = '\0';
        length = 0;
        const char *dash = strchr(line, '-');
        if (dash && address >= read_hexadecimal(line) && address < read_hexadecimal(dash + 1))
            return strchr(line, '/');
    }
    return NULL;
}

/* Several threads may meet the end of the file at once; the first one speaks. */
static void report_lost_page(int number, siginfo_t *fault, void *context) {
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    static const char cause[] =
        ": the file shrank, or its disk failed, while it was read; run again once it is complete";
    char line[MAP_LINE_BYTES], message[MAP_LINE_BYTES + sizeof cause];
    (void)number, (void)context;
    while (atomic_flag_test_and_set(&reported))
        pause();
    sr_remove_drafts();
    const char *path = file_mapped_at((uintptr_t)fault->si_addr, line);
    stpcpy(stpcpy(message, path ? path : "an input"), cause);
    print_message(message);
    _exit(SR_BAD_INPUT);
}

/* A fault inside libhdf5 comes of a damaged file. Its heap may be broken, so nothing goes on. */
static void report_fault(int number) {
    static const char cause[] = ": the HDF5 data is so damaged that libhdf5 broke down; fetch or write the file again";
    char message[MAP_LINE_BYTES + sizeof cause];
    const char *title = sr_hdf5_at_work();
    if (!title) {
        die_tidily(number);
        return;
    }
    sr_remove_drafts();
    stpcpy(mempcpy(message, title, strnlen(title, MAP_LINE_BYTES)), cause);
    print_message(message);
    _exit(SR_BAD_INPUT);
}

/* A loop in a file's trees overflows the stack, so the handler has one of its own. A sanitizer's handlers stay. */
static void handle_faults(void) {
    static const int faults[] = {SIGSEGV, SIGFPE, SIGABRT};
    static char room[64 << 10];
    struct sigaction report = {.sa_handler = report_fault, .sa_flags = (int)SA_RESETHAND | SA_ONSTACK}, old;
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        if (sigaction(faults[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(faults[i], &report, NULL);
}

/* A signal that the caller ignores, as nohup does, stays ignored. SIGPIPE is the exception: it is how a closed pipe
 * ends the program without a word. With SIGXFSZ ignored, a write past the limit on file size fails like any other. */
static void handle_signals(void) {
    static const int deadly[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE,   SIGALRM, SIGTERM,
                                 SIGUSR1, SIGUSR2, SIGXCPU, SIGVTALRM, SIGIO,   SIGPWR};
    struct sigaction tidy = {.sa_handler = die_tidily, .sa_flags = (int)SA_RESETHAND}, old;
    sigset_t needed;
    for (size_t i = 0; i < sizeof deadly / sizeof *deadly; i++)
        if (deadly[i] == SIGPIPE || (sigaction(deadly[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL))
            sigaction(deadly[i], &tidy, NULL);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = report_lost_page, .sa_flags = SA_SIGINFO}, NULL);
    sigemptyset(&needed);
    sigaddset(&needed, SIGPIPE);
    sigaddset(&needed, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &needed, NULL);
}

bool prepare_process(sr_error *error) {
    fesetenv(FE_DFL_ENV);
    handle_signals();
    handle_faults();
    sr_before_terminal(hide_status);
    return fill_standard_descriptors(error);
}
