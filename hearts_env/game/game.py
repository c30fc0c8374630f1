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
    """The record of a finished hand. Lists by seat start with North."""

    rules: Rules
    deal: str
    direction: str
    passes: tuple[tuple[Card, ...], ...]
    plays: tuple[Play, ...]
    scores: tuple[int, ...]
    episode: str = "hand"
    number: int = 1  # its place in the match
    totals_before: tuple[int, ...] = (0,) * SEATS
    first_number: int = 1  # of the first hand played: 2 if the match was started from given totals


class Game(OwnsArrays):
    """A hand or a match of Hearts.

    `deal` (PBN) and `direction` fix the first hand, and `seed` decides whatever they leave open.
    Without a seed, a game with a typed deal uses 0 and any other game is random. `scores` starts
    a match from those totals.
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
        return self._rules

    @property
    def turn(self) -> int | None:
        """The seat to move, or None once the game is over."""
        return None if self.over else int(self._tables[0]["turn"])

    @property
    def over(self) -> bool:
        return bool(self._tables[0]["ending"] != RUNNING)

    @property
    def truncated(self) -> bool:
        """Whether the match was cut short by `max_hands`."""
        return bool(self._tables[0]["ending"] == TRUNCATED)

    @property
    def hands(self) -> tuple[Hand, ...]:
        """The finished hands."""
        return self._hands

    @property
    def scores(self) -> tuple[int, ...]:
        """Each seat's total over the finished hands."""
        table = self._tables[0]
        return tuple((table["scores"] + table["result"]).tolist())

    def legal_cards(self) -> tuple[Card, ...]:
        return cards_in(self._tables[0]["legal"])

    def view(self, seat: int | None = None) -> View:
        """What a seat may know: by default the seat to move, or at the end the last to win."""
        if seat is None:
            seat = int(self._tables[0]["turn"])
        seat = errors.whole_number("seat", seat, 0, SEATS - 1)
        return views_at(self._tables, self._rules, [0], [seat])[0]

    def play(self, card: SupportsIndex | str) -> None:
        """Pass or play a card for the seat to move, or raise `IllegalAction` and change nothing."""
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
        twin = object.__new__(type(self))
        twin._tables, twin._rules, twin._hands = clone(self._tables), self._rules, self._hands
        return twin

    __copy__ = copy

    def __repr__(self) -> str:
        state = "over" if self.turn is None else f"{SEAT_NAMES[self.turn]} to move"
        return f"<Game: {state}, scores {self.scores}>"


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
