"""A writer of safetensors with the dtypes that NumPy lacks, and what weights with scales stand for."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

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


def load(file: str) -> dict[str, np.ndarray]:
    """As strict as the safetensors package, and each tensor must be aligned. bf16 is widened to f32."""
    whole = Path(file).read_bytes()
    end = start = 8 + int.from_bytes(whole[:8], "little")
    header, tensors = json.loads(whole[8:start]), {}
    assert header.pop("__metadata__") == {"format": "pt"}
    for name, entry in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        tag = entry["dtype"]
        dtype = np.dtype("u2" if tag == "BF16" else f"{tag[0].lower()}{int(tag[1:]) // 8}")
        assert start + entry["data_offsets"][0] == end and end % dtype.itemsize == 0, name
        x = np.frombuffer(whole[end : (end := start + entry["data_offsets"][1])], dtype).reshape(entry["shape"])
        tensors[name] = from_bf16(x) if tag == "BF16" else x
    assert end == len(whole)
    return tensors


def from_bf16(bits: np.ndarray) -> np.ndarray:
    return (bits.astype("u4") << 16).view("f4")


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
