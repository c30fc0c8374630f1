"""An encoding's named parts, as a record that kernels fill field by field."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils

from hearts_env.engine.intrinsics import intrinsic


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


@intrinsic
def fill(typing_context: Any, part: Any, values: Any) -> Any:
    """Write a tuple of numbers and bools over a contiguous `part`. For compiled code only."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = context.make_array(part)(context, builder, args[0]).data
        for place, value in enumerate(cgutils.unpack_tuple(builder, args[1])):
            number = context.cast(builder, value, values[place], part.dtype)
            builder.store(number, builder.gep(start, [cgutils.intp_t(place)]))
        return context.get_dummy_value()

    fits = part.layout == "C" and getattr(part, "nitems", len(values)) == len(values)
    return (types.none(part, values), generate) if fits else None
