"""The checkpoint benchmark's inputs. Every tensor of a model has the same values, so exact results are cheap."""

import json
import struct
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

ROW = 4096
SHARDS = 4
# ggml's number for the type, a block's elements and bytes, and the count of f16 scales that it starts with.
BLOCKS = {"Q4_K": (12, 256, 144, 2), "Q8_0": (8, 32, 34, 1)}


def names(count: int) -> list[str]:
    return [f"model.layers.{i // 10}.part{i % 10}.weight" for i in range(count)]


def weights(rows: int, seed: int = 1) -> Any:
    """The bits of bf16 values."""
    values = np.random.default_rng(seed).standard_normal((rows, ROW), "f4") * np.float32(0.02)
    return (values.view("u4") >> 16).astype("u2")


def mean_as_bf16(tensors: Sequence[Any]) -> Any:
    """Of three or so of those. Their sum is exact in f64, and its quotient is a tie of bf16 only if it is exact too."""
    mean = np.sum([(bits.astype("u4") << 16).view("f4").astype("f8") for bits in tensors], 0) / len(tensors)
    fraction, exponent = np.frexp(mean)
    return (np.ldexp(np.rint(fraction * 256), exponent - 8).astype("f4").view("u4") >> 16).astype("u2")


def _write(path: Path, header: bytes, tensor: bytes, count: int) -> Path:
    with path.open("wb") as file:
        file.write(header)
        for _ in range(count):
            file.write(tensor)
    return path


def scaled_fp8(rows: int) -> dict[str, tuple[str, Any]]:
    """Finite codes, and a scale for each block of 128 by 128. Those have few bits, so f32 holds each product."""
    rng = np.random.default_rng(1)
    scales = (rng.uniform(1e-4, 4e-4, (-(-rows // 128), ROW // 128)).astype("f4").view("u4") & 0xFFFF0000).view("f4")
    return {"": ("F8_E4M3", rng.integers(0, 256, (rows, ROW), "u1") & 0xFE), "_scale_inv": ("F32", scales)}


def safetensors(path: Path, tensors: Sequence[str], bits: Any) -> Path:
    """`bits` are those of bf16, or else they give a tag and an array for each ending of a tensor's name."""
    parts = bits if isinstance(bits, dict) else {"": ("BF16", bits)}
    entries, end = {}, 0
    for name in tensors:
        for ending, (tag, x) in parts.items():
            entries[name + ending] = {"dtype": tag, "shape": x.shape, "data_offsets": [end, end + x.nbytes]}
            end += x.nbytes
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    data = b"".join(x.tobytes() for _, x in parts.values())
    return _write(path, struct.pack("<Q", len(header)) + header, data, len(tensors))


def sharded(folder: Path, tensors: Sequence[str], bits: Any) -> Path:
    folder.mkdir()
    shards = {f"model-{i + 1:05}-of-{SHARDS:05}.safetensors": tensors[i::SHARDS] for i in range(SHARDS)}
    with ThreadPoolExecutor(SHARDS) as pool:
        list(pool.map(lambda shard: safetensors(folder / shard, shards[shard], bits), shards))
    weight_map = {name: shard for shard in shards for name in shards[shard]}
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": weight_map}))
    return folder


def torch_file(path: Path, tensors: Sequence[str], bits: Any) -> Path:
    import torch

    # Each from_numpy makes a storage of its own, which is saved on its own, though all share their memory.
    torch.save({name: torch.from_numpy(bits.view("i2")).view(torch.bfloat16) for name in tensors}, path)
    return path


def gguf(path: Path, tensors: Sequence[str], kind: str, shape: Sequence[int]) -> Path:
    """Random levels, with scales of the usual size."""
    number, length, size, scales = BLOCKS[kind]
    rng = np.random.default_rng(1)
    blocks = rng.integers(0, 256, (shape[0] * shape[1] // length, size), "u1")
    blocks[:, : 2 * scales] = rng.uniform(1e-4, 4e-4, (len(blocks), scales)).astype("f2").view("u1")
    data = blocks.tobytes() + bytes(-blocks.nbytes % 32)
    header = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), 0)
    header += b"".join(
        struct.pack("<Q", len(name)) + name.encode() + struct.pack("<IQQIQ", 2, *shape[::-1], number, i * len(data))
        for i, name in enumerate(tensors)
    )
    return _write(path, header + bytes(-len(header) % 32), data, len(tensors))
