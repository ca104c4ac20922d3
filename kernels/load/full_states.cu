// The chores of states of full cells. They take 10 KB of stack, which the driver reserves for every thread that the
// card can hold, so chores.cu is compiled without them.
#include "load/state_chore.cuh"

SR_KERNEL(full_state_chore, 1)(sr_state_chore chore) {
    do_state_chore(chore);
}
