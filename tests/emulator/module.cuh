// Compiles one kernel file, SR_MODULE. Its templates read that file's own shared memory, so the linker must not merge
// them with those of another file.
#include <type_traits>

#include "device.cuh"

namespace {
#include SR_MODULE
}
