"""From whatever names a policy to the policy."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from types import MethodType
from typing import Protocol, TypeAlias

from hearts_env.common.errors import BadValue, checks_keywords, unknown
from hearts_env.common.files import FilePath
from hearts_env.common.names import import_attribute
from hearts_env.engine.randomness import checked_seed
from hearts_env.game.view import View, Views
from hearts_env.policies.loading import load_trained
from hearts_env.policies.names import parse_policy
from hearts_env.policies.protocol import Policy, as_policy
from hearts_env.policies.registry import POLICIES, all_names


class Chooses(Protocol):
    def choose(self, view: View, /) -> object: ...


class Acts(Protocol):
    def act(self, views: Views, /) -> object: ...


# A name, a path, an object with either method, a function of a view, or a class of these.
PolicySpec: TypeAlias = FilePath | Chooses | Acts | Callable[..., object]


@checks_keywords
def make_policy(policy: PolicySpec, seed: int | None = 0) -> Policy:
    """Find a policy: a built-in name, then a checkpoint's path, then `module:attribute`.

    A function from a view to a card, or an object with `choose` or `act`, is wrapped as it is.
    """
    seed = checked_seed(seed)
    if isinstance(policy, os.PathLike):
        return load_trained(Path(policy), os.fspath(policy), seed)
    if not isinstance(policy, str):
        return as_policy(policy)
    name = parse_policy(policy)
    if name.kind == "pool":
        from hearts_env.policies.pool import Pool  # which calls this function for its members

        return Pool({member.text: weight for member, weight in name.members}, seed)
    if name.kind == "shipped":
        return POLICIES[name.target].make(seed, **name.options)
    if name.kind == "file":
        return load_trained(Path(name.target), policy, seed, **name.options)
    if name.kind == "code":
        return as_policy(import_attribute(policy), policy)
    choices = [*all_names(), "a checkpoint's path", "module:attribute"]
    raise BadValue(unknown("policy", policy, choices))


def make_policies(specs: Sequence[PolicySpec], seed: int = 0) -> list[Policy]:
    """One policy for each spec. Seats that name the same one share it, and so share its batches."""
    identities = [_identity(spec) for spec in specs]
    distinct = dict(zip(identities, specs, strict=True))
    made = {identity: make_policy(spec, seed) for identity, spec in distinct.items()}
    return [made[identity] for identity in identities]


def _identity(spec: PolicySpec) -> object:
    if isinstance(spec, str):
        return str(parse_policy(spec))
    return spec if isinstance(spec, os.PathLike | MethodType) else id(spec)
