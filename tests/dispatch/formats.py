"""The element types: which values each holds, and their bytes."""

from __future__ import annotations

import json
import math
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Number = Any  # an int or a float, as the dtype says


@dataclass(frozen=True)
class Dtype:
    name: str
    tensor_code: str
    storage: str  # NumPy's code for a type that holds each value
    precision: int = 0  # 0 for integers
    tiniest: int = 0  # the exponent of the smallest subnormal
    largest: Number = 0

    @property
    def top(self) -> int:
        return math.frexp(self.largest)[1]

    @property
    def least(self) -> Number:
        return -self.largest if self.precision else int(np.iinfo(self.storage).min)

    def fit(self, mantissa: int, exponent: int) -> float:
        """The value mantissa * 2^exponent, cut toward zero to a float of this type."""
        size = abs(mantissa)
        cut = max(0, size.bit_length() - self.precision, self.tiniest - exponent)
        too_large = size and size.bit_length() + exponent > self.top
        value = self.largest if too_large else min(self.largest, math.ldexp(size >> cut, exponent + cut))
        return -value if mantissa < 0 else value

    def encode(self, values: np.ndarray) -> bytes:
        array = values.astype(self.storage)
        if self.name == "bf16":
            array = (array.view("<u4") >> 16).astype("<u2")
        elif self.name == "f8e5m2":
            array = (array.view("<u2") >> 8).astype("u1")
        elif self.name == "f8e4m3":
            half = (array / np.float16(256)).view("<u2")
            array = np.where(np.isnan(array), 0x7F, half >> 8 & 0x80 | half >> 7 & 0x7F).astype("u1")
        return array.tobytes()


def integer(name: str, code: str) -> Dtype:
    storage = f"<{code[0].lower()}{int(code[1:]) // 8}"
    return Dtype(name, code, storage, largest=int(np.iinfo(storage).max))


DTYPES = {
    dtype.name: dtype
    for dtype in [
        Dtype("f64", "F64", "<f8", 53, -1074, math.ldexp(2**53 - 1, 971)),
        Dtype("f32", "F32", "<f4", 24, -149, math.ldexp(2**24 - 1, 104)),
        Dtype("f16", "F16", "<f2", 11, -24, 65504.0),
        Dtype("bf16", "BF16", "<f4", 8, -133, math.ldexp(255, 120)),
        Dtype("f8e4m3", "F8_E4M3", "<f2", 4, -9, 448.0),
        Dtype("f8e5m2", "F8_E5M2", "<f2", 3, -16, 57344.0),
        integer("int8", "I8"),
        integer("uint8", "U8"),
        *(integer(f"{sign}{bits}", f"{sign.upper()}{bits}") for sign in "iu" for bits in (16, 32, 64)),
        Dtype("bool", "BOOL", "u1", largest=1),
    ]
}
RESULT_TYPES = ["f64", "f32", "f16", "bf16"]


def write_safetensors(path: Path, tensors: dict[str, tuple[Dtype, np.ndarray]]) -> None:
    header, data = {}, b""
    for name, (dtype, values) in tensors.items():
        start = len(data)
        data += dtype.encode(values)
        header[name] = {"dtype": dtype.tensor_code, "shape": values.shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
