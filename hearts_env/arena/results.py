"""What the arena's measures return."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray

from hearts_env.arena import duplicate as column
from hearts_env.arena.duplicate import Duplicate
from hearts_env.arena.ratings import Misfit, Pairing, Rating, RatingFit
from hearts_env.arena.statistics import Interval, Tally, wilson
from hearts_env.game.rules import Rules, describe_rules
from hearts_env.policies import Policy
from hearts_env.policies.trained import rule_warnings

EDGE = column.MARGIN, column.MARGIN_UNIT


@dataclasses.dataclass(frozen=True, kw_only=True)
class Result:
    """How a policy did. Points are per seat and hand; moons and queens are shares of hands."""

    policy: str
    against: tuple[str, ...]  # clockwise from the policy
    edge: float
    ci95: Interval
    points: float
    opponent_points: float
    moons_shot: float
    moons_conceded: float
    queens_taken: float
    win_rate: float | None  # None unless the episodes are matches
    win_rate_ci95: Interval | None
    deals: int
    hands: int
    seats: int
    seed: int
    episode: str
    rules: Rules = dataclasses.field(repr=False)
    start: str | None = None  # the name of the endgame that every deal was of
    warnings: tuple[str, ...] = ()  # about players that were trained under other rules
    text_decisions: int = 0  # asked of text policies, on either side
    illegal_answers: int = 0  # those of them that fell to a random card

    # Each deal's edge, and the hands that it took. They are not fields, so that results can be
    # compared, and `dataclasses.asdict` of one is fit for JSON.
    per_deal = cast(NDArray[np.float64], None)
    hands_per_deal = cast(NDArray[np.int32], None)

    def describe_opponents(self) -> str:
        return self.against[0] if len(set(self.against)) == 1 else ", ".join(self.against)

    def describe_method(self) -> str:
        kind = "matches" if self.episode == "match" else "deals"
        rules = "" if self.rules == Rules() else f", rules {describe_rules(self.rules)}"
        if self.start:
            kind += f" of {self.start}"
        return f"{self.deals:,} duplicate {kind}, seats={self.seats}, seed {self.seed}{rules}"

    def __str__(self) -> str:
        low, high = self.ci95
        summary = (
            f"{self.policy} against {self.describe_opponents()}: edge {self.edge:+.2f} "
            f"(95% interval {low:+.2f} to {high:+.2f}) over {self.describe_method()}"
        )
        return "\n".join([summary, *warning_lines([self])])


@dataclasses.dataclass(frozen=True)
class Comparison:
    """Two policies on the same deals. `difference` is the first's edge minus the second's."""

    difference: float
    ci95: Interval
    first: Result
    second: Result


@dataclasses.dataclass(frozen=True)
class RoundRobin:
    """`results[i][j]` is policy `i` against policy `j`, and None where they did not meet."""

    names: tuple[str, ...]
    results: tuple[tuple[Result | None, ...], ...]

    def ratings(self, zero: str | None = None) -> dict[str, Rating]:
        """By name, in points a hand. Their mean is 0, or else the policy named `zero` is."""
        return self._fit().ratings(zero)

    def misfit(self) -> Misfit:
        """How badly the ratings predict the edges."""
        return self._fit().misfit()

    def _fit(self) -> RatingFit:
        pairings = {}
        for row, results in enumerate(self.results):
            for place, result in enumerate(results):
                if result:
                    weights = result.hands_per_deal / result.hands_per_deal.mean()
                    deviations = weights * (result.per_deal - result.edge)
                    pairings[row, place] = Pairing(result.edge, result.ci95[0] > 0, deviations)
        return RatingFit(self.names, pairings)


def warning_lines(results: Iterable[Result]) -> list[str]:
    """Each of their warnings once, and how text policies answered."""
    results = list(results)
    lines = [f"Warning: {text}" for result in results for text in result.warnings]
    for result in results:
        if result.text_decisions:
            pairing = f"{result.policy} against {result.describe_opponents()}: "
            answers = describe_answers(result.illegal_answers, result.text_decisions)
            lines.append(pairing * (len(results) > 1) + answers)
    return [*dict.fromkeys(lines)]


def describe_answers(illegal: int, decisions: int) -> str:
    return (
        f"After illegal answers, a random card was played in {illegal:,} of {decisions:,} "
        "decisions that were asked in text."
    )


class DealTally(Tally):
    """A tally of the arena's columns, which also keeps each deal's edge and its number of hands."""

    def __init__(self) -> None:
        super().__init__(len(column.COLUMNS))
        self.edges: list[NDArray[np.float64]] = []
        self.hands: list[NDArray[np.int32]] = []

    def add(self, rows: NDArray[np.int64]) -> None:
        super().add(rows)
        self.edges.append(rows[:, column.MARGIN] / rows[:, column.MARGIN_UNIT])
        self.hands.append(rows[:, column.HANDS].astype(np.int32))


def summarise(
    tally: DealTally,
    series: Duplicate,
    policy: str,
    against: Sequence[str],
    players: Iterable[Policy],
) -> Result:
    edge, ci95 = tally.estimate(EDGE)
    points = tally.ratio((column.OWN_POINTS, column.HANDS)) / series.seats
    win_rate = win_rate_ci95 = None
    if series.episode == "match":
        win_rate, (_, high) = tally.estimate((column.WINS, column.WIN_UNIT))
        win_rate_ci95 = wilson(win_rate, high - win_rate, tally.deals)
    result = Result(
        policy=policy,
        against=tuple(against),
        edge=edge,
        ci95=ci95,
        points=points,
        opponent_points=points + edge,
        moons_shot=tally.ratio((column.MOONS_SHOT, column.HANDS)),
        moons_conceded=tally.ratio((column.MOONS_CONCEDED, column.HANDS)),
        queens_taken=tally.ratio((column.QUEENS, column.HANDS)),
        win_rate=win_rate,
        win_rate_ci95=win_rate_ci95,
        deals=series.deals,
        hands=tally.sums[column.HANDS],
        seats=series.seats,
        seed=series.seed,
        episode=series.episode,
        rules=series.rules,
        start=series.start.name if series.start else None,
        warnings=rule_warnings(players, series.rules),
        text_decisions=tally.sums[column.TEXT_DECISIONS],
        illegal_answers=tally.sums[column.ILLEGAL_ANSWERS],
    )
    object.__setattr__(result, "per_deal", np.concatenate(tally.edges))
    object.__setattr__(result, "hands_per_deal", np.concatenate(tally.hands))
    return result
