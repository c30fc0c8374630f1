"""The last tricks of a hand, as a game that is small enough to solve."""

import functools
import hashlib
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.errors import BadType, BadValue, unknown, whole_number
from hearts_env.common.machine import check_memory
from hearts_env.common.names import find_version
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import DECK, HAND_SIZE, SEATS
from hearts_env.engine.endgames import MOST_TRICKS, SEAT_BITS, START, start_endgames
from hearts_env.engine.state import TABLE, Public
from hearts_env.game.cards import Card, cards_in, format_deal
from hearts_env.game.game import Game, seed_episodes, tables_of
from hearts_env.game.games import Games
from hearts_env.game.rules import Rules, RulesSpec, blank_tables, describe_rules, make_rules
from hearts_env.game.wording import Play

# Each is one of the endgame's deals, and the cards that are played from it under standard rules.
SHIPPED = {
    "two-tricks-v0": (
        "N:T97.K.K98.KQT942 K62.Q98.A63.J765 AQJ4.J543.QJT.A8 853.AT762.7542.3",
        "2C JC 8C 3C 6D QD 2D KD 7S KS 4S 3S 6S JS 8S 9S AC 5D TC 7C "
        "JD 4D 8D AD 6C JH AH KC 4C 5C TD 5S QH 5H 6H KH QC 8H 3H 2H 9C 2S 4H 7D",
    ),
    "three-tricks-v0": (
        "N:K54.KQJ.Q5.A9842 72.753.AK642.K65 A8.862.JT98.QJ73 QJT963.AT94.73.T",
        "2C 5C 7C TC JS 5S 7S AS JD 3D 5D AD 6C QC 9H AC JH 5H 2H AH "
        "TH KH 7H 6H 8C KC JC 9S 4D 8D 7D QD 9C 2S 3C 3S 4C 6D 9D TS",
    ),
}


class Endgame:
    """The last two or three tricks of a hand, as a game that is small enough to solve exactly.

    The cards played so far are public. Each episode deals the rest evenly among the deals in which
    those plays were legal. Give an endgame, or its name, as `start` to any environment or to
    `evaluate`, or measure a policy on it with `exploitability`.

    Two endgames are shipped. In both, the rules are `standard`, North leads, hearts are broken, and
    any seat may hold any card. A bare name means the newest version.

    - `two-tricks-v0` has 3♦ 9♦, 7♥ 9♥ T♥ and T♠ Q♠ A♠ left. North has taken all 10 points so far,
      and so can shoot the moon.
    - `three-tricks-v0` has 2♦ T♦ K♦, 3♥ 4♥ 8♥ Q♥ and 4♠ 6♠ 8♠ Q♠ K♠ left. North has taken 5 points
      and West 4.

    Args:
        source: A shipped endgame's name, or a `Game` in a hand with no pass, between two tricks,
            with at most three to play. A game's rules are kept, and a match's totals are left
            behind.

    Raises:
        ValueError: The name is unknown, or the game is not at such a point.

    Examples:
        >>> from hearts_env import Endgame
        >>> endgame = Endgame("two-tricks")
        >>> endgame, endgame.cards
        (<Endgame two-tricks-v0: 2,520 deals>, (3D, 9D, 7H, 9H, TH, TS, QS, AS))
    """

    def __init__(self, source: "Game | str | Endgame") -> None:
        if isinstance(source, Endgame):
            vars(self).update(vars(source))
            return
        name = None
        if isinstance(source, str):
            name = find_version(source, SHIPPED)
            source = _shipped_game(name)
        _check_position(source)
        self._rules: Rules = source.rules
        self._plays: tuple[Play, ...] = source.view().plays
        self._deal: str = format_deal(map(cards_in, tables_of(source)[0][0]["dealt"]))
        self._name: str = name or f"endgame-{_digest(self._rules, self._plays)}"

    @property
    def name(self) -> str:
        """A shipped endgame's name with its version, or else one made from the rules and plays."""
        return self._name

    @property
    def rules(self) -> Rules:
        """The `Rules` that it is played under."""
        return self._rules

    @property
    def plays(self) -> tuple[Play, ...]:
        """The public history, as `(seat, card)` pairs in order."""
        return self._plays

    @property
    def cards(self) -> tuple[Card, ...]:
        """The cards that are left to play."""
        return cards_in(DECK & ~self.packed["gone"][0])

    @property
    def tricks(self) -> int:
        """How many tricks are left to play."""
        return HAND_SIZE - len(self._plays) // SEATS

    @property
    def deals(self) -> int:
        """In how many ways the cards that are left can lie."""
        return int(self.packed["deal_count"][0])

    @property
    def packed(self) -> Rows:
        """One `Start`, for this package's kernels."""
        return _packed(self._rules, self._deal, self._plays)

    def games(self) -> Games:
        """List all its deals.

        Returns:
            `Games` with each deal once.
        """
        return self._dealt(self.deals, seed=0, in_order=True)

    def sample(self, n: int, seed: int | None = None) -> Games:
        """Draw some deals, each as an environment draws one.

        Args:
            n: How many to draw.
            seed: Decides the draws. With None they are random.

        Returns:
            `Games` with `n` rows.
        """
        return self._dealt(whole_number("n", n, 1), seed, in_order=False)

    def _dealt(self, n: int, seed: int | None, in_order: bool) -> Games:
        check_memory(n, TABLE.itemsize, "games")
        tables = blank_tables(n, self._rules, "hand")
        seed_episodes(tables, seed)
        start_endgames(tables, self.packed, in_order)
        return Games(tables, self._rules)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Endgame) and (self.rules, self.plays) == (other.rules, other.plays)

    def __hash__(self) -> int:
        return hash((self._rules, self._plays))

    def __repr__(self) -> str:
        return f"<Endgame {self._name}: {self.deals:,} deals>"


