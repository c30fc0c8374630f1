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
    """An immutable snapshot of what one seat knows, which is all that a policy is ever given.

    Get one from `Game.view` or `View.from_dict`. It holds no other seat's cards, no random state,
    and not the order in which other seats picked their passes. A tuple by seat starts with North's
    entry, and cards are in ascending order. In a notebook it shows as cards.

    Examples:
        >>> from hearts_env import View
        >>> view = View.from_dict({"hand": "Q32.T98.7654.43", "plays": "2C 5C AC 9C 4S 5S"})
        >>> view.trick, view.legal
        (((2, 4S), (3, 5S)), (2S, 3S, QS))
    """

    __slots__ = ("_packed", "_record", "_rules")

    def __init__(self, packed: Rows, rules: Rules) -> None:
        self._packed, self._record, self._rules = packed, packed[0], rules

    @property
    def seat(self) -> int:
        """Whose view it is, from 0 for North to 3 for West."""
        return int(self._record["seat"])

    @property
    def rules(self) -> Rules:
        """The game's `Rules`."""
        return self._rules

    @property
    def key(self) -> int:
        """An opaque number that stands for this seat in this episode.

        A policy keys its memory and its randomness on it. It is made from the seed and tells
        nothing of the deal, so it is no input for a model.
        """
        return int(self._record["key"])

    @property
    def passing(self) -> bool:
        """Whether the cards to pass are still being picked."""
        return bool(self._record["phase"] == PASSING)

    @property
    def direction(self) -> str:
        """Where this hand's passes go: `"left"`, `"right"`, `"across"` or `"hold"`."""
        return DIRECTIONS[self._record["direction"]]

    @property
    def hand(self) -> tuple[Card, ...]:
        """The cards held, less those already picked to pass."""
        return cards_in(self._record["hand"])

    @property
    def legal(self) -> tuple[Card, ...]:
        """The cards that the seat may pass or play now, or none if it is not its turn."""
        return cards_in(self._record["legal"])

    @property
    def passed(self) -> tuple[Card, ...]:
        """The cards that the seat has picked to pass. They stay listed until the hand ends."""
        return cards_in(self._record["passed"])

    @property
    def received(self) -> tuple[Card, ...]:
        """The cards passed to the seat, from when all four have picked until the hand ends."""
        return cards_in(self._record["received"])

    @property
    def plays(self) -> tuple[Play, ...]:
        """This hand's `(seat, card)` pairs in order, the current trick included."""
        return plays_at(self._record)

    @property
    def trick(self) -> tuple[Play, ...]:
        """The `(seat, card)` pairs of the trick in progress."""
        plays = self.plays
        return plays[len(plays) - len(plays) % SEATS :]

    @property
    def points(self) -> tuple[int, ...]:
        """The points that each seat has taken in this hand."""
        return tuple(self._record["points"].tolist())

    @property
    def scores(self) -> tuple[int, ...]:
        """Each seat's match total before this hand."""
        return tuple(self._record["scores"].tolist())

    def to_dict(self) -> dict[str, Any]:
        """Write the view as plain JSON data, which `View.from_dict` reads back.

        It leaves out the view's key, so equal knowledge gives equal data. It also leaves out the
        hand's number in its match, how far the other seats are with their picks, and a forfeit.

        Returns:
            A dict with every key that `View.from_dict` describes.
        """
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
        """Read a position that `View.to_dict` or a person wrote.

        Only `hand` is needed. These are the keys:

        - `hand` is the cards that the seat holds now, less those that it has picked to pass.
        - `plays` is every card played in this hand, in order. A card may be labelled with its seat,
          as in `N: 2C E: 5C`, and one label a trick is enough. Labels settle the leader, and one
          that disagrees with the order of play is refused.
        - `seat` is from 0 to 3, or a name such as `"N"` or `"north"`. The default is North.
        - `leader` is the seat that led the first trick, or None during the pass. By default it is
          the holder of 2♣ if the seat knows who that is, and otherwise whichever seat makes it this
          seat's turn now. If nothing has been played and 2♣ is unseen, the seat on the left is
          taken to hold it.
        - `direction` is where this hand's passes go. The default is `"hold"`.
        - `passed` and `received` need three cards each once play has begun in a hand with a pass.
          If you have forgotten them, leave out the direction too.
        - `rules` is a preset's name or a dict of fields. The default is `"standard"`.
        - `episode` is `"hand"` or `"match"`, and `scores` is the match totals before this hand.
          `scores` without `episode` means a match.
        - `legal` and `points` are worked out, and so ignored. The exception is an empty `legal`
          before the seat's first pick, which means that it is waiting for its turn.

        Cards are a list, or one string with spaces or commas between them. `10h`, `TH`, `h10` and
        `T♥` are the same card, `♠AK2` is three spades, and `AK2.T98.7654.432` is a hand in PBN. A
        hand may also be written suit by suit, as in `♠ A K 2 ♥ - ♦ 10 9 8`, where a dash is a void.

        Args:
            data: The position, under those keys.

        Returns:
            A view that every encoder encodes as it would the original. Its key is made from the
            cards that the seat was dealt.

        Raises:
            ValueError: No deal could produce the position. The message names the card and the
                trick.
        """
        tables, rules, seat = parse_position(data)
        return views_at(tables, rules, [0], [seat])[0]

    def describe(self) -> str:
        """Put the position in words, enough to choose a card with no other context.

        Returns:
            The rules, the match totals, the pass, every trick, the seat's hand, the unseen cards
            and the known voids. On the seat's turn it ends with `Legal cards:` and their names.
        """
        return describe_view(self._record, self._rules)

    def sample(self, seed: int | None = None) -> "Game":
        """Draw a game that this seat cannot tell from the true one.

        The draw is even among all the deals that fit the hand sizes, the voids shown, what the
        rules on first tricks and on leading hearts have revealed, and the cards that the seat
        passed. It counts those deals and does not guess and retry, so it ends however tight the
        constraints are. It draws no conclusion from how well the others have played, as `Belief`
        does, and the passes that it invents for them are random.

        Args:
            seed: Decides the draw. With None it is random.

        Returns:
            A `Game`. In a match it has the totals of the earlier hands, but not their records.
        """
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

    def _repr_html_(self) -> str:
        return hooks.view_as_html(self)


