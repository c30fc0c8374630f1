"""Running the built-in encoders from compiled code.

An encoder is named by its `layout`, an empty array of its record type. The choice is then made
by type while compiling, and only the encoder in use is compiled.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from hearts_env.engine.intrinsics import overlay
from hearts_env.engine.jit import INLINED, kernel
from hearts_env.engine.state import Records, SeatView

_WRITERS: dict[Any, Callable[[SeatView, Any], None]] = {}


def register(
    name: str, record: np.dtype[Any], write: Callable[[SeatView, Any], None]
) -> np.dtype[Any]:
    """The record type that stands for `write`. An empty field keeps equal layouts apart."""
    named = np.dtype([*record.descr, (name, np.int8, (0,))])
    _WRITERS[numba.from_dtype(named)] = write
    return named


def encode(view: SeatView, layout: Records, row: NDArray) -> None:
    """Write one view into a contiguous row of the layout's size. For compiled code only."""
    raise TypeError("encode can only be called from a kernel")


@overload(encode, jit_options=INLINED, strict=False)
def _encode(view: Any, layout: Any, row: Any) -> Any:
    write = _WRITERS[layout.dtype]

    def encode_with_writer(view: SeatView, layout: Records, row: NDArray) -> None:
        write(view, overlay(row, layout))

    return encode_with_writer


@kernel
def encode_views(views: Records, layout: Records, out: NDArray) -> None:
    for row in range(len(views)):
        encode(views[row], layout, out[row])
