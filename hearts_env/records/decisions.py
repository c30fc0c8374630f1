"""Replaying finished hands into what each seat saw and chose."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearts_env.compiler.memory import Rows
from hearts_env.encoders import BuiltInEncoder
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.engine.state import FINISHED, REWARDS, RUNNING, VIEW
from hearts_env.game.view import Views
from hearts_env.records.hands import Hands, joined, rows_of
from hearts_env.records.kernels import MOVES, SLOTS, encode_slots, hash_deals, replay_views


class Batch(NamedTuple):
    """A minibatch from a `Dataset`, as a named tuple with a row for each decision.

    These are the `Transitions` that a `Collector` gives for the same games, except that a record
    does not keep the order of a seat's three picks, so they replay in ascending order. In a match,
    a seat's last card leads to its first decision of the next hand, even if a split put that hand
    on the other side. A field has the shape `(n,)` unless it says otherwise.

    Attributes:
        observation: What the mover saw, of shape `(n, *space.shape)`.
        action_mask: Its legal cards, of shape `(n, 52)`.
        action: The card that it chose.
        reward: What it earned before its next decision, which is 0 except at its last card of a
            hand.
        returns: Its reward for that whole hand, undiscounted.
        next_observation: What the same seat saw next. Where `done`, it is the finished hand.
        next_action_mask: Its legal cards at that decision, or zeros where `done`.
        done: Whether the episode ended.
        truncated: Whether it was cut short, by `max_hands` or because the next record is not the
            match's next hand.
        hand: The hand's place in the file, from 0.
        seat: The mover, from 0 to 3.
    """

    observation: NDArray[Any]
    action_mask: NDArray[np.int8]
    action: NDArray[np.int64]
    reward: NDArray[np.float32]
    returns: NDArray[np.float32]
    next_observation: NDArray[Any]
    next_action_mask: NDArray[np.int8]
    done: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    hand: NDArray[np.int64]
    seat: NDArray[np.int64]


class LinkedHands(NamedTuple):
    """Hands with all that their replay needs, so that they can be shuffled."""

    tables: Rows
    next_tables: Rows  # the next hand of the match, where it `continues`
    continues: NDArray[np.bool_]
    rules: NDArray[np.object_]
    wanted: NDArray[np.bool_]  # (n, 4), the seats whose decisions are kept
    place: NDArray[np.int64]


def linked(hands: Hands, after: Hands | None, first: int, player: str | None) -> LinkedHands:
    """`after` begins with the hand that follows these, and `first` is the place of their first."""
    tables, count = hands.tables, len(hands.tables)
    continues, following = tables["ending"] == RUNNING, hands
    if continues.any():
        everything = joined([hands, rows_of(after or hands, np.zeros(1, np.intp))])
        following = rows_of(everything, np.arange(count) + 1)
        continues[-1] &= after is not None
        continues &= following.tables["hand_index"] == tables["hand_index"] + 1
        continues &= (following.tables["scores"] == tables["scores"] + tables["result"]).all(axis=1)
        continues &= (following.players == hands.players).all(axis=1)
        continues &= following.rules == hands.rules
    wanted = np.ones((count, SEATS), np.bool_) if player is None else hands.players == player
    places = first + np.arange(count, dtype=np.int64)
    return LinkedHands(tables, following.tables, continues, hands.rules, wanted, places)


class Decisions:
    """The decisions of some hands, each known by its slot. `replay` replaces them with others."""

    def __init__(self, encoder: Any, reward: str) -> None:
        self._encoder, self._reward = encoder, reward
        self._views = np.zeros(0, VIEW)  # kept, since fresh memory is slow to write

    def replay(self, hands: LinkedHands) -> NDArray[np.intp]:
        """Returns the slots of the wanted decisions, in the order of the hands and their moves."""
        count = len(hands.tables)
        if len(self._views) < count * SLOTS:
            self._views = np.zeros(count * SLOTS, VIEW)
        self._hands = hands
        self._actions = np.full(count * SLOTS, -1, np.int8)
        self._seats, self._next_moves = np.empty((2, count * SLOTS), np.int8)
        self._returns = np.empty((count, SEATS), np.float32)
        self._cut_short = hands.tables["ending"] != FINISHED
        replay_views(
            hands.tables,
            hands.next_tables,
            hands.continues,
            hands.wanted,
            REWARDS.index(self._reward),
            self._views,
            self._actions,
            self._seats,
            self._next_moves,
            self._returns,
        )
        return np.flatnonzero(self._actions >= 0)

    def batch(self, slots: NDArray[np.intp]) -> Batch:
        rows, next_moves = slots // SLOTS, self._next_moves[slots]
        is_last = next_moves >= MOVES
        done = is_last & ~self._hands.continues[rows]
        returns = self.returns(slots)
        return Batch(
            *self.seen(slots),
            self.actions(slots),
            np.where(is_last, returns, np.float32(0)),
            returns,
            *self.seen(rows * SLOTS + next_moves),
            done=done,
            truncated=done & self._cut_short[rows],
            hand=self._hands.place[rows],
            seat=self._seats[slots].astype(np.int64),
        )

    def actions(self, slots: NDArray[np.intp]) -> NDArray[np.int64]:
        return self._actions[slots].astype(np.int64)

    def returns(self, slots: NDArray[np.intp]) -> NDArray[np.float32]:
        return self._returns.take(slots // SLOTS * SEATS + self._seats[slots])

    def seen(self, slots: NDArray[np.intp]) -> tuple[NDArray[Any], NDArray[np.int8]]:
        """The observations and the action masks."""
        space = self._encoder.space
        observations = np.empty((len(slots), *space.shape), space.dtype)
        masks = np.empty((len(slots), CARDS), np.int8)
        if isinstance(self._encoder, BuiltInEncoder):
            encode_slots(self._views, slots, self._encoder.layout, observations, masks)
            return observations, masks
        for rules, rows in _grouped(self._hands.rules, slots // SLOTS):
            views = Views(self._views.take(slots[rows]), rules)
            masks[rows] = views.action_mask  # before a user's encoder can touch the views
            observations[rows] = self._encoder(views)
        return observations, masks


def _grouped(values: NDArray[np.object_], rows: NDArray[np.intp]) -> Iterable[tuple[Any, Any]]:
    """Each value that some of the rows have, and a mask of those rows."""
    codes: dict[Any, int] = {}
    chosen = np.array([codes.setdefault(value, len(codes)) for value in values], int)[rows]
    return [(value, chosen == code) for value, code in codes.items() if code in chosen]


def deal_fractions(tables: Rows, rng_key: int) -> NDArray[np.float64]:
    """A random fraction for each deal, which is the same whoever holds which of its hands."""
    fractions = np.empty(len(tables))
    hash_deals(tables, rng_key, fractions)
    return fractions
