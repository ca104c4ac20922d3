// Runs a grid: one block at a time, in shuffled order, with a fiber for each thread.
#include <sys/mman.h>
#include <ucontext.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <vector>

#include "emulator.h"
#include "tuning.h"

// The linker marks the ends of the section that SR_SHARED names.
extern char shared_begin[] __asm__("__start_block_memory"), shared_end[] __asm__("__stop_block_memory");

namespace emulator {

Place place;

namespace {

constexpr size_t stack_size = 256 << 10, guard_size = 64 << 10;

// As __builtin_setjmp wants it. It is far cheaper than swapcontext, which calls the system.
using Context = void *[5];

struct Meeting {
    uint32_t arrived, round;
    int line;
    uint64_t values[2][SR_WARP]; // a lane may reach the next round while others still read this one
};

Context scheduler, fibers[SR_BLOCK];
Meeting block_meeting, warp_meetings[SR_BLOCK / SR_WARP];
// A stack: a warp that has met goes on first, and so gets as far ahead of the others as its barriers let it.
uint32_t ready[SR_BLOCK], ready_count, finished;
const std::function<void()> *running;
const char *running_name;

void shuffle(uint32_t *items, uint32_t count, uint32_t first) {
    std::iota(items, items + count, first);
    for (uint32_t i = 1; i < count; i++)
        std::swap(items[i], items[random_below(i + 1)]);
}

void wake(uint32_t first, uint32_t count) {
    shuffle(ready + ready_count, count, first);
    ready_count += count;
}

[[noreturn]] __attribute__((noinline)) void resume_next() {
    if (ready_count == 0)
        __builtin_longjmp(scheduler, 1);
    place.thread = ready[--ready_count];
    __builtin_longjmp(fibers[place.thread], 1);
}

__attribute__((noinline)) void suspend(Context own) {
    if (__builtin_setjmp(own) == 0)
        resume_next();
}

void fiber_main() {
    for (;;) {
        suspend(fibers[place.thread]);
        (*running)();
        finished++;
    }
}

__attribute__((noinline)) void start_fiber(char *stack) {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = {};
    context.uc_stack.ss_sp = stack;
    context.uc_stack.ss_size = stack_size;
    makecontext(&context, fiber_main, 0);
    if (__builtin_setjmp(scheduler) == 0)
        setcontext(&context);
}

bool start_fibers() {
    for (place.thread = 0; place.thread < SR_BLOCK; place.thread++) {
        void *memory =
            mmap(nullptr, guard_size + stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED || mprotect(memory, guard_size, PROT_NONE) != 0)
            fault("no memory for a stack");
        start_fiber(static_cast<char *>(memory) + guard_size);
    }
    return true;
}

void meet(Meeting &meeting, uint32_t count, int line) {
    if (meeting.arrived++ && meeting.line != line)
        fault("%u threads must meet, but some are at line %d and one at line %d", count, meeting.line, line);
    meeting.line = line;
    if (meeting.arrived == count) {
        meeting.arrived = 0;
        meeting.round++;
        wake(place.thread / count * count, count);
    }
    suspend(fibers[place.thread]);
}

void run_block() {
    memset(shared_begin, 0xa5, reinterpret_cast<uintptr_t>(shared_end) - reinterpret_cast<uintptr_t>(shared_begin));
    finished = 0;
    wake(0, SR_BLOCK);
    suspend(scheduler);
    for (const Meeting &meeting : warp_meetings)
        if (meeting.arrived)
            fault("deadlock: only %u lanes of a warp came to line %d", meeting.arrived, meeting.line);
    if (finished != SR_BLOCK)
        fault("deadlock: only %u threads came to the barrier at line %d", block_meeting.arrived, block_meeting.line);
}

} // namespace

void fault(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("emulator: ", stderr);
    if (running)
        fprintf(stderr, "%s, block %u, thread %u: ", running_name, place.block, place.thread);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text ? strtoull(text, nullptr, 10) : otherwise;
}

uint32_t random_below(uint32_t limit) {
    static uint64_t state = setting("EMULATOR_SEED", 1) * 0x9e3779b97f4a7c15;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)((state >> 32) * limit >> 32);
}

void meet_block(int line) {
    meet(block_meeting, SR_BLOCK, line);
}

const uint64_t *meet_warp(uint64_t value, int line) {
    Meeting &meeting = warp_meetings[place.thread / SR_WARP];
    uint64_t *values = meeting.values[meeting.round % 2];
    values[place.thread % SR_WARP] = value;
    meet(meeting, SR_WARP, line);
    return values;
}

void run_grid(const char *name, uint32_t blocks, const std::function<void()> &kernel) {
    [[maybe_unused]] static const bool started = start_fibers();
    std::vector<uint32_t> order(blocks);
    shuffle(order.data(), blocks, 0);
    running = &kernel;
    running_name = name;
    for (uint32_t block : order) {
        place = {0, block, blocks};
        run_block();
    }
    running = nullptr;
}

} // namespace emulator
