"""One scale for the policies of a round robin, and how badly it fits."""

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearts_env.arena.statistics import Interval, t_quantile
from hearts_env.errors import one_of


@dataclasses.dataclass(frozen=True)
class Rating:
    """In points a hand. One rating minus another predicts the first's edge over the second."""

    rating: float
    ci95: Interval


@dataclasses.dataclass(frozen=True)
class Misfit:
    """How far the edges are from what the ratings predict, in points a hand."""

    rms: float
    by_chance: float  # the `rms` that the luck of the deals would give, if the scale were true
    worst: tuple[str, str]  # the first did better against the second than the ratings predict
    gap: float  # by this much
    circles: tuple[tuple[str, str, str], ...]  # each clearly beats the next, and the last the first


class Pairing(NamedTuple):
    edge: float
    clear_win: bool
    luck: NDArray[np.float64]  # how far each deal lies from the edge


class Scale:
    """A least-squares fit, in which a pairing weighs as much as it has deals.

    A rating is a weighted sum of edges, so a deal's part in it is the same sum of that deal's parts
    in the edges. Their spread over deals gives an interval that respects the shared deals.
    """

    def __init__(self, names: Sequence[str], pairings: Mapping[tuple[int, int], Pairing]) -> None:
        self._names, self._pairings = _distinct(names), pairings
        self._deals = np.array([len(each.luck) for each in pairings.values()])
        rows, columns = np.array(list(pairings)).T
        self._predict = np.eye(len(names))[rows] - np.eye(len(names))[columns]
        weights = np.sqrt(self._deals)
        # Of all the equally good fits, the pseudo-inverse gives the one whose mean is 0.
        solve = np.linalg.pinv(self._predict * weights[:, None], 1e-9) * weights
        self._edges = np.array([each.edge for each in pairings.values()])
        self._luck = np.zeros((len(pairings), self._deals.max()))
        for row, each, deals in zip(self._luck, pairings.values(), self._deals, strict=True):
            row[:deals] = each.luck / math.sqrt(max(deals * (deals - 1), 1))
        self._ratings, self._ratings_luck = solve @ self._edges, solve @ self._luck

    def ratings(self, zero: str | None) -> dict[str, Rating]:
        ratings, luck, fewest = self._ratings, self._ratings_luck, self._deals.min()
        if zero is not None:
            place = self._names.index(one_of("policy", zero, self._names))
            ratings, luck = ratings - ratings[place], luck - luck[place]
        margins = np.full(len(ratings), math.inf)
        if fewest > 1:
            margins = t_quantile(fewest - 1) * np.linalg.norm(luck, axis=1)
        return {
            name: Rating(rating, (rating - margin, rating + margin))
            for name, rating, margin in zip(
                self._names, ratings.tolist(), margins.tolist(), strict=True
            )
        }

    def misfit(self) -> Misfit:
        gaps = self._edges - self._predict @ self._ratings
        chance = np.square(self._luck - self._predict @ self._ratings_luck).sum(axis=1)
        worst = int(np.argmax(np.square(gaps) * self._deals))
        row, column = list(self._pairings)[worst][:: 1 if gaps[worst] >= 0 else -1]
        names, wins = self._names, {cell for cell, p in self._pairings.items() if p.clear_win}
        return Misfit(
            rms=math.sqrt(np.average(np.square(gaps), weights=self._deals)),
            by_chance=math.sqrt(np.average(chance, weights=self._deals)),
            worst=(names[row], names[column]),
            gap=abs(float(gaps[worst])),
            circles=tuple(
                (names[a], names[b], names[c])
                for a, b, c in itertools.permutations(range(len(names)), 3)
                if a < min(b, c) and {(a, b), (b, c), (c, a)} <= wins
            ),
        )


def _distinct(names: Sequence[str]) -> list[str]:
    """Two policies may have one name, as all lambdas do. The later ones are numbered."""
    distinct: list[str] = []
    for name in names:
        numbered = (f"{name} ({number})" for number in itertools.count(2))
        free = (each for each in numbered if each not in names and each not in distinct)
        distinct.append(next(free) if name in distinct else name)
    return distinct
