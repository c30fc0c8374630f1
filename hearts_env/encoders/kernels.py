"""Running the built-in encoders from compiled code.

An encoder is named by its `layout`, an empty array of its record type. The choice is then made
by type while compiling, and only the encoder in use is compiled.
"""

from typing import Any

import numba
from numba.extending import overload
from numpy.typing import NDArray

from hearts_env.encoders.cards import CARD_COUNTS, write_cards
from hearts_env.encoders.compact import COMPACT, write_compact
from hearts_env.encoders.history import HISTORY, write_history
from hearts_env.encoders.tokens import TOKENS, write_tokens
from hearts_env.engine.intrinsics import overlay
from hearts_env.engine.jit import INLINED, kernel
from hearts_env.engine.state import Records, SeatView

_WRITERS = {
    numba.from_dtype(COMPACT): write_compact,
    numba.from_dtype(HISTORY): write_history,
    numba.from_dtype(TOKENS): write_tokens,
    numba.from_dtype(CARD_COUNTS): write_cards,
}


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
