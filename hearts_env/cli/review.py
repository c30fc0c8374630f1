"""`hearts review`."""

import collections
import json
import os
import shlex
from pathlib import Path

import click

from hearts_env.arena.review.files import read_review, review_as_json
from hearts_env.arena.review.judge import DEFAULT_JUDGE, Judge
from hearts_env.arena.review.results import WORST_SHOWN
from hearts_env.arena.review.review import hands_of, review_hands
from hearts_env.arena.tabular import escaped_text
from hearts_env.cli import options
from hearts_env.cli.console import progress_bar, results
from hearts_env.cli.reading import file_argument, judging_rules_option, valid_hands
from hearts_env.common.files import write_atomically
from hearts_env.common.notices import notice
from hearts_env.engine.randomness import checked_seed
from hearts_env.game.rules import Rules, describe_rules
from hearts_env.policies.names import parse_policy
from hearts_env.records.record import as_record

MANY_HANDS = 100  # past which the default judge takes minutes


def _check_out(path: Path) -> None:
    """Fail now rather than after the review."""
    if path.exists() and not _may_replace(path):
        raise FileExistsError(f"{path} is not a review, so it is not replaced.")
    if not os.access(folder := path.resolve().parent, os.W_OK) or not folder.is_dir():
        raise FileNotFoundError(f"There is no folder {path.parent} that can be written to.")


def _may_replace(path: Path) -> bool:
    """An earlier review or an empty file, and never a device or a pipe."""
    try:
        return path.is_file() and (not path.stat().st_size or bool(read_review(path)))
    except ValueError:
        return False


@click.command("review")
@file_argument
@click.option("--player", metavar="NAME", help="As the file names them.  [default: every seat]")
@click.option(
    "--judge",
    metavar="POLICY",
    default=DEFAULT_JUDGE,
    show_default=True,
    help="A policy that has values, such as search:worlds=100.",
)
@click.option("--sample", type=int, metavar="N", help="Review only N hands, drawn at random.")
@click.option(
    "--worst",
    type=click.IntRange(0),
    default=WORST_SHOWN,
    show_default=True,
    help="Decisions to list.",
)
@click.option("--out", type=options.FILE_TO_WRITE, help="Also save it, for hearts replay --review.")
@judging_rules_option
@options.seed_option
@options.json_option
def review_command(
    file: Path,
    player: str | None,
    judge: str,
    sample: int | None,
    worst: int,
    out: Path | None,
    rules: Rules | None,
    seed: int,
    as_json: bool,
) -> None:
    """Find what a player's decisions cost, in a file of records or OpenSpiel histories.

    It prints the mean cost of a hand, its split by kind of decision, and the worst decisions with
    their places in the replay. Costs are points, or in matches percentage points of the chance of
    winning. Bad lines are reported and left out. --out replaces no file but an earlier review.
    """
    if out:
        _check_out(out)
    judging = Judge(judge, checked_seed(seed))
    records = map(as_record, valid_hands(file, rules, collections.Counter()))
    player, hands = hands_of(records, player, sample, seed)
    if sample is None and len(hands) > MANY_HANDS:
        notice(f"Reviewing {len(hands):,} hands. To take fewer, use --sample.")
    with progress_bar("Hands", len(hands)) as progress:
        review = review_hands(hands, player, judging, seed, progress)
    if out:
        write_atomically(out.resolve(), f"{review_as_json(review)}\n".encode())
    if as_json:
        return click.echo(review_as_json(review))
    for block in review.blocks(worst):
        results.print(block)
    if any(part.mistakes(worst) for part in review.parts):
        shown_with = ["--review", str(out)] if out else ["--policy", str(parse_policy(judge))]
        if rules:
            named = describe_rules(rules)
            shown_with += ["--rules", named if isinstance(named, str) else json.dumps(named)]
        results.print("To see one, add its place to the address that this command prints:")
        command = shlex.join(["hearts", "replay", str(file), *shown_with])
        results.print(escaped_text(f"  {command}"), soft_wrap=True)
