"""What the arena's measures return."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray

from hearts_env.arena import display
from hearts_env.arena import duplicate as column
from hearts_env.arena.duplicate import Duplicate
from hearts_env.arena.ratings import Misfit, Pairing, RatingFit, Ratings
from hearts_env.arena.statistics import Interval, Tally, wilson
from hearts_env.arena.tabular import Block, Row, Tabular, flat_row
from hearts_env.common.printing import escaped
from hearts_env.game.rules import Rules, describe_rules
from hearts_env.policies import Policy
from hearts_env.policies.trained import rule_warnings

EDGE = column.MARGIN, column.MARGIN_UNIT


@dataclasses.dataclass(frozen=True, kw_only=True)
class Result(Tabular):
    """How a policy did in `evaluate`. `hearts eval --json` prints all but the two arrays.

    The interval is Student's over deals, since the plays of one deal are not independent, by the
    delta method where the figure is a ratio. It covers the luck of the deals and of the policies'
    own draws. The tests check by simulation that it covers 95% from 30 deals up. With a handful of
    deals it is rough, and with one it is infinite, which is `null` in JSON.

    Attributes:
        policy: The policy's name, with its version if it is shipped. Where different policies share
            a name, the later ones are numbered, as in `Agent (2)`.
        against: The opponents' names, clockwise from the policy.
        edge: The opponents' mean points a hand minus the policy's. Higher is better.
        ci95: The edge's 95% interval, as `(low, high)`.
        points: The policy's mean points for one seat in one hand.
        opponent_points: The same for the opponents.
        moons_shot: The share of hands in which one of the policy's seats shot the moon.
        moons_conceded: The share in which an opponent did.
        queens_taken: The share in which one of the policy's seats took Q♠.
        win_rate: The share of matches that any of the policy's seats won, with ties split. It is
            None for single hands.
        win_rate_ci95: Its Wilson interval, for as many independent trials as its variance over
            deals implies.
        deals: How many deals or matches were played.
        hands: How many hands that took, over all the seatings.
        seats: How many seats the policy had.
        seed: The seed of the deals.
        episode: `"hand"` or `"match"`.
        rules: The `Rules` that were played.
        start: The name of the endgame that every deal was of, or None.
        warnings: A sentence for each network that was trained under other rules, on either side,
            also within a pool or a search.
        text_decisions: How many decisions were asked of a `TextPolicy`, on either side.
        illegal_answers: How many of those fell to a random card.
        per_deal: Each deal's edge over all its seatings, of shape `(deals,)`. `edge` is their mean,
            weighted by `hands_per_deal`.
        hands_per_deal: Each deal's number of hands, of shape `(deals,)`.

    Examples:
        >>> from hearts_env import evaluate
        >>> result = evaluate("beginner", against="beginner", deals=10)
        >>> result
        <Result: beginner-v0 against beginner-v0, edge +0.00 (+0.00 to +0.00)>
        >>> import pandas
        >>> pandas.DataFrame(result.rows())[["policy", "edge", "hands"]]
                policy  edge  hands
        0  beginner-v0   0.0     40
    """

    policy: str
    against: tuple[str, ...]
    edge: float
    ci95: Interval
    points: float
    opponent_points: float
    moons_shot: float
    moons_conceded: float
    queens_taken: float
    win_rate: float | None
    win_rate_ci95: Interval | None
    deals: int
    hands: int
    seats: int
    seed: int
    episode: str
    rules: Rules
    start: str | None = None
    warnings: tuple[str, ...] = ()
    text_decisions: int = 0
    illegal_answers: int = 0

    # Each deal's edge, and the hands that it took. They are not fields, so that results can be
    # compared, and `dataclasses.asdict` of one is fit for JSON.
    per_deal = cast(NDArray[np.float64], None)
    hands_per_deal = cast(NDArray[np.int32], None)

    def rows(self) -> list[Row]:
        """Give the result as `pandas.DataFrame` takes it.

        Returns:
            One dict of the fields, in which an interval is two columns, such as `ci95_low` and
            `ci95_high`. The opponents, the rules and the warnings are text.
        """
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        as_text = {
            "against": self.describe_opponents(),
            "rules": str(describe_rules(self.rules)),
            "warnings": " ".join(self.warnings),
        }
        return [flat_row(fields | as_text)]

    def blocks(self) -> list[Block]:
        return [display.results_table(self)]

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
        return "\n".join(map(escaped, [summary, *display.warning_lines([self])]))

    def __repr__(self) -> str:
        edge = display.with_interval(self.edge, self.ci95)
        return escaped(f"<Result: {self.policy} against {self.describe_opponents()}, edge {edge}>")


@dataclasses.dataclass(frozen=True)
class Comparison(Tabular):
    """How two policies did on the same deals, in `compare`.

    Attributes:
        difference: The first's edge minus the second's.
        ci95: The 95% interval of that paired difference.
        first: The first policy's `Result`.
        second: The second policy's `Result`.
    """

    difference: float
    ci95: Interval
    first: Result
    second: Result

    def rows(self) -> list[Row]:
        """Give the comparison as `pandas.DataFrame` takes it.

        Returns:
            The row of each `Result`, with its `difference` from the other and that interval.
        """
        low, high = self.ci95
        sides = (
            (self.first, self.difference, (low, high)),
            (self.second, -self.difference, (-high, -low)),
        )
        return [
            result.rows()[0] | flat_row({"difference": difference, "difference_ci95": interval})
            for result, difference, interval in sides
        ]

    def blocks(self) -> list[Block]:
        return [display.comparison_table(self)]

    def __repr__(self) -> str:
        difference = display.with_interval(self.difference, self.ci95)
        return escaped(
            f"<Comparison: {self.first.policy} minus {self.second.policy}, {difference}>"
        )


@dataclasses.dataclass(frozen=True)
class RoundRobin(Tabular):
    """How each policy did against each of the others, in `round_robin`.

    Attributes:
        names: The policies' names.
        results: `results[i][j]` is the `Result` of `names[i]` against `names[j]`, or None where
            they did not meet. With `seats=2` it comes from the same games as `results[j][i]`.
    """

    names: tuple[str, ...]
    results: tuple[tuple[Result | None, ...], ...]

    def ratings(self, zero: str | None = None) -> Ratings:
        """Put the policies on one scale, in points a hand.

        The ratings are the least-squares fit to the edges, in which a pairing weighs as much as it
        has deals. The pairings share their deals and so their luck, and an interval therefore comes
        from each deal's part in all of them together. It is an interval for the distance from the
        zero, so to ask whether one policy is above another, make the other the zero.

        Args:
            zero: The name of the policy to rate 0. By default the mean rating is 0.

        Returns:
            The `Ratings`.

        Raises:
            ValueError: No policy has that name.
        """
        return self._fit().ratings(zero)

    def misfit(self) -> Misfit:
        """Measure how badly the ratings predict the edges.

        A league need not fit one scale, and can even go in circles. So a rating holds for its own
        league only, and this says how well it holds there.

        Returns:
            A `Misfit`.
        """
        return self._fit().misfit()

    def rows(self) -> list[Row]:
        """Give the results as `pandas.DataFrame` takes them.

        Returns:
            The row of each `Result`, for the pairings that were played.
        """
        return [result.rows()[0] for results in self.results for result in results if result]

    def blocks(self) -> list[Block]:
        return display.round_robin_blocks(self)

    def __repr__(self) -> str:
        return f"<RoundRobin of {len(self.names)} policies>"

    def _fit(self) -> RatingFit:
        pairings = {}
        for row, results in enumerate(self.results):
            for place, result in enumerate(results):
                if result:
                    weights = result.hands_per_deal / result.hands_per_deal.mean()
                    deviations = weights * (result.per_deal - result.edge)
                    pairings[row, place] = Pairing(result.edge, result.ci95[0] > 0, deviations)
        return RatingFit(self.names, pairings)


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
