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
    """A batch of games in one array, which can be played on thousands at a time.

    Make one with `Games.of`, `Views.sample` or `Tables.games`. The rows share their rules and may
    be at any stage, the pass included. `games[3]` copies one row as a `Game`, and `games[rows]`
    copies some rows, which may repeat. A row keeps the totals of a match's earlier hands, but not
    their records.

    A copy of a real game holds all four hands, and in a match it goes on to the same later deals.
    It is for critics and people: a player that searches must start from samples of its view. A copy
    also keeps each `View.key`, so copies that you drive yourself with `views` and `play` share
    their keys.

    Attributes:
        rules: The `Rules` of every row.

    Examples:
        >>> from hearts_env import Game, Games
        >>> games = Games.of([Game(seed=seed) for seed in range(8)])
        >>> games.play(games.views().action_mask.argmax(axis=1))
        >>> games.playout("beginner")
        >>> games, games.scores.shape
        (<Games: 8, of which 8 are over>, (8, 4))
    """

    def __init__(self, packed: Rows, rules: Rules) -> None:
        if not isinstance(packed, np.ndarray):
            raise BadType("Batch games with Games.of([game, ...]).")
        self.packed, self.rules = packed, rules  # `packed` is for this package's kernels

    @classmethod
    def of(cls, games: Iterable[Game]) -> "Games":
        """Copy some games into one batch.

        Args:
            games: The games, which are left as they are.

        Returns:
            A batch with a row for each.

        Raises:
            ValueError: The games differ in their rules.
        """
        return games[:] if isinstance(games, Games) else games_at(*tables_of(games))

    @property
    def turn(self) -> NDArray[np.int64]:
        """An `(n,)` array of the seats to move, with −1 where the game is over."""
        return np.where(self.over, -1, self.packed["turn"])

    @property
    def over(self) -> NDArray[np.bool_]:
        """An `(n,)` array that is true where the game has ended."""
        return self.packed["legal"] == 0

    @property
    def scores(self) -> NDArray[np.int32]:
        """An `(n, 4)` array of each seat's total over the finished hands."""
        return self.packed["scores"] + self.packed["result"]

    def views(self, seat: ArrayLike | None = None) -> Views:
        """Take a snapshot of what one seat knows in each game.

        A policy refuses the view of a finished game. Where rows end at different times, ask it
        about `games.views()[~games.over]` alone.

        Args:
            seat: One seat for every game, or an `(n,)` array of seats. By default it is the mover.

        Returns:
            `Views` with a row for each game.

        Raises:
            ValueError: A seat is not from 0 to 3, or there is not one for each game.
        """
        seats = self.packed["turn"] if seat is None else np.asarray(seat)
        usable = seats.dtype.kind in "iu" and seats.shape in ((), (len(self),))
        if seat is not None and not (usable and ((seats >= 0) & (seats < SEATS)).all()):
            raise BadValue(f"seat must be from 0 to 3, or one such for each game: {seat!r:.60}.")
        rows = np.arange(len(self))
        return views_at(self.packed, self.rules, rows, np.broadcast_to(seats, rows.shape).copy())

    def play(self, cards: ArrayLike) -> None:
        """Pass or play one card in each game.

        Args:
            cards: An `(n,)` array or list of cards. A finished game ignores its entry.

        Raises:
            IllegalAction: A card is not legal. No row has changed.
        """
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
        """Play each game to the end of its hand, in place.

        In a match that goes on, a playout stops once the next hand is dealt, before anyone sees the
        new cards. `over` is then still false, and the hand's scores are what `scores` has gained. A
        playout that follows a hand's very last card therefore plays the next hand.

        During a playout each row has keys of its own, made from the old ones, the row's number, the
        stage of the hand and `seed`. So `random`, a temperature and a pool draw differently in
        copies of one position. A policy with memory sees each row as a new episode, and its memory
        of the real one is neither read nor changed.

        Args:
            policy: Anything that `make_policy` takes, or a list of four that starts with North's. A
                name is made again for each playout, so make a network once and pass that.
            seed: The same seed repeats a playout exactly, so give another for fresh draws.
            threads: How many threads share the games. The result does not depend on it.

        Raises:
            IllegalAction: A policy chose an illegal card. After any failure, no row has changed.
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
