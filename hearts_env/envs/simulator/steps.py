"""What a step returns, and the arrays that hold it."""

from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from hearts_env.common.errors import BadType, BadValue
from hearts_env.engine.cards import CARDS, SEATS


class Step(NamedTuple):
    """What `Tables` give after a reset or a step, as a named tuple with a row for each table.

    Where `done`, the table has dealt again: the first three fields belong to the new episode, and
    the rest to the old one.

    Attributes:
        observation: What the seat to move sees, of shape `(n, *space.shape)`.
        action_mask: Its legal cards, as `int8` of shape `(n, 52)`.
        seat: Which seat that is, of shape `(n,)`.
        rewards: What each seat earned since the last step, as `float32` of shape `(n, 4)`.
        scores: Each seat's total over the episode's finished hands, of shape `(n, 4)`.
        done: Whether the episode ended, for whatever reason, of shape `(n,)`.
        truncated: Whether it ended because the match reached `max_hands`, of shape `(n,)`.
    """

    observation: NDArray[Any]
    action_mask: NDArray[np.int8]
    seat: NDArray[np.int64]
    rewards: NDArray[np.float32]
    scores: NDArray[np.int32]
    done: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


# The shape and type of one table's row in each of a step's arrays after the observation.
_LATER_COLUMNS = (
    ((CARDS,), np.int8),
    ((), np.int64),
    ((SEATS,), np.float32),
    ((SEATS,), np.int32),
    ((), np.bool_),
    ((), np.bool_),
)


class StepFormat:
    """The shapes and types of a step for `n` tables. Kernels trust them."""

    def __init__(self, n: int, space: spaces.Box) -> None:
        columns: list[Any] = [(space.shape, space.dtype), *_LATER_COLUMNS]
        self.arrays = [((n, *shape), np.dtype(dtype)) for shape, dtype in columns]
        self.row_bytes = sum(np.empty(*column).nbytes for column in columns)

    def empty(self) -> Step:
        return Step._make(starmap(np.empty, self.arrays))

    def zeros(self) -> Step:
        return Step._make(starmap(np.zeros, self.arrays))

    def checked(self, out: Any) -> Step:
        if not isinstance(out, Step):
            raise BadType("out must be a Step that these tables returned earlier.")
        arrays: tuple[Any, ...] = out
        for name, array, (shape, dtype) in zip(Step._fields, arrays, self.arrays, strict=True):
            usable = isinstance(array, np.ndarray) and array.flags.carray
            if not usable or (array.shape, array.dtype) != (shape, dtype):
                raise BadValue(
                    f"out.{name} must be a writable, contiguous {dtype} array of shape {shape}."
                )
        return out
