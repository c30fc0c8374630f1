"""The shipped policies by name and version."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

from hearts_env.agents.checkpoints import shipped_weights
from hearts_env.names import find_version
from hearts_env.policies.levels import CompiledBot
from hearts_env.policies.loading import load_trained
from hearts_env.policies.protocol import Policy
from hearts_env.policies.scoring import ScoringPolicy
from hearts_env.policies.search import Search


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
        partial(_agent, "expert-v0"), "A network trained by self-play.", ("temperature",)
    ),
    "expert-v1": Shipped(
        partial(_agent, "expert-v1"),
        "A network that reads the others' play.",
        ("temperature",),
    ),
    "master-v0": Shipped(_master, "Searches with expert-v1, over likely hands.", ("worlds",)),
}
NAMES = (*POLICIES, *dict.fromkeys(name.rpartition("-v")[0] for name in POLICIES))


def newest_versions() -> list[str]:
    """The policies that bare names mean, from the weakest to the strongest."""
    return [name for name in POLICIES if name == find_version(without_version(name), POLICIES)]


def without_version(name: str) -> str:
    return name.rpartition("-v")[0]
