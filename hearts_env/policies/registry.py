"""The shipped policies by name and version."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from hearts_env.common.names import find_version
from hearts_env.networks.checkpoints import shipped_weights
from hearts_env.policies.levels import CompiledBot
from hearts_env.policies.loading import load_trained
from hearts_env.policies.protocol import Policy
from hearts_env.policies.trained import TrainedPolicy


class Shipped(NamedTuple):
    make: Callable[..., Policy]  # takes a seed, and the options as keywords
    summary: str
    options: tuple[str, ...] = ()


POLICIES: dict[str, Shipped] = {}  # from the weakest to the strongest


def register(
    name: str, make: Callable[..., Policy], summary: str, *options: str, after: str | None = None
) -> None:
    """Add a policy as the strongest so far, or else just `after` a weaker one."""
    ladder = list(POLICIES.items())
    place = len(ladder) if after is None else list(POLICIES).index(after) + 1
    ladder.insert(place, (name, Shipped(make, summary, options)))
    POLICIES.clear()
    POLICIES.update(ladder)


def load_shipped(name: str, seed: int, temperature: float = 0) -> TrainedPolicy:
    label = f"{name}:temperature={temperature:g}" if temperature else name
    return load_trained(shipped_weights(name), label, seed, temperature)


def _register_bot(level: str, version: int, summary: str) -> None:
    register(f"{level}-v{version}", partial(CompiledBot, level, version=version), summary)


def _register_network(name: str, summary: str) -> None:
    register(name, partial(load_shipped, name), summary, "temperature")


# The searches register themselves, in `hearts_env.search`.
_register_bot("random", 0, "Plays any legal card.")
_register_bot("beginner", 0, "Ducks, and counts no cards.")
_register_bot("mixed", 0, "A level drawn for each seat and episode.")
_register_bot("intermediate", 0, "Plans its hand, and watches for the queen.")
_register_bot("advanced", 0, "Also shoots and guards the moon.")
_register_bot("advanced", 1, "Guards the moon far better, and errs less.")
_register_network("expert-v0", "A network trained by self-play.")
_register_network("expert-v1", "A network that reads the others' play.")


def all_names() -> list[str]:
    """Every name that is taken, with a version or without."""
    return [*POLICIES, *dict.fromkeys(map(without_version, POLICIES))]


def newest_versions() -> list[str]:
    """The policies that bare names mean, from the weakest to the strongest."""
    return [name for name in POLICIES if name == find_version(without_version(name), POLICIES)]


def without_version(name: str) -> str:
    return name.rpartition("-v")[0]
