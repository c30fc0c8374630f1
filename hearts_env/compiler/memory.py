"""The arrays that kernels are handed: copying them, aligning them and owning them."""

import math
from typing import Annotated, Any, TypeAlias, get_type_hints

import numpy as np
from numpy.typing import NDArray

Rows: TypeAlias = NDArray[Any]  # a structured array, with one record in each row
CACHE_LINE = 64  # bytes

# The fields of a record. An array's is `Annotated[NDArray, dtype, shape]`.
Int8: TypeAlias = Annotated[int, "i1"]
Int32: TypeAlias = Annotated[int, "i4"]
Int64: TypeAlias = Annotated[int, "i8"]
Float: TypeAlias = Annotated[float, "f8"]
Flag: TypeAlias = Annotated[bool, "?"]


def dtype_of(record: type) -> np.dtype[Any]:
    """The dtype for a class that lists a record's fields. Those of its base class come first."""
    fields = get_type_hints(record, include_extras=True)
    return np.dtype([(name, *kind.__metadata__) for name, kind in fields.items()], align=True)


def clone(array: NDArray[Any]) -> NDArray[Any]:
    """A copy byte for byte, which for records is many times faster than NumPy's field by field."""
    return np.ndarray(array.shape, array.dtype, bytearray(array.ravel().view(np.uint8).data))


def empty_aligned(shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Starts on a cache line, since a vector that lies across two takes twice as long to load."""
    size = math.prod(shape)
    spare = np.empty(size + CACHE_LINE, np.float32)
    return spare[-spare.ctypes.data % CACHE_LINE // spare.itemsize :][:size].reshape(shape)


def aligned(array: NDArray[Any]) -> NDArray[np.float32]:
    copy = empty_aligned(array.shape)
    copy[:] = array
    return copy


def word_size(row_bytes: int) -> int:
    """The widest word, in bytes, on which every row of an array starts if its first does."""
    return math.gcd(row_bytes, 8)


class OwnsArrays:
    """Copies its arrays as it is unpickled: pickle may lend it shared or read-only memory."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            vars(self)[name] = clone(value) if isinstance(value, np.ndarray) else value
