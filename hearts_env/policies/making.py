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
    """Make a policy from anything that names one.

    Environments, the arena, the trainers and the command line all take a policy in these forms.
    Text is looked up in this order:

    - A built-in name: `random`, `beginner`, `intermediate`, `advanced`, `mixed`, `search`, `expert`
      or `master`. A bare name means the newest version, and results give the full one, such as
      `advanced-v1`. Write the version yourself wherever a figure must stay the same in later
      releases.
    - A pool, such as `pool:advanced=1,expert=3`, which `Pool` describes.
    - The path of a checkpoint or an ONNX file. A path may hold colons, since the longest part of
      the text that exists is taken as the path.
    - `module:attribute`, which imports one of the Python forms below.
    - In Python, a function from a `View` to a card, an object with `choose(view)` or `act(views)`,
      such as a `Policy`, or a class of such objects.

    Options follow a colon, with commas between them, as in
    `runs/a/policy.safetensors:temperature=1,network=mynet:Net`:

    - `worlds=N` is the most deals that `search` or `master` may try for one decision.
    - `temperature=T` makes `expert` or a file draw its cards, as `ScoringPolicy` describes.
    - `network=module:Class` gives a checkpoint the class of your own network.
    - `encoder=module:attribute` gives a file your own encoder.

    Args:
        policy: A name, a path, a function or an object, as above.
        seed: Decides the draws of a named policy. A draw also depends on the `View.key` and the
            move, and on nothing else. So asking twice gives the same card, and varied rollouts from
            one position need a policy for each seed.

    Returns:
        A `Policy`, with both `choose` and `act`.

    Raises:
        ValueError: The name or an option is unknown, or the file cannot be used.
        FileNotFoundError: There is no file at the path.
        TypeError: The object is not a policy.
        ImportError: The file needs the `train` extra or the `onnx` extra.

    Examples:
        >>> from hearts_env import Game, make_policy
        >>> policy, view = make_policy("beginner"), Game(seed=0).view()
        >>> policy.name, policy.choose(view) in view.legal
        ('beginner-v0', True)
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
