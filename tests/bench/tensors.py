"""The operands of a job of library.py, made where they are to lie."""

import math
from typing import Any

import torch
from drawn_inputs import DTYPES, is_float, item_size
from drawn_jobs import Job
from drawn_peers import weight_dtype


def _values(name: str, data: str, shape: tuple[int, ...], device: str) -> Any:
    """As drawn_inputs.py makes them."""
    dtype = getattr(torch, DTYPES[name].torch)
    normal = torch.randn(shape, dtype=torch.float64 if name == "f64" else torch.float32, device=device)
    if name == "bool":
        return normal > (2 if data == "skewed" else 0)
    if is_float(name):
        if data == "skewed":
            normal.mul_(4).exp_().clamp_(max=torch.finfo(dtype).max)
        if data == "holed":
            normal.masked_fill_(torch.rand(shape, device=device) < 0.01, math.nan)
        return normal.to(dtype)
    signed = getattr(torch, f"int{8 * item_size(name)}")
    limits = torch.iinfo(signed)
    if data == "skewed":
        return normal.mul_(3).exp_().clamp_(max=limits.max // 2).to(signed).view(dtype)
    return torch.randint(limits.min, limits.max, shape, dtype=signed, device=device).view(dtype)


def _viewed(job: Job, device: str) -> Any:
    """An array of the job's shape. `strided` takes every other index of the first axis, and `stepped` of the last."""
    shape = list(job.shape)
    if job.view == "transposed":
        return _values(job.dtype, job.data, job.shape[::-1], device).permute(*reversed(range(len(shape))))
    index = [slice(None)] * len(shape)
    if job.view == "cropped":
        shape[-1], index[-1] = shape[-1] + 1, slice(1, None)
    elif job.view:
        axis = 0 if job.view == "strided" else -1
        shape[axis], index[axis] = 2 * shape[axis], slice(None, None, 2)
    return _values(job.dtype, job.data, tuple(shape), device)[tuple(index)]


def operands(job: Job, device: str) -> dict[str, Any]:
    """By the package's names for them."""
    torch.manual_seed(1)
    found, rows = {"x": _viewed(job, device)}, job.shape[0]
    if job.is_paired:
        found["y"] = _viewed(job, device)
    if job.choice == "weights":
        found["weights"] = (torch.rand(job.shape, device=device) + 0.01).to(
            getattr(torch, DTYPES[weight_dtype(job)].torch)
        )
    if job.choice == "where":
        found["where"] = torch.rand(job.shape, device=device) < 0.5
    if job.cut == "group":
        found["group"] = torch.randint(job.cut_size, (rows,), device=device)
    if job.cut == "offsets":
        ends = torch.empty(2 * rows // job.cut_size, device=device).geometric_(1 / job.cut_size).long().cumsum(0)
        found["offsets"] = torch.cat([ends.new_zeros(1), ends[ends < rows], ends.new_full((1,), rows)])
    return found
