"""The policies that a server was started with. A request can name these and nothing else."""

import itertools
import os
import secrets
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from hearts_env.arena.judging import DEFAULT_JUDGE
from hearts_env.names import bare
from hearts_env.policies import make_policy
from hearts_env.policies.registry import POLICIES, is_shipped
from hearts_env.web.advice import PolicyThread
from hearts_env.web.scenes import Json

SECRET = "secret"  # a level drawn for each match, and told only when it ends
SECRET_LEVELS = ("beginner", "intermediate", "advanced")


def draw_level(name: str) -> str:
    """The policy that plays a match under this name."""
    return secrets.choice(SECRET_LEVELS) if name == SECRET else name


def _levels() -> list[Json]:
    """The registry from weakest to strongest: the newest versions, and then the earlier ones."""
    levels: list[Json] = []
    for name, shipped in POLICIES.items():
        level, _, version = name.rpartition("-v")
        newest = f"{level}-v{int(version) + 1}" not in POLICIES
        if level != "mixed":  # SECRET takes its place
            levels.append({"name": bare(name), "summary": shipped.summary, "newest": newest})
    return sorted(levels, key=lambda level: not level["newest"])


class OfferedPolicies:
    def __init__(
        self, extras: Iterable[str] = (), seed: int | None = None, judge: str = DEFAULT_JUDGE
    ) -> None:
        self._levels, self._seed = _levels(), seed
        self.names = [level["name"] for level in self._levels]
        self._shared: dict[str, PolicyThread] = {}
        extras = list(extras)
        names = {spec: self._add(spec) for spec in dict.fromkeys(extras)}
        self.given = [names[spec] for spec in extras]
        self.judge = self._add(judge)  # reviews hands at a table, and gives its hints at first

    def _add(self, spec: str) -> str:
        if (name := bare(spec)) in self.names:
            return name
        if name == "mixed":
            return SECRET
        policy, name = make_policy(spec, self._seed), spec
        if not is_shipped(spec):
            if os.path.exists(spec):  # browsers are not told about the host's folders
                path = Path(spec).resolve()
                name = path.parent.name if path.name == "policy.safetensors" else path.stem
            numbered = (name if n == 1 else f"{name} {n}" for n in itertools.count(1))
            name = next(each for each in numbered if each not in (*self.names, SECRET))
            self._shared[name] = PolicyThread(name, lambda: policy, self._seed)
        self.names.append(name)
        return name

    def menu(self) -> Json:
        return {"policies": self.names, "levels": self._levels, "given_policies": self.given}

    def threads(self) -> dict[str, PolicyThread]:
        """The policies for one table. Only a user's own are shared, since they cannot be copied."""
        return {
            name: self._shared.get(name)
            or PolicyThread(name, partial(make_policy, name, self._seed), self._seed)
            for name in self.names
        }
