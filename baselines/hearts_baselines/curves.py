"""Learning curves. `python -m hearts_baselines.curves PICTURE RUN...` draws runs together."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from hearts_baselines.folder import Folder
from hearts_baselines.levels import LEVELS
from hearts_baselines.logbook import read_log


def draw_curves(picture: Path, runs: Sequence[Path]) -> None:
    """A panel for each level, with a line and its 95% band for each run's folder."""
    figure = Figure(figsize=(11, 3.8), dpi=100, layout="constrained")
    panels = figure.subplots(1, len(LEVELS), sharey=True)
    logs = [read_log(Folder(run).log) for run in runs]
    lowest = 0.0
    for panel, level in zip(panels, LEVELS, strict=True):
        columns = "steps", f"edge_{level}", f"margin_{level}"
        lines = []
        for log in logs:
            points = [[row[name] for name in columns] for row in log if columns[1] in row]
            steps, edge, margin = np.reshape(points, (-1, 3)).T
            lines += panel.plot(steps, edge, marker=".")
            # The first point is close to random play, and would flatten all the others.
            lowest = min(lowest, *(edge - margin)[len(edge) > 2 :], 0)
            band = edge - margin, edge + margin
            panel.fill_between(steps, *band, color=lines[-1].get_color(), alpha=0.15, linewidth=0)
        panel.axhline(0, color="black", linewidth=0.8)
        panel.set(title=f"against {level}", xlabel="training steps", xlim=(0, None))
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        panel.grid(alpha=0.25)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set(ylabel="edge, points a hand (seats=2)", ylim=(lowest - 0.5, None))
    if len(runs) > 1:
        legend = figure.legend(lines, [run.name for run in runs], loc="outside right center")
        for label in legend.get_texts():
            label.set_parse_math(False)
    figure.savefig(picture)


@click.command()
@click.argument("picture", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("runs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(picture: Path, runs: tuple[Path, ...]) -> None:
    """Draw the learning curves of the folders RUNS into PICTURE."""
    try:
        draw_curves(picture, runs)
    except (OSError, ValueError) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
