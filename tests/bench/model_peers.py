"""What users write for nans, absmax and norm of a model. Prints its seconds, less imports, and the last results."""

import json
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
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
    results = []
    for x in tensors:
        low, high = torch.aminmax(x)
        norm = torch.linalg.vector_norm(x, dtype=torch.float32)
        results.append((torch.count_nonzero(x.isnan()).item(), max(-low.item(), high.item()), norm.item()))
    print(time.perf_counter() - start, *results[-1])


def with_gguf(path: Path, threads: int) -> None:
    import gguf

    def reduce(tensor: Any) -> tuple[int, float, float]:
        x = gguf.dequantize(tensor.data, tensor.tensor_type).ravel()
        return int(np.count_nonzero(np.isnan(x))), float(max(-x.min(), x.max())), float(np.einsum("i,i", x, x)) ** 0.5

    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        results = list(pool.map(reduce, gguf.GGUFReader(path).tensors))
    print(time.perf_counter() - start, *results[-1])


if __name__ == "__main__":
    model = Path(sys.argv[1])
    (with_gguf if model.suffix == ".gguf" else with_torch)(model, int(sys.argv[2]))
