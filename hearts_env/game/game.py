"""One table, played card by card."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Self, SupportsIndex

import numpy as np

from hearts_env.common import errors
from hearts_env.compiler.memory import OwnsArrays, Rows, clone
from hearts_env.engine.cards import SEATS
from hearts_env.engine.moves import NEW_EPISODE, NEXT_HAND, RESTART_HAND, move_first, seed_tables
from hearts_env.engine.randomness import checked_seed, random_key
from hearts_env.engine.state import DIRECTIONS, HAND_OVER, RUNNING, TABLE, TRUNCATED
from hearts_env.game import hooks
from hearts_env.game.cards import SEAT_NAMES, Card, action_card, cards_in, format_deal, parse_deal
from hearts_env.game.rules import (
    Rules,
    RulesSpec,
    blank_tables,
    make_rules,
    place_in_cycle,
    set_totals,
)
from hearts_env.game.view import View, views_at, why_illegal
from hearts_env.game.wording import Play, plays_at


@dataclasses.dataclass(frozen=True, kw_only=True)
class Hand:
    """A finished hand, as `Game.hands` holds it. A tuple by seat starts with North's entry.

    Attributes:
        rules: The `Rules` that it was played under.
        deal: The cards before the pass, in the notation that `Game` takes.
        direction: Where the passes went: `"left"`, `"right"`, `"across"` or `"hold"`.
        passes: The three cards that each seat passed, or none in a hold hand.
        plays: The 52 `(seat, card)` pairs in the order played.
        scores: Each seat's score in this hand, with any moon applied.
        episode: `"hand"`, or `"match"` if the hand was part of one.
        number: The hand's place in its match, from 1.
        totals_before: Each seat's match total before this hand.
        first_number: The `number` that `max_hands` counts from. It is 2 in a match that was started
            from given totals, and otherwise 1.
    """

    rules: Rules
    deal: str
    direction: str
    passes: tuple[tuple[Card, ...], ...]
    plays: tuple[Play, ...]
    scores: tuple[int, ...]
    episode: str = "hand"
    number: int = 1
    totals_before: tuple[int, ...] = (0,) * SEATS
    first_number: int = 1


class Game(OwnsArrays):
    """One hand or one match of Hearts, played card by card.

    Seats 0 to 3 are North, East, South and West, clockwise. A game holds all four hands, so give a
    player `game.view()` and never the game itself. In a notebook it shows as cards.

    Args:
        rules: A `Rules`, a preset's name, or a dict of fields.
        episode: `"hand"` for one hand, or `"match"` to play until a total reaches the target.
        seed: Decides whatever `deal` and `direction` leave open. Without one, a game with a typed
            deal uses 0 and any other game is random. The seed also sets each `View.key`, so give
            each typed deal its own if a policy's memory or randomness is to tell them apart.
        deal: The first hand's cards, in bridge's Portable Bridge Notation (PBN): the first seat,
            and then the hands clockwise, each as spades.hearts.diamonds.clubs. One hand may be `-`,
            since the other three determine it.
        direction: The first hand's pass: `"left"`, `"right"`, `"across"` or `"hold"`.
        scores: Four totals to start a match from, North's first. Unless they are all zero they
            stand for one earlier hand, so the first hand played has the `number` 2. `max_hands`
            counts only the hands that are played, and the passes start from the beginning of the
            cycle or from `direction`.

    Raises:
        ValueError: The deal is not a whole deck, or another argument is not one of its choices.

    Examples:
        >>> from hearts_env import Game
        >>> deal = "N:AK2.T98.7654.432 QJT.765.AK32.765 987.432.QJT.AKQJ -"
        >>> game = Game(deal=deal, direction="hold")
        >>> game.play("2C")
        >>> game.turn, game.legal_cards()
        (1, (5C, 6C, 7C))
        >>> while not game.over:
        ...     game.play(game.legal_cards()[0])
        >>> sum(game.scores)
        26
    """

    @errors.checks_keywords
    def __init__(
        self,
        rules: RulesSpec = "standard",
        episode: str = "hand",
        seed: int | None = None,
        *,
        deal: str | None = None,
        direction: str | None = None,
        scores: Sequence[int] | None = None,
    ) -> None:
        self._rules = make_rules(rules)
        self._hands: tuple[Hand, ...] = ()
        self._tables = blank_tables(1, self._rules, episode)
        self._tables["pause_between_hands"] = True
        seed_episodes(self._tables, 0 if seed is None and deal is not None else seed)
        start_episode(self._tables, self._rules, deal, direction)
        set_totals(self._tables, scores)

    @property
    def rules(self) -> Rules:
        """The game's `Rules`."""
        return self._rules

    @property
    def turn(self) -> int | None:
        """The seat to move, or None once the game is over."""
        return None if self.over else int(self._tables[0]["turn"])

    @property
    def over(self) -> bool:
        """Whether the hand or the match has ended."""
        return bool(self._tables[0]["ending"] != RUNNING)

    @property
    def truncated(self) -> bool:
        """Whether the match was cut short by `max_hands`."""
        return bool(self._tables[0]["ending"] == TRUNCATED)

    @property
    def hands(self) -> tuple[Hand, ...]:
        """The finished hands, each a `Hand`."""
        return self._hands

    @property
    def scores(self) -> tuple[int, ...]:
        """Each seat's total over the finished hands."""
        table = self._tables[0]
        return tuple((table["scores"] + table["result"]).tolist())

    def legal_cards(self) -> tuple[Card, ...]:
        """List the cards that the seat to move may pass or play.

        Returns:
            The cards in ascending order, or none once the game is over.
        """
        return cards_in(self._tables[0]["legal"])

    def view(self, seat: int | None = None) -> View:
        """Take a snapshot of what one seat may know.

        Args:
            seat: From 0 to 3. By default it is the seat to move, or at the end the seat that took
                the last trick.

        Returns:
            A `View`, which later moves do not change.
        """
        if seat is None:
            seat = int(self._tables[0]["turn"])
        seat = errors.whole_number("seat", seat, 0, SEATS - 1)
        return views_at(self._tables, self._rules, [0], [seat])[0]

    def play(self, card: SupportsIndex | str) -> None:
        """Pass or play a card for the seat to move.

        A pass is three such moves in a row. In a match that goes on, the next hand is dealt as soon
        as one ends.

        Args:
            card: A `Card`, its number or its name.

        Raises:
            IllegalAction: The card is not legal now. Nothing has changed.
        """
        card = action_card(card)
        table = self._tables[0]
        if not int(table["legal"]) >> card & 1:
            raise errors.IllegalAction(why_illegal(self.view(), card))
        move_first(self._tables, int(card))
        if table["phase"] == HAND_OVER:
            self._hands += (finished_hand(table, self._rules),)
            if not self.over:
                move_first(self._tables, NEXT_HAND)

    def copy(self) -> Self:
        """Copy the game.

        Returns:
            An independent game that stands at the same point, and would be dealt the same later
            hands.
        """
        twin = object.__new__(type(self))
        twin._tables, twin._rules, twin._hands = clone(self._tables), self._rules, self._hands
        return twin

    def __copy__(self) -> Self:
        return self.copy()

    def __repr__(self) -> str:
        state = "over" if self.turn is None else f"{SEAT_NAMES[self.turn]} to move"
        return f"<Game: {state}, scores {self.scores}>"

    def _repr_html_(self) -> str:
        return hooks.game_as_html(self)


