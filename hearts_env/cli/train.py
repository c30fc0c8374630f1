"""`hearts train`. The trainers, and so PyTorch, are imported only once the command runs."""

import contextlib
import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource
from rich import box
from rich.table import Column, Table

from hearts_baselines.config import LEAGUE, SELF, Config
from hearts_baselines.run.folder import Folder
from hearts_baselines.stored import MAY_NAME_CODE, METHODS, code_not_given, overridden, read_config
from hearts_env.cli import options
from hearts_env.cli.console import results
from hearts_env.common.errors import BadValue, missing_extra
from hearts_env.common.notices import notice
from hearts_env.game.endgame import Endgame
from hearts_env.policies.names import parse_policy

REQUIRED = ("torch", "tensorboard", "matplotlib")


@click.command("train", context_settings={"show_default": True})
@click.option("--against", default=Config.against, help=f"Any policy or pool, {SELF} or {LEAGUE}.")
@click.option("--then", multiple=True, help="A later opponent. The stages share the budget evenly.")
@options.minutes_option
@options.steps_option
@options.seed_option
@click.option("--out", required=True, type=options.FOLDER, help="The run's folder.")
@options.resume_option
@options.overwrite_option
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A TOML file of settings, or a run's config.json. Flags win over it.",
)
@click.option(
    "--method",
    default=METHODS[0],
    metavar=f"{'|'.join(METHODS)}|module:train",
    help="Ours, or a copy of one of them.",
)
@click.option(
    "--network",
    default=Config.DEFAULTS["network"],
    metavar="cards|mlp|gru|module:Class",
    help="cards learns fastest, mlp takes any encoder, and gru adds memory to mlp.",
)
@click.option("--start-from", metavar="RUN|CHECKPOINT|expert", help="A network to train further.")
@options.rules_option
@options.episode_option
@click.option(
    "--start", metavar="ENDGAME", help="Play only two-tricks or three-tricks, and log NashConv."
)
@click.option("--encoder", help="A built-in one, such as cards, or module:attribute.")
@click.option(
    "--reward",
    default=Config.reward,
    metavar="relative|points|win|team",
    help="With team, the learner plays North and South.",
)
@click.option("--dense/--no-dense", default=None, help="Pay trick by trick; on unless reward=win.")
@click.option(
    "--device", default=Config.device, metavar="cpu|cuda|cuda:N", help="A GPU has larger defaults."
)
@options.workers_option
@click.option("--threads", default=Config.threads, help="PyTorch's threads, for each worker.")
@click.option(
    "--set",
    "extras",
    multiple=True,
    metavar="NAME=VALUE",
    help="Any other field of the method's config.",
)
@click.option(
    "--deals", type=click.IntRange(0), default=2000, help="For the closing table, or 0 for none."
)
@click.pass_context
def train_command(
    context: click.Context,
    out: Path,
    config: Path | None,
    resume: bool,
    overwrite: bool,
    extras: tuple[str, ...],
    deals: int,
    **flags: Any,
) -> None:
    """Train an agent, and leave it in OUT/policy.safetensors.

    Logs, a learning curve and the settings go beside it. Ctrl-C saves.
    """
    check_installed("hearts train")
    typed = {
        name: value
        for name, value in flags.items()
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
    settings = typed | dict(map(_parse_setting, extras))
    if config:
        settings = _over(read_config(config), settings, str(config))
    train(settings, Folder(out), resume, overwrite, deals)


def check_installed(command: str) -> None:
    if not all(map(find_spec, REQUIRED)):
        raise missing_extra(command, "train")


def train(
    settings: dict[str, Any], folder: Folder, resume: bool, overwrite: bool, deals: int
) -> None:
    """Train by the `method` among the settings, and print how it went."""
    from hearts_baselines.run.logfile import NASH_CONV, describe_time, read_rows
    from hearts_baselines.run.methods import find_method
    from hearts_baselines.run.workers import is_first

    with folder.locked() if is_first() else contextlib.nullcontext():
        if resume:
            settings = _over(_saved_settings(folder.state), settings, "This run")
        trainer, config_class = find_method(settings.pop("method", METHODS[0]))
        config = config_class.from_settings(settings)
        trainer(config, folder.path, resume=resume, overwrite=overwrite)
        if is_first():
            if rows := read_rows(folder):
                notice(describe_time(rows))
            curve = f", and its learning curve in {folder.curve}" if config.evaluations else ""
            notice(f"Saved {folder.policy}{curve}.")
            if deals:
                _print_edges(folder, config, deals)
            if rows and NASH_CONV in rows[-1]:
                results.print(f"NashConv: {rows[-1][NASH_CONV]:.4f} points")


def _parse_setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise BadValue(f"--set takes NAME=VALUE, as in --set width=256, not {text!r}.")
    try:
        return name, json.loads(value)
    except json.JSONDecodeError:
        return name, value


def _saved_settings(state: Path) -> dict[str, Any]:
    from hearts_baselines.run.state import read_settings
    from hearts_baselines.run.workers import world_size

    dropped = {"workers"} if world_size() > 1 else ()  # torchrun has chosen
    return {name: value for name, value in read_settings(state).items() if name not in dropped}


def _over(stored: dict[str, Any], given: dict[str, Any], source: str) -> dict[str, Any]:
    """The `given` settings over those from a file, from which no name is ever imported."""
    if isinstance(given.get("start_from"), str):
        of_start = parse_policy(given["start_from"]).options
        stored = {name: value for name, value in stored.items() if name not in of_start}
    if name := code_not_given(stored, given):
        flag = f"--{name.replace('_', '-')}" if name in MAY_NAME_CODE else f"--set {name}"
        raise BadValue(f"{source} uses your own code, so give {flag} again ({stored[name]}).")
    return overridden(stored, given)


def _print_edges(folder: Folder, config: Config, deals: int) -> None:
    from hearts_baselines.run.evaluation import against_ladder
    from hearts_baselines.run.settings import with_defaults
    from hearts_env.networks.actors import is_built_in
    from hearts_env.policies.pytorch import load_checkpoint

    config = with_defaults(config, folder.state)
    network = None if is_built_in(config.network) else config.network
    policy = load_checkpoint(folder.policy, config.encoder, network)
    edges = against_ladder(policy.fastest(), config, deals, seed=0)
    figures = (Column(title, justify="right") for title in ("edge", "95% interval"))
    table = Table("against", *figures, box=box.SIMPLE_HEAD)
    for level, result in edges.items():
        low, high = result.ci95
        table.add_row(level, f"{result.edge:+.2f}", f"{low:+.2f} to {high:+.2f}")
    played = "matches" if config.episode == "match" else "deals"
    if config.start is not None:
        played += f" of {Endgame(config.start).name}"
    table.caption = f"{result.deals:,} duplicate {played}, seats=2, seed 0"
    results.print(table)
    for warning in dict.fromkeys(each for result in edges.values() for each in result.warnings):
        results.print(warning, markup=False, soft_wrap=True)
