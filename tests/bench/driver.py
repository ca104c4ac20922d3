"""The least that a GPU command must do, with no splitred in it: `driver.py idle|start|copy`.

`idle` only starts Python. `start` also starts the driver. `copy` also prints the pinned copy rate in bytes a second.
"""

import ctypes
import sys
import time

COPY_BYTES = 256 << 20


def main(mode: str) -> None:
    if mode == "idle":
        return
    library = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: object) -> None:
        if status := getattr(library, name)(*arguments):
            sys.exit(f"{name}: CUDA error {status}")

    device, context, host, card = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_uint64()
    call("cuInit", 0)
    call("cuDeviceGet", ctypes.byref(device), 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    call("cuCtxSetCurrent", context)
    if mode == "start":
        return
    size, times = ctypes.c_size_t(COPY_BYTES), []
    call("cuMemHostAlloc", ctypes.byref(host), size, 0)
    call("cuMemAlloc_v2", ctypes.byref(card), size)
    for _ in range(5):
        start = time.perf_counter()
        call("cuMemcpyHtoD_v2", card, host, size)
        call("cuCtxSynchronize")
        times.append(time.perf_counter() - start)
    print(COPY_BYTES / sorted(times)[2])


if __name__ == "__main__":
    main(sys.argv[1])
