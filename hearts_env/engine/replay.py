"""Following moves that were written down, and so may be illegal."""

from numpy.typing import NDArray

from hearts_env.compiler.decorators import kernel
from hearts_env.compiler.memory import Rows
from hearts_env.engine.moves import move


@kernel
def follow_moves(tables: Rows, moves: NDArray, made: NDArray) -> None:
    """Make each table's row of moves up to its first illegal card, and count those made."""
    for row in range(len(tables)):
        table = tables[row]
        made[row] = 0
        for action in moves[row]:
            if action >= 0 and not table.legal >> action & 1:
                break
            move(table, action)
            made[row] += 1
