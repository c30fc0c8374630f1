"""The hands of a replay, and their list in any order."""

import array
import tempfile
from collections.abc import Iterable, Mapping
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.arena.review.results import Decision, Review
from hearts_env.common.errors import BadValue, one_of, whole_number
from hearts_env.common.names import find_version
from hearts_env.engine.cards import SEATS
from hearts_env.engine.state import NOBODY, TABLE
from hearts_env.game.game import Hand, finished_hand
from hearts_env.game.rules import Rules
from hearts_env.records.scanning import ValidHand
from hearts_env.records.written import as_written


class HandStore:
    """Checked hands by index. They wait on disk, since a file may hold millions."""

    def __init__(self, hands: Iterable[ValidHand], file: IO[bytes] | None = None) -> None:
        self._tables = file or tempfile.TemporaryFile()  # noqa: SIM115
        self._rules: list[Rules] = []
        self._outcomes = array.array("b")  # for each hand, four scores and the shooter
        self._shared: dict[Any, Any] = {}  # one copy of equal rules, or of equal names
        self.players: list[tuple[str, ...]] = []
        # By hand and seat, for those that a review went through. The worst of all comes first.
        self._costs: dict[tuple[int, int], float] = {}
        self.worst: dict[tuple[int, int], Decision] = {}
        for hand in hands:
            self.add(hand.table, hand.written.rules, hand.written.players)

    def add(self, table: np.void, rules: Rules, players: tuple[str, ...]) -> None:
        self._tables.seek(len(self) * TABLE.itemsize)
        self._tables.write(table.tobytes())
        self._outcomes.extend([*table["result"].tolist(), int(table["shooter"])])
        self._rules.append(self._shared.setdefault(rules, rules))
        self.players.append(self._shared.setdefault(players, players))

    def take_review(self, review: Review) -> None:
        """Raises unless the review's cards are the ones that were played here."""
        moves: dict[int, bytes] = {}
        decisions = [each for part in review.parts for each in part.decisions]
        for each in sorted(decisions, key=lambda each: -each.cost):
            if each.hand not in moves:
                there = each.hand < len(self)
                moves[each.hand] = bytes(as_written(self[each.hand]).cards) if there else b""
            if each.played not in moves[each.hand][each.move : each.move + 1]:
                raise BadValue(
                    f"The review is of other hands: it does not fit hand {each.hand + 1:,} here."
                )
            place = each.hand, each.seat
            self._costs[place] = self._costs.get(place, 0) + each.cost
            self.worst.setdefault(place, each)

    def player(self, query: Mapping[str, str]) -> str | None:
        """The full name of the query's `player`. None means anyone."""
        name = query.get("player")
        return None if name is None else find_version(name, set().union(*self.players))

    def reviewed(self, index: int, player: str | None) -> tuple[float, Decision] | None:
        """What a player's decisions cost in one hand, and the worst, if they were reviewed."""
        places = [
            (index, seat)
            for seat, name in enumerate(self.players[index])
            if player in (None, name) and (index, seat) in self.worst
        ]
        if not places:
            return None
        worst = max((self.worst[place] for place in places), key=lambda each: each.cost)
        return sum(self._costs[place] for place in places), worst

    def find(self, query: Mapping[str, str]) -> NDArray[np.intp]:
        """The indices of the hands that fit `player`, `moon`, `points` and `cost`, as in `sort`.

        Where the player has several seats, the one with the most points counts.
        """
        outcomes = np.array(self._outcomes, np.int16).reshape(-1, SEATS + 1)
        scores, shooter = outcomes[:, :SEATS], outcomes[:, SEATS]
        seats = np.ones(scores.shape, bool)
        if (player := self.player(query)) is not None:
            seats.flat[:] = [name == player for names in self.players for name in names]
        points = np.where(seats, scores, -np.inf).max(axis=1)
        moon = shooter != NOBODY
        own_moon = moon & seats[np.arange(len(self)), shooter]
        conceded = moon if player is None else moon & ~own_moon
        cost, worst = np.full((2, len(self)), -np.inf)
        for index in {index for index, _ in self.worst}:
            if found := self.reviewed(index, player):
                cost[index], worst[index] = found[0], found[1].cost

        moons = {"any": moon | ~moon, "shot": own_moon, "conceded": conceded, "none": ~moon}
        kept = seats.any(axis=1) & moons[one_of("moon", query.get("moon", "any"), moons)]
        kept &= (points >= _least(query, "points")) & (cost >= _least(query, "cost"))
        orders = {
            "file": np.arange(len(self)),
            "most": -points,
            "fewest": points,
            "moons": -(moon.astype(int) + own_moon),
            "cost": -cost,
            "worst": -worst,
        }
        order = np.argsort(orders[one_of("sort", query.get("sort", "file"), orders)], kind="stable")
        return order[kept[order]]

    def __len__(self) -> int:
        return len(self.players)

    def __getitem__(self, index: int) -> Hand:
        rules = self._rules[whole_number("hand", index, 0, len(self) - 1)]
        self._tables.seek(index * TABLE.itemsize)
        return finished_hand(np.frombuffer(self._tables.read(TABLE.itemsize), TABLE)[0], rules)

    def close(self) -> None:
        self._tables.close()


def _least(query: Mapping[str, str], name: str) -> float:
    try:
        return float(query.get(name, "-inf"))
    except ValueError:
        raise BadValue(f"{name} must be a number, not {query[name]!r:.20}.") from None
