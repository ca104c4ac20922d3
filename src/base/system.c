#include "base/system.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/common.h"

uint64_t sr_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

double sr_seconds(void) {
    return (double)sr_nanoseconds() * 1e-9;
}

/* A limit file holds an amount, or a quota and its period. Anything else, such as "max", is no limit. */
static uint64_t read_limit(const char *folder, const char *name) {
    char path[4200], line[64], *end;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return UINT64_MAX;
    bool read = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    uint64_t amount = read ? strtoull(line, &end, 10) : 0;
    if (amount == 0)
        return UINT64_MAX;
    return sr_divide_up(amount, sr_max(1, strtoull(end, NULL, 10)));
}

/* The tightest limit from this process's control group up to the root of its hierarchy. In /proc/self/cgroup,
 * `controller` stands between two colons before the group's path; version 2 has none. */
static uint64_t group_limit(const char *root, const char *controller, const char *name) {
    char line[4000], folder[4096];
    snprintf(folder, sizeof folder, "%s", root);
    FILE *file = fopen("/proc/self/cgroup", "re");
    while (file && fgets(line, sizeof line, file)) {
        char *rest = line + strcspn(line, ":");
        rest += *rest == ':';
        const char *own = strsep(&rest, ":");
        if (rest && *rest == '/' && rest[1] != '\n' && strcmp(own, controller) == 0)
            snprintf(folder, sizeof folder, "%s%.*s", root, (int)strcspn(rest, "\n"), rest);
    }
    if (file)
        fclose(file);
    uint64_t limit = read_limit(folder, name);
    while (strlen(folder) > strlen(root)) {
        *strrchr(folder, '/') = '\0';
        limit = sr_min(limit, read_limit(folder, name));
    }
    return limit;
}

unsigned sr_usable_threads(void) {
    cpu_set_t set;
    long count = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)sr_min(count > 0 ? (uint64_t)count : 1, group_limit("/sys/fs/cgroup", "", "cpu.max"));
}

uint64_t sr_usable_memory(void) {
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) == 0)
        bytes = sr_min(bytes, limit.rlim_cur);
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        bytes = sr_min(bytes, limit.rlim_cur);
    bytes = sr_min(bytes, group_limit("/sys/fs/cgroup/memory", "memory", "memory.limit_in_bytes"));
    return sr_min(bytes, group_limit("/sys/fs/cgroup", "", "memory.max"));
}