class Views(OwnsArrays, Sequence[View]):
    """A batch of views in one array, as `Policy.act` and encoders are given.

    It is a sequence of `View`, and `views[rows]` picks some of them. Looping over it in Python is
    slow, so use its arrays where you can.

    Attributes:
        rules: The `Rules` of every view.

    Examples:
        >>> from hearts_env import Game, Views
        >>> views = Views.of([Game(seed=0).view(), Game(seed=1).view()])
        >>> views.encode("compact").shape, views.action_mask.shape
        ((2, 512), (2, 52))
        >>> len(views.sample(10, seed=0))
        20
    """

    def __init__(self, packed: Rows, rules: Rules) -> None:
        if not isinstance(packed, np.ndarray):
            raise BadType("Batch views with Views.of([view, ...]).")
        self.packed, self.rules = packed, rules  # `packed` is for this package's kernels

    @classmethod
    def of(cls, views: View | Iterable[View]) -> "Views":
        """Put some views in one batch.

        Args:
            views: The views. A lone view makes a batch of one.

        Returns:
            A batch with a row for each.

        Raises:
            TypeError: An item is not a view.
            ValueError: The views differ in their rules.
        """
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
        """An `(n,)` array of each `View.key`."""
        return self.packed["key"].copy()

    @property
    def action_mask(self) -> NDArray[np.int8]:
        """An `(n, 52)` array of `int8`, with 1 for each legal card."""
        return masks_of(self.packed["legal"])

    def encode(self, encoder: object = "compact") -> NDArray[Any]:
        """Turn the views into observations.

        Args:
            encoder: Anything that `make_encoder` takes.

        Returns:
            A fresh array of shape `(n, *encoder.space.shape)`.
        """
        return hooks.encode_views(self, encoder)

    def sample(self, n: int, seed: int | None = None) -> "Games":
        """Draw many games for each view, each as `View.sample` draws one.

        A sample depends on the views and the seed alone, so neither the true hands nor a match's
        later deals can show through it. A view gets the same deals wherever it stands in a batch,
        and different views get independent ones. Where several views show the same cards, the later
        ones get further deals and not the same ones again.

        Args:
            n: How many games to draw for each view.
            seed: Decides the draws. With None they are random.

        Returns:
            `Games` in which view `i` has the `n` rows from `i * n`.

        Raises:
            ValueError: The games, at about 700 bytes each, cannot fit in memory.
        """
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

    def __repr__(self) -> str:
        return f"<Views: {len(self):,}>"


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