EndgameSpec: TypeAlias = Endgame | Game | str


def rules_for(start: Endgame | None, rules: RulesSpec | None, episode: str) -> Rules:
    """The rules of episodes that begin at `start`. None means its own, or else the standard."""
    if start is None:
        return make_rules("standard" if rules is None else rules)
    if episode == "match":
        raise BadValue("An endgame is the end of one hand, so start cannot be used with a match.")
    if rules is not None and (given := make_rules(rules)) != start.rules:
        raise BadValue(
            f"The rules of {start.name} are {describe_rules(start.rules)!r}, not "
            f"{describe_rules(given)!r}. Leave rules out, or make an Endgame from such a game."
        )
    return start.rules


def _shipped_game(name: str) -> Game:
    if name not in SHIPPED:
        raise BadValue(unknown("endgame", name, SHIPPED))
    deal, cards = SHIPPED[name]
    return _replayed(Rules(), deal, cards.split())


def _replayed(rules: Rules, deal: str, cards: list[Any]) -> Game:
    game = Game(rules, deal=deal, direction="hold")
    for card in cards:
        game.play(card)
    return game


def _check_position(game: object) -> None:
    if not isinstance(game, Game):
        raise BadType(f"An endgame is made from a Game or a name, not from {game!r:.60}.")
    view = game.view()
    tricks = HAND_SIZE - len(view.plays) // SEATS
    if game.over:
        raise BadValue("The game is over, so it has no endgame left to play.")
    if view.direction != "hold":
        raise BadValue(
            f"An endgame needs a hand with no pass, and this one passes {view.direction}. A pass "
            "is private, so it cannot be part of a public history. Deal with direction='hold'."
        )
    if view.trick:
        raise BadValue(
            "An endgame begins between two tricks, and this game is in the middle of one."
        )
    if tricks > MOST_TRICKS:
        raise BadValue(
            f"An endgame has at most three tricks to play, and this game has {tricks}: more are "
            "too large to solve."
        )


def _digest(rules: Rules, plays: tuple[Play, ...]) -> str:
    text = f"{describe_rules(rules)} {plays}"
    return hashlib.blake2b(text.encode(), digest_size=4).hexdigest()


@functools.lru_cache(maxsize=8)
def _packed(rules: Rules, deal: str, plays: tuple[Play, ...]) -> Rows:
    """The hand is replayed by itself, so that nothing is left of a match that it came from."""
    tables, _ = tables_of(_replayed(rules, deal, [card for _, card in plays]))
    starts = np.zeros(1, START)
    for name in Public.__annotations__:
        starts[name] = tables[name]
    deals = _legal_deals(cards_in(DECK & ~tables["gone"][0]), tables["lacks"][0])
    starts["deal_count"] = len(deals)
    starts["deals"][0, : len(deals)] = deals
    return starts


def _legal_deals(cards: tuple[Card, ...], lacks: NDArray[np.int64]) -> NDArray[np.int64]:
    """Every way to share out the cards equally that gives no seat a card that it `lacks`."""
    deals = np.zeros(1, np.int64)
    room = np.full((1, SEATS), len(cards) // SEATS, np.int8)
    for place, card in enumerate(cards):
        rows, seats = np.nonzero((room > 0) & (lacks >> int(card) & 1 == 0))
        deals = deals[rows] | seats << SEAT_BITS * place
        room = room[rows] - np.eye(SEATS, dtype=np.int8)[seats]
    return deals
