"""`hearts bench`: each workload beside its peer, taking turns in one run."""

import json
from typing import Any

import click
from rich import box
from rich.table import Table

from hearts_env.bench.rows import ROWS, measure
from hearts_env.cli import options
from hearts_env.cli.console import progress_bar, results
from hearts_env.common.errors import one_of
from hearts_env.compiler.host import processor_name


def _per_second(rates: dict[str, float], unit: str) -> str:
    spread = (rates["high"] - rates["low"]) / 2 / rates["median"]
    rounded = float(f"{rates['median']:.3g}")
    return f"{rounded:,.0f} {unit}/s ±{spread:.0%}"


def _table(rows: list[dict[str, Any]], rounds: int) -> Table:
    caption = f"Medians of {rounds} rounds, with the range that they spanned."
    title = f"Processor: {processor_name()}"
    table = Table("Work", "Beside", "Ratio", box=box.SIMPLE_HEAD, title=title, caption=caption)
    for row in rows:
        missing = f"missing: no {row['missing']} module"
        speed = _per_second(row["ours"], row["unit"]) if row["ours"] else missing
        ours = f"{row['work']}\n  {speed}"
        if row["missing"]:
            table.add_row(ours, row["peer"] + f"\n  {missing}" * bool(row["ours"]))
        else:
            theirs = f"{row['peer']}\n  {_per_second(row['theirs'], row['unit'])}"
            table.add_row(
                ours, theirs, "{median:.3g}×\n{low:.3g}–{high:.3g}".format(**row["ratio"])
            )
    return table


@click.command("bench")
@click.option("--only", multiple=True, metavar="ROW", help=f"One of {', '.join(ROWS)}. Repeatable.")
@click.option("--rounds", type=click.IntRange(1), default=9, show_default=True)
@click.option(
    "--seconds",
    type=click.FloatRange(0, 3600),
    default=0.25,
    show_default=True,
    help="The least time that each side runs in a round.",
)
@options.json_option
def bench_command(only: tuple[str, ...], rounds: int, seconds: float, as_json: bool) -> None:
    """Time the simulator beside its peers. Run it on a quiet machine."""
    names = [one_of("row", name, ROWS) for name in only or ROWS]
    rows = []
    with progress_bar("Rows", len(names)) as progress:
        for name in names:
            rows.append(measure(name, rounds, seconds))
            progress(1)
    if as_json:
        click.echo(json.dumps({"processor": processor_name(), "rounds": rounds, "rows": rows}))
    else:
        results.print(_table(rows, rounds))
