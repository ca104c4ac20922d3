"""check.py LIBRARY cpu|gpu COMMAND TEST [COUNT [SEED]]: holds the library to the command on the CPU, bit for bit."""

import ctypes as c
import subprocess
import sys

import numpy as np
from binding import INVALID, OVERFLOW, SMALL_WORKSPACE, Failure, Library, Queue

PLAIN = "sum asum sumsq norm mean rms var std min max range absmin absmax argmin argmax count nans infs nonzero".split()
PAIRED = "dot cov corr slope cosine dist reldist maxdiff argdiff ulps differ".split()
WEIGHTED = "sum mean var std rms min max argmin argmax count nans".split()
FLAGS = {"y": "--with", "weights": "--weights", "offsets": "--offsets", "group": "--group"}


def by_command(ops, x, axes=None, **others):
    np.save("x.npy", x.copy())
    words = [sys.argv[3], ops, "x.npy", "--device", "cpu", "-o", "want.npz", "--ddof", str(others.get("ddof", 0))]
    words += ["--axis", ",".join(map(str, axes))] if axes else []
    words += ["--out-dtype", others["dtype"]] if others.get("dtype") else []
    words += ["--skip-nan"] if others.get("skip_nan") else []
    for name, value in others.items():
        if isinstance(value, np.ndarray):
            np.save(name, (np.broadcast_to(value, x.shape) if name in ("weights", "where") else value).copy())
            words += ["--where", "where.npy!=0"] if name == "where" else [FLAGS[name], f"{name}.npy"]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    with np.load("want.npz") as results:
        return [results[op] for op in ops.split(",")]


def agree(library, ops, **job):
    told = {name: (v.dtype, v.shape, v.strides) if isinstance(v, np.ndarray) else v for name, v in job.items()}
    for op, got, want in zip(ops.split(","), library.reduce(ops, **job), by_command(ops, **job)):
        assert (got.dtype, got.shape) == (want.dtype, want.shape), (op, ops, told, got.dtype, got.shape, want.shape)
        assert got.tobytes() == want.tobytes(), (op, ops, told, got, want)


def values(rng, shape, dtype):
    if dtype[0] != "f":
        return rng.integers(0 if dtype[0] in "ub" else -100, 100, shape).astype(dtype)
    reach = rng.choice([1, np.finfo(dtype).maxexp - 4])
    x = np.asarray(np.ldexp(rng.standard_normal(shape), rng.integers(-reach, reach, shape)), dtype)
    x[rng.random(shape) < rng.choice([0, 0, 0.01])] = np.nan
    return x


def as_view(rng, x):
    """The same elements, at other strides."""
    if x.ndim == 0 or rng.random() < 0.3:
        return x
    order = rng.permutation(x.ndim)
    steps = rng.choice([1, 1, 1, 2, -1] if rng.random() < 0.5 else [1], x.ndim)
    room = np.zeros([x.shape[axis] * abs(step) for axis, step in zip(order, steps)], x.dtype)
    view = room[tuple(slice(None, None, step) for step in steps)].transpose(np.argsort(order))
    view[...] = x
    return view


def draw_shape(rng):
    shape = rng.choice([1, 2, 3, 4, 7, 16, 33], rng.integers(1, 5))
    while shape.prod() > 3000:
        shape[shape.argmax()] //= 2
    shape[rng.integers(len(shape))] *= rng.choice([1, 5, 12])
    return tuple(shape.tolist())


def draw_cuts(rng, rows):
    index, count = rng.choice(["i4", "i8", "u2"]), int(rng.integers(1, min(rows, 300) + 1))
    if rng.random() < 0.5:
        return {"offsets": as_view(rng, np.sort([0, rows, *rng.integers(rows + 1, size=count)]).astype(index))}
    numbers = rng.permutation(np.r_[:count, rng.integers(count, size=rows - count)])
    return {"group": as_view(rng, numbers.astype(index)), "groups": count}


