"""What one seat may know. Bots and encoders are handed this and never a table."""

from numpy.typing import NDArray

from hearts_env.engine.cards import DECK, seat_after
from hearts_env.engine.jit import helper, kernel
from hearts_env.engine.state import PASSING, Records, SeatView, Table, copy_public


@helper
def look(table: Table, seat: int, view: SeatView) -> None:
    copy_public(view, table)
    view.seat = seat
    view.key = table.keys[seat]
    view.hand = table.hands[seat]
    view.legal = table.legal if seat == table.turn else 0
    view.passed = table.passed[seat]
    in_flight = table.phase == PASSING
    view.received = 0 if in_flight else table.passed[seat_after(seat, -table.direction)]


@helper
def unseen_cards(view: SeatView) -> int:
    """The cards that other seats hold or are about to receive."""
    return DECK & ~(view.hand | view.gone)


@kernel
def look_at(tables: Records, rows: NDArray, seats: NDArray, views: Records) -> None:
    for index in range(len(rows)):
        look(tables[rows[index]], seats[index], views[index])
