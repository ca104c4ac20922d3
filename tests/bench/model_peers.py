"""What users write to check, compare or average models. Prints its seconds, less imports, and the last results."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np


def shards(folder: Path) -> dict[str, Any]:
    """Mapped, with no copy, as the safetensors package gives them at best."""
    import torch

    dtypes = {"BF16": torch.bfloat16, "F32": torch.float32, "F8_E4M3": torch.float8_e4m3fn}
    tensors = {}
    for shard in sorted(folder.glob("*.safetensors")):
        whole = np.memmap(shard, "u1", "c")
        start = 8 + int(whole[:8].view("<u8")[0])
        for name, entry in json.loads(bytes(whole[8:start])).items():
            begin, end = entry["data_offsets"]
            stored = torch.from_numpy(whole[start + begin : start + end])
            tensors[name] = stored.view(dtypes[entry["dtype"]]).view(entry["shape"])
    return tensors


def with_torch(path: Path, threads: int) -> None:
    import torch

    torch.set_num_threads(threads)
    start = time.perf_counter()
    tensors = (shards(path) if path.is_dir() else torch.load(path, mmap=True)).values()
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


def q4_k(blocks: Any) -> Any:
    """Expands rows of 144 bytes, on their own device."""
    import torch

    d, m = blocks[:, :4].contiguous().view(torch.float16).float().split(1, 1)
    low, middle, high = blocks[:, 4:16].split(4, 1)
    scales = d * torch.cat([low & 63, high & 15 | low >> 6 << 4], 1)
    offsets = m * torch.cat([middle & 63, high >> 4 | middle >> 6 << 4], 1)
    nibbles = blocks[:, 16:].reshape(-1, 4, 1, 32)
    return scales[..., None] * torch.cat([nibbles & 15, nibbles >> 4], 2).view(-1, 8, 32) - offsets[..., None]


def diff_on_card(path: Path, reference: Path) -> None:
    """All of diff's columns but ulps. The tensors of a GGUF file are of one size, and end it."""
    import torch

    start = time.perf_counter()
    theirs = shards(reference)
    ours = shards(path) if path.is_dir() else {}
    if not ours:
        size = next(iter(theirs.values())).numel() // 256 * 144
        blocks = torch.from_numpy(np.memmap(path, "u1", "c")[-size * len(theirs) :]).view(len(theirs), -1, 144)
        ours = dict(zip(theirs, blocks, strict=True))
    results = []
    for name, stored in theirs.items():
        x, y = ours[name].cuda(), stored.cuda().float()
        x = q4_k(x).view(y.shape) if x.dtype == torch.uint8 else x.float()
        if name + "_scale_inv" in ours:
            x *= ours[name + "_scale_inv"].cuda().repeat_interleave(128, 0).repeat_interleave(128, 1)[: len(x)]
        gaps = (x - y).abs_().view(-1)
        largest, place = gaps.max(0)
        results.append(
            (torch.count_nonzero(gaps).item(), largest.item(), place.item(), (gaps.norm() / y.norm()).item())
        )
    print(time.perf_counter() - start, *results[-1])


def average(output: Path, threads: int, folders: list[Path]) -> None:
    """It writes each mean as it comes, with no header."""
    import torch

    torch.set_num_threads(threads)
    start = time.perf_counter()
    first, *others = map(shards, folders)
    with output.open("wb") as file:
        for name, x in first.items():
            total = x.float()
            for other in others:
                total += other[name]
            file.write(total.div_(len(folders)).bfloat16().view(torch.uint8).numpy())
    print(time.perf_counter() - start)


def main(job: str, *words: str) -> None:
    path = Path(words[0])
    if job == "diff":
        diff_on_card(path, Path(words[1]))
    elif job == "average":
        average(path, int(words[1]), list(map(Path, words[2:])))
    else:
        (with_gguf if path.suffix == ".gguf" else with_torch)(path, int(words[1]))


if __name__ == "__main__":
    main(*sys.argv[1:])
