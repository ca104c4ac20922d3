"""Writes the HDF5 files whose enums and strings the tests of diff compare. It needs numpy and h5py."""

from pathlib import Path

import h5py
import numpy as np


def write(name: str, labels: dict[str, int], lights: list[int], streets: list[str], width: int | None) -> None:
    with h5py.File(Path(__file__).with_name(name), "w") as file:
        file["light"] = np.array(lights, h5py.enum_dtype(labels, "u1"))
        file["street"] = np.array([street.encode() for street in streets], h5py.string_dtype(length=width))


write("a.h5", {"red": 1, "amber": 2, "green": 3}, [1, 3, 3], ["Kai", "Ring", "Allée"], None)
write("renumbered.h5", {"green": 0, "red": 9}, [9, 0, 0], ["Kai", "Ring", "Allée"], 12)
write("other.h5", {"red": 1, "amber": 3, "green": 2}, [1, 3, 3], ["Kai", "Ring", "Allee"], None)
