"""`hearts bench`: each workload beside its peer, taking turns in one run."""

import json
from typing import Any

import click
from rich import box
from rich.table import Table

from hearts_env.bench.rows import ROWS, device_rows, measure
from hearts_env.cli import options
from hearts_env.cli.console import progress_bar, results
from hearts_env.common.errors import one_of
from hearts_env.compiler.host import processor_name


def _per_second(rates: dict[str, float], unit: str) -> str:
    spread = (rates["high"] - rates["low"]) / 2 / rates["median"]
    rounded = float(f"{rates['median']:.3g}")
    return f"{rounded:,.0f} {unit}/s ±{spread:.0%}"


def _table(rows: list[dict[str, Any]], rounds: int, device: str | None) -> Table:
    caption = f"Medians of up to {rounds} rounds, with the range that they spanned."
    title = f"Processor: {processor_name()}" + (f"; device: {device}" if device else "")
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
@click.option("--device", help="Time tables and training on cuda, cuda:N or cpu, in other rows.")
@click.option(
    "--rounds",
    type=click.IntRange(1),
    default=9,
    show_default=True,
    help="The most turns that each side takes.",
)
@click.option(
    "--seconds",
    type=click.FloatRange(0, 3600),
    default=0.25,
    show_default=True,
    help="The least time that each side runs in a round.",
)
@options.json_option
def bench_command(
    only: tuple[str, ...], device: str | None, rounds: int, seconds: float, as_json: bool
) -> None:
    """Time the simulator beside its peers. Run it on a quiet machine."""
    known, device_name = ROWS, None
    if device is not None:
        from hearts_env.envs.device.backends import backend_for

        device_name = backend_for(device).describe()
        known = device_rows(device)
    names = [one_of("row", name, known) for name in only or known]
    rows = []
    with progress_bar("Rows", len(names)) as progress:
        for name in names:
            rows.append(measure(name, known[name], rounds, seconds))
            progress(1)
    if as_json:
        machine = {"processor": processor_name(), "device": device_name}
        click.echo(json.dumps(machine | {"rounds": rounds, "rows": rows}))
    else:
        results.print(_table(rows, rounds, device_name))
