// The calls of src/core/cuda/driver.h. Work waits in its stream, at random, for as long as the rules allow, so that
// a host that forgets to wait sees stale data.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#pragma GCC visibility push(default)
#include <cuda.h>
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);
#pragma GCC visibility pop

#include "emulator.h"
#include "tuning.h"

using emulator::fault;
using emulator::setting;
using Clock = std::chrono::steady_clock;

struct CUstream_st {
    std::deque<std::function<void()>> waiting;
    uint64_t done = 0;

    uint64_t end() const { return done + waiting.size(); }

    void advance_to(uint64_t count) {
        for (; done < count; done++) {
            waiting.front()();
            waiting.pop_front();
        }
    }

    void add(std::function<void()> work) {
        waiting.push_back(std::move(work));
        if (emulator::random_below(3) == 0)
            advance_to(end());
    }
};

struct CUevent_st {
    CUstream stream = nullptr;
    uint64_t count = 0;
    Clock::time_point time;

    void reach() const {
        if (stream)
            stream->advance_to(count);
    }
};

struct CUfunc_st {
    const char *name;
    emulator::Binder bind;
};

namespace {

constexpr size_t guard_size = 64 << 10, alignment = 16, packed_alignment = 256, packed_region = 256 << 20;

size_t round_up(size_t size, size_t multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

// Poisoned allocations. Each ends at a guard page, unless they are packed: then each starts where the last one ended,
// as they often do on a card.
struct Heap {
    bool is_packed = false;
    std::map<uintptr_t, size_t> sizes = {};
    size_t used = 0;
    char *packed_end = nullptr, *packed_limit = nullptr;

    static size_t mapped_size(size_t size) { return round_up(size, guard_size) + 2 * guard_size; }

    static void *place_guarded(size_t size) {
        void *mapping = mmap(nullptr, mapped_size(size), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        char *first = static_cast<char *>(mapping) + guard_size;
        size_t open = round_up(size, guard_size);
        if (mapping == MAP_FAILED || mprotect(first, open, PROT_READ | PROT_WRITE) != 0)
            return nullptr;
        memset(first, 0xa5, open);
        return first + open - round_up(size, alignment);
    }

    // Addresses are never used again.
    void *place_packed(size_t size) {
        size = round_up(size, packed_alignment);
        if (size > static_cast<size_t>(packed_limit - packed_end)) {
            size_t region = std::max(size, packed_region);
            void *mapping = mmap(nullptr, region, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            if (mapping == MAP_FAILED)
                return nullptr;
            packed_end = static_cast<char *>(mapping);
            packed_limit = packed_end + region;
        }
        packed_end += size;
        return memset(packed_end - size, 0xa5, size);
    }

    CUresult allocate(void **memory, size_t size) {
        if (size == 0)
            return CUDA_ERROR_INVALID_VALUE;
        if (!(*memory = is_packed ? place_packed(size) : place_guarded(size)))
            return CUDA_ERROR_OUT_OF_MEMORY;
        sizes[reinterpret_cast<uintptr_t>(*memory)] = size;
        used += size;
        return CUDA_SUCCESS;
    }

    void release(void *memory) {
        auto found = sizes.find(reinterpret_cast<uintptr_t>(memory));
        if (found == sizes.end())
            fault("%p is freed but not allocated", memory);
        size_t size = found->second;
        if (!is_packed)
            munmap(static_cast<char *>(memory) + round_up(size, alignment) + guard_size - mapped_size(size),
                   mapped_size(size));
        used -= size;
        sizes.erase(found);
    }

    bool holds(const void *memory, size_t size) const {
        auto address = reinterpret_cast<uintptr_t>(memory);
        auto found = sizes.upper_bound(address);
        return found != sizes.begin() && (--found, address + size <= found->first + found->second);
    }
};

struct Card {
    std::mutex lock;
    std::deque<CUfunc_st> kernels;
    std::deque<CUstream_st> streams{1};
    std::deque<CUevent_st> events;
    Heap device{setting("EMULATOR_PACKED", 0) != 0}, pinned;
    uint64_t memory = setting("EMULATOR_MEMORY", 1 << 30), doomed_uses = 0, stack = 1024;

    void drain() {
        for (CUstream_st &stream : streams)
            stream.advance_to(stream.end());
    }
};

// Never destroyed: another thread may still be starting the driver when the process ends.
Card &card() {
    static Card *const only = new Card;
    return *only;
}

thread_local bool has_context, had_context;
thread_local CUdevice last_card;

void log(const std::string &line) {
    const char *path = getenv("EMULATOR_LOG");
    if (FILE *file = path ? fopen(path, "a") : nullptr) {
        fprintf(file, "%s\n", line.c_str());
        fclose(file);
    }
}

CUresult injected(const std::string &name) {
    const char *plan = getenv("EMULATOR_FAIL");
    std::string prefix = name.substr(0, name.find('_')) + ":";
    if (!plan || strncmp(plan, prefix.c_str(), prefix.size()) != 0)
        return CUDA_SUCCESS;
    char *rest;
    if (++card().doomed_uses < strtoull(plan + prefix.size(), &rest, 10))
        return CUDA_SUCCESS;
    log("failed " + name);
    return *rest ? static_cast<CUresult>(strtol(rest + 1, nullptr, 10)) : CUDA_ERROR_UNKNOWN;
}

// `work` gives a result, or nothing if it cannot fail.
template <class Work>
CUresult call_anywhere(Work work, const char *name = __builtin_FUNCTION()) {
    std::lock_guard<std::mutex> guard(card().lock);
    CUresult result = injected(name);
    if (result != CUDA_SUCCESS)
        return result;
    if constexpr (std::is_same_v<decltype(work()), CUresult>)
        return work();
    work();
    return CUDA_SUCCESS;
}

template <class Work>
CUresult call(Work work, const char *name = __builtin_FUNCTION()) {
    return has_context ? call_anywhere(work, name) : CUDA_ERROR_INVALID_CONTEXT;
}

void *pointer(CUdeviceptr address) {
    return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr): the driver's own type
}

// The driver refuses a range that leaves its allocation, even for a neighbour.
template <class Work>
CUresult within(std::initializer_list<CUdeviceptr> addresses, size_t size, Work work) {
    for (CUdeviceptr address : addresses)
        if (size && !card().device.holds(pointer(address), size))
            return CUDA_ERROR_INVALID_VALUE;
    work();
    return CUDA_SUCCESS;
}

// The first three handles name the default streams.
CUstream real(CUstream stream) {
    return reinterpret_cast<uintptr_t>(stream) <= 2 ? &card().streams.front() : stream;
}

// Only a copy to or from pinned memory may outlast its call.
void copy(void *to, const void *from, size_t size, const void *host, CUstream stream) {
    real(stream)->add([=] { memcpy(to, from, size); });
    if (!card().pinned.holds(host, size))
        real(stream)->advance_to(real(stream)->end());
}

} // namespace

bool emulator::name_kernel(const char *name) noexcept {
    card().kernels.push_back({name, nullptr});
    log(std::string("built ") + name);
    return true;
}

void emulator::bind_named_kernel(Binder binder) {
    card().kernels.back().bind = std::move(binder);
}

CUresult cuInit(unsigned) {
    sleep(static_cast<unsigned>(setting("EMULATOR_START_SECONDS", 0)));
    return call_anywhere([] {});
}

CUresult cuGetErrorString(CUresult result, const char **text) {
    *text = result == CUDA_ERROR_OUT_OF_MEMORY   ? "out of memory"
            : result == CUDA_ERROR_INVALID_VALUE ? "invalid argument"
                                                 : "emulated failure";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    return call_anywhere([&] { *count = (int)setting("EMULATOR_CARDS", 1); });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    return call_anywhere([&] {
        *device = last_card = ordinal;
        log("card " + std::to_string(ordinal));
        return (uint64_t)ordinal < setting("EMULATOR_CARDS", 1) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
    });
}

CUresult cuDeviceGetName(char *name, int size, CUdevice) {
    return call_anywhere([&] { snprintf(name, (size_t)size, "Emulator"); });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice) {
    return call_anywhere([&] {
        if (attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
            *value = (int)setting("EMULATOR_MULTIPROCESSORS", 2);
        else if (attribute == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)
            *value = 4096;
        else if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
            *value = (int)setting("EMULATOR_ARCHITECTURE", 0) / 10;
        else if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
            *value = (int)setting("EMULATOR_ARCHITECTURE", 0) % 10;
        else
            fault("attribute %d is not emulated", attribute);
    });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice) {
    return call_anywhere([&] { *context = reinterpret_cast<CUcontext>(&card()); });
}

CUresult cuCtxSetCurrent(CUcontext context) {
    return call_anywhere([&] { has_context = context != nullptr; });
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    return call_anywhere([&] { *context = has_context ? reinterpret_cast<CUcontext>(&card()) : nullptr; });
}

// All cards share the one context.
CUresult cuCtxGetDevice(CUdevice *device) {
    return call([&] { *device = last_card; });
}

#if CUDA_VERSION >= 12000
CUresult cuCtxGetId(CUcontext, unsigned long long *id) {
    return call([&] { *id = 1; });
}
#endif

CUresult cuCtxPushCurrent(CUcontext) {
    return call_anywhere([&] { had_context = std::exchange(has_context, true); });
}

CUresult cuCtxPopCurrent(CUcontext *) {
    return call([&] { has_context = had_context; });
}

CUresult cuCtxSynchronize() {
    return call([] { card().drain(); });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    static thread_local CUstreamCaptureMode own = CU_STREAM_CAPTURE_MODE_GLOBAL;
    return call_anywhere([&] { std::swap(*mode, own); });
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
    return call([&] {
        *static_cast<CUdeviceptr *>(value) = address;
        bool is_known = card().device.holds(pointer(address), 1) || card().pinned.holds(pointer(address), 1);
        return is_known && attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    });
}

CUresult cuStreamIsCapturing(CUstream, CUstreamCaptureStatus *status) {
    return call([&] { *status = CU_STREAM_CAPTURE_STATUS_NONE; });
}

CUresult cuModuleLoadData(CUmodule *module, const void *) {
    return call([&] { *module = reinterpret_cast<CUmodule>(&card()); });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule, const char *name) {
    return call([&] {
        for (CUfunc_st &kernel : card().kernels) {
            *function = &kernel;
            if (strcmp(kernel.name, name) == 0)
                return CUDA_SUCCESS;
        }
        return CUDA_ERROR_NOT_FOUND;
    });
}

// Each kernel claims more stack than a context starts with, as the reducing ones do.
CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction) {
    return call([&] {
        *value = 2048;
        return attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    });
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit) {
    return call([&] {
        *value = card().stack;
        return limit == CU_LIMIT_STACK_SIZE ? CUDA_SUCCESS : CUDA_ERROR_UNSUPPORTED_LIMIT;
    });
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
    return call([&] {
        card().stack = value;
        return limit == CU_LIMIT_STACK_SIZE ? CUDA_SUCCESS : CUDA_ERROR_UNSUPPORTED_LIMIT;
    });
}

CUresult cuMemGetInfo(size_t *unused, size_t *all) {
    return call([&] {
        *all = card().memory;
        *unused = *all - card().device.used;
    });
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
    return call([&] {
        void *memory = nullptr;
        CUresult result = size > card().memory - card().device.used ? CUDA_ERROR_OUT_OF_MEMORY
                                                                    : card().device.allocate(&memory, size);
        *address = reinterpret_cast<CUdeviceptr>(memory);
        return result;
    });
}

CUresult cuMemFree(CUdeviceptr address) {
    return call([&] {
        card().drain();
        if (address)
            card().device.release(pointer(address));
    });
}

CUresult cuMemGetAddressRange(CUdeviceptr *start, size_t *size, CUdeviceptr address) {
    return call([&] {
        return within({address}, 1, [&] { std::tie(*start, *size) = *--card().device.sizes.upper_bound(address); });
    });
}

CUresult cuMemHostAlloc(void **memory, size_t size, unsigned) {
    return call([&] { return card().pinned.allocate(memory, size); });
}

CUresult cuMemFreeHost(void *memory) {
    return call([&] {
        card().drain();
        card().pinned.release(memory);
    });
}

CUresult cuMemHostRegister(void *memory, size_t size, unsigned) {
    return call([&] {
        card().pinned.sizes[reinterpret_cast<uintptr_t>(memory)] = size;
        memset(memory, 0xa5, size);
    });
}

CUresult cuMemHostUnregister(void *memory) {
    return call([&] {
        card().drain();
        if (!card().pinned.sizes.erase(reinterpret_cast<uintptr_t>(memory)))
            fault("%p is unregistered but not registered", memory);
    });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    return call([&] { return within({to}, size, [&] { copy(pointer(to), from, size, from, stream); }); });
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
    return call([&] { return within({from}, size, [&] { copy(to, pointer(from), size, to, stream); }); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    return call([&] {
        return within({to, from}, size, [&] { real(stream)->add([=] { memcpy(pointer(to), pointer(from), size); }); });
    });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
    return call(
        [&] { return within({to}, size, [&] { real(stream)->add([=] { memset(pointer(to), value, size); }); }); });
}

CUresult cuStreamCreate(CUstream *stream, unsigned) {
    return call([&] { *stream = &card().streams.emplace_back(); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
    return call([&] { real(stream)->add([recorded = *event] { recorded.reach(); }); });
}

CUresult cuStreamSynchronize(CUstream stream) {
    return call([&] { real(stream)->advance_to(real(stream)->end()); });
}

CUresult cuEventCreate(CUevent *event, unsigned) {
    return call([&] { *event = &card().events.emplace_back(); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    return call([&] {
        *event = {stream, stream->end() + 1, {}};
        real(stream)->add([event] { event->time = Clock::now(); });
    });
}

CUresult cuEventSynchronize(CUevent event) {
    return call([&] { event->reach(); });
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    return call([&] {
        if (!start->stream || !end->stream)
            return CUDA_ERROR_INVALID_HANDLE;
        if (start->stream->done < start->count || end->stream->done < end->count)
            return CUDA_ERROR_NOT_READY;
        *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
        return CUDA_SUCCESS;
    });
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void **arguments,
                        void **) {
    return call([&] {
        if (blocks == 0 || threads != SR_BLOCK || grid_y * grid_z * block_y * block_z != 1 || shared_bytes)
            return CUDA_ERROR_INVALID_VALUE;
        log(std::string("launched ") + kernel->name + " " + std::to_string(blocks));
        real(stream)->add(
            [=, thread = kernel->bind(arguments[0])] { emulator::run_grid(kernel->name, blocks, thread); });
        return CUDA_SUCCESS;
    });
}
