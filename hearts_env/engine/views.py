"""What one seat may know. Bots and encoders are handed this and never a table."""

from numpy.typing import NDArray

from hearts_env.compiler.decorators import helper, kernel
from hearts_env.compiler.intrinsics import select
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import DECK, seat_after
from hearts_env.engine.state import PASSING, SeatView, Table, as_view, copy_public


@helper
def view_in_place(table: Table, seat: int) -> SeatView:
    """A seat's view, in the table's own memory. It is valid until the next move or view."""
    view = as_view(table)
    _show_own_cards(table, seat, view)
    return view


@helper
def _show_own_cards(table: Table, seat: int, view: SeatView) -> None:
    view.seat = seat
    view.key = table.keys[seat]
    view.hand = table.hands[seat]
    view.legal = select(seat == table.turn, table.legal, 0)
    view.passed = table.passed[seat]
    sent = table.passed[seat_after(seat, -table.direction)]
    view.received = select(table.phase == PASSING, 0, sent)


@helper
def unseen_cards(view: SeatView) -> int:
    """The cards that other seats hold or are about to receive."""
    return DECK & ~(view.hand | view.gone)


@helper
def copy_view(table: Table, seat: int, view: SeatView) -> None:
    copy_public(view, table)
    _show_own_cards(table, seat, view)


@kernel
def copy_views(tables: Rows, rows: NDArray, seats: NDArray, views: Rows) -> None:
    for index in range(len(rows)):
        copy_view(tables[rows[index]], seats[index], views[index])
