"""`hearts check`."""

import collections
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import numpy as np

from hearts_env.cli import options
from hearts_env.cli.reading import file_argument, judging_rules_option, valid_hands
from hearts_env.common.errors import BadValue
from hearts_env.common.notices import notice
from hearts_env.engine.cards import SEATS
from hearts_env.engine.state import NOBODY
from hearts_env.game.cards import SEAT_NAMES
from hearts_env.game.rules import Rules
from hearts_env.records.replaying import ILLEGAL, MIS_SCORED
from hearts_env.records.scanning import CUT, UNREADABLE, ValidHand


def _summarise(hands: Iterable[ValidHand], faults: collections.Counter[str]) -> dict[str, Any]:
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

    It prints how many hands are valid, illegal and mis-scored, and the moons and points of the
    valid ones. Each line is judged on its own, and the first 20 faults go to standard error with
    their line and cause. To check a file with another compression than gzip, unpack it into
    `hearts check /dev/stdin`.

    The exit status is 1 if a hand is illegal or mis-scored, or a line cannot be read. A last line
    that was cut off is reported and left out, and the status stays 0.
    """
    faults = collections.Counter[str]()
    summary = _summarise(valid_hands(file, rules, faults), faults)
    if not summary["hands"]:
        raise BadValue(f"{file} holds no hands that can be read.")
    click.echo(json.dumps(summary) if as_json else _as_text(summary))
    if faults[UNREADABLE]:
        notice(f"Lines that could not be read, and are not counted above: {faults[UNREADABLE]:,}.")
    if faults.total() > faults[CUT]:
        raise click.exceptions.Exit(1)
