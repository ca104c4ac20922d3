"""Writers of input formats that NumPy lacks, for the tests of the readers."""

import gzip
import io
import json
import struct
import zlib
from pathlib import Path

import numpy as np

TAGS = {"f8": "F64", "f4": "F32", "f2": "F16", "i8": "I64", "i4": "I32", "i2": "I16", "u1": "U8", "c8": "C64"}


def put(name: str, content: bytes) -> None:
    Path(name).write_bytes(content)


def npy(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def npy_with_header(header: str, data: bytes = b"") -> bytes:
    return b"\x93NUMPY\x02\x00" + struct.pack("<I", len(header)) + header.encode() + data


def safetensors_with_header(header: str, data: bytes = b"") -> bytes:
    return struct.pack("<Q", len(header)) + header.encode() + data


def safetensors(**tensors: np.ndarray) -> bytes:
    """The data is in the order given, and the header in reverse."""
    entries: list[tuple[str, object]] = [("__metadata__", {"format": "np"})]
    data = b""
    for name, array in tensors.items():
        place = [len(data), len(data) + array.nbytes]
        entries.append((name, {"dtype": TAGS[array.dtype.str[1:]], "shape": array.shape, "data_offsets": place}))
        data += array.tobytes()
    return safetensors_with_header(json.dumps(dict(reversed(entries))), data)


def members(data: bytes, size: int, level: int = 1) -> bytes:
    return b"".join(gzip.compress(data[at : at + size], level, mtime=0) for at in range(0, len(data), size))


def bgzf_block(data: bytes) -> bytes:
    packer = zlib.compressobj(1, wbits=-15)
    packed = packer.compress(data) + packer.flush()
    header = struct.pack("<4BI2BH2sHH", 0x1F, 0x8B, 8, 4, 0, 0, 255, 6, b"BC", 2, len(packed) + 25)
    return header + packed + struct.pack("<II", zlib.crc32(data), len(data))


def bgzf(data: bytes, size: int = 60000) -> bytes:
    """Its last 28 bytes are the end marker."""
    return b"".join(bgzf_block(data[at : at + size]) for at in range(0, len(data), size)) + bgzf_block(b"")


def zstd_frame(data: bytes) -> bytes:
    """A frame of uncompressed blocks that does not state its size."""
    starts = range(0, max(1, len(data)), 1 << 17)
    blocks = [data[at : at + (1 << 17)] for at in starts]
    heads = [(len(block) << 3 | (i == len(blocks) - 1)).to_bytes(3, "little") for i, block in enumerate(blocks)]
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(heads[i] + block for i, block in enumerate(blocks))
