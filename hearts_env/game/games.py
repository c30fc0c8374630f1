"""Positions in an array: copied, sampled, played and played out thousands at a time."""

from collections.abc import Iterable, Sequence
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hearts_env.common.errors import BadType, BadValue, IllegalAction, checks_keywords
from hearts_env.common.machine import check_memory
from hearts_env.compiler.memory import OwnsArrays, Rows
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.engine.moves import WAIT
from hearts_env.engine.replay import follow_moves
from hearts_env.engine.state import CALLER, HAND_OVER, TABLE
from hearts_env.game import hooks
from hearts_env.game.cards import action_array, action_card
from hearts_env.game.game import Game, finished_hand, game_at, tables_of
from hearts_env.game.rules import Rules
from hearts_env.game.view import Views, views_at, why_illegal


class Games(OwnsArrays, Sequence[Game]):
    """Games under one set of rules, backed by an array. `packed` is for this package's kernels."""

    def __init__(self, packed: Rows, rules: Rules) -> None:
        if not isinstance(packed, np.ndarray):
            raise BadType("Batch games with Games.of([game, ...]).")
        self.packed, self.rules = packed, rules

    @classmethod
    def of(cls, games: Iterable[Game]) -> "Games":
        """Copies of the games, in one batch."""
        return games[:] if isinstance(games, Games) else games_at(*tables_of(games))

    @property
    def turn(self) -> NDArray[np.int64]:
        """(n,): the seat to move, or -1 where the game is over."""
        return np.where(self.over, -1, self.packed["turn"])

    @property
    def over(self) -> NDArray[np.bool_]:
        return self.packed["legal"] == 0

    @property
    def scores(self) -> NDArray[np.int32]:
        """(n, 4): each seat's total over the finished hands."""
        return self.packed["scores"] + self.packed["result"]

    def views(self, seat: ArrayLike | None = None) -> Views:
        """What one seat knows in every game, or a seat for each. By default it is the mover."""
        seats = self.packed["turn"] if seat is None else np.asarray(seat)
        usable = seats.dtype.kind in "iu" and seats.shape in ((), (len(self),))
        if seat is not None and not (usable and ((seats >= 0) & (seats < SEATS)).all()):
            raise BadValue(f"seat must be from 0 to 3, or one such for each game: {seat!r:.60}.")
        rows = np.arange(len(self))
        return views_at(self.packed, self.rules, rows, np.broadcast_to(seats, rows.shape).copy())

    def play(self, cards: ArrayLike) -> None:
        """Play a card in each unfinished game, or raise `IllegalAction` and change none."""
        legal = self.packed["legal"].copy()
        if isinstance(cards, np.ndarray) and cards.dtype.kind in "UO":
            cards = cards.tolist()
        if isinstance(cards, list | tuple) and len(cards) == len(self):  # None is ignored too
            read = (action_card(card) if due else 0 for card, due in zip(cards, legal, strict=True))
            cards = np.fromiter(read, np.int64)
        moves = action_array(cards, len(self))
        allowed = (moves >= 0) & (moves < CARDS) & (legal >> moves & 1 != 0)
        if (refused := ~allowed & (legal != 0)).any():
            row = int(refused.argmax())
            raise IllegalAction(f"Game {row}: {why_illegal(self.views()[row], int(moves[row]))}")
        one_move_each = np.where(allowed, moves, WAIT).reshape(-1, 1)
        follow_moves(self.packed, one_move_each, np.empty_like(moves))  # the counts are not needed

    @checks_keywords
    def playout(self, policy: object, seed: int | None = 0, threads: int = 1) -> None:
        """Play each game to the end of its hand, with one policy or a list of one for each seat.

        Meanwhile each row has keys of its own, made with `seed`. So copies of a position draw
        differently, and a policy's memory of the real episode is neither read nor spoilt.
        """
        hooks.play_out(self, policy, seed, threads)

    def __len__(self) -> int:
        return len(self.packed)

    @overload
    def __getitem__(self, index: int) -> Game: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | NDArray[Any]) -> Self: ...
    def __getitem__(self, index: Any) -> Game | Self:
        """A copy of one game, or of some rows, which may repeat."""
        if isinstance(index, int | np.integer):
            table = self.packed[row := range(len(self))[index]]
            hands = [finished_hand(table, self.rules)] if table["phase"] == HAND_OVER else []
            return game_at(self.packed[row : row + 1], self.rules, hands)
        if (rows := np.arange(len(self))[index]).ndim != 1:
            raise IndexError(f"Games are picked by one row of numbers, not by shape {rows.shape}.")
        check_memory(len(rows), TABLE.itemsize, "games")
        return type(self)(self.packed.take(rows), self.rules)

    def __repr__(self) -> str:
        return f"<Games: {len(self):,}, of which {self.over.sum():,} are over>"


def games_at(tables: Rows, rules: Rules) -> Games:
    """Games that take over these tables, and forget how an environment was running them."""
    tables["players"], tables["skip_forced"], tables["pause_between_hands"] = CALLER, False, False
    return Games(tables, rules)
