"""`hearts train`. PyTorch is imported only once the command runs."""

import contextlib
import dataclasses
import importlib.util
import json
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource
from rich import box
from rich.console import Console
from rich.table import Table

from hearts_baselines.config import BUDGETS, LEAGUE, POLICY_SETTINGS, SELF, Config, names_code
from hearts_baselines.run.folder import Folder
from hearts_env.common.errors import BadValue, missing_extra, one_of
from hearts_env.policies.names import parse_policy

REQUIRED = ("torch", "safetensors", "tensorboard", "matplotlib")
METHODS = ("ppo", "dqn")
MAY_NAME_CODE = (*POLICY_SETTINGS, "encoder", "network")


@click.command(context_settings={"show_default": True})
@click.option("--against", default=Config.against, help=f"Any policy or pool, {SELF} or {LEAGUE}.")
@click.option("--then", multiple=True, help="A later opponent. The stages share the budget evenly.")
@click.option("--minutes", type=float, help="Time budget, not counting compiling.")
@click.option("--steps", type=int, help="Budget in decisions, which makes a run repeatable.")
@click.option("--seed", default=Config.seed)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The run's folder.",
)
@click.option("--resume", is_flag=True, help="Carry on the run in --out, with its settings.")
@click.option("--overwrite", is_flag=True, help="Replace the run in --out.")
@click.option("--method", type=click.Choice(METHODS), default=METHODS[0])
@click.option(
    "--network", default=Config.DEFAULTS["network"], metavar="cards|mlp|sequence|module:Class"
)
@click.option("--start-from", metavar="RUN|CHECKPOINT|expert", help="Train it further.")
@click.option("--rules", default=Config.rules, help="A preset, or JSON such as '{\"target\": 50}'.")
@click.option("--episode", default=Config.episode, metavar="hand|match", help="What one deal is.")
@click.option("--encoder", help="A built-in one, such as cards, or module:attribute.")
@click.option("--reward", default=Config.reward, metavar="relative|points|win|team")
@click.option("--dense/--no-dense", default=None, help="Pay trick by trick; on unless reward=win.")
@click.option("--device", default=Config.device, metavar="cpu|cuda|cuda:N")
@click.option("--workers", default=Config.workers, help="Processes to train in: one for each core.")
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
    from hearts_baselines.run.logfile import describe_time, read_log
    from hearts_baselines.run.metrics import notice
    from hearts_baselines.run.workers import is_first

    typed = {
        name: value
        for name, value in flags.items()
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
    if typed.get("rules", "").lstrip().startswith("{"):
        typed["rules"] = _parse_rules(typed["rules"])
    settings = typed | dict(map(_parse_setting, extras))
    folder, leads = Folder(out), is_first()
    with folder.locked() if leads else contextlib.nullcontext():
        if resume:
            settings = _saved_settings(folder.state, settings) | settings
        config = _train(settings, out, resume, overwrite)
        if leads:
            if rows := read_log(folder.log):
                notice(describe_time(rows))
            curve = f", and its learning curve in {folder.curve}" if config.evaluations else ""
            notice(f"Saved {folder.policy}{curve}.")
            if deals:
                _print_edges(folder, config, deals)


def _train(settings: dict[str, Any], out: Path, resume: bool, overwrite: bool) -> Config:
    from hearts_baselines import dqn, ppo

    trainers: dict[str, Any] = {
        "ppo": (ppo.PPOConfig, ppo.train),
        "dqn": (dqn.DQNConfig, dqn.train),
    }
    method = one_of("method", settings.pop("method", METHODS[0]), METHODS)
    config_class, trainer = trainers[method]
    for name in settings:
        one_of(f"{method} setting", name, (f.name for f in dataclasses.fields(config_class)))
    config = config_class(**settings)
    trainer(config, out, resume=resume, overwrite=overwrite)
    return config


def _parse_rules(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise click.BadParameter(f"It is not valid JSON: {error}.", param_hint="--rules") from error


def _parse_setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise BadValue(f"--set takes NAME=VALUE, as in --set width=256, not {text!r}.")
    try:
        return name, json.loads(value)
    except json.JSONDecodeError:
        return name, value


def _saved_settings(state: Path, given: dict[str, Any]) -> dict[str, Any]:
    from hearts_baselines.run.state import read_settings
    from hearts_baselines.run.workers import world_size

    saved = read_settings(state)
    if isinstance(given.get("start_from"), str):
        options = parse_policy(given["start_from"]).options
        saved = {name: value for name, value in saved.items() if name not in options}
    for name in MAY_NAME_CODE:
        # A name from a file is never imported.
        if name not in given and names_code(name, saved.get(name)):
            flag = f"--{name.replace('_', '-')}"
            raise BadValue(f"This run uses your own code, so give {flag} again ({saved[name]}).")
    dropped = {*BUDGETS} if given.keys() & BUDGETS else set()
    if world_size() > 1:  # torchrun has chosen
        dropped.add("workers")
    return {name: value for name, value in saved.items() if name not in dropped}


def _print_edges(folder: Folder, config: Config, deals: int) -> None:
    from hearts_baselines.networks import is_built_in
    from hearts_baselines.policy import load_checkpoint
    from hearts_baselines.run.evaluation import against_ladder
    from hearts_baselines.run.settings import settle

    config = settle(config, folder.state)
    network = None if is_built_in(config.network) else config.network
    policy = load_checkpoint(folder.policy, config.encoder, network)
    results = against_ladder(policy.fastest(), config, deals, seed=0)
    table = Table(box=box.SIMPLE_HEAD)
    table.add_column("against")
    table.add_column("edge", justify="right")
    table.add_column("95% interval", justify="right")
    for level, result in results.items():
        low, high = result.ci95
        table.add_row(level, f"{result.edge:+.2f}", f"{low:+.2f} to {high:+.2f}")
    played = "matches" if config.episode == "match" else "deals"
    table.caption = f"{result.deals:,} duplicate {played}, seats=2, seed 0"
    console = Console(highlight=False)
    console.print(table)
    for warning in dict.fromkeys(each for result in results.values() for each in result.warnings):
        console.print(warning, markup=False, soft_wrap=True)
