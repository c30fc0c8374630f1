"""The shipped policies by name and version, and the one way to name any policy."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from hearts_env.engine.chance import checked_seed
from hearts_env.errors import checks_keywords, missing_extra, one_of, unknown
from hearts_env.names import bare, import_attribute, names_attribute, versioned
from hearts_env.policies.levels import CompiledBot
from hearts_env.policies.protocol import Policy, wrap
from hearts_env.policies.search import Search

PolicySpec: TypeAlias = Any  # a name, a path, a function of a view, or an object that chooses

PLUG_INS = "hearts_env.policies"


class Shipped(NamedTuple):
    make: Callable[..., Policy]  # takes a seed, and the options as keywords
    summary: str
    options: tuple[str, ...] = ()


def _expert(seed: int) -> Policy:
    return _plug_in("expert", "The policy 'expert'", "expert")


# From the weakest to the strongest.
POLICIES = {
    "random-v0": Shipped(partial(CompiledBot, "random"), "Plays any legal card."),
    "beginner-v0": Shipped(partial(CompiledBot, "beginner"), "Ducks, and counts no cards."),
    "mixed-v0": Shipped(partial(CompiledBot, "mixed"), "A level drawn for each seat and episode."),
    "intermediate-v0": Shipped(partial(CompiledBot, "intermediate"), "Counts cards and plans."),
    "advanced-v0": Shipped(partial(CompiledBot, "advanced"), "Also shoots and guards the moon."),
    "search-v0": Shipped(Search, "Plays out many guesses at the hidden hands.", ("worlds",)),
    "expert-v0": Shipped(_expert, "A network trained by self-play."),
}
NAMES = tuple(map(bare, POLICIES))


@checks_keywords
def make_policy(policy: PolicySpec, seed: int | None = 0) -> Policy:
    """Find a policy: a built-in name, then a checkpoint's path, then `module:attribute`.

    A function from a view to a card, or an object with `choose` or `act`, is wrapped as it is.
    """
    seed = checked_seed(seed)
    if isinstance(policy, os.PathLike):
        return _checkpoint(Path(policy))
    if not isinstance(policy, str):
        return wrap(policy)
    name, _, options = policy.partition(":")
    if name == "pool":
        from hearts_env.policies.pool import parse_pool  # a pool finds its members here

        return parse_pool(options, seed)
    if shipped := POLICIES.get(versioned(name)):
        return shipped.make(seed, **_parse_options(name, options, shipped.options))
    if os.path.exists(policy) or policy.endswith(".safetensors") or os.sep in policy:
        return _checkpoint(Path(policy))
    if names_attribute(policy):
        return wrap(import_attribute(policy), policy)
    raise ValueError(unknown("policy", policy, [*NAMES, "a checkpoint's path", "module:attribute"]))


def _parse_options(policy: str, options: str, allowed: Iterable[str]) -> dict[str, int]:
    parsed = {}
    for option in options.split(",") if options else ():
        name, _, value = option.partition("=")
        one_of(f"{policy} option", name, allowed)
        if not (value.isascii() and value.isdigit() and len(value) < 19):
            raise ValueError(f"The option {name} needs a whole number, as in {policy}:{name}=64.")
        parsed[name] = int(value)
    return parsed


def _checkpoint(path: Path) -> Policy:
    if not os.path.exists(path):
        raise FileNotFoundError(f"There is no checkpoint at {path}.")
    if os.path.isdir(path):
        raise ValueError(f"{path} is a folder. Name a file, such as {path / 'policy.safetensors'}.")
    return _plug_in("checkpoint", "A checkpoint", str(path), path)


def _plug_in(entry: str, feature: str, name: str, *args: Any) -> Policy:
    try:
        load: Callable[..., Policy] = entry_points(group=PLUG_INS)[entry].load()
        policy = load(*args)
    except (KeyError, ModuleNotFoundError) as error:
        if isinstance(error, KeyError) and entry in entry_points(group=PLUG_INS).names:
            raise
        raise missing_extra(feature, "train") from error
    policy.name = name
    return policy
