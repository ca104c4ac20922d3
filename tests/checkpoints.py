"""Writers of checkpoints that are faulty or too large to store, and a check of the stored ones."""

import io
import json
import os
import pickle
import struct
import subprocess
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from formats import put, safetensors

STORED = Path(os.environ["TESTDATA"]) / "checkpoints"


def splitred(*words: object) -> bytes:
    return subprocess.run(["splitred", *map(str, words)], stdout=subprocess.PIPE, check=True).stdout


def expected(file: str) -> dict[str, tuple[str, np.ndarray]]:
    """The dtype and elements of each tensor of a stored file, as its own library reads them."""
    with np.load(STORED / "expected.npz") as members:
        keys = [key.split(":") for key in members.files if key.startswith(file + ":")]
        return {key[1]: (key[2], members[":".join(key)]) for key in keys}


def check_stored(file: str) -> None:
    tensors = expected(file)
    listing = "".join(f"{name}\t{dtype}\t{','.join(map(str, x.shape))}\n" for name, (dtype, x) in tensors.items())
    assert splitred("info", STORED / file).decode() == listing
    splitred("max", STORED / file, "--stack", "--axis", 0, "-o", "elements.npz")
    with np.load("elements.npz") as results:
        for name, (_, want) in tensors.items():
            assert same(results[f"{name}/max"], want), name


def same(got: np.ndarray, want: np.ndarray) -> bool:
    """Also in the signs of zeros."""
    if want.dtype.kind != "f":
        return got.tolist() == want.tolist()
    return np.array_equal(got, want, equal_nan=True) and np.array_equal(*(np.signbit(x[x == 0]) for x in (got, want)))


def opcodes(value: object) -> bytes:
    """Those that push a plain value."""
    return pickle.dumps(value, 2)[2:-1]


def tensor(key: str, elements: int, offset: int, shape: Sequence[int], strides: Sequence[int]) -> bytes:
    """The opcodes that push a view of a storage of f32."""
    storage = b"(" + opcodes("storage") + b"ctorch\nFloatStorage\n" + b"".join(map(opcodes, (key, "cpu", elements)))
    view = b"".join(map(opcodes, (offset, tuple(shape), tuple(strides), False, {})))
    return b"ctorch._utils\n_rebuild_tensor_v2\n(" + storage + b"tQ" + view + b"tR"


def named(**values: bytes) -> bytes:
    return b"}(" + b"".join(opcodes(name) + value for name, value in values.items()) + b"u"


def torch_zip(value: bytes, members: Mapping[str, bytes], method: int = zipfile.ZIP_STORED) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in {**members, "data.pkl": b"\x80\x02" + value + b"."}.items():
            archive.writestr(f"archive/{name}", content)
    return buffer.getvalue()


def gguf_string(text: str) -> bytes:
    return struct.pack("<Q", len(text)) + text.encode()


def gguf(tensors: Sequence[tuple[str, Sequence[int], int, int]], data: bytes, metadata: Sequence[bytes] = ()) -> bytes:
    """A tensor is its name, shape, type and offset."""
    header = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(metadata)) + b"".join(metadata)
    for name, shape, kind, offset in tensors:
        header += gguf_string(name) + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape[::-1], kind, offset)
    return header + bytes(-len(header) % 32) + data


def q8_0(levels: np.ndarray) -> bytes:
    """With a scale of 1."""
    rows = levels.astype("i1").reshape(-1, 32)
    return np.hstack([np.ones((len(rows), 1), "f2").view("i1"), rows]).tobytes()


def write_index(path: str, weight_map: Mapping[str, str]) -> None:
    Path(path).write_text(json.dumps({"metadata": {"total_size": [1.5, None]}, "weight_map": weight_map}))


def write_model(folder: str) -> None:
    """Its tensors are z, a and m, whose sums are 2, 6 and 12. The index has them in another order."""
    Path(folder).mkdir()
    put(f"{folder}/10.safetensors", safetensors(z=np.ones(2, "f4"), a=np.full(3, 2, "f2")))
    put(f"{folder}/9.safetensors", safetensors(m=np.full(4, 3, "i4")))
    weight_map = {"m": "9.safetensors", "a": "10.safetensors", "z": "10.safetensors"}
    write_index(f"{folder}/model.safetensors.index.json", weight_map)


def _instance(name: str, **fields: bytes) -> bytes:
    return b"ctorch.distributed.checkpoint.metadata\n%s\n)\x81%sb" % (name.encode(), named(**fields))


def write_distributed(folder: str, x: np.ndarray, boxes: Sequence[tuple[slice, ...]], **storage: object) -> None:
    """The f32 tensor w, with each box in one of three files. `storage` changes fields of the first one's place."""
    Path(folder).mkdir()
    chunks, places = b"", b""
    for i, box in enumerate(boxes):
        part, first, file = x[box].astype("f4"), opcodes([axis.start for axis in box]), f"__{i % 3}_0.distcp"
        view = tensor("0", part.size, 0, part.shape, [step // 4 for step in part.copy().strides])
        with Path(folder, file).open("ab") as items:
            offset, length = items.tell(), items.write(torch_zip(view, {"data/0": part.tobytes()}))
        place = {"relative_path": file, "offset": offset, "length": length} | ({} if i else storage)
        chunks += _instance("ChunkStorageMetadata", offsets=first, sizes=opcodes([b.stop - b.start for b in box]))
        places += _instance("MetadataIndex", fqn=opcodes("w"), offset=first)
        places += _instance("_StorageInfo", **{key: opcodes(value) for key, value in place.items()})
    properties = _instance("TensorProperties", dtype=b"ctorch\nfloat32\n")
    entry = _instance("TensorStorageMetadata", properties=properties, size=opcodes(x.shape), chunks=b"](%se" % chunks)
    whole = _instance("Metadata", state_dict_metadata=named(w=entry), storage_data=b"}(%su" % places)
    put(f"{folder}/.metadata", b"\x80\x02" + whole + b".")


def cut(box: tuple[slice, ...], times: int, rng: np.random.Generator) -> list[tuple[slice, ...]]:
    """Cuts a box in two along any axis, and each half again on its own."""
    axis = int(rng.integers(len(box)))
    if not times or box[axis].stop - box[axis].start < 2:
        return [box]
    middle = int(rng.integers(box[axis].start + 1, box[axis].stop))
    halves = slice(box[axis].start, middle), slice(middle, box[axis].stop)
    return [part for half in halves for part in cut((*box[:axis], half, *box[axis + 1 :]), times - 1, rng)]
