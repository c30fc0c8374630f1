"""One scale for the policies of a round robin, and how badly it fits."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearts_env.arena.display import ratings_table
from hearts_env.arena.statistics import Interval, t_quantile
from hearts_env.arena.tabular import Block, Row, Tabular, flat_row
from hearts_env.common.errors import one_of
from hearts_env.common.names import ByName, find_version
from hearts_env.common.printing import escaped


@dataclasses.dataclass(frozen=True)
class Rating:
    """A policy's place on the scale of one round robin.

    Attributes:
        rating: In points a hand. One rating minus another predicts the first policy's edge over the
            second.
        ci95: Its 95% interval.
    """

    rating: float
    ci95: Interval


class Ratings(Tabular, ByName[Rating]):
    """A dict from each policy's full name to its `Rating`. A bare name finds the newest version."""

    def rows(self) -> list[Row]:
        """Give the ratings as `pandas.DataFrame` takes them.

        Returns:
            A dict for each policy, with `policy`, `rating`, `ci95_low` and `ci95_high`.
        """
        return [flat_row({"policy": name, **vars(each)}) for name, each in self.items()]

    def blocks(self) -> list[Block]:
        return [ratings_table(self)]

    def __repr__(self) -> str:
        listed = ", ".join(f"{name} {each.rating:+z.2f}" for name, each in self.items())
        return escaped(f"<Ratings: {listed}>")


@dataclasses.dataclass(frozen=True)
class Misfit:
    """How far a round robin's edges are from what its ratings predict, in points a hand.

    Attributes:
        rms: The root mean square of the gaps.
        by_chance: The `rms` that the luck of the deals alone would give. If `rms` is far above it,
            more deals will not help.
        worst: The names in the pairing that fits worst for its number of deals.
        gap: How much better the first of those did against the second than the ratings predict.
        circles: Each three policies that beat one another in a circle, with all three intervals
            clear of 0.
    """

    rms: float
    by_chance: float
    worst: tuple[str, str]
    gap: float
    circles: tuple[tuple[str, str, str], ...]


class Pairing(NamedTuple):
    edge: float
    clear_win: bool
    deviations: NDArray[np.float64]  # how far each deal lies from the edge


class RatingFit:
    """A least-squares fit, in which a pairing weighs as much as it has deals.

    A rating is a weighted sum of edges, so a deal's part in it is the same sum of that deal's parts
    in the edges. Their spread over deals gives an interval that respects the shared deals.
    """

    def __init__(self, names: Sequence[str], pairings: Mapping[tuple[int, int], Pairing]) -> None:
        self._names = number_repeats(names)
        self._pairings = pairings
        self._deals = np.array([len(each.deviations) for each in pairings.values()])
        rows, columns = np.array(list(pairings)).T
        self._predict = np.eye(len(names))[rows] - np.eye(len(names))[columns]
        weights = np.sqrt(self._deals)
        # Of all the equally good fits, the pseudo-inverse gives the one whose mean is 0.
        self._solve = np.linalg.pinv(self._predict * weights[:, None], 1e-9) * weights
        self._edges = np.array([each.edge for each in pairings.values()])
        self._deviations = np.zeros((len(pairings), self._deals.max()))
        for row, each, deals in zip(self._deviations, pairings.values(), self._deals, strict=True):
            row[:deals] = each.deviations / math.sqrt(max(deals * (deals - 1), 1))

    def ratings(self, zero: str | None) -> Ratings:
        solve = self._solve
        if zero is not None:
            solve = solve - solve[place_of("policy", zero, self._names)]
        ratings = (solve @ self._edges).tolist()
        return Ratings(
            (name, Rating(rating, (rating - margin, rating + margin)))
            for name, rating, margin in zip(self._names, ratings, self._margins(solve), strict=True)
        )

    def misfit(self) -> Misfit:
        ratings = self._solve @ self._edges
        gaps = self._edges - self._predict @ ratings
        of_ratings = self._solve @ self._deviations
        chance = [
            np.square(deviations - of_ratings[row] + of_ratings[column]).sum()
            for deviations, (row, column) in zip(self._deviations, self._pairings, strict=True)
        ]
        worst = int(np.argmax(np.square(gaps) * self._deals))
        row, column = list(self._pairings)[worst][:: 1 if gaps[worst] >= 0 else -1]
        names = self._names
        return Misfit(
            rms=math.sqrt(np.average(np.square(gaps), weights=self._deals)),
            by_chance=math.sqrt(np.average(chance, weights=self._deals)),
            worst=(names[row], names[column]),
            gap=abs(float(gaps[worst])),
            circles=tuple((names[a], names[b], names[c]) for a, b, c in self._circles()),
        )

    def _circles(self) -> Iterator[tuple[int, int, int]]:
        beats = np.zeros((len(self._names),) * 2, np.bool_)
        for cell, pairing in self._pairings.items():
            beats[cell] = pairing.clear_win
        for a, b in np.argwhere(np.triu(beats)).tolist():
            yield from ((a, b, c) for c in np.flatnonzero(beats[b] & beats[:, a]).tolist() if c > a)

    def _margins(self, solve: NDArray[np.float64]) -> list[float]:
        """Student's factor for each pairing's own deals counts by its share of the variance."""
        if self._deals.min() < 2:
            return [math.inf] * len(solve)
        factors = [t_quantile(deals - 1) for deals in self._deals]
        all_shares = np.square(solve) * np.einsum("ij,ij->i", self._deviations, self._deviations)
        errors = np.linalg.norm(solve @ self._deviations, axis=1)
        return [
            float(np.average(factors, weights=shares) * error) if shares.any() else 0.0
            for shares, error in zip(all_shares, errors, strict=True)
        ]


def place_of(kind: str, name: str, names: Sequence[str]) -> int:
    """Where a policy stands among `names`. A bare name finds its newest version."""
    return names.index(one_of(kind, find_version(str(name), names), names))


def number_repeats(names: Sequence[str]) -> list[str]:
    """The names, with a number after each repeat, as in "mine (2)"."""
    distinct: list[str] = []
    for name in names:
        numbered = (f"{name} ({number})" for number in itertools.count(2))
        free = (each for each in numbered if each not in names and each not in distinct)
        distinct.append(next(free) if name in distinct else name)
    return distinct
