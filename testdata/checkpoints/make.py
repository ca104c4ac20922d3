"""Writes the checkpoints in this folder with PyTorch and the gguf package, and what those read back from them.

In expected.npz, member FILE:NAME:DTYPE is a tensor, in order; types that NumPy lacks are widened to f32.
Last run with torch 2.13.0 and gguf 0.19.0.
"""

import argparse
import collections
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import gguf
import numpy as np
import torch
import torch.distributed.checkpoint
from torch.distributed.tensor import Replicate, Shard, distribute_tensor

HERE = Path(__file__).resolve().parent
DTYPES = {
    "f64": torch.float64,
    "f32": torch.float32,
    "f16": torch.float16,
    "int8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "uint8": torch.uint8,
    "u16": torch.uint16,
    "u32": torch.uint32,
    "u64": torch.uint64,
    "bool": torch.bool,
}
WIDENED = {
    "bf16": torch.bfloat16,
    "f8e4m3": torch.float8_e4m3fn,
    "f8e5m2": torch.float8_e5m2,
    "f8e4m3fnuz": torch.float8_e4m3fnuz,
    "f8e5m2fnuz": torch.float8_e5m2fnuz,
    "f8e8m0": torch.float8_e8m0fnu,
}
QUANTS = ("Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "Q4_K", "Q5_K", "Q6_K", "Q2_K", "Q3_K", "IQ4_NL", "IQ4_XS", "MXFP4")

expected: dict[str, Any] = {}
rng = np.random.default_rng(1)


class Attributes(dict[str, Any]):
    """A dict whose attributes are its items."""

    def __init__(self, **items: Any) -> None:
        super().__init__(items)
        self.__dict__ = self


class Tagged(torch.Tensor):
    pass


class Command:
    def __reduce__(self) -> tuple[Any, ...]:
        return os.system, ("touch ran",)


def note_tensors(file: str, value: Any, name: str = "") -> None:
    if isinstance(value, torch.Tensor):
        dtype = next(ours for ours, theirs in (DTYPES | WIDENED).items() if theirs == value.dtype)
        plain = value.detach().as_subclass(torch.Tensor)
        expected[f"{file}:{name[1:]}:{dtype}"] = (plain.float() if dtype in WIDENED else plain).numpy().copy()
    elif isinstance(value, (dict, list, tuple)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            note_tensors(file, item, f"{name}.{key}")


def save(file: str, value: Any, **options: Any) -> None:
    torch.save(value, HERE / file, **options)
    note_tensors(file, torch.load(HERE / file, weights_only=False))


def training_state() -> dict[Any, Any]:
    model = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.LayerNorm(2))
    optimizer = torch.optim.SGD(model[0].parameters(), momentum=0.9)
    model(torch.randn(4, 3)).exp().sum().backward()
    optimizer.step()
    tied = [torch.randn(2)]
    return {
        "model": model.state_dict(),
        "optimizer": optimizer.state_dict(),
        "settings": argparse.Namespace(rate=0.1, seeds={1, 2}, digest=b"\0\1", large=3**50),
        "parameter": model[0].weight,
        "subclasses": [
            Attributes(a=tied[0].as_subclass(Tagged)),
            collections.Counter(b=tied[0]),
            collections.defaultdict(int, c=tied[0]),
        ],
        "keys": {-(2**40): tied, None: tied, 0.5: (1, tied[0]), 2.0: tied, "é": tied},
    }


def views() -> dict[str, Any]:
    x = torch.randn(6, 8, 10)
    return {
        "whole": x,
        "tail": x[4:],
        "transposed": x[1].T,
        "rotated": x.permute(1, 2, 0),
        "sparse": x[::2, 3, 1::4],
        "scalar": x[5, 7, 9],
        "empty": x[6:],
        "repeated": x[0, 0, 0].expand(3, 4),
        "broadcast": x[2, :, :1].expand(100, 8, 3),
        "overlapping": x[3, 0].unfold(0, 4, 1),
    }


def dtypes() -> dict[str, Any]:
    codes = torch.arange(256, dtype=torch.uint8)
    return {name: codes.clone().view(dtype) for name, dtype in WIDENED.items()} | {
        name: codes % 2 == 0 if name == "bool" else codes.clone().view(dtype) for name, dtype in DTYPES.items()
    }


def unreadable() -> dict[str, Any]:
    hiding = Attributes()
    hiding.__dict__ = {"secret": torch.ones(1)}
    hiding["shown"] = torch.ones(2)
    return {
        "plain": torch.ones(3),
        "sparse": torch.eye(2).to_sparse(),
        "quantized": torch.quantize_per_tensor(torch.ones(2), 0.5, 0, torch.qint8),
        "numpy": np.ones(2),
        "module": torch.nn.Linear(1, 1),
        "meta": torch.ones(2, device="meta"),
        "conjugated": torch.tensor([1j]).conj(),
        "packed": torch.ones(2, dtype=torch.uint8).view(torch.float4_e2m1fn_x2),
        "hiding": hiding,
    }


def write_torch_files() -> None:
    torch.manual_seed(1)
    state = training_state()
    for protocol in (2, 5):
        save(f"training{protocol}.pt", state, pickle_protocol=protocol)
    save("views.pt", views())
    save("dtypes.pt", dtypes())
    with mock.patch("sys.byteorder", "big"):
        torch.save({"x": torch.from_numpy(np.arange(5, dtype="f4").byteswap())}, HERE / "big-endian.pt")
    torch.save(torch.arange(6.0).reshape(2, 3), HERE / "lone.pt")
    torch.save({"call": Command(), "x": torch.ones(2)}, HERE / "command.pt")
    torch.save(unreadable(), HERE / "unreadable.pt")
    torch.save(torch.nn.Linear(1, 1), HERE / "module.pt")
    torch.save(torch.ones(1), HERE / "old.pt", _use_new_zipfile_serialization=False)


def write_scaled_weights() -> None:
    """What PyTorch makes of fp8 with a scale for each block, and of int8 with one for each row."""
    fp8, by_block = (torch.randn(12, 20) * 50).to(torch.float8_e4m3fn), torch.rand(2, 3)
    int8, by_row = torch.randint(-128, 128, (3, 5), dtype=torch.int8), torch.rand(3, 1).bfloat16()
    torch.save({"a": fp8, "a_scale_inv": by_block, "b": int8, "b_scale": by_row}, HERE / "scaled.pt")
    spread = by_block.double().repeat_interleave(8, 0).repeat_interleave(8, 1)[:12, :20]
    note_tensors("scaled.pt", {"a": fp8.double() * spread, "b": int8.double() * by_row.double()})


def whole_tensors() -> dict[str, Any]:
    torch.manual_seed(2)
    shapes = {"rows": (5, 3), "columns": (3, 7), "middle": (2, 3, 2), "short": (1, 4), "copied": (2, 2)}
    return {
        name: torch.randn(shape).to(torch.bfloat16 if name == "middle" else torch.float32)
        for name, shape in shapes.items()
    }


def save_as_rank(rank: int, meeting: str) -> None:
    os.chdir(HERE)  # the checkpoint records the path that it is given
    torch.distributed.init_process_group("gloo", f"file://{meeting}/store", rank=rank, world_size=2)
    mesh = torch.distributed.device_mesh.init_device_mesh("cpu", (2,))
    cuts = {"rows": Shard(0), "columns": Shard(1), "middle": Shard(1), "short": Shard(0), "copied": Replicate()}
    model = {name: distribute_tensor(x, mesh, [cuts[name]]) for name, x in whole_tensors().items()}
    torch.distributed.checkpoint.save({"model": model, "step": 12, "note": "text"}, checkpoint_id="distributed")
    torch.distributed.destroy_process_group()


def write_distributed() -> None:
    shutil.rmtree(HERE / "distributed", ignore_errors=True)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    with tempfile.TemporaryDirectory() as meeting:
        torch.multiprocessing.spawn(save_as_rank, (meeting,), 2)
    torch.save({"model": whole_tensors(), "step": 12, "note": "text"}, HERE / "gathered.pt")
    note_tensors("distributed", {"model": whole_tensors()})


def random_blocks(kind: Any, rows: int, row: int) -> Any:
    """Any bytes at all, with a bit cleared in each that could be the top of an infinite or NaN scale."""
    length, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = rng.integers(0, 256, (rows * row // length, size), "u1")
    tops = [1, 3, -3, -1] if kind.name == "Q2_K" else [1, 3, -1]
    blocks[:, tops] = np.where(blocks[:, tops] & 0x7C == 0x7C, blocks[:, tops] ^ 4, blocks[:, tops])
    if kind.name == "MXFP4":
        blocks[:4, 0] = 0, 1, 2, 255  # subnormal scales, and one that overflows
    return blocks.reshape(rows, -1)


def gguf_tensors() -> Iterator[tuple[str, Any, Any]]:
    for code in ("f4", "f2", "f8", "i1", "i2", "i4", "i8"):
        yield code, (rng.standard_normal((2, 3)) * 40).astype(code), None
    bf16 = gguf.GGMLQuantizationType.BF16
    yield "bf16", gguf.quantize(rng.standard_normal((2, 3), "f4"), bf16), bf16
    for name in QUANTS:
        kind = gguf.GGMLQuantizationType[name]
        yield name.lower(), random_blocks(kind, 3, 2 * gguf.GGML_QUANT_SIZES[kind][0]), kind


def write_gguf_file() -> None:
    writer = gguf.GGUFWriter(HERE / "types.gguf", "llama")
    writer.add_custom_alignment(64)
    writer.add_token_list(["a", "", "é"])
    writer.add_array("nested", [[1.5], [2.5, 3.5]])
    for name, data, kind in gguf_tensors():
        writer.add_tensor(name, data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    for tensor in gguf.GGUFReader(HERE / "types.gguf").tensors:
        values = gguf.dequantize(tensor.data, tensor.tensor_type) if tensor.data.dtype == "u1" else tensor.data
        dtype = "int8" if tensor.name == "i1" else tensor.tensor_type.name.lower()
        expected[f"types.gguf:{tensor.name}:{dtype}"] = np.array(values)


def main() -> None:
    warnings.simplefilter("ignore")
    write_torch_files()
    write_scaled_weights()
    write_distributed()
    write_gguf_file()
    np.savez_compressed(HERE / "expected.npz", **expected)


if __name__ == "__main__":
    main()
