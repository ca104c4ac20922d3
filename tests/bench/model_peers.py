"""What users write to compare or average models. Prints its seconds, less imports, and the last results."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import models
import numpy as np
from harness import CORES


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


def q4_k(blocks: Any) -> Any:
    """Expands rows of 144 bytes, on their own device."""
    import torch

    d, m = blocks[:, :4].contiguous().view(torch.float16).float().split(1, 1)
    low, middle, high = blocks[:, 4:16].split(4, 1)
    scales = d * torch.cat([low & 63, high & 15 | low >> 6 << 4], 1)
    offsets = m * torch.cat([middle & 63, high >> 4 | middle >> 6 << 4], 1)
    nibbles = blocks[:, 16:].reshape(-1, 4, 1, 32)
    return scales[..., None] * torch.cat([nibbles & 15, nibbles >> 4], 2).view(-1, 8, 32) - offsets[..., None]


def q8_0(blocks: Any) -> Any:
    import torch

    return blocks[:, 2:].view(torch.int8).float().mul_(blocks[:, :2].contiguous().view(torch.float16).float())


EXPANDERS = {"Q4_K": q4_k, "Q8_0": q8_0}


def quantized(path: Path, kind: str, count: int, elements: int) -> Any:
    """The blocks of each tensor of a GGUF file. The tensors are of one size, and end it."""
    import torch

    _, length, size, _ = models.BLOCKS[kind]
    return torch.from_numpy(np.memmap(path, "u1", "c")[-elements // length * size * count :]).view(count, -1, size)


def diff_on_card(path: Path, reference: Path) -> None:
    """All of diff's columns but ulps. Threads send the tensors through pinned memory, and only the end waits."""
    import torch

    torch.set_num_threads(1)
    start = time.perf_counter()
    theirs = shards(reference)
    if path.is_dir():
        ours = shards(path)
    else:
        ours = dict(zip(theirs, quantized(path, "Q4_K", len(theirs), next(iter(theirs.values())).numel()), strict=True))

    def compare(name: str) -> Any:
        x, y = (tensors[name].pin_memory().cuda(non_blocking=True) for tensors in (ours, theirs))
        x, y = q4_k(x).view(y.shape) if x.dtype == torch.uint8 else x.float(), y.float()
        if name + "_scale_inv" in ours:
            scales = ours[name + "_scale_inv"].pin_memory().cuda(non_blocking=True)
            x *= scales.repeat_interleave(128, 0).repeat_interleave(128, 1)[: len(x)]
        gaps = (x - y).abs_().view(-1)
        return torch.count_nonzero(gaps), *gaps.max(0), gaps.norm() / y.norm()

    with ThreadPoolExecutor(CORES) as pool:
        last = [result.item() for result in list(pool.map(compare, theirs))[-1]]
    torch.cuda.synchronize()
    print(time.perf_counter() - start, *last)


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
    else:
        average(path, int(words[1]), list(map(Path, words[2:])))


if __name__ == "__main__":
    main(*sys.argv[1:])
