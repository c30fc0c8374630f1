"""An encoding's named parts, as a record that kernels fill field by field."""

from typing import Any, NamedTuple

import numpy as np


class Part(NamedTuple):
    name: str
    shape: int | tuple[int, ...]
    meaning: str


def record_of(parts: tuple[Part, ...], element: type[np.generic]) -> np.dtype[Any]:
    """The parts back to back. A part of shape 1 is a plain number."""
    return np.dtype([(name, element, () if shape == 1 else shape) for name, shape, _ in parts])


def slices_of(parts: tuple[Part, ...]) -> dict[str, slice]:
    slices, start = {}, 0
    for part in parts:
        stop = start + int(np.prod(part.shape))
        slices[part.name], start = slice(start, stop), stop
    return slices
