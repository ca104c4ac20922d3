"""The package's way to a card, on the emulator, with a stand-in for the few parts of CuPy that it uses."""

import contextlib
import ctypes
import sys
import unittest
from ctypes import byref, c_size_t, c_void_p
from types import SimpleNamespace

import numpy as np
from jobs import Jobs
from splitred._cards import card

CUDA, BOOL = 2, 6
CARD, STREAM = card(0), c_void_p()
with CARD.current():
    CARD.call("cuStreamCreate", byref(STREAM), 1)
tensor_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


class OnCard:
    device = SimpleNamespace(id=0)

    def __init__(self, shape, dtype):
        self.host, address = np.empty(shape, dtype), c_void_p()
        with CARD.current():
            CARD.call("cuMemAlloc_v2", byref(address), c_size_t(self.host.nbytes or 1))
        self.data = SimpleNamespace(ptr=address.value)

    def __del__(self):
        CARD.wait(STREAM.value)
        with CARD.current():
            CARD.call("cuMemFree_v2", c_void_p(self.data.ptr))

    def __dlpack_device__(self):
        return CUDA, 0

    def __dlpack__(self, **keywords):
        """NumPy's tensor, with another address and device. An older NumPy cannot export bools."""
        capsule = (self.host.view("u1") if self.host.dtype == bool else self.host).__dlpack__()
        tensor = tensor_in(capsule, b"dltensor")
        c_void_p.from_address(tensor).value = self.data.ptr
        ctypes.c_int32.from_address(tensor + 8).value = CUDA
        if self.host.dtype == bool:
            ctypes.c_uint8.from_address(tensor + 20).value = BOOL
        return capsule


sys.modules["cupy"] = SimpleNamespace(
    ndarray=OnCard,
    empty=OnCard,
    cuda=SimpleNamespace(Device=contextlib.nullcontext, get_current_stream=lambda: SimpleNamespace(ptr=STREAM.value)),
)


class Emulated(Jobs, unittest.TestCase):
    def there(self, x):
        array = OnCard(x.shape, x.dtype)
        if x.size:
            CARD.upload(array.data.ptr, bytearray(x.tobytes()), STREAM.value)
        return array

    def back(self, x):
        if x.host.size:
            with CARD.current():
                to, size = c_void_p(x.host.ctypes.data), c_size_t(x.host.nbytes)
                CARD.call("cuMemcpyDtoHAsync_v2", to, c_void_p(x.data.ptr), size, STREAM)
            CARD.wait(STREAM.value)
        return x.host