def draw_job(rng):
    shape, dtype = draw_shape(rng), rng.choice(["f8", "f8", "f4", "f4", "f2", "i1", "u2", "i4", "i8", "b1"])
    job = {"x": as_view(rng, values(rng, shape, dtype)), "skip_nan": rng.random() < 0.3, "ddof": int(rng.integers(2))}
    if rng.random() < 0.1:
        job["x"] = np.broadcast_to(job["x"][..., :1], shape)
    axes = [axis for axis in range(len(shape)) if rng.random() < 0.5]
    if is_cut := rng.random() < 0.4:
        job.update(draw_cuts(rng, shape[0]))
    job["axes"] = sorted({0, *axes}) if is_cut else axes or None
    small = tuple(length if rng.random() < 0.6 else 1 for length in shape)[rng.integers(len(shape)) :]
    ops = [["sum"], PLAIN, PLAIN, [*PLAIN, "skew", "kurtosis"], PAIRED, WEIGHTED][rng.integers(6)]
    if ops is PAIRED:
        job["y"] = as_view(rng, values(rng, shape, dtype))
    if ops is WEIGHTED:
        job["weights"] = as_view(rng, (rng.integers(4, size=small) / 3).astype(rng.choice(["f4", "f8"])))
    if rng.random() < 0.2 and "group" not in job:  # the command lists only groups that have elements left
        job["where"] = as_view(rng, rng.random(small) < 0.8)
    may_be_empty = "offsets" in job or "where" in job or "weights" in job
    needs_float = ops is PAIRED or (may_be_empty and dtype[0] != "f")
    job["dtype"] = rng.choice(["f16", "f32", "f64"]) if needs_float or rng.random() < 0.4 else None
    return ",".join(rng.permutation(ops)[: rng.choice([1, 1, 2, 5])]), job


def drawn(library, count="100", seed="1"):
    for number in range(int(count)):
        ops, job = draw_job(np.random.default_rng([int(seed), number]))
        agree(library, ops, **job)


