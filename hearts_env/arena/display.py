"""The arena's results as tables, JSON and a heat map."""

from __future__ import annotations

import dataclasses
import json
import math
import textwrap
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from rich.table import Table
from rich.text import Text

from hearts_env.arena.statistics import Interval
from hearts_env.arena.tabular import Block, escaped_text, new_table
from hearts_env.common.errors import missing_extra
from hearts_env.common.files import FilePath
from hearts_env.common.printing import escaped

if TYPE_CHECKING:  # results show themselves through this module
    from hearts_env.arena.ratings import Misfit, Rating
    from hearts_env.arena.results import Comparison, Result, RoundRobin


def as_json(outcome: Any, **more: Any) -> str:
    """One object, of the fields of the dataclass `outcome` and of `more`."""
    return json.dumps(_finite(dataclasses.asdict(outcome) | more), allow_nan=False)


def _finite(value: Any) -> Any:
    """JSON has no infinity, which is the interval of a single deal, so it becomes null."""
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and math.isinf(value) else value


def with_interval(value: float, interval: Interval) -> str:
    return f"{value:+z.2f} ({interval[0]:+z.2f} to {interval[1]:+z.2f})"


def _figures(result: Result) -> dict[str, str]:
    figures = {
        "Edge (95% interval)": with_interval(result.edge, result.ci95),
        "Points a hand": f"{result.points:.2f}",
        "Opponents' points a hand": f"{result.opponent_points:.2f}",
        "Moons shot": f"{result.moons_shot:.1%}",
        "Moons conceded": f"{result.moons_conceded:.1%}",
        "Q♠ taken": f"{result.queens_taken:.1%}",
    }
    if result.win_rate is not None and result.win_rate_ci95 is not None:
        low, high = result.win_rate_ci95
        figures["Matches won"] = f"{result.win_rate:.1%} ({low:.1%} to {high:.1%})"
    return figures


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


def _caption(text: str, results: Iterable[Result]) -> Text:
    return Text("\n").join(map(escaped_text, [text, *warning_lines(results)]))


def results_table(*results: Result) -> Table:
    """A column for each result, all against the same opponents."""
    caption = _caption(results[0].describe_method(), results)
    names = [result.policy for result in results]
    table = new_table(f"against {results[0].describe_opponents()}", *names, caption=caption)
    columns = [_figures(result) for result in results]
    for label in columns[0]:
        table.add_row(label, *(figures[label] for figures in columns))
    return table


def comparison_table(comparison: Comparison) -> Table:
    table = results_table(comparison.first, comparison.second)
    difference = with_interval(comparison.difference, comparison.ci95)
    table.add_row("Paired difference", difference, style="bold")
    return table


def _played(tournament: RoundRobin) -> list[Result]:
    return [result for results in tournament.results for result in results if result]


def _method(tournament: RoundRobin) -> str:
    played = _played(tournament)
    most = max(played, key=lambda result: result.deals)
    fewest = min(result.deals for result in played)
    uneven = f"; as few as {fewest:,} in some pairings" if fewest < most.deals else ""
    return most.describe_method() + uneven


def round_robin_table(tournament: RoundRobin) -> Table:
    caption = f"The row's edge over the column, ± its 95% margin. {_method(tournament)}"
    table = new_table("", *tournament.names, caption=_caption(caption, _played(tournament)))
    for name, results in zip(tournament.names, tournament.results, strict=True):
        table.add_row(escaped_text(name), *(_cell(result, " ") for result in results))
    return table


def ratings_table(ratings: dict[str, Rating]) -> Table:
    table = new_table("", "Rating (95% interval)")
    for name, each in sorted(ratings.items(), key=lambda item: -item[1].rating):
        table.add_row(escaped_text(name), with_interval(each.rating, each.ci95))
    return table


def round_robin_blocks(tournament: RoundRobin, zero: str | None = None) -> list[Block]:
    blocks: list[Block] = [round_robin_table(tournament), ratings_table(tournament.ratings(zero))]
    if len(tournament.names) > 2:
        blocks.append(escaped_text(describe_misfit(tournament.misfit())))
    return blocks


def describe_misfit(misfit: Misfit, quote: Callable[[str], str] = str) -> str:
    better, worse = map(quote, misfit.worst)
    circles = "".join(
        f" {a} beats {b}, which beats {c}, which beats {a}."
        for a, b, c in (map(quote, circle) for circle in misfit.circles)
    )
    return (
        f"The ratings miss the edges by {misfit.rms:.2f} points a hand (root mean square), where "
        f"luck alone would give {misfit.by_chance:.2f}. The worst fit is {better}, which does "
        f"{misfit.gap:.2f} better against {worse} than they predict."
        f"{circles or ' No three policies clearly beat each other in a circle.'}"
    )


def _cell(result: Result | None, gap: str) -> str:
    return f"{result.edge:+.2f}{gap}±{result.ci95[1] - result.edge:.2f}" if result else ""


def new_figure(size: float) -> Any:
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise missing_extra("A heat map", "viz") from error
    return Figure(figsize=(size + 1, size), dpi=130, layout="constrained")


def save_heat_map(tournament: RoundRobin, path: FilePath) -> None:
    names = [escaped(name) for name in tournament.names]
    edges = [[result.edge if result else 0.0 for result in row] for row in tournament.results]
    limit = max(abs(edge) for row in edges for edge in row) or 1.0
    figure = new_figure(1.8 + 0.7 * len(names))
    axes = figure.add_subplot()
    image = axes.imshow(edges, cmap="RdBu", vmin=-limit, vmax=limit)
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set_title(f"The row's edge over the column\n{_method(tournament)}", size=10)
    for y, results in enumerate(tournament.results):
        for x, result in enumerate(results):
            colour = "white" if abs(edges[y][x]) > 0.6 * limit else "black"
            axes.text(x, y, _cell(result, "\n"), ha="center", va="center", color=colour, size=9)
    if warnings := warning_lines(_played(tournament)):
        lines = (textwrap.fill(escaped(line), 40 + 10 * len(names)) for line in warnings)
        figure.supxlabel("\n".join(lines), size=8, parse_math=False)
    figure.colorbar(image, label="points a hand", shrink=0.8)
    figure.savefig(path)
