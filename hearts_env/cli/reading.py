"""Reading a file of hands, for `hearts check`, `hearts review` and `hearts replay`."""

import collections
from collections.abc import Iterator
from pathlib import Path

import click

from hearts_env.cli import options
from hearts_env.cli.console import progress_bar
from hearts_env.common.notices import notice
from hearts_env.game.rules import Rules
from hearts_env.records.scanning import CUT, Fault, ValidHand, scan

FAULTS_SHOWN = 20
PROGRESS_STEP = 1000

file_argument = click.argument("file", type=options.FILE_TO_READ)
judging_rules_option = click.option(
    "--rules",
    callback=options.parse_rules,
    help="Judge every hand by this preset or JSON. By default a record names its own rules, "
    "and an OpenSpiel history has the openspiel preset.",
)


def valid_hands(
    file: Path, rules: Rules | None, faults: collections.Counter[str]
) -> Iterator[ValidHand]:
    """The valid hands in a file. The other lines are reported, and counted in `faults` by kind."""
    with progress_bar("Lines", total=None) as progress:
        for count, found in enumerate(scan(file, rules), 1):
            if count % PROGRESS_STEP == 0:
                progress(PROGRESS_STEP)
            if not isinstance(found, Fault):
                yield found
                continue
            faults[found.kind] += 1
            if faults.total() <= FAULTS_SHOWN or found.kind == CUT:
                notice(found.describe(file))
    if faults.total() > FAULTS_SHOWN:
        notice(f"In all, {faults.total():,} lines have faults.")
