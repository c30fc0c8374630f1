"""The arena's results as tables, JSON and a heat map."""

import dataclasses
import json
import math
import os
import textwrap
from collections.abc import Callable, Iterable
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from hearts_env.arena.ratings import Misfit, Rating
from hearts_env.arena.results import (
    Comparison,
    Result,
    RoundRobin,
    method,
    opponents,
    warning_lines,
)
from hearts_env.arena.statistics import Interval
from hearts_env.common.errors import missing_extra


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


def escaped_text(text: str) -> Text:
    """A user's text with no markup and no control characters."""
    return Text("".join(c if c.isprintable() else repr(c)[1:-1] for c in text), overflow="fold")


def _signed(value: float, interval: Interval) -> str:
    return f"{value:+.2f} ({interval[0]:+.2f} to {interval[1]:+.2f})"


def _figures(result: Result) -> dict[str, str]:
    figures = {
        "Edge (95% interval)": _signed(result.edge, result.ci95),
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


def _caption(text: str, results: Iterable[Result]) -> Text:
    return Text("\n").join(map(escaped_text, [text, *warning_lines(results)]))


def results_table(*results: Result) -> Table:
    """A column for each result, all against the same opponents."""
    table = Table(box=box.SIMPLE_HEAD, caption=_caption(method(results[0]), results))
    table.add_column(escaped_text(f"against {opponents(results[0])}"), overflow="fold")
    for result in results:
        table.add_column(escaped_text(result.policy), justify="right", overflow="fold")
    columns = [_figures(result) for result in results]
    for label in columns[0]:
        table.add_row(label, *(figures[label] for figures in columns))
    return table


def comparison_table(comparison: Comparison) -> Table:
    table = results_table(comparison.first, comparison.second)
    table.add_row(
        "Paired difference", _signed(comparison.difference, comparison.ci95), style="bold"
    )
    return table


def _played(tournament: RoundRobin) -> list[Result]:
    return [result for results in tournament.results for result in results if result]


def _method(tournament: RoundRobin) -> str:
    played = _played(tournament)
    most, fewest = max(played, key=lambda result: result.deals), min(r.deals for r in played)
    return method(most) + (f"; as few as {fewest:,} in some pairings" * (fewest < most.deals))


def round_robin_table(tournament: RoundRobin) -> Table:
    caption = f"The row's edge over the column, ± its 95% margin. {_method(tournament)}"
    table = Table("", box=box.SIMPLE_HEAD, caption=_caption(caption, _played(tournament)))
    for name in tournament.names:
        table.add_column(escaped_text(name), justify="right", overflow="fold")
    for name, results in zip(tournament.names, tournament.results, strict=True):
        table.add_row(escaped_text(name), *(_cell(result, " ") for result in results))
    return table


def ratings_table(ratings: dict[str, Rating]) -> Table:
    table = Table("", box=box.SIMPLE_HEAD)
    table.add_column("Rating (95% interval)", justify="right")
    for name, each in sorted(ratings.items(), key=lambda item: -item[1].rating):
        table.add_row(escaped_text(name), _signed(each.rating, each.ci95))
    return table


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


def save_heat_map(tournament: RoundRobin, path: str | os.PathLike[str]) -> None:
    names = [str(escaped_text(name)) for name in tournament.names]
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
        lines = (textwrap.fill(str(escaped_text(line)), 40 + 10 * len(names)) for line in warnings)
        figure.supxlabel("\n".join(lines), size=8, parse_math=False)
    figure.colorbar(image, label="points a hand", shrink=0.8)
    figure.savefig(path)
