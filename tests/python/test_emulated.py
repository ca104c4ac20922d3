"""The package's way to a card, on the emulator, with a stand-in for the few parts of CuPy that it uses."""

import contextlib
import ctypes
import os
import sys
import tempfile
import unittest
from ctypes import byref, c_size_t, c_void_p
from types import SimpleNamespace
from unittest import mock

import numpy as np
import splitred
from jobs import Jobs, cancelling, exact_sum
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
            dense = x.copy()
            CARD.copy("HtoD", array.data.ptr, dense.ctypes.data, x.nbytes, STREAM.value)
        return array

    def back(self, x):
        if x.host.size:
            CARD.copy("DtoH", x.host.ctypes.data, x.data.ptr, x.host.nbytes, STREAM.value)
        return x.host

    def launches(self, function, *arguments, **keywords):
        with tempfile.NamedTemporaryFile("r") as log, mock.patch.dict(os.environ, EMULATOR_LOG=log.name):
            function(*arguments, **keywords)
            return [line.split()[1] for line in log if line.startswith("launched")]

    def test_a_plain_call_is_one_launch(self):
        for shape, axis in ((1001,), None), ((100001,), None), ((333, 301), 1), ((333, 31), 0):
            x = self.there(np.ones(shape, "f4"))
            for function in splitred.sum, splitred.var, splitred.argmax:
                self.assertEqual(len(self.launches(function, x, axis=axis)), 1, (shape, function))

    def test_a_state_follows_its_streams(self):
        """The emulator holds each stream's work back at random."""
        x, state, first, other = cancelling(40, 3), splitred.State("sum", axis=0), STREAM.value, c_void_p()
        rows = [self.there(row[None]) for row in x]
        with CARD.current():
            CARD.call("cuStreamCreate", byref(other), 1)
        for number, row in enumerate(rows):
            STREAM.value = other.value if number % 2 else first
            state.update(row)
        STREAM.value = first
        self.assertEqual(self.back(state.result()[0]).tolist(), [exact_sum(column) for column in x.T])
