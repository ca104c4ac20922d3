"""libsplitred through ctypes, with tensors in memory that ends where they do."""

import ctypes as c
import mmap

import numpy as np

SUCCESS, INVALID, OVERFLOW, SMALL_WORKSPACE, NO_MEMORY, DEVICE_FAILED = range(6)
ZEROS_SIZE = 32 << 10
CODES = {"i": 0, "u": 1, "f": 2, "b": 6}


class Dtype(c.Structure):
    _fields_ = [("code", c.c_uint8), ("bits", c.c_uint8), ("lanes", c.c_uint16)]


class Tensor(c.Structure):
    _fields_ = [("data", c.c_void_p), ("device", c.c_int32 * 2), ("ndim", c.c_int32), ("dtype", Dtype)]
    _fields_ += [("shape", c.POINTER(c.c_int64)), ("strides", c.POINTER(c.c_int64)), ("byte_offset", c.c_uint64)]


class Job(c.Structure):
    _tensor = c.POINTER(Tensor)
    _fields_ = [("ops", c.c_char_p), ("x", _tensor), ("y", _tensor), ("axes", c.POINTER(c.c_int32))]
    _fields_ += [("axis_count", c.c_int32), ("offsets", _tensor), ("group", _tensor), ("groups", c.c_int64)]
    _fields_ += [("weights", _tensor), ("where", _tensor), ("skip_nan", c.c_bool), ("ddof", c.c_uint64)]
    _fields_ += [("dtype", c.c_char_p)]


class Forms(c.Structure):
    _fields_ = [("count", c.c_int32), ("ndim", c.c_int32), ("shape", c.c_int64 * 32), ("dtypes", Dtype * 32)]


class Queue(c.Structure):
    _fields_ = [("stream", c.c_void_p), ("workspace", c.c_void_p), ("size", c.c_size_t), ("needed", c.c_size_t)]
    _fields_ += [("faults", c.c_void_p), ("zeros", c.c_void_p)]


class Failure(Exception):
    pass


class Host:
    """Each block ends at a page that cannot be read."""

    device = (1, 0)

    def __init__(self):
        self.maps = []

    def put(self, data, unit):
        room = -(-len(data) // mmap.PAGESIZE) * mmap.PAGESIZE
        self.maps.append(mmap.mmap(-1, room + mmap.PAGESIZE))
        self.maps[-1][room - len(data) : room] = data
        end = c.addressof(c.c_char.from_buffer(self.maps[-1])) + room
        assert c.CDLL(None).mprotect(c.c_void_p(end), mmap.PAGESIZE, 0) == 0
        return end - len(data)

    def get(self, address, size):
        return c.string_at(address, size)

    def free(self):
        self.maps.clear()


class Card:
    """Each block is an allocation of its own, and data start up to `skew` bytes into theirs."""

    device, skew = (2, 0), 0

    def __init__(self):
        self.driver, self.blocks, context = c.CDLL("libcuda.so.1"), [], c.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", c.byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name, *arguments):
        assert (status := getattr(self.driver, name)(*arguments)) == 0, f"{name} gave {status}"

    def allocate(self, size):
        self.blocks.append(c.c_void_p())
        self.call("cuMemAlloc_v2", c.byref(self.blocks[-1]), c.c_size_t(max(1, size)))
        return self.blocks[-1].value

    def zeros(self):
        self.call("cuMemsetD8Async", c.c_void_p(address := self.allocate(ZEROS_SIZE)), 0, c.c_size_t(ZEROS_SIZE), None)
        return address

    def put(self, data, unit):
        skew = self.skew - self.skew % unit
        address = self.allocate(skew + len(data)) + skew
        self.call("cuMemcpyHtoDAsync_v2", c.c_void_p(address), data, c.c_size_t(len(data)), None)
        return address

    def get(self, address, size):
        data = c.create_string_buffer(size)
        self.call("cuMemcpyDtoHAsync_v2", data, c.c_void_p(address), c.c_size_t(size), None)
        self.call("cuStreamSynchronize", None)
        return data.raw

    def free(self):
        while self.blocks:
            self.call("cuMemFree_v2", self.blocks.pop())


class Library:
    def __init__(self, path, device):
        self.c, self.context, self.calls = c.CDLL(path), c.c_void_p(), 0
        self.c.sr_last_error.restype = c.c_char_p
        self.memory = Host() if device == "cpu" else Card()
        self.check(self.c.sr_context_new(3, c.byref(self.context)))

    def check(self, code):
        if code != SUCCESS:
            raise Failure(code, self.c.sr_last_error().decode())

    def tensor(self, array):
        """With the array's strides, and only the bytes from its lowest element to its highest."""
        reaches = [(length - 1) * stride for length, stride in zip(array.shape, array.strides) if array.size]
        below = -sum(reach for reach in reaches if reach < 0)
        size = sum(map(abs, reaches)) + array.itemsize if array.size else 0
        axes = c.c_int64 * array.ndim
        return Tensor(
            self.memory.put(c.string_at(array.ctypes.data - below, size), array.itemsize),
            self.memory.device,
            array.ndim,
            Dtype(CODES[array.dtype.kind], 8 * array.itemsize, 1),
            axes(*array.shape),
            axes(*[stride // array.itemsize for stride in array.strides]),
            below,
        )

    def job(self, ops, axes=None, dtype=None, **others):
        job = Job(ops.encode(), dtype=dtype and dtype.encode())
        if axes is not None:
            job.axes, job.axis_count = (c.c_int32 * (len(axes) + 1))(*axes), len(axes)
        for name, value in others.items():
            setattr(job, name, c.pointer(self.tensor(value)) if isinstance(value, np.ndarray) else value)
        return job

    def blank_results(self, job):
        forms = Forms()
        self.check(self.c.sr_result_forms(c.byref(job), c.byref(forms)))
        dtypes = [f"{'iuf'[dtype.code]}{dtype.bits // 8}" for dtype in forms.dtypes[: forms.count]]
        return [np.full(forms.shape[: forms.ndim], 77, dtype) for dtype in dtypes]

    def compute(self, job, tensors, queue):
        return self.c.sr_compute(self.context, c.byref(job), (Tensor * len(tensors))(*tensors), len(tensors), queue)

    def run(self, job, tensors):
        if isinstance(self.memory, Host):
            return self.check(self.compute(job, tensors, None))
        self.calls += 1
        queue = Queue(faults=self.memory.put(bytes(4), 4), zeros=self.memory.zeros() if self.calls % 3 else None)
        if (code := self.compute(job, tensors, c.byref(queue))) == SMALL_WORKSPACE:
            queue.workspace, queue.size = self.memory.allocate(queue.needed), queue.needed
            code = self.compute(job, tensors, c.byref(queue))
        self.check(code)
        assert not queue.zeros or self.memory.get(queue.zeros, ZEROS_SIZE) == bytes(ZEROS_SIZE), "zeros were changed"
        return self.check(self.c.sr_explain_faults(int.from_bytes(self.memory.get(queue.faults, 4), "little")))

    def reduce(self, ops, **keywords):
        try:
            job = self.job(ops, **keywords)
            blanks = self.blank_results(job)
            tensors = [self.tensor(blank) for blank in blanks]
            self.run(job, tensors)
            fetched = [self.memory.get(tensor.data, blank.nbytes) for tensor, blank in zip(tensors, blanks)]
            return [np.frombuffer(data, blank.dtype).reshape(blank.shape) for data, blank in zip(fetched, blanks)]
        finally:
            self.memory.free()
