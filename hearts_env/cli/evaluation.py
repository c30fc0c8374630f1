"""`hearts eval`, `hearts compare` and `hearts round-robin`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hearts_env.arena import display
from hearts_env.arena.duplicate import distinct_names
from hearts_env.arena.evaluation import compare, evaluate, round_robin
from hearts_env.arena.ratings import place_of
from hearts_env.cli import options
from hearts_env.cli.console import progress_bar, results
from hearts_env.common.errors import one_of
from hearts_env.policies import make_policies


def _one_or_each(_context: click.Context, _option: click.Parameter, names: tuple[str, ...]) -> Any:
    return names[0] if len(names) == 1 else names


against_option = click.option(
    "--against",
    metavar="POLICY",
    multiple=True,
    default=["advanced"],
    show_default=True,
    callback=_one_or_each,
    help="The opponent. Repeat it to give each other seat its own, clockwise.",
)


def duplicate_options(seats: int) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return options.stacked(
        click.option(
            "--deals", default=2000, show_default=True, help="Each is played in every seating."
        ),
        click.option(
            "--seats",
            type=int,
            default=seats,
            show_default=True,
            help="1: the policy takes each seat in turn. 2: North and South, then East and West.",
        ),
        options.seed_option,
        options.rules_option,
        options.episode_option,
        options.threads_option,
        options.json_option,
    )


def _show(outcome: Any, table: Callable[[Any], Any], as_json: bool) -> None:
    if as_json:
        click.echo(display.as_json(outcome))
    else:
        results.print(table(outcome))


@click.command("eval", epilog=options.policies_help())
@click.argument("policy")
@against_option
@duplicate_options(seats=1)
@options.record_option
@click.option("--resume", is_flag=True, help="Play only the hands that the --record file lacks.")
def eval_command(policy: str, as_json: bool, **settings: Any) -> None:
    """Measure a policy's edge on duplicate deals.

    The edge is the opponents' mean points a hand minus the policy's, and it comes with a 95%
    interval. This is `evaluate` in Python, and --json prints the fields of its `Result`.
    """
    with progress_bar("Deals", settings["deals"]) as progress:
        result = evaluate(policy, progress=progress, **settings)
    _show(result, display.results_table, as_json)


@click.command("compare")
@click.argument("first")
@click.argument("second")
@against_option
@duplicate_options(seats=1)
def compare_command(first: str, second: str, as_json: bool, **settings: Any) -> None:
    """Pair two policies' results on the same deals.

    It gives an interval for the first's edge minus the second's. This is `compare` in Python, and
    --json prints the fields of its `Comparison`.
    """
    with progress_bar("Deals", settings["deals"]) as progress:
        comparison = compare(first, second, progress=progress, **settings)
    _show(comparison, display.comparison_table, as_json)


@click.command("round-robin")
@click.argument("policies", nargs=-1, required=True)
@duplicate_options(seats=2)
@click.option("--heat-map", type=options.FILE_TO_WRITE, help="Also draw the table as this picture.")
@click.option("--zero", metavar="POLICY", help="Rate this one 0. Otherwise the mean rating is 0.")
@click.option(
    "--only",
    type=(str, str, int),
    multiple=True,
    metavar="POLICY OPPONENT DEALS",
    help="Let a slow policy play only the pairings that are given like this.",
)
def round_robin_command(
    policies: tuple[str, ...],
    as_json: bool,
    heat_map: Path | None,
    zero: str | None,
    only: tuple[tuple[str, str, int], ...],
    **settings: Any,
) -> None:
    """Measure each policy against each of the others, and rate them on one scale.

    This is `round_robin` in Python. --json prints the fields of its `RoundRobin`, with `ratings`
    and `misfit`. The heat map needs the viz extra.
    """
    if heat_map:  # fail now rather than after the games
        formats = display.new_figure(1).canvas.get_supported_filetypes()
        one_of("picture format", heat_map.suffix[1:].lower(), formats)
        if not heat_map.parent.is_dir():
            raise FileNotFoundError(f"There is no folder {heat_map.parent} for the heat map.")
    players = make_policies(list(policies), settings["seed"])
    names = distinct_names(players)

    def name(typed: str) -> str:
        """In the results, which may spell a policy otherwise than the command line did."""
        if typed in policies:
            return names[policies.index(typed)]
        return names[place_of("policy", typed, names)]

    anchor = None if zero is None else name(zero)
    slow: dict[str, dict[str, int]] = {}
    for policy, opponent, deals in only:
        slow.setdefault(name(policy), {})[name(opponent)] = deals
    quick = len(policies) - len(slow)
    total = quick * (quick - 1) * settings["deals"] + 2 * sum(deals for _, _, deals in only)
    with progress_bar("Deals", total) as progress:
        tournament = round_robin(players, progress=progress, only=slow, **settings)
    if as_json:
        ratings = tournament.ratings(anchor)
        click.echo(display.as_json(tournament, ratings=ratings, misfit=tournament.misfit()))
    else:
        results.print(*display.round_robin_blocks(tournament, anchor))
    if heat_map:
        display.save_heat_map(tournament, heat_map)
