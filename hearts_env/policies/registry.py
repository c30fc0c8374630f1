"""The shipped policies by name and version, and the one way to name any policy."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, cast

from hearts_env.agents.checkpoints import shipped_weights
from hearts_env.engine.chance import checked_seed
from hearts_env.errors import checks_keywords, unknown
from hearts_env.names import bare, import_attribute, names_attribute, versioned
from hearts_env.policies.levels import CompiledBot
from hearts_env.policies.loading import load_trained
from hearts_env.policies.options import FILE_SUFFIXES, parse_options, split_path
from hearts_env.policies.protocol import Policy, wrap
from hearts_env.policies.scoring import ScoringPolicy
from hearts_env.policies.search import Search

PolicySpec: TypeAlias = Any  # a name, a path, a function of a view, or an object that chooses

FILE_OPTIONS = ("temperature", "network", "encoder")


class Shipped(NamedTuple):
    make: Callable[..., Policy]  # takes a seed, and the options as keywords
    summary: str
    options: tuple[str, ...] = ()


def _agent(name: str, seed: int, temperature: float = 0) -> Policy:
    label = f"{name}:temperature={temperature:g}" if temperature else name
    return load_trained(shipped_weights(name), label, seed, temperature)


def _master(seed: int, **options: int) -> Policy:
    from hearts_env.search.master import Master  # it plays out `Games`, which seat policies

    return Master(cast(ScoringPolicy, _agent("expert-v1", seed)), seed, **options)


# From the weakest to the strongest.
POLICIES = {
    "random-v0": Shipped(partial(CompiledBot, "random"), "Plays any legal card."),
    "beginner-v0": Shipped(partial(CompiledBot, "beginner"), "Ducks, and counts no cards."),
    "mixed-v0": Shipped(partial(CompiledBot, "mixed"), "A level drawn for each seat and episode."),
    "intermediate-v0": Shipped(partial(CompiledBot, "intermediate"), "Counts cards and plans."),
    "advanced-v0": Shipped(partial(CompiledBot, "advanced"), "Also shoots and guards the moon."),
    "advanced-v1": Shipped(
        partial(CompiledBot, "advanced", version=1), "Guards the moon far better, and errs less."
    ),
    "search-v0": Shipped(Search, "Plays out many guesses at the hidden hands.", ("worlds",)),
    "expert-v0": Shipped(
        partial(_agent, "expert"), "A network trained by self-play.", ("temperature",)
    ),
    "expert-v1": Shipped(
        partial(_agent, "expert-v1"),
        "A network that reads the others' play.",
        ("temperature",),
    ),
    "master-v0": Shipped(_master, "Searches with expert-v1, over likely hands.", ("worlds",)),
}
NAMES = tuple(map(bare, POLICIES))


def is_shipped(name: str) -> bool:
    """Whether a name, with any options, is in the registry, so that making it imports nothing."""
    return versioned(name.partition(":")[0]) in POLICIES


@checks_keywords
def make_policy(policy: PolicySpec, seed: int | None = 0) -> Policy:
    """Find a policy: a built-in name, then a checkpoint's path, then `module:attribute`.

    A function from a view to a card, or an object with `choose` or `act`, is wrapped as it is.
    """
    seed = checked_seed(seed)
    if isinstance(policy, os.PathLike):
        return load_trained(Path(policy), os.fspath(policy), seed)
    if not isinstance(policy, str):
        return wrap(policy)
    name, _, options = policy.partition(":")
    if name == "pool":
        from hearts_env.policies.pool import parse_pool  # a pool finds its members here

        return parse_pool(options, seed)
    if shipped := POLICIES.get(versioned(name)):
        return shipped.make(seed, **parse_options(name, options, shipped.options))
    path, options = split_path(policy)
    if os.path.exists(path) or path.endswith(FILE_SUFFIXES) or os.sep in path:
        return load_trained(Path(path), policy, seed, **parse_options(path, options, FILE_OPTIONS))
    if names_attribute(policy):
        return wrap(import_attribute(policy), policy)
    raise ValueError(unknown("policy", policy, [*NAMES, "a checkpoint's path", "module:attribute"]))
