/* Many threads share one context, each with its own rounding mode, and so does the child of a fork. */
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "splitred.h"

enum { THREADS = 8, ROUNDS = 6, LENGTH = 300000, GROUPS = 3 };

static sr_context *context;
static double elements[2 * LENGTH];
static int32_t numbers[LENGTH];

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "%s; the last error is '%s'\n", what, sr_last_error());
        _exit(1);
    }
}

/* Of every other element. Each group has ones, and pairs of huge values that cancel. */
static void reduce(bool by_group) {
    int64_t length = LENGTH, stride = 2, groups = GROUPS;
    double sums[GROUPS] = {0};
    sr_tensor x = {elements, {SR_DL_CPU, 0}, 1, {SR_DL_FLOAT, 64, 1}, &length, &stride, 0};
    sr_tensor group = {numbers, {SR_DL_CPU, 0}, 1, {SR_DL_INT, 32, 1}, &length, NULL, 0};
    sr_tensor result = {sums, {SR_DL_CPU, 0}, by_group, {SR_DL_FLOAT, 64, 1}, &groups, NULL, 0};
    sr_job job = {"sum", &x, .group = by_group ? &group : NULL, .groups = by_group ? GROUPS : 0};
    require(sr_compute(context, &job, &result, 1, NULL) == SR_SUCCESS, "a call failed");
    require(sums[0] + sums[1] + sums[2] == LENGTH / 3.0, "a sum is wrong");
}

static void *work(void *mode) {
    fesetround(*(int *)mode);
    for (int round = 0; round < ROUNDS; round++)
        reduce(round % 2);
    require(fegetround() == *(int *)mode, "the rounding mode has changed");
    return NULL;
}

static void work_in_child(void) {
    int status;
    pid_t child = fork();
    if (child == 0) {
        reduce(false);
        _exit(0);
    }
    require(child > 0 && waitpid(child, &status, 0) == child && status == 0, "the child failed");
}

/* ThreadSanitizer allows no threads in a child, so the fork is made only if there is an argument. */
int main(int count, char **arguments) {
    static int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    pthread_t threads[THREADS];
    (void)arguments;
    for (size_t i = 0; i < LENGTH; i++) {
        elements[2 * i] = i % 3 == 0 ? 1e300 : i % 3 == 1 ? 1 : -1e300;
        numbers[i] = (int32_t)(i / 3 % GROUPS);
    }
    require(sr_context_new(4, &context) == SR_SUCCESS, "there is no context");
    for (int i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, work, &modes[i % 4]) == 0, "there is no thread");
    if (count > 1)
        work_in_child();
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    sr_context_free(context);
    return 0;
}
