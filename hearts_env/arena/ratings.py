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
        self._solve = np.linalg.pinv(self._predict * weights[:, None], 1e-9) * weights
        self._edges = np.array([each.edge for each in pairings.values()])
        self._luck = np.zeros((len(pairings), self._deals.max()))
        for row, each, deals in zip(self._luck, pairings.values(), self._deals, strict=True):
            row[:deals] = each.luck / math.sqrt(max(deals * (deals - 1), 1))

    def ratings(self, zero: str | None) -> dict[str, Rating]:
        solve = self._solve
        if zero is not None:
            solve = solve - solve[self._names.index(one_of("policy", zero, self._names))]
        ratings, margins = solve @ self._edges, [self._margin(weights) for weights in solve]
        return {
            name: Rating(rating, (rating - margin, rating + margin))
            for name, rating, margin in zip(self._names, ratings.tolist(), margins, strict=True)
        }

    def misfit(self) -> Misfit:
        unexplained = np.eye(len(self._edges)) - self._predict @ self._solve
        gaps, chance = unexplained @ self._edges, np.square(unexplained @ self._luck).sum(axis=1)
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

    def _margin(self, weights: NDArray[np.float64]) -> float:
        """Student's factor for each pairing's own deals counts by its share of the variance."""
        if self._deals.min() < 2:
            return math.inf
        shares = np.square(weights * np.linalg.norm(self._luck, axis=1))
        if not shares.any():
            return 0.0
        factor = np.average([t_quantile(deals - 1) for deals in self._deals], weights=shares)
        return float(factor * np.linalg.norm(weights @ self._luck))


def _distinct(names: Sequence[str]) -> list[str]:
    """Two policies may have one name, as all lambdas do. The later ones are numbered."""
    distinct: list[str] = []
    for name in names:
        numbered = (f"{name} ({number})" for number in itertools.count(2))
        free = (each for each in numbered if each not in names and each not in distinct)
        distinct.append(next(free) if name in distinct else name)
    return distinct
