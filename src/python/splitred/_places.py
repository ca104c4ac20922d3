"""How each array library lends its arrays, its allocator and its stream. None is imported until it is needed."""

from __future__ import annotations

import functools
import importlib
import math
import sys

from . import _core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ._cards import Card

    Shape = tuple[int, ...]
    Queue = tuple[int, int, int, Callable[[], None] | None]

# The dtypes of results and workspaces, by DLPack's kind and bits.
BYTE = 0x108
NAMES = {
    0x040: "int64",
    BYTE: "uint8",
    0x140: "uint64",
    0x210: "float16",
    0x220: "float32",
    0x240: "float64",
    0x410: "bfloat16",
}
# DLPack's kinds for the dtypes that ml_dtypes adds to NumPy.
ADDED_KINDS = {
    "bfloat16": 4,
    "float8_e4m3fn": 10,
    "float8_e4m3fnuz": 11,
    "float8_e5m2": 12,
    "float8_e5m2fnuz": 13,
    "float8_e8m0fnu": 14,
}
CARD_DEVICE_TYPES = (2, 13)
# DLPack's numbers for the default stream, and for no ordering between streams.
DEFAULT_STREAM, SAME_STREAM = 1, -1


def byte_size(shape: Shape, dtype: int) -> int:
    return math.prod(shape) * (dtype & 0xFF) // 8


@functools.lru_cache(maxsize=256)
def dense_strides(shape: Shape) -> Shape:
    return tuple(math.prod(max(1, length) for length in shape[axis + 1 :]) for axis in range(len(shape)))


def refusal(array: Any, why: object) -> TypeError:
    return TypeError(f"cannot read this {type(array).__name__}: {why}")


def capsule(array: Any, **keywords: int) -> object:
    try:
        try:
            return array.__dlpack__(max_version=(1, 0), **keywords)
        except TypeError:
            return array.__dlpack__(**keywords)
    except BufferError as error:
        raise refusal(array, error) from None


class Place:
    """An array library on one device. This one is Python alone, whose results are memoryviews."""

    own: Any = ()  # the type of its arrays
    number: int | None = None  # of its card

    def export(self, array: Any) -> object:
        """A DLPack capsule, a buffer, or a pair of a buffer and the DLPack kind of its elements."""
        home = place_of(array)
        if self.number is not None and home.number is not None:
            return capsule(array, stream=self.stream() or DEFAULT_STREAM)
        if isinstance(array, home.own):
            return home.export(array)
        return capsule(array) if hasattr(array, "__dlpack__") else array

    def empty(self, shape: Shape, dtype: int) -> tuple[Any, object]:
        """A new array in C order, and its address or a buffer of it."""
        code: Any = {"int64": "q", "uint64": "Q", "float32": "f", "float64": "d"}.get(NAMES[dtype])
        if not code or 0 in shape:
            raise TypeError(f"results of dtype {NAMES[dtype]} and shape {shape} need NumPy")
        view = memoryview(bytearray(byte_size(shape, dtype))).cast(code, shape)
        return view, view

    def workspace(self, size: int) -> tuple[object, object]:
        """An owner and an address. The owner is dropped once the work is queued, so reuse must follow the stream."""
        return self.empty((size,), BYTE)

    def stream(self) -> int:
        return 0

    def stream_owner(self) -> object:
        """What keeps the current stream alive."""
        return None

    @functools.cached_property
    def card(self) -> Card:
        from ._cards import card

        assert self.number is not None
        return card(self.number)

    def queue(self) -> Queue:
        """The stream, the addresses of the word of faults and of a scratch, and what to call once work is queued."""
        stream, card = self.stream(), self.card
        return stream, card.faults, card.scratch(stream), None


class NumPy(Place):
    def __init__(self) -> None:
        self.numpy = importlib.import_module("numpy")
        self.own = self.numpy.ndarray
        self.dtypes = {number: self.numpy.dtype(name) for number, name in NAMES.items() if name != "bfloat16"}
        _core.know_numpy(self, self.own, self.numpy.empty, self.dtypes)

    def export(self, array: Any) -> object:
        if type(array) is not self.own:
            if not isinstance(array, self.own):
                return super().export(array)
            if hasattr(array, "mask"):
                raise refusal(array, "its mask would be lost; pass its .data, with where=~numpy.ma.getmaskarray(x)")
        if array.dtype.isbuiltin == 2 and array.dtype.name in ADDED_KINDS:
            return array.view(f"u{array.itemsize}"), ADDED_KINDS[array.dtype.name]
        return array

    def empty(self, shape: Shape, dtype: int) -> tuple[Any, object]:
        if dtype not in self.dtypes:
            raise TypeError(f"NumPy has no {NAMES[dtype]}")
        array = self.numpy.empty(shape, self.dtypes[dtype])
        return array, array


class Block:
    """Frees memory when it is dropped."""

    __slots__ = ("address", "free")

    def __init__(self, address: int, free: Callable[[int], None]) -> None:
        self.address, self.free = address, free

    def __del__(self) -> None:
        self.free(self.address)


