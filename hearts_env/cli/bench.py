"""`hearts bench`: each workload beside its peer, taking turns in one run."""

import json
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import click
from rich import box
from rich.table import Table

from hearts_env.bench import workloads
from hearts_env.bench.workloads import TimedWork, Work
from hearts_env.cli import options
from hearts_env.cli.console import progress_bar, results
from hearts_env.common.errors import one_of
from hearts_env.compiler.host import processor_name


class Workload(NamedTuple):
    label: str
    prepare: Callable[[], Work | TimedWork]


class Benchmark(NamedTuple):
    ours: Workload
    theirs: Workload
    unit: str = "steps"


_AEC = Workload("AEC loop", workloads.aec)
_LOOP = Workload("OpenSpiel, reused observer", workloads.openspiel_loop)
_BOTS = Workload("OpenSpiel evaluate_bots", workloads.openspiel_random_bots)
_PLANES = Workload("1,024 tables, planes", partial(workloads.tables, encoder="planes"))
_MANY = partial(workloads.tables, 8192, reuse=True, steps=128)

ROWS = {
    "tables": Benchmark(Workload("1,024 tables, compact", workloads.tables), _LOOP),
    "planes": Benchmark(_PLANES, _LOOP),
    "many-planes": Benchmark(
        Workload(
            "8,192 tables, planes", partial(workloads.tables, 8192, steps=128, encoder="planes")
        ),
        _PLANES,
    ),
    "buffers": Benchmark(
        Workload("1,024 tables, reused buffers", partial(workloads.tables, reuse=True)),
        Workload("filling those arrays", workloads.fill_arrays),
    ),
    "threads": Benchmark(
        Workload("8,192 tables, two threads", partial(_MANY, threads=2)),
        Workload("one thread", _MANY),
    ),
    "holdem": Benchmark(_AEC, Workload("PettingZoo texas_holdem", workloads.texas_holdem)),
    "rl-environment": Benchmark(
        _AEC, Workload("OpenSpiel rl_environment", workloads.openspiel_rl_environment)
    ),
    "aec": Benchmark(_AEC, _LOOP),
    "vector": Benchmark(Workload("vector env against advanced-v0", workloads.vector_env), _LOOP),
    "random": Benchmark(
        Workload("four random bots", partial(workloads.native_hands, "random")), _BOTS, "hands"
    ),
    "advanced": Benchmark(
        Workload("four advanced-v0 bots", partial(workloads.native_hands, "advanced-v0")),
        _BOTS,
        "hands",
    ),
    "pool": Benchmark(
        Workload("against a pool of the levels", workloads.pool_of_levels),
        Workload("against mixed", partial(workloads.against, "mixed")),
    ),
    "league": Benchmark(
        Workload("against eight checkpoints", workloads.eight_checkpoints),
        Workload("against one", workloads.one_checkpoint),
    ),
    "training": Benchmark(
        Workload("self-play PPO, learning", partial(workloads.plugged_in, "training")),
        Workload("OpenSpiel rl_environment, not learning", workloads.openspiel_rl_environment),
    ),
    "games": Benchmark(
        Workload("1,024 Games", workloads.games_step), Workload("1,024 tables", workloads.tables)
    ),
    "playout": Benchmark(
        Workload("playouts by advanced-v0", workloads.playouts),
        Workload("the arena, four advanced-v0", workloads.arena),
        "cards",
    ),
    "sample": Benchmark(
        Workload("sampled deals, played at random", workloads.sampled_playouts),
        Workload("OpenSpiel resample and rollout", workloads.openspiel_sampled_playouts),
        "deals",
    ),
}


def rate(work: Work | TimedWork, seconds: float) -> float:
    done = elapsed = 0.0
    while elapsed <= seconds:
        start, made = time.perf_counter(), work()
        amount, took = made if isinstance(made, tuple) else (made, time.perf_counter() - start)
        done, elapsed = done + amount, elapsed + took
    return done / elapsed


def _spread(values: list[float]) -> dict[str, float] | None:
    if not values:
        return None
    return {"median": statistics.median(values), "low": min(values), "high": max(values)}


def _measure(name: str, rounds: int, seconds: float) -> dict[str, Any]:
    row = ROWS[name]
    works, missing = [], None
    try:
        for workload in (row.ours, row.theirs):
            works.append(workload.prepare())
    except ImportError as error:
        missing = str(error.name).partition(".")[0]
    rates: tuple[list[float], list[float]] = [], []
    for turn in range(1 + rounds):
        for work, kept in zip(works, rates, strict=False):
            measured = rate(work, seconds)
            if turn:  # the first is the warm-up
                kept.append(measured)
    return {
        "name": name,
        "work": row.ours.label,
        "peer": row.theirs.label,
        "unit": row.unit,
        "missing": missing,
        "ours": _spread(rates[0]),
        "theirs": _spread(rates[1]),
        "ratio": _spread([ours / theirs for ours, theirs in zip(*rates, strict=False)]),
    }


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
    names, rows = [one_of("row", name, ROWS) for name in only or ROWS], []
    with progress_bar("Rows", len(names)) as progress:
        for name in names:
            rows.append(_measure(name, rounds, seconds))
            progress(1)
    if as_json:
        click.echo(json.dumps({"processor": processor_name(), "rounds": rounds, "rows": rows}))
    else:
        results.print(_table(rows, rounds))
