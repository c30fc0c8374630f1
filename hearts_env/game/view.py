"""What a seat may know, one view at a time or as a batch."""

import json
import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hearts_env.common.errors import BadType, BadValue, whole_number
from hearts_env.common.machine import check_memory
from hearts_env.compiler.memory import OwnsArrays, Rows
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.engine.randomness import checked_seed, random_key
from hearts_env.engine.sampling import keys_for, sample_tables
from hearts_env.engine.state import DIRECTIONS, EPISODES, PASSING, RUNNING, TABLE, VIEW
from hearts_env.engine.views import copy_views
from hearts_env.game import hooks
from hearts_env.game.cards import SEAT_NAMES, Card, cards_in, spell
from hearts_env.game.rules import Rules, describe_rules
from hearts_env.game.typed_position import parse_position
from hearts_env.game.wording import Play, binding_rule, describe_view, plays_at

if TYPE_CHECKING:
    from hearts_env.game.games import Game, Games


class View:
    """An immutable snapshot of what one seat knows. Lists by seat use absolute seats."""

    __slots__ = ("_packed", "_record", "_rules")

    def __init__(self, packed: Rows, rules: Rules) -> None:
        self._packed, self._record, self._rules = packed, packed[0], rules

    @property
    def seat(self) -> int:
        return int(self._record["seat"])

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def key(self) -> int:
        """An opaque number for this seat's episode. It tells nothing of the deal."""
        return int(self._record["key"])

    @property
    def passing(self) -> bool:
        return bool(self._record["phase"] == PASSING)

    @property
    def direction(self) -> str:
        return DIRECTIONS[self._record["direction"]]

    @property
    def hand(self) -> tuple[Card, ...]:
        """The cards held, less those already picked to pass."""
        return cards_in(self._record["hand"])

    @property
    def legal(self) -> tuple[Card, ...]:
        """Empty unless it is this seat's turn."""
        return cards_in(self._record["legal"])

    @property
    def passed(self) -> tuple[Card, ...]:
        return cards_in(self._record["passed"])

    @property
    def received(self) -> tuple[Card, ...]:
        """Empty until all four seats have picked."""
        return cards_in(self._record["received"])

    @property
    def plays(self) -> tuple[Play, ...]:
        """This hand's (seat, card) pairs in order, the current trick included."""
        return plays_at(self._record)

    @property
    def trick(self) -> tuple[Play, ...]:
        plays = self.plays
        return plays[len(plays) - len(plays) % SEATS :]

    @property
    def points(self) -> tuple[int, ...]:
        """Taken in this hand, by seat."""
        return tuple(self._record["points"].tolist())

    @property
    def scores(self) -> tuple[int, ...]:
        """Match totals before this hand, by seat."""
        return tuple(self._record["scores"].tolist())

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data, without the key. `leader` led the first trick, or is None in a pass."""
        record = self._record
        leader = record["play_seats"][0] if record["play_count"] else record["turn"]
        return {
            "seat": self.seat,
            "rules": json.loads(json.dumps(describe_rules(self._rules))),  # a copy, with no tuple
            "episode": EPISODES[int(record["is_match"])],
            "direction": self.direction,
            "hand": [*map(str, self.hand)],
            "legal": [*map(str, self.legal)],
            "passed": [*map(str, self.passed)],
            "received": [*map(str, self.received)],
            "leader": None if self.passing else int(leader),
            "plays": [str(card) for _, card in self.plays],
            "points": list(self.points),
            "scores": list(self.scores),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "View":
        """The view that `to_dict` or a person wrote, once it is known to fit some legal game."""
        tables, rules, seat = parse_position(data)
        return views_at(tables, rules, [0], [seat])[0]

    def describe(self) -> str:
        """The rules and the position in words, enough to choose a card with no other context."""
        return describe_view(self._record, self._rules)

    def sample(self, seed: int | None = None) -> "Game":
        """A game drawn evenly from all those that this seat cannot tell from the true one."""
        rng_key = np.array([random_key(checked_seed(seed), "sample")], np.int64)
        return _sampled(self._packed, self._rules, rng_key, 1)[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self._packed.tobytes() == other._packed.tobytes()

    def __hash__(self) -> int:
        return hash(self._packed.tobytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (Views(self._packed, self._rules), 0)

    def __repr__(self) -> str:
        trick = spell(card for _, card in self.trick)
        return f"<View of {SEAT_NAMES[self.seat]}: hand [{spell(self.hand)}], trick [{trick}]>"


class Views(OwnsArrays, Sequence[View]):
    """Views under one set of rules, backed by an array. `packed` is for this package's kernels."""

    def __init__(self, packed: Rows, rules: Rules) -> None:
        if not isinstance(packed, np.ndarray):
            raise BadType("Batch views with Views.of([view, ...]).")
        self.packed, self.rules = packed, rules

    @classmethod
    def of(cls, views: View | Iterable[View]) -> "Views":
        """Batch single views. A lone view is a batch of one."""
        if isinstance(views, Views):
            return views
        views = list(views) if isinstance(views, Iterable) else [views]
        if not all(isinstance(view, View) for view in views):
            raise BadType("Expected views, such as those from game.view() or tables.views().")
        if len({view.rules for view in views}) > 1:
            raise BadValue("The views in one batch must share their rules.")
        packed = np.frombuffer(bytearray().join(view._packed.tobytes() for view in views), VIEW)
        return cls(packed, views[0].rules if views else Rules())

    @property
    def keys(self) -> NDArray[np.int64]:
        """(n,), each view's `key`."""
        return self.packed["key"].copy()

    @property
    def action_mask(self) -> NDArray[np.int8]:
        """(n, 52), 1 for each legal card."""
        return masks_of(self.packed["legal"])

    def encode(self, encoder: object = "compact") -> NDArray[Any]:
        """(n, *encoder.space.shape), in a fresh array."""
        return hooks.encode_views(self, encoder)

    def sample(self, n: int, seed: int | None = None) -> "Games":
        """`n` games for each view, that view's together, each drawn as `view.sample()` draws."""
        n = whole_number("n", n, 1)
        check_memory(n * max(len(self), 1), TABLE.itemsize, "sampled games")
        rng_keys = keys_for(self.packed, random_key(checked_seed(seed), "sample"), n)
        return _sampled(self.packed, self.rules, rng_keys, n)

    def __len__(self) -> int:
        return len(self.packed)

    @overload
    def __getitem__(self, index: int) -> View: ...
    @overload
    def __getitem__(self, index: slice | NDArray[Any]) -> Self: ...
    def __getitem__(self, index: Any) -> View | Self:
        if isinstance(index, int | np.integer):
            row = range(len(self))[index]
            return View(self.packed[row : row + 1], self.rules)
        return type(self)(self.packed.take(np.arange(len(self))[index]), self.rules)