def game_at(tables: Rows, rules: Rules, hands: Iterable[Hand] = ()) -> Game:
    """A game that plays on from a copy of the one table in `tables`."""
    game = object.__new__(Game)
    game._tables, game._rules, game._hands = clone(tables), rules, tuple(hands)
    game._tables["pause_between_hands"] = True
    return game


def tables_of(games: Game | Iterable[Game]) -> tuple[Rows, Rules]:
    """Copies of the games' tables, and the rules that they share."""
    games = list(games) if isinstance(games, Iterable) else [games]
    if not all(isinstance(game, Game) for game in games):
        raise errors.BadType("Expected a list of games, such as [Game(), view.sample()].")
    if len({game.rules for game in games}) > 1:
        raise errors.BadValue("The games in one batch must share their rules.")
    tables = np.frombuffer(bytearray().join(game._tables.tobytes() for game in games), TABLE)
    return tables, games[0].rules if games else Rules()


def seed_episodes(tables: Rows, seed: int | None, first_number: int = 0) -> None:
    """Point each table at its own endless series of episodes. Table 0's begins with `Game`'s."""
    seed = checked_seed(seed)
    numbers = np.arange(first_number, first_number + len(tables), dtype=np.int64)
    seed_tables(tables, random_key(seed, "deals"), random_key(seed, "keys"), numbers)


def start_episode(tables: Rows, rules: Rules, deal: str | None, direction: str | None) -> None:
    """Begin the next episode at one table, with the first deal and direction if they are given."""
    hands = None if deal is None else parse_deal(deal)
    if direction is not None:
        errors.one_of("direction", direction, DIRECTIONS)
    move_first(tables, NEW_EPISODE)
    if hands is not None:
        tables["dealt"] = hands
    if direction is not None:
        tables["direction"] = DIRECTIONS.index(direction)
        tables["cycle_index"] = place_in_cycle(rules, direction)
    move_first(tables, RESTART_HAND)


def finished_hand(table: np.void, rules: Rules) -> Hand:
    return Hand(
        rules=rules,
        deal=format_deal(map(cards_in, table["dealt"])),
        direction=DIRECTIONS[table["direction"]],
        passes=tuple(map(cards_in, table["passed"])),
        plays=plays_at(table),
        scores=tuple(table["result"].tolist()),
        episode="match" if table["is_match"] else "hand",
        number=int(table["hand_index"]) + 1,
        totals_before=tuple(table["scores"].tolist()),
        first_number=int(table["first_hand"]) + 1,
    )
