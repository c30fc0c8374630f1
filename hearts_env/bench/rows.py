"""The rows of `hearts bench`, and their timing: each workload takes turns with its peer."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from hearts_env.bench import workloads
from hearts_env.bench.workloads import TimedWork, Work
from hearts_env.encoders import ENCODERS


class Workload(NamedTuple):
    label: str
    prepare: Callable[[], Work | TimedWork]


class Benchmark(NamedTuple):
    ours: Workload
    theirs: Workload
    unit: str = "steps"
    most_rounds: int | None = None  # for work that takes many seconds


def _best_responses(policy: str, endgame: str) -> Workload:
    label = f"exploitability of {policy} on {endgame}"
    return Workload(label, partial(workloads.best_responses, policy, endgame))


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
    "tensors": Benchmark(
        Workload(
            "1,024 tables, planes, in tensors", partial(workloads.tensor_tables, encoder="planes")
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
        Workload("against eight checkpoints", partial(workloads.checkpoints, 8)),
        Workload("against one", partial(workloads.checkpoints, 1)),
    ),
    "training": Benchmark(
        Workload("self-play PPO, learning", workloads.training),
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
    "generate": Benchmark(
        Workload("generating advanced, to Parquet", workloads.generating),
        Workload("the arena, four advanced", workloads.arena_hands),
        "hands",
    ),
    "dataset": Benchmark(Workload("a shuffled Dataset, planes", workloads.dataset_pass), _PLANES),
    "two-tricks": Benchmark(
        _best_responses("random-v0", "two-tricks-v0"),
        Workload("OpenSpiel nash_conv", partial(workloads.openspiel_nash_conv, "two-tricks-v0")),
        "deals",
        most_rounds=2,
    ),
    "three-tricks": Benchmark(
        _best_responses("expert-v1", "three-tricks-v0"),
        _best_responses("advanced-v1", "three-tricks-v0"),
        "deals",
        most_rounds=2,
    ),
}


DEVICE_SIZES = (4096, 16384, 65536)


def device_rows(device: str) -> dict[str, Benchmark]:
    """The rows of `hearts bench --device`."""
    from hearts_env.bench import on_device  # which needs PyTorch

    rows, most = {}, DEVICE_SIZES[-1]
    for encoder in ENCODERS:
        for n in DEVICE_SIZES:
            ours = Workload(
                f"{n:,} tables, {encoder}", partial(on_device.tables, device, n, encoder)
            )
            fill = partial(on_device.fill_arrays, device, n, encoder)
            rows[f"{encoder}-{n}"] = Benchmark(ours, Workload("filling those arrays", fill))
        on_host = partial(workloads.tables, reuse=True, encoder=encoder)
        rows[f"{encoder}-core"] = Benchmark(ours, Workload("1,024 on one CPU core", on_host))
    rows["advanced"] = Benchmark(
        Workload(
            f"four advanced-v0 bots, {most:,} tables",
            partial(on_device.native_hands, device, most, "advanced-v0"),
        ),
        Workload("1,024 on one CPU core", partial(workloads.native_hands, "advanced-v0")),
        "hands",
    )
    rows["training"] = Benchmark(
        Workload("self-play PPO, learning", partial(workloads.training, device)),
        Workload("on the CPU", workloads.training),
    )
    return rows


def rate(work: Work | TimedWork, seconds: float) -> float:
    done = elapsed = 0.0
    while elapsed <= seconds:
        start = time.perf_counter()
        made = work()
        amount, took = made if isinstance(made, tuple) else (made, time.perf_counter() - start)
        done += amount
        elapsed += took
    return done / elapsed


def _spread(values: list[float]) -> dict[str, float] | None:
    if not values:
        return None
    return {"median": statistics.median(values), "low": min(values), "high": max(values)}


def measure(name: str, row: Benchmark, rounds: int, seconds: float) -> dict[str, Any]:
    works, missing = [], None
    try:
        for workload in (row.ours, row.theirs):
            works.append(workload.prepare())
    except ImportError as error:
        missing = str(error.name).partition(".")[0]
    rates: tuple[list[float], list[float]] = [], []
    for turn in range(1 + min(rounds, row.most_rounds or rounds)):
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
