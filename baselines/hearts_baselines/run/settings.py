"""Choosing the settings that a config leaves as `AUTO`, and checking a new run's."""

import dataclasses
import itertools
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from hearts_baselines.config import Config
from hearts_baselines.run.start import load_start
from hearts_baselines.run.state import read_settings
from hearts_baselines.stored import names_code
from hearts_env import Game, Rules, Views, make_encoder
from hearts_env.common.errors import BadValue
from hearts_env.common.names import bare
from hearts_env.networks.actors import is_built_in
from hearts_env.networks.checkpoints import encoder_name
from hearts_env.policies.names import parse_policy

AnyConfig = TypeVar("AnyConfig", bound=Config)

RULES_ENCODER = "cards-v1"  # the one that shows which rules are in force


def with_defaults(config: AnyConfig, resuming: Path | None = None) -> AnyConfig:
    """Fill each gap from the state that is resumed, or else from the start, and then by default."""
    config = _with_options_of_start(config)
    if resuming:
        saved = read_settings(resuming)
        chosen = {name: saved.get(name) for name in (*config.DEFAULTS, "encoder")}
        config = _filled(config, {n: v for n, v in chosen.items() if not names_code(n, v)})
    elif config.start_from is not None:
        config = _filled(config, _network_of_start(config))
    if config.start_from is not None:
        config = _filled(config, config.DEFAULTS_FROM_A_START)
    if config.network == "gru" or not (config.network is None or is_built_in(config.network)):
        config = _filled(config, config.DEFAULTS_FOR_WHOLE_BATCHES)
    if config.device != "cpu":
        config = _filled(config, config.DEFAULTS_ON_A_GPU)
    config = _filled(config, config.DEFAULTS)
    return _filled(config, {"encoder": _usual_encoder(config)})


def check_new_run(config: Config, workers: int) -> None:
    _check_stages(config, workers)
    _check_rules_are_shown(config)


def _filled(config: AnyConfig, values: Mapping[str, Any]) -> AnyConfig:
    gaps = {name: value for name, value in values.items() if getattr(config, name) is None}
    return dataclasses.replace(config, **gaps)


def _with_options_of_start(config: AnyConfig) -> AnyConfig:
    """`start_from="PATH:network=mynet:Net"` is short for giving the two apart."""
    if not isinstance(config.start_from, str):
        return config
    start = parse_policy(config.start_from)
    options = {name: start.options.get(name) for name in ("network", "encoder")}
    return _filled(dataclasses.replace(config, start_from=start.target or start.text), options)


def _network_of_start(config: Config) -> dict[str, Any]:
    start = load_start(config)
    encoder = bare(encoder_name(start.encoder))
    if start.shape.network == "cards" and len(_rules_to_tell_apart(config)) > 1:
        encoder = RULES_ENCODER
    shape = {name: getattr(start.shape, name) for name in ("network", "width", "depth")}
    return shape | {"encoder": encoder}


def _usual_encoder(config: Config) -> str:
    if config.network == "sequence":
        return "tokens"
    if len(_rules_to_tell_apart(config)) > 1:
        return RULES_ENCODER
    return "cards" if config.network == "cards" else "compact"


def _rules_to_tell_apart(config: Config) -> list[Rules]:
    """The run's games, as far as they differ in how a hand is played and scored."""
    of_a_match = {name: getattr(Rules(), name) for name in ("pass_cycle", "target", "max_hands")}
    return list(
        dict.fromkeys(dataclasses.replace(rules, **of_a_match) for rules in config.all_rules)
    )


def _check_rules_are_shown(config: Config) -> None:
    if len(games := _rules_to_tell_apart(config)) == 1:
        return
    encoder = make_encoder(config.encoder)
    seen = {rules: encoder(Views.of([Game(rules, seed=0).view()])) for rules in games}
    for one, other in itertools.combinations(games, 2):
        if np.array_equal(seen[one], seen[other]):
            hidden = [name for name, value in vars(one).items() if value != getattr(other, name)]
            raise BadValue(
                f"The games of the mix differ in {', '.join(hidden)}, which the encoder does not "
                f"show, so the network could not tell them apart. {RULES_ENCODER} shows how the "
                "presets differ."
            )


def _check_stages(config: Config, workers: int) -> None:
    stages = len(config.stages)
    update = config.tables * config.horizon * workers
    if config.steps is None or config.steps >= stages * update:
        return
    begins = range(0, config.steps, update)
    if len({math.floor(steps / config.steps * stages) for steps in begins}) < stages:
        raise BadValue(
            f"{config.steps:,} steps cannot play all {stages} stages, as an update takes "
            f"{update:,}. Give {stages * update:,} steps or more, or use fewer tables."
        )
