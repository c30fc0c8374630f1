"""Choosing a function by the type of an argument, so that only the one in use is compiled.

Passing the function itself would defeat the cache.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from hearts_env.compiler.cache import fingerprint
from hearts_env.compiler.decorators import INLINED, helper
from hearts_env.compiler.intrinsics import copier, overlay, scratch
from hearts_env.compiler.memory import Rows

Writer = Callable[[Any, Any], None]  # fills its second argument, a record, from its first

_WRITERS: dict[Any, Writer] = {}


def layout_for(write: Writer, record: np.dtype[Any]) -> Rows:
    """An empty array whose type stands for `write`, which fills a `record`."""
    # An empty field keeps equal records apart, and changes the cache's key with the source.
    marker = f"{write.__name__} {fingerprint(write.__code__.co_filename)[:16]}"
    marked = np.dtype([*record.descr, (marker, np.int8, (0,))])
    _WRITERS[numba.from_dtype(marked)] = write
    return np.empty(0, marked)


def staged(layout: Rows) -> Rows:
    """The layout for a GPU, where a row is written on the stack and then copied out in words.

    Neighbouring threads' stacks are interleaved, so small stores there are merged. Their rows are
    far apart, so each small store to a row would be a memory transaction of its own.
    """
    write = _WRITERS[numba.from_dtype(layout.dtype)]
    new_row, copy_row = scratch(layout.dtype), copier(layout.itemsize)

    @helper
    def write_staged(source: Any, out: Any) -> None:
        row = new_row()
        write(source, row)
        copy_row(out, row)

    return layout_for(write_staged, layout.dtype)


def write_row(source: Any, layout: Rows, row: NDArray) -> None:
    """Fill a contiguous `row` by the function that `layout` stands for. For compiled code only."""
    raise TypeError("write_row can only be called from a kernel")


@overload(write_row, jit_options=INLINED, strict=False)
def _write_row(source: Any, layout: Any, row: Any) -> Any:
    write = _WRITERS[layout.dtype]

    def write_with_layout(source: Any, layout: Rows, row: NDArray) -> None:
        write(source, overlay(row, layout))

    return write_with_layout
