from collections.abc import Mapping
from typing import Any

from ._places import Place

# A state's type and bytes. Only one thread at a time may use it.
class Partial: ...

version: str

def compute(place: Place, ops: str, x: Any, y: Any, keywords: Mapping[str, Any], /) -> tuple[Any, ...]: ...
def explain(faults: int, /) -> None:
    """Raises what the bits of a card's word of faults mean."""

def update(place: Place, ops: str, x: Any, y: Any, keywords: Mapping[str, Any], to: Partial | None, /) -> Partial:
    """Adds rows to a state, or with None to a new one, and returns it."""

def start_like(ops: str, keywords: Mapping[str, Any], model: Partial, /) -> Partial:
    """A state of no rows with these options, for arrays like those that the model took."""

def options(partial: Partial, /) -> tuple[str, dict[str, Any]]: ...
def merge(partial: Partial, later: Partial, /) -> None: ...
def finish(place: Place, partial: Partial, /) -> tuple[Any, ...]:
    """The place must give host memory."""

def save(partial: Partial, /) -> bytes: ...
def load(data: bytes | bytearray | memoryview, /) -> Partial: ...