class Torch(Place):
    def __init__(self, device: Any) -> None:
        self.torch = torch = importlib.import_module("torch")
        self.own, self.device = torch.Tensor, torch.device(device)
        self.number = self.device.index if self.device.type == "cuda" else None
        self.dtypes = {number: getattr(torch, name, None) for number, name in NAMES.items()}
        self.to_dlpack = importlib.import_module("torch.utils.dlpack").to_dlpack
        # The public way makes a Stream, which takes longer than the rest of a call.
        self.stream_of: Any = getattr(torch._C, "_cuda_getCurrentRawStream", None) or (
            lambda number: torch.cuda.current_stream(number).cuda_stream
        )
        # What torch.cuda.caching_allocator_alloc calls. A tensor takes longer, and in deterministic mode is filled.
        self.allocate: Any = getattr(torch._C, "_cuda_cudaCachingAllocator_raw_alloc", None)
        # What compiled PyTorch allocates with, on the current card. It passes no dispatcher.
        guards = getattr(getattr(torch._C, "_dynamo", None), "guards", None)
        self.quick_empty: Any = None if self.number is None else getattr(guards, "_empty_strided_cuda", None)
        self.current_card: Any = getattr(torch._C, "_cuda_getDevice", torch.cuda.current_device)

    def export(self, array: Any) -> object:
        if not isinstance(array, self.own):
            return super().export(array)
        if type(array) is not self.own and type(array).__torch_dispatch__ is not self.own.__torch_dispatch__:
            raise refusal(array, "its memory need not hold its values; pass a plain tensor")
        try:
            return self.to_dlpack(array.resolve_neg() if array.is_neg() else array)
        except (RuntimeError, BufferError) as error:
            raise refusal(array, error) from None

    def empty(self, shape: Shape, dtype: int) -> tuple[Any, object]:
        if self.dtypes[dtype] is None:
            raise TypeError(f"this PyTorch has no {NAMES[dtype]}; give a dtype")
        if self.quick_empty and self.current_card() == self.number:
            array = self.quick_empty(shape, dense_strides(shape), self.dtypes[dtype])
        else:
            array = self.torch.empty(size=shape, dtype=self.dtypes[dtype], device=self.device)
        return array, array.data_ptr()

    def workspace(self, size: int) -> tuple[object, object]:
        if self.allocate is None or self.current_card() != self.number:
            return super().workspace(size)
        address = self.allocate(size, self.stream_of(self.number))
        return Block(address, self.torch.cuda.caching_allocator_delete), address

    def stream(self) -> int:
        return int(self.stream_of(self.number))


class CuPy(Place):
    def __init__(self, number: int) -> None:
        self.cupy = importlib.import_module("cupy")
        self.own, self.number = self.cupy.ndarray, number

    def export(self, array: Any) -> object:
        return capsule(array, stream=SAME_STREAM) if isinstance(array, self.own) else super().export(array)

    def empty(self, shape: Shape, dtype: int) -> tuple[Any, object]:
        with self.cupy.cuda.Device(self.number):
            array = self.cupy.empty(shape, NAMES[dtype])
        return array, array.data.ptr

    def stream(self) -> int:
        return int(self.stream_owner().ptr)

    def stream_owner(self) -> Any:
        with self.cupy.cuda.Device(self.number):
            return self.cupy.cuda.get_current_stream()


class Jax(Place):
    """JAX does not show its streams, so a call waits for its arrays, and then for its own work."""

    def __init__(self, device: Any) -> None:
        self.jax = jax = importlib.import_module("jax")
        self.own, self.device = jax.Array, device
        self.number = device.local_hardware_id if device.platform == "gpu" else None
        # Without this, JAX would make 64-bit arrays with 32 bits.
        self.wide = (jax if hasattr(jax, "enable_x64") else importlib.import_module("jax.experimental")).enable_x64

    def export(self, array: Any) -> object:
        return capsule(array.block_until_ready()) if isinstance(array, self.own) else super().export(array)

    def empty(self, shape: Shape, dtype: int) -> tuple[Any, object]:
        with self.wide(True):
            array = self.jax.numpy.zeros(shape, NAMES[dtype], device=self.device).block_until_ready()
        return array, array.unsafe_buffer_pointer()

    def queue(self) -> Queue:
        return 0, self.card.faults, self.card.scratch(0), self.card.wait


@functools.cache
def shared(kind: Callable[..., Place], *device: object) -> Place:
    return kind(*device)


@functools.cache
def host() -> Place:
    try:
        return NumPy()
    except ImportError:
        return Place()


def place_of_jax(array: Any) -> Place:
    if isinstance(array, sys.modules["jax"].core.Tracer) or len(array.devices()) != 1:
        raise refusal(array, "it must lie whole on one device, outside jit, grad and vmap")
    return shared(Jax, *array.devices())


def place_of_other(array: Any) -> Place:
    """An array of another library gets results of NumPy, or on a card of CuPy or PyTorch."""
    device_type, number = array.__dlpack_device__()
    if device_type not in CARD_DEVICE_TYPES:
        return host()
    choices = [("cupy", CuPy, number), ("torch", Torch, f"cuda:{number}")]
    for _, kind, device in sorted(choices, key=lambda choice: choice[0] not in sys.modules):
        try:
            return shared(kind, device)
        except ImportError:
            pass
    raise refusal(array, "its results need CuPy or PyTorch")


def place_of_buffer(array: Any) -> Place:
    try:
        memoryview(array).release()
    except TypeError:
        raise refusal(array, "it is no array, with __dlpack__ or the buffer protocol") from None
    return host()


# For each library, the type of its arrays and how to find the place of one.
LIBRARIES: list[tuple[str, str, Callable[[Any], Place]]] = [
    ("numpy", "ndarray", lambda array: host()),
    ("torch", "Tensor", lambda array: shared(Torch, array.device)),
    ("cupy", "ndarray", lambda array: shared(CuPy, array.device.id)),
    ("jax", "Array", place_of_jax),
]
_finders: dict[type, Callable[[Any], Place]] = {}


def finder_for(array: Any) -> Callable[[Any], Place]:
    for module, name, finder in LIBRARIES:
        if isinstance(array, getattr(sys.modules.get(module), name, ())):
            _finders[type(array)] = finder
            return finder
    return place_of_other if hasattr(array, "__dlpack_device__") else place_of_buffer


def place_of(array: Any) -> Place:
    return (_finders.get(type(array)) or finder_for(array))(array)
