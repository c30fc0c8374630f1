"""Running a built-in encoder, which its `layout` stands for, over a batch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.compiler.decorators import row_kernel
from hearts_env.compiler.dispatch import Writer, layout_for, write_row
from hearts_env.compiler.memory import Rows


@row_kernel
def encode_views(row: int, views: Rows, layout: Rows, out: NDArray) -> None:
    write_row(views[row], layout, out[row])


class CriticEncoder:
    """Encodes whole tables, with all four hands. No actor may be shown what it gives."""

    def __init__(self, write: Writer, record: np.dtype[Any], element: Any, *shape: int) -> None:
        self.layout = layout_for(write, record)
        self.element, self.shape = np.dtype(element), shape
        self.size = record.itemsize // self.element.itemsize

    def __call__(self, tables: Rows) -> NDArray[Any]:
        out = np.empty((len(tables), self.size), self.element)
        encode_views(tables, self.layout, out)
        return out.reshape(len(tables), *self.shape)
