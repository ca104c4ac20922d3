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

/* The first two numbers of a file. Anything else, such as "max" or -1, gives 0. */
static void read_numbers(const char *folder, const char *name, uint64_t numbers[2]) {
    char path[4200], line[64], *end;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    bool read = file && fgets(line, sizeof line, file) && *line != '-';
    numbers[0] = read ? strtoull(line, &end, 10) : 0;
    numbers[1] = read ? strtoull(end, NULL, 10) : 0;
    if (file)
        fclose(file);
}

/* A limit of control groups: an amount, or a quota for each period. */
typedef struct {
    const char *root;
    const char *controller; /* as /proc/self/cgroup lists it; version 2 has none */
    const char *amount;
    const char *period; /* NULL if there is none, or if it follows the amount in that file */
} group_limit;

static uint64_t read_limit(const char *folder, const group_limit *kind) {
    uint64_t amount[2], period[2];
    read_numbers(folder, kind->amount, amount);
    if (amount[0] == 0)
        return UINT64_MAX;
    if (kind->period)
        read_numbers(folder, kind->period, period);
    return sr_divide_up(amount[0], sr_max(1, kind->period ? period[0] : amount[1]));
}

/* Version 1 mounts some controllers together, as "cpu,cpuacct". */
static bool lists(char *controllers, const char *wanted) {
    while (controllers)
        if (strcmp(strsep(&controllers, ","), wanted) == 0)
            return true;
    return false;
}

/* The tightest limit from this process's control group up to the root of its hierarchy. */
static uint64_t tightest(const group_limit *kind) {
    char line[4000], folder[4096];
    snprintf(folder, sizeof folder, "%s", kind->root);
    FILE *file = fopen("/proc/self/cgroup", "re");
    while (file && fgets(line, sizeof line, file)) { /* ID:CONTROLLERS:PATH */
        char *rest = line + strcspn(line, ":");
        rest += *rest == ':';
        char *controllers = strsep(&rest, ":");
        if (rest && *rest == '/' && rest[1] != '\n' && lists(controllers, kind->controller))
            snprintf(folder, sizeof folder, "%s%.*s", kind->root, (int)strcspn(rest, "\n"), rest);
    }
    if (file)
        fclose(file);
    uint64_t limit = read_limit(folder, kind);
    while (strlen(folder) > strlen(kind->root)) {
        *strrchr(folder, '/') = '\0';
        limit = sr_min(limit, read_limit(folder, kind));
    }
    return limit;
}

unsigned sr_usable_threads(void) {
    static const group_limit v1 = {"/sys/fs/cgroup/cpu", "cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"};
    static const group_limit v2 = {"/sys/fs/cgroup", "", "cpu.max", NULL};
    cpu_set_t set;
    long count = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)sr_min(count > 0 ? (uint64_t)count : 1, sr_min(tightest(&v1), tightest(&v2)));
}

uint64_t sr_usable_memory(void) {
    static const group_limit v1 = {"/sys/fs/cgroup/memory", "memory", "memory.limit_in_bytes", NULL};
    static const group_limit v2 = {"/sys/fs/cgroup", "", "memory.max", NULL};
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    bytes = sr_min(bytes, sr_min(tightest(&v1), tightest(&v2))) / sr_find_local_ranks().count;
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) == 0)
        bytes = sr_min(bytes, limit.rlim_cur);
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        bytes = sr_min(bytes, limit.rlim_cur);
    return bytes;
}

static uint32_t number_in(const char *variable) {
    const char *text = getenv(variable);
    return text && *text != '-' ? (uint32_t)sr_min(strtoull(text, NULL, 10), UINT32_MAX - 1) : 0;
}

/* Slurm lists the tasks of each node of a step, and "2(x3),1" stands for 2, 2, 2, 1. */
static uint32_t slurm_tasks_here(void) {
    const char *list = getenv("SLURM_STEP_TASKS_PER_NODE");
    uint64_t node = number_in("SLURM_NODEID");
    for (char *end; list; list = (end = strchr(end, ',')) ? end + 1 : NULL) {
        uint64_t tasks = strtoull(list, &end, 10), nodes = strncmp(end, "(x", 2) == 0 ? strtoull(end + 2, &end, 10) : 1;
        if (node < nodes)
            return (uint32_t)sr_min(tasks, UINT32_MAX);
        node -= nodes;
    }
    return 0;
}

sr_local_ranks sr_find_local_ranks(void) {
    /* In order of precedence: under mpirun in a Slurm job, Slurm's variables describe the launcher. */
    static const struct {
        const char *rank, *count;
    } launchers[] = {
        {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
        {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"}, /* Hydra, of MPICH and Intel MPI */
        {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
        {"SLURM_LOCALID", NULL},
    };
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++)
        if (getenv(launchers[i].rank)) {
            uint32_t rank = number_in(launchers[i].rank);
            uint32_t count = launchers[i].count ? number_in(launchers[i].count) : slurm_tasks_here();
            return (sr_local_ranks){rank, (uint32_t)sr_max(count, rank + 1)};
        }
    return (sr_local_ranks){0, 1};
}
