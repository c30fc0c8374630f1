"""An encoding's named parts, as a record that kernels fill field by field."""

from typing import Any, NamedTuple

import numpy as np


class Part(NamedTuple):
    name: str
    shape: int | tuple[int, ...]
    meaning: str
    parts: tuple["Part", ...] = ()  # what each entry is made of, if it is more than a number


def record_of(parts: tuple[Part, ...], element: type[np.generic]) -> np.dtype[Any]:
    """The parts back to back. A part of shape 1 is a plain entry, and no array."""
    return np.dtype(
        [
            (name, record_of(inner, element) if inner else element, () if shape == 1 else shape)
            for name, shape, _, inner in parts
        ]
    )


def size_of(parts: tuple[Part, ...]) -> int:
    return record_of(parts, np.int8).itemsize


def slices_of(parts: tuple[Part, ...]) -> dict[str, slice]:
    slices, start = {}, 0
    for part in parts:
        stop = start + size_of((part,))
        slices[part.name], start = slice(start, stop), stop
    return slices
