from collections.abc import Mapping
from typing import Any

from typing_extensions import TypeAlias

from ._places import Place

# What the states of a job have in common.
class Type: ...

# A type, the address of a state's bytes, and their card or -1. Only one thread at a time may use them.
Flat: TypeAlias = tuple[Type, int, int]
# The owner and the address of bytes on the host.
Memory: TypeAlias = tuple[object, int]

version: str
scratch_size: int
zeros_size: int  # at the start of a scratch
head_size: int

def compute(place: Place, ops: str, x: Any, y: Any, keywords: Mapping[str, Any], /) -> tuple[Any, ...]: ...
def explain(faults: int, /) -> None:
    """Raises what the bits of a card's word of faults mean."""

def know_numpy(place: Place, array_type: type, empty: object, dtypes: dict[int, Any], /) -> None:
    """Lets calls at that place read plain arrays, and make results of these dtypes, without its methods."""

def type_of(place: Place, ops: str, x: Any, y: Any, keywords: Mapping[str, Any], /) -> Type: ...
def type_like(ops: str, keywords: Mapping[str, Any], model: Type, /) -> Type:
    """The type with these options, for arrays like the model's."""

def options(kind: Type, /) -> tuple[str, dict[str, Any]]: ...
def size_of(kind: Type, /) -> int: ...
def allocate(kind: Type, /) -> Memory: ...
def used(state: Flat, /) -> int:
    """How many of the bytes of a state on the host are in use. It reads only their head."""

def start(place: Place, state: Flat, /) -> None: ...
def update(place: Place, ops: str, x: Any, y: Any, keywords: Mapping[str, Any], state: Flat, /) -> None: ...
def merge(place: Place, state: Flat, later: Flat, /) -> None: ...
def finish(place: Place, state: Flat, /) -> tuple[Any, ...]: ...
def save(state: Flat, /) -> bytes: ...
def load(data: bytes | bytearray | memoryview, /) -> tuple[Type, Memory]: ...
