"""How the seeds of a method did against one opponent."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from hearts_env.arena import duplicate as column
from hearts_env.arena.report.protocol import FEWEST
from hearts_env.arena.results import EDGE
from hearts_env.arena.statistics import Interval, Ratio, over_seeds, wilson

Counts = NDArray[np.int64]  # (seeds, deals, the arena's columns)


@dataclasses.dataclass(frozen=True)
class Edge:
    edge: float
    ci95: Interval


@dataclasses.dataclass(frozen=True, kw_only=True)
class Standing:
    """How a method did against one opponent. Each figure is a mean over its seeds.

    Attributes:
        opponent: The opponent's name, with its version.
        edge: The edge in single hands.
        ci95: Its 95% interval, which covers the deals and, if there are several, the seeds.
        per_seed: Each seed's own edge.
        passing: The `edge` and `ci95` in hands with a pass, or None if fewer than two deals had
            one.
        hold: The same in hands without a pass.
        win_rate: The share of matches won, where an equal player wins 25%. It is None if no match
            was played.
        win_rate_ci95: Its 95% interval.
        moons_shot: The share of single hands in which the method shot the moon.
        moons_conceded: The share in which an opponent did.
        queens_taken: The share in which the method took Q♠.
        deals: How many single deals were played.
        matches: How many matches were played.
    """

    opponent: str
    edge: float
    ci95: Interval
    per_seed: tuple[float, ...]
    passing: Edge | None
    hold: Edge | None
    win_rate: float | None
    win_rate_ci95: Interval | None
    moons_shot: float
    moons_conceded: float
    queens_taken: float
    deals: int
    matches: int


def standing(opponent: str, hands: Counts, matches: Counts | None) -> Standing:
    whole = _edge(hands)
    held = hands[0, :, column.HELD] > 0
    passing, hold = (_edge(hands[:, k]) if k.sum() >= FEWEST else None for k in (~held, held))
    win_rate = win_rate_ci95 = None
    if matches is not None:
        win_rate, margin = over_seeds(_each(matches, (column.WINS, column.WIN_UNIT)))
        win_rate_ci95 = wilson(win_rate, margin, matches.shape[1])
    return Standing(
        opponent=opponent,
        edge=whole.edge,
        ci95=whole.ci95,
        per_seed=tuple(edges_of(hands).mean(axis=1).tolist()),
        passing=passing,
        hold=hold,
        win_rate=win_rate,
        win_rate_ci95=win_rate_ci95,
        moons_shot=float(_each(hands, (column.MOONS_SHOT, column.HANDS)).mean()),
        moons_conceded=float(_each(hands, (column.MOONS_CONCEDED, column.HANDS)).mean()),
        queens_taken=float(_each(hands, (column.QUEENS, column.HANDS)).mean()),
        deals=hands.shape[1],
        matches=0 if matches is None else matches.shape[1],
    )


def edges_of(hands: Counts) -> NDArray[np.float64]:
    return _each(hands, EDGE)


def _each(counts: Counts, ratio: Ratio) -> NDArray[np.float64]:
    """For each seed and deal. Every deal has the same denominator, so the mean is the ratio."""
    return counts[..., ratio[0]] / counts[..., ratio[1]]


def _edge(hands: Counts) -> Edge:
    edge, margin = over_seeds(edges_of(hands))
    return Edge(edge, (edge - margin, edge + margin))