def _sampled(views: Rows, rules: Rules, rng_keys: NDArray[np.int64], n: int) -> "Games":
    from hearts_env.game.games import Games  # games have views, so they import this module

    tables = np.zeros(n * len(views), TABLE)
    sample_tables(views, rng_keys, tables)
    return Games(tables, rules)


def masks_of(legal: ArrayLike) -> NDArray[np.int8]:
    """52 ones and zeros for each bitboard."""
    octets = np.array(legal, "<i8", order="C")[..., None].view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=CARDS, bitorder="little").view(np.int8)


def views_at(tables: Rows, rules: Rules, rows: ArrayLike, seats: ArrayLike) -> Views:
    """The view of `seats[i]` at `tables[rows[i]]`, for rows and seats known to be in range."""
    rows, seats = np.ascontiguousarray(rows, np.int64), np.ascontiguousarray(seats, np.int64)
    packed = np.zeros(len(rows), VIEW)
    copy_views(tables, rows, seats, packed)
    return Views(packed, rules)


def why_illegal(view: View, action: int) -> str:
    """Why the engine does not let the seat to move choose `action`, and what it may choose."""
    try:
        card = Card(action)
    except ValueError as error:
        return str(error)
    if view._record["ending"] != RUNNING:
        return f"{card} cannot be played: the game is over."
    return (
        f"{SEAT_NAMES[view.seat]} cannot {'pass' if view.passing else 'play'} {card}: "
        f"{broken_rule(view, card)}. Legal cards: {spell(view.legal)}."
    )


def broken_rule(view: View, card: Card) -> str:
    if view.passing and card in view.passed:
        return "it has already been picked"
    if card not in view.hand:
        return "it is not in their hand"
    return binding_rule(view._record)
