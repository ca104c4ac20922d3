"""What users write for nans, absmax and norm of a model. Prints its seconds, less imports, and the last results."""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np


def shards(folder: Path) -> Iterator[Any]:
    """Mapped, with no copy, as the safetensors package gives them at best."""
    import torch

    for name in sorted(set(json.loads((folder / "model.safetensors.index.json").read_text())["weight_map"].values())):
        whole = np.memmap(folder / name, "u1", "c")
        start = 8 + int(whole[:8].view("<u8")[0])
        for entry in json.loads(bytes(whole[8:start])).values():
            begin, end = entry["data_offsets"]
            yield torch.from_numpy(whole[start + begin : start + end]).view(torch.bfloat16).view(entry["shape"])


def with_torch(path: Path, threads: int) -> None:
    import torch

    torch.set_num_threads(threads)
    start = time.perf_counter()
    tensors = shards(path) if path.is_dir() else torch.load(path, mmap=True).values()
    results = [(x.isnan().sum().item(), x.abs().max().item(), x.float().norm().item()) for x in tensors]
    print(time.perf_counter() - start, *results[-1])


def with_gguf(path: Path) -> None:
    import gguf

    start = time.perf_counter()
    tensors = (gguf.dequantize(each.data, each.tensor_type) for each in gguf.GGUFReader(path).tensors)
    results = [(int(np.isnan(x).sum()), float(np.abs(x).max()), float(np.linalg.norm(x))) for x in tensors]
    print(time.perf_counter() - start, *results[-1])


if __name__ == "__main__":
    model = Path(sys.argv[1])
    with_gguf(model) if model.suffix == ".gguf" else with_torch(model, int(sys.argv[2]))