def hard(library, cells="300"):
    """Each cell spans the whole range of f64, and so needs a superaccumulator."""
    rng, cells = np.random.default_rng(1), int(cells)
    large = np.ldexp(rng.standard_normal((cells, 5)), rng.integers(-1000, 1000, (cells, 5)))
    x, order = rng.permuted(np.hstack([large, -large[:, :3]]), axis=1), rng.permutation(8 * cells)
    for ops in "sum", "sum,std", "skew":
        agree(library, ops, x=x, axes=[1])
        agree(library, ops, x=x.T.copy(), axes=[0])
        agree(library, ops, x=x.ravel(), offsets=np.arange(cells + 1) * 8)
        agree(library, ops, x=x.ravel()[order], group=order // 8, groups=cells)
    half = np.ldexp(rng.standard_normal((520, 70)), rng.integers(-1000, 1000, (520, 70)))
    x = rng.permutation(np.vstack([half, -half[1:]]))  # many runs share each of these cells
    for axes in None, [0]:
        agree(library, "sum,mean", x=x, axes=axes)


def draw_addends(rng, group, width, dtype):
    """Of one scale, of a scale for each group or element, or such that the large ones cancel; some are not finite."""
    shape, reach = (len(group), width), np.finfo(dtype).maxexp - rng.choice([3, 10])
    scales = rng.integers(-reach - 12, reach, shape)
    scales = [0, scales[0, 0], scales[group, :1], scales, scales // 8][rng.integers(5)]
    x = np.ldexp(rng.uniform(-4, 4, shape), scales).astype(dtype)
    if rng.random() < 0.3:
        order = np.argsort(group)[: len(group) // 2 * 2]
        x[order[1::2]] = np.where(abs(x[order[::2]]) > 1, -x[order[::2]], x[order[1::2]])
    x.flat[rng.integers(x.size, size=rng.choice([0, 0, 9]))] = rng.choice([np.nan, np.inf, -np.inf, -0.0], 1)
    x.flat[rng.integers(x.size, size=rng.choice([0, 0, 9]))] = -np.inf
    return x


def group_sums(library, count="100", seed="1"):
    """One sum or mean for each group and column, which a card has its own kernels for."""
    for number in range(int(count)):
        rng = np.random.default_rng([int(seed), number])
        rows, width = rng.choice([40, 300, 1500]), rng.choice([1, 1, 2, 3, 4, 7, 8, 13, 36])
        groups = int(rng.integers(3, rows // rng.choice([1, 10])))
        group = rng.permutation(np.r_[:groups, rng.random(rows - groups) ** rng.choice([1, 9]) * groups]).astype(int)
        x = draw_addends(rng, group, width, rng.choice(["f8", "f8", "f4", "f4", "f2"]))
        job = {"group": group.astype(rng.choice(["i8", "i4", "u2"])), "groups": groups, "axes": [0]}
        job |= {"dtype": rng.choice([None, None, "f32", "f16"]), "skip_nan": rng.random() < 0.2}
        library.memory.skew = int(rng.choice([0, 0, 8]))
        agree(library, rng.choice(["sum", "sum", "mean"]), x=x, **job)
    for rows in 64, 1024:  # a full digit; and ties that only the smallest double breaks
        x, group = np.full((rows, 3), np.nextafter(2, 0)), np.zeros(rows, "i8")
        agree(library, "sum", x=x, axes=[0], group=group, groups=1)
        x[:], x[:2], x[-1] = 0, [[1], [2.0**-53]], [5e-324, 0, -5e-324]
        assert library.reduce("sum", x=x, axes=[0], group=group, groups=1)[0].tolist() == [[1 + 2.0**-52, 1, 1]]
    for rows, width in (9, 5), (99, 1):
        x, group = np.ones((rows, width)), np.full(rows, 2)
        for op, want in ("sum", [0, 0, rows, 0]), ("mean", [np.nan, np.nan, 1, np.nan]):
            np.testing.assert_array_equal(library.reduce(op, x=x, axes=[0], group=group, groups=4)[0][:, -1], want)
        for index, bad in ("i8", 4), ("i8", 2**32), ("i4", -1), ("i1", -1):
            group[-1] = bad
            fails(INVALID, "group:", library.reduce, "sum", x=x, axes=[0], group=group.astype(index), groups=4)


def slabs(library):
    """Views that the host copies in several parts; with small blocks, also more than one launch takes."""
    rng = np.random.default_rng(1)
    x = values(rng, (3, 1001, 1500), "f4")[:, :, ::2]
    x[np.isnan(x)] = 1
    for axes in None, [0], [1], [2], [0, 2]:
        agree(library, "sum,var,argmax", x=x, axes=axes)
        agree(library, "mean", x=x, axes=axes, weights=rng.random((1001, 1)), where=rng.random(750) < 0.9)
    for rows in x.reshape(-1, 750), x.ravel()[:200001]:
        agree(library, "sum,argmin", x=rows, offsets=np.array([0, 5, 5, 2000, len(rows)]))
        agree(library, "sum,argmin", x=rows, group=np.arange(len(rows)) % 7, groups=7)


def ends(library, count="1001"):
    """Dense arrays that start or end within 16 bytes, with their hardest values there."""
    rng = np.random.default_rng(1)
    for dtype, huge in ("f8", 1e300), ("f4", 1e38), ("i1", 127):
        for length in int(count), int(count) + 1:
            x = rng.integers(100, size=length).astype(dtype)
            x[:2], x[-6:] = (huge, 1 / huge), (huge, -huge, huge**0.5, 1 / huge, huge**-0.5, -huge)
            for skew in 0, 13:
                library.memory.skew = skew
                for ops in "sum", "mean,var,argmax,argmin", "kurtosis":
                    agree(library, ops, x=x)
                agree(library, "dot", x=x, y=x.copy(), where=rng.random(length) < 0.9)
                agree(library, "sum", x=x[: length // 21 * 21 - 21].reshape(-1, 3), axes=[1])


def gaps(library, scale="1"):
    """Views that a card reads where they lie, in cells of every size that has a path of its own."""
    rng, scale = np.random.default_rng(1), int(scale)
    for number, (rows, length) in enumerate([(300, 3), (70, 24), (41, 130), (9, 1500), (2, 18001)]):
        for dtype in "f4", ["f8", "i1", "f2", "i4", "f8"][number]:
            x = values(rng, (rows * scale, length), dtype)
            library.memory.skew = x.itemsize * (number % 2)
            for view in x[1:, 1:], x[:, ::2], x[::2], np.broadcast_to(x[0], x.shape):
                ops = rng.choice(["sum", "mean,var,argmax"])
                agree(library, ops, x=view, axes=[1])
                agree(library, ops, x=view, axes=[0])
            agree(library, "sum,argmin", x=x.ravel()[::3])
            agree(library, "sum,argmin", x=x[:, 1:])
            agree(library, "sum", x=x.ravel()[:-1], offsets=np.r_[: x.size - 1 : length, x.size - 1], dtype="f64")
    for library.memory.skew, dtype in (0, "f4"), (0, "f2"), (4, "f4"), (2, "f2"):
        x = values(rng, (8, 3, 2051, 2), dtype)
        agree(library, "sum,argmin", x=x[..., 0].copy()[:, :, 1:], axes=[0, 2])
        agree(library, "var", x=x[:, :, 1:], axes=[0, 2])
        agree(library, "sum", x=x, axes=[0, 2, 3])


def empty(library):
    def lists(ops, **job):
        return [result.tolist() for result in library.reduce(ops, **job)]

    none = np.zeros(0, "i8")
    assert lists("sum,count,argmax", x=np.zeros(0)) == [0, 0, -1]
    assert lists("dot,dist", x=np.zeros((0, 2)), y=np.zeros((0, 2)), axes=[0]) == [[0, 0], [0, 0]]
    assert lists("sum", x=np.zeros((0, 2)), axes=[1]) == [[]]
    assert lists("sum", x=np.array(2.5)) == [2.5]
    assert lists("sum", x=np.array([2.5, 3]), axes=[]) == [[2.5, 3]]
    assert lists("sum", x=np.zeros(0), group=none, groups=2, weights=np.zeros(0)) == [[0, 0]]
    assert lists("sum", x=np.zeros(0), offsets=np.array([0])) == [[]]
    assert lists("sum,count", x=np.array([1.0, 2]), group=np.array([2, 2]), groups=4) == [[0, 0, 3, 0], [0, 0, 2, 0]]
    assert lists("sum", x=np.full(2, 2**63 - 1, "u8")) == [2**64 - 2]


def fails(code, text, function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except Failure as failure:
        assert failure.args[0] == code and text in failure.args[1], (failure, code, text)
    else:
        raise AssertionError(f"no failure with '{text}'")


def faults(library):
    x = np.ones(4)
    for number in 2, -1, 2**40, -(2**63):
        fails(INVALID, "group:", library.reduce, "sum", x=x, group=np.array([0, 1, number, 1]), groups=2)
    fails(INVALID, "group:", library.reduce, "sum", x=x, group=np.zeros(4, "i1"), groups=0)
    for offsets in [0, 3, 2, 4], [1, 4], [0, 3], [0, 2**40], [0, -(2**40), 4], [0]:
        fails(INVALID, "offsets:", library.reduce, "sum", x=x, offsets=np.array(offsets))
    for weight in -1, np.inf, np.nan:
        fails(INVALID, "weights:", library.reduce, "sum", x=x, weights=np.array([1.0, weight, 1, 1]))
    fails(OVERFLOW, "64 bits", library.reduce, "sum", x=np.full(2, 2**62))
    fails(INVALID, "empty cell", library.reduce, "max", x=np.arange(4), offsets=np.array([0, 0, 4]))


def misuse(library):
    x, ids = np.ones((4, 3)), np.arange(4)
    for ops in "median", "", "sum,", "sum,sum":
        fails(INVALID, "ops:", library.reduce, ops, x=x)
    for text, ops, job in [
        ("y: it is missing", "dot", {}),
        ("y: no op", "sum", {"y": x}),
        ("y: its shape", "dot", {"y": x[:3]}),
        ("one dtype", "ulps", {"y": x.astype("f4")}),
        ("axis -3", "sum", {"axes": [-3]}),
        ("twice", "sum", {"axes": [1, -1]}),
        ("dtype:", "sum", {"dtype": "i32"}),
        ("broadcast", "sum", {"weights": ids}),
        ("cannot be weighted", "norm", {"weights": x}),
        ("not bool", "sum", {"where": x}),
        ("has 3 numbers", "sum", {"group": ids[:3], "groups": 4}),
        ("negative", "sum", {"group": ids, "groups": -1}),
        ("cells", "sum", {"group": ids, "groups": 2**40}),
        ("integers", "sum", {"group": x[:, 0], "groups": 4}),
        ("only one", "sum", {"group": ids, "groups": 4, "offsets": ids}),
        ("axis 0", "sum", {"offsets": ids, "axes": [1]}),
    ]:
        fails(INVALID, text, library.reduce, ops, x=x, **job)
    for text, field, value in ("NULL", "data", None), ("device", "device", (7, 0)), ("axes", "ndim", 33):
        job = library.job("sum", x=x)
        setattr(job.x.contents, field, value)
        fails(INVALID, text, library.run, job, [library.tensor(np.zeros(()))])
    job = library.job("sum", x=x, axes=[1])
    for text, results in ("dtype", [ids]), ("shape", [x[0]]), ("C order", [x[:, 0]]), ("there are 2", [x, x]):
        fails(INVALID, text, library.run, job, [library.tensor(result) for result in results])
    job, result = library.job("sum,max", x=x), library.tensor(np.zeros(()))
    fails(INVALID, "a result: it overlaps result 0", library.run, job, [result, result])
    result.data = job.x.contents.data + x.nbytes - 8
    fails(INVALID, "x: it overlaps result 1", library.run, job, [library.tensor(np.zeros(())), result])


def queues(library):
    x = np.ones(64)
    job, results = library.job("sum", x=x), [library.tensor(np.zeros(()))]

    def compute(queue):
        library.check(library.compute(job, results, queue and c.byref(queue)))

    fails(INVALID, "need a queue", compute, None)
    fails(SMALL_WORKSPACE, "needs", compute, queue := Queue())
    room, size = library.memory.allocate(queue.needed + 256), queue.needed
    fails(SMALL_WORKSPACE, "needs", compute, Queue(None, room, size - 1))
    fails(INVALID, "aligned", compute, Queue(None, room + 8, size))
    fails(INVALID, "workspace", compute, Queue(None, room, 1 << 44))
    fails(INVALID, "x: it overlaps the workspace", compute, Queue(None, job.x.contents.data, size))
    fails(INVALID, "faults word: it is not in memory", compute, Queue(None, room, size, 0, x.ctypes.data))
    library.memory.call("cuCtxSetCurrent", None)
    compute(Queue(None, room, size))
    library.memory.call("cuCtxGetCurrent", c.byref(current := c.c_void_p()))
    assert current.value is None, "the call left a context behind"
    assert np.frombuffer(type(library.memory)().get(results[0].data, 8))[0] == 64
    job.x.contents.data = x.ctypes.data
    fails(INVALID, "x: it is not in memory", compute, Queue(None, room, size))


if __name__ == "__main__":
    globals()[sys.argv[4]](Library(sys.argv[1], sys.argv[2]), *sys.argv[5:])
