"""`hearts check`."""

import collections
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

from hearts_env.cards import SEAT_NAMES
from hearts_env.cli import options
from hearts_env.cli.console import notice, progress_bar
from hearts_env.engine.cards import SEATS
from hearts_env.engine.state import NOBODY
from hearts_env.records.replaying import ILLEGAL, MIS_SCORED
from hearts_env.records.scanning import CUT, UNREADABLE, Fault, Valid, scan
from hearts_env.rules import Rules

FAULTS_SHOWN = 20
PROGRESS_STEP = 1000

file_argument = click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
judging_rules_option = click.option(
    "--rules",
    callback=options.parse_rules,
    help="Judge every hand by this preset or JSON. By default a record names its own rules, "
    "and an OpenSpiel history has the openspiel preset.",
)


def valid_hands(
    file: Path, rules: Rules | None, faults: collections.Counter[str]
) -> Iterator[Valid]:
    """The valid hands in a file. The other lines are reported, and counted in `faults` by kind."""
    with progress_bar("Lines", total=None) as progress:
        for count, verdict in enumerate(scan(file, rules), 1):
            if count % PROGRESS_STEP == 0:
                progress(PROGRESS_STEP)
            if not isinstance(verdict, Fault):
                yield verdict
                continue
            faults[verdict.kind] += 1
            if faults.total() <= FAULTS_SHOWN or verdict.kind == CUT:
                notice(verdict.describe(file))
    if faults.total() > FAULTS_SHOWN:
        notice(f"In all, {faults.total():,} lines have faults.")


def _summarise(hands: Iterable[Valid], faults: collections.Counter[str]) -> dict[str, Any]:
    valid, moons, points = 0, 0, np.zeros(SEATS, np.int64)
    for hand in hands:
        valid += 1
        moons += int(hand.table["shooter"]) != NOBODY
        points += hand.table["result"]
    return {
        "hands": valid + faults[ILLEGAL] + faults[MIS_SCORED],
        "valid": valid,
        "illegal": faults[ILLEGAL],
        "mis_scored": faults[MIS_SCORED],
        "moons": moons,
        "points": points.tolist(),
    }


def _as_text(summary: dict[str, Any]) -> str:
    points = zip(SEAT_NAMES, summary["points"], strict=True)
    return (
        "Hands:  {hands:,} ({valid:,} valid, {illegal:,} illegal, {mis_scored:,} mis-scored)\n"
        "Moons:  {moons:,}\n"
        "Points: "
    ).format_map(summary) + ", ".join(f"{seat} {total:,}" for seat, total in points)


@click.command("check")
@file_argument
@judging_rules_option
@options.json_option
def check_command(file: Path, rules: Rules | None, as_json: bool) -> None:
    """Replay every hand in a file of records or OpenSpiel histories.

    Exits with 1 if a hand is illegal or mis-scored, or a line cannot be read.
    """
    faults = collections.Counter[str]()
    summary = _summarise(valid_hands(file, rules, faults), faults)
    if not summary["hands"]:
        raise ValueError(f"{file} holds no hands that can be read.")
    click.echo(json.dumps(summary) if as_json else _as_text(summary))
    if faults[UNREADABLE]:
        notice(f"Lines that could not be read, and are not counted above: {faults[UNREADABLE]:,}.")
    if faults.total() > faults[CUT]:
        raise click.exceptions.Exit(1)
