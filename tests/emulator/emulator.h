// A stand-in for the CUDA driver that runs the real kernels on the CPU. It shows mistakes of logic, bounds and
// synchronisation. It is no evidence about a card's memory model, its code generation or its speed.
//
//   EMULATOR_SEED=N            the order of blocks, threads and streams
//   EMULATOR_MULTIPROCESSORS=N default 2
//   EMULATOR_CARDS=N           default 1
//   EMULATOR_ARCHITECTURE=N    such as 90; by default, none that a build is compared with
//   EMULATOR_MEMORY=BYTES      the card's memory; default 1 GiB
//   EMULATOR_PACKED=1          allocations lie side by side, with no guard pages
//   EMULATOR_START_SECONDS=N   how long the driver takes to start
//   EMULATOR_FAIL=CALL:N:CODE  the Nth use of CALL (cuMemAlloc, without _v2) and all later ones return CODE
//   EMULATOR_LOG=FILE          appends "built KERNEL" for each kernel there is, "card N" and "launched KERNEL BLOCKS"
#ifndef SR_EMULATOR_H
#define SR_EMULATOR_H

#include <cstddef>
#include <cstdint>
#include <functional>

namespace emulator {

struct Place {
    uint32_t thread, block, blocks;
};

extern Place place;

// Reports what would be undefined on a card, and aborts.
[[noreturn]] void fault(const char *format, ...) __attribute__((format(printf, 1, 2)));
uint64_t setting(const char *name, uint64_t otherwise);
uint32_t random_below(uint32_t limit);

// All threads of the block, or lanes of the warp, must come from the same source line.
void meet_block(int line);
// Gives what each lane brought, valid until this lane's next meeting.
const uint64_t *meet_warp(uint64_t value, int line);
void run_grid(const char *name, uint32_t blocks, const std::function<void()> &kernel);

// Copies a launch's argument, and gives what each thread will run.
using Binder = std::function<std::function<void()>(const void *argument)>;

// A kernel is registered in two steps, because its name and its parameter reach different macros.
bool name_kernel(const char *name) noexcept;
void bind_named_kernel(Binder binder);

template <class Argument>
bool define_kernel(void (*kernel)(Argument)) noexcept {
    bind_named_kernel([kernel](const void *argument) {
        return [kernel, copy = *static_cast<const Argument *>(argument)] { kernel(copy); };
    });
    return true;
}

} // namespace emulator

#endif
