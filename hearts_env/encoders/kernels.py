"""Running a built-in encoder, which its `layout` stands for, over a batch of views."""

from numpy.typing import NDArray

from hearts_env.compiler.decorators import kernel
from hearts_env.compiler.dispatch import write_row
from hearts_env.compiler.memory import Rows


@kernel
def encode_views(views: Rows, layout: Rows, out: NDArray) -> None:
    for row in range(len(views)):
        write_row(views[row], layout, out[row])
