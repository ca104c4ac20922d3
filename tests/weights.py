"""A writer of safetensors with the dtypes that NumPy lacks, and what weights with scales stand for."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
from formats import TAGS, put, safetensors_with_header

Tensor = np.ndarray | tuple[str, np.ndarray]


def save(file: str, tensors: Mapping[str, Tensor]) -> None:
    """A tensor may be a tag with its stored bits."""
    header, data = {}, b""
    for name, tensor in tensors.items():
        tag, x = tensor if isinstance(tensor, tuple) else ({**TAGS, "i1": "I8"}[tensor.dtype.str[1:]], tensor)
        header[name] = {"dtype": tag, "shape": x.shape, "data_offsets": [len(data), len(data) + x.nbytes]}
        data += x.tobytes()
    put(file, safetensors_with_header(json.dumps(header), data))


def e5m2(codes: np.ndarray) -> np.ndarray:
    return (codes.astype("u2") << 8).view("f2").astype("f8")


def scaled(values: np.ndarray, scales: np.ndarray, block: Sequence[int]) -> np.ndarray:
    wide = scales.astype("f8").reshape([-(-length // side) for length, side in zip(values.shape, block, strict=True)])
    for axis, side in enumerate(block):
        wide = wide.repeat(side, axis)
    return values * wide[tuple(map(slice, values.shape))]


def mxfp4(blocks: np.ndarray, exponents: np.ndarray) -> np.ndarray:
    codes = np.stack([blocks % 16, blocks // 16], -1).reshape(*blocks.shape[:-1], 32).astype(int)
    power, half = codes >> 1 & 3, codes & 1
    values = np.where(power, (2 + half) * 2.0 ** (power - 2), half / 2) * np.where(codes & 8, -1, 1)
    return np.ldexp(values, exponents[..., None].astype(int) - 127).reshape(*blocks.shape[:-2], -1)
