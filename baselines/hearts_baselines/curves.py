"""Learning curves. `python -m hearts_baselines.curves PICTURE RUN...` draws runs together."""

import json
import os
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import click
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from numpy.typing import NDArray

from hearts_baselines.run.evaluation import LADDER
from hearts_baselines.run.folder import Folder
from hearts_baselines.run.logfile import NASH_CONV, Row, opponents_in, read_rows
from hearts_env.common.errors import BadValue

# Runs that differ in these alone are seeds of one setting.
INCIDENTAL = ("seed", "device", "threads", "evaluations", "curve_deals", "checkpoints")

Log = list[Row]
Line = tuple[str, list[Log]]  # a label, and the log of each seed


def draw_curves(picture: Path, runs: Sequence[Path]) -> None:
    """A line for each setting among the folders `runs`."""
    lines = []
    root = os.path.commonpath([run.resolve().parent for run in runs])
    for seeds in _by_setting(runs):
        logs = [read_rows(Folder(run)) for run in seeds]
        for run, log in zip(seeds, logs, strict=True):
            if not opponents_in(log):
                raise BadValue(f"{run} has no log, or no evaluations to draw.")
        name = seeds[0].resolve().relative_to(root).as_posix()
        band = f"{name} and {len(seeds) - 1} more: mean and range over seeds"
        lines.append((band if len(seeds) > 1 else f"{name}: 95% interval", logs))
    _draw(picture, lines)


def draw_run(picture: Path, log: Log) -> None:
    _draw(picture, [("", [log])])


def _by_setting(runs: Sequence[Path]) -> list[list[Path]]:
    groups: list[tuple[object, dict[object, Path]]] = []
    for run in runs:
        try:
            config = dict(json.loads(Folder(run).config.read_bytes()))
        except (OSError, TypeError, ValueError):
            config = {"folder": run}  # a line of its own
        seed = config.get("seed")
        setting = {k: v for k, v in config.items() if k not in INCIDENTAL}
        # Runs with the same seed too get a line each: they differ in more than their settings.
        for other, seeds in groups:
            if other == setting and seed not in seeds:
                seeds[seed] = run
                break
        else:
            groups.append((setting, {seed: run}))
    return [list(seeds.values()) for _, seeds in groups]


def _line(logs: list[Log], column: str) -> NDArray[np.float64]:
    """Four rows: steps, the column's value, and the bottom and top of its band."""
    margins = column.replace("edge_", "margin_") if column != NASH_CONV else ""  # that is exact
    runs = [
        np.reshape(
            [[row["steps"], row[column], row.get(margins, 0)] for row in log if column in row],
            (-1, 3),
        ).T
        for log in logs
    ]
    if not all(run.size for run in runs):
        return np.zeros((4, 0))
    steps, value, margin = min(runs, key=lambda run: run[0, -1])
    if len(runs) == 1:
        return np.array([steps, value, value - margin, value + margin])
    steps = steps[steps >= max(run[0, 0] for run in runs)]  # only where every seed was measured
    values = np.array([np.interp(steps, *run[:2]) for run in runs])
    return np.array([steps, values.mean(0), values.min(0), values.max(0)])


def _draw(picture: Path, lines: list[Line]) -> None:
    """A panel for each opponent, after one for NashConv if the runs are on an endgame."""
    rows = [row for _, logs in lines for log in logs for row in log]
    opponents = opponents_in(rows) or LADDER
    has_nash_conv = any(NASH_CONV in row for row in rows)
    count = has_nash_conv + len(opponents)
    figure = Figure(figsize=(3 * max(count, 2), 4), dpi=100, layout="constrained")
    panels = figure.subplots(1, count, sharex=True, squeeze=False)[0]
    if has_nash_conv:
        _plot(panels[0], lines, NASH_CONV)
        panels[0].set(title="NashConv", ylabel="points", ylim=(0, None))
    first, *others = edge_panels = panels[has_nash_conv:]
    for panel in others:
        panel.sharey(first)
        panel.tick_params(labelleft=False)
    lowest = 0.0
    for panel, opponent in zip(edge_panels, opponents, strict=True):
        lowest = min(lowest, _plot(panel, lines, f"edge_{opponent}"))
        panel.axhline(0, color="black", linewidth=0.8)
        panel.set(title=f"against {opponent}")
    first.set(ylabel="edge, points a hand (seats=2)", xlim=(0, None), ylim=(lowest - 0.5, None))
    if lines[0][0]:
        handles, labels = first.lines[: len(lines)], [label for label, _ in lines]
        columns = 2 + has_nash_conv
        legend = figure.legend(
            handles, labels, loc="outside lower center", ncols=columns, frameon=False
        )
        for label in legend.get_texts():
            label.set_parse_math(False)
    figure.savefig(picture)


def _plot(panel: Axes, lines: list[Line], column: str) -> float:
    """Returns the lowest value worth showing. A dotted line marks where a curriculum moved on."""
    shown, colours = [0.0], []
    for _, logs in lines:
        steps, value, low, high = _line(logs, column)
        colours.append(panel.plot(steps, value, marker=".")[0].get_color())
        panel.fill_between(steps, low, high, color=colours[-1], alpha=0.15, linewidth=0)
        # The first point is close to random play, and would flatten all the others.
        shown += [*low[len(low) > 2 :]]
    for (_, logs), colour in zip(lines, colours, strict=True):
        for row, after in pairwise(logs[0]):
            if row.get("stage", 1) < after.get("stage", 1):
                panel.axvline(row["steps"], color=colour, linestyle=":", linewidth=1)
    panel.set(xlabel="training steps")
    panel.xaxis.set_major_formatter(EngFormatter(sep=""))
    panel.grid(alpha=0.25)
    panel.spines[["top", "right"]].set_visible(False)
    return min(shown)


@click.command()
@click.argument("picture", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("runs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(picture: Path, runs: tuple[Path, ...]) -> None:
    """Draw the learning curves of the folders RUNS into PICTURE.

    Runs that differ only in their seeds become one line: their mean, in a band from the lowest
    seed to the highest.
    """
    try:
        draw_curves(picture, runs)
    except (OSError, ValueError) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
