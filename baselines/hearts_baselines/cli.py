"""`hearts train`. PyTorch is imported only once the command runs."""

import dataclasses
import importlib.util
import json
import os
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource
from rich import box
from rich.table import Table

from hearts_baselines.config import BUDGETS, LEAGUE, SELF, Config
from hearts_env.cli.console import notice, results
from hearts_env.cli.options import episode_option, rules_option, seed_option
from hearts_env.errors import missing_extra, one_of
from hearts_env.names import names_attribute

REQUIRED = ("torch", "safetensors", "tensorboard", "matplotlib")
METHODS = ("ppo", "dqn")


@click.command(context_settings={"show_default": True})
@click.option("--against", default=Config.against, help=f"Any policy, {SELF} or {LEAGUE}.")
@click.option("--minutes", type=float, help="Time budget, not counting compiling.")
@click.option("--steps", type=int, help="Budget in decisions, which makes a run repeatable.")
@seed_option
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The run's folder.",
)
@click.option("--resume", is_flag=True, help="Carry on the run in --out, with its settings.")
@click.option("--overwrite", is_flag=True, help="Replace the run in --out.")
@click.option("--method", type=click.Choice(METHODS), default=METHODS[0])
@click.option("--network", default=Config.network, metavar="cards|mlp|sequence")
@click.option("--start-from", metavar="RUN|CHECKPOINT|expert", help="Train this network further.")
@rules_option
@episode_option
@click.option("--encoder", help="compact, history, tokens or module:attribute.")
@click.option("--reward", default=Config.reward, metavar="relative|points|win")
@click.option("--dense/--no-dense", default=None, help="Pay trick by trick; on unless reward=win.")
@click.option("--device", default=Config.device, metavar="cpu|cuda|cuda:N")
@click.option("--threads", default=Config.threads, help="PyTorch's threads, for each worker.")
@click.option("--set", "extras", multiple=True, metavar="NAME=VALUE", help="Any other setting.")
@click.option(
    "--deals",
    type=click.IntRange(0),
    default=2000,
    help="Deals in the closing evaluation; 0 skips it.",
)
@click.pass_context
def train(
    context: click.Context,
    out: Path,
    resume: bool,
    overwrite: bool,
    extras: tuple[str, ...],
    deals: int,
    **flags: Any,
) -> None:
    """Train an agent, and leave it in OUT/policy.safetensors.

    Logs, a learning curve and the settings go beside it. Ctrl-C saves.
    """
    if not all(map(importlib.util.find_spec, REQUIRED)):
        raise missing_extra("hearts train", "train")
    from hearts_baselines import dqn, ppo
    from hearts_baselines.folder import Folder
    from hearts_baselines.logbook import describe_time

    typed = {
        name: value
        for name, value in flags.items()
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
    settings = typed | dict(map(_parse_setting, extras))
    if resume:
        settings = _saved_settings(Folder(out).state, settings) | settings
    elif isinstance(settings.get("start_from"), str):
        settings = _network_settings(settings["start_from"], settings.get("encoder")) | settings
    method = one_of("method", settings.pop("method", flags["method"]), METHODS)
    trainers: dict[str, Any] = {
        "ppo": (ppo.PPOConfig, ppo.train),
        "dqn": (dqn.DQNConfig, dqn.train),
    }
    config_class, trainer = trainers[method]
    for name in settings:
        one_of(f"{method} setting", name, (f.name for f in dataclasses.fields(config_class)))
    config = config_class(**settings)
    checkpoint = trainer(config, out, resume=resume, overwrite=overwrite)
    if int(os.environ.get("RANK", "0")) == 0:
        notice(describe_time(Folder(out).log))
        curve = f", and its learning curve in {Folder(out).curve}" if config.evaluations else ""
        notice(f"Saved {checkpoint}{curve}.")
        if deals:
            _print_edges(checkpoint, config, deals)


def _parse_setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"--set takes NAME=VALUE, as in --set width=256, not {text!r}.")
    try:
        return name, json.loads(value)
    except json.JSONDecodeError:
        return name, value


def _saved_settings(state: Path, given: dict[str, Any]) -> dict[str, Any]:
    from hearts_baselines.state import read_settings

    saved = read_settings(state)
    for name in {"against", "encoder"} - given.keys():
        value = str(saved.get(name))
        # A name from a file is never imported.
        if names_attribute(value) or value.startswith("<"):
            raise ValueError(f"This run uses your own code, so give --{name} again ({value}).")
    dropped = {"workers", *(BUDGETS if given.keys() & BUDGETS else ())}
    return {name: value for name, value in saved.items() if name not in dropped}


def _network_settings(source: str, encoder: str | None) -> dict[str, Any]:
    from hearts_baselines.folder import load_start
    from hearts_baselines.policy import encoder_name

    start = load_start(source, encoder)
    shape = {name: getattr(start.actor.shape, name) for name in ("network", "width", "depth")}
    return shape | {"encoder": encoder_name(start.encoder).removesuffix("-v0")}


def _print_edges(checkpoint: Path, config: Config, deals: int) -> None:
    from hearts_baselines.levels import against_levels
    from hearts_baselines.policy import load_checkpoint

    policy = load_checkpoint(checkpoint, config.chosen_encoder)
    table = Table(box=box.SIMPLE_HEAD)
    table.add_column("against")
    table.add_column("edge", justify="right")
    table.add_column("95% interval", justify="right")
    for level, result in against_levels(policy, deals, seed=0).items():
        low, high = result.ci95
        table.add_row(level, f"{result.edge:+.2f}", f"{low:+.2f} to {high:+.2f}")
    played = "matches" if config.episode == "match" else "deals"
    table.caption = f"{result.deals:,} duplicate {played}, seats=2, seed 0"
    results.print(table)
