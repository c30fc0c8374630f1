"""The policies that a server was started with. A request can name these and nothing else."""

import itertools
import secrets
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from hearts_env.arena.review.judge import DEFAULT_JUDGE
from hearts_env.common.errors import one_of
from hearts_env.common.names import find_version
from hearts_env.policies import make_policy
from hearts_env.policies.names import parse_policy
from hearts_env.policies.registry import POLICIES, newest_versions, without_version
from hearts_env.web.advice import PolicyThread
from hearts_env.web.scenes import Json
from hearts_env.web.tags import tags_of

SECRET = "secret"  # a level drawn for each match, and told only when it ends
MIXED = "mixed"  # the table offers SECRET in its place
SECRET_LEVELS = [find_version(name, POLICIES) for name in ("beginner", "intermediate", "advanced")]
STAND_IN = find_version("intermediate", POLICIES)  # plays a seat that has no other policy


def draw_level(name: str) -> str:
    """The policy that plays a match under this name."""
    return secrets.choice(SECRET_LEVELS) if name == SECRET else name


def _levels() -> list[Json]:
    """The registry from weakest to strongest: the newest versions, and then the earlier ones."""
    newest = newest_versions()
    levels: list[Json] = [
        {"name": name, "summary": shipped.summary, "newest": name in newest}
        for name, shipped in POLICIES.items()
        if without_version(name) != MIXED
    ]
    return sorted(levels, key=lambda level: not level["newest"])


class OfferedPolicies:
    def __init__(
        self, extras: Sequence[str] = (), seed: int | None = None, judge: str = DEFAULT_JUDGE
    ) -> None:
        self._levels, self._seed = _levels(), seed
        self.names = [level["name"] for level in self._levels]
        self._tags = {name: tags_of(make_policy(name, seed)) for name in self.names}
        self._shared: dict[str, PolicyThread] = {}
        names = {spec: self._add(spec) for spec in dict.fromkeys(extras)}
        self.given = [names[spec] for spec in extras]
        self.judge = self._add(judge)  # gives a table's hints and reviews, unless another is chosen

    def _add(self, spec: str) -> str:
        parsed = parse_policy(spec)
        if (name := str(parsed)) in self.names:
            return name
        if parsed.kind == "shipped" and without_version(parsed.target) == MIXED:
            return SECRET
        policy = make_policy(spec, self._seed)
        if parsed.kind != "shipped":
            if parsed.kind == "file":  # browsers are not told about the host's folders
                path = Path(parsed.target).resolve()
                name = path.parent.name if path.name == "policy.safetensors" else path.stem
            elif parsed.files:
                name = "pool"
            numbered = (name if n == 1 else f"{name} {n}" for n in itertools.count(1))
            name = next(each for each in numbered if each not in (*self.names, SECRET))
            self._shared[name] = PolicyThread(name, lambda: policy, self._seed)
        self.names.append(name)
        self._tags[name] = tags_of(policy)
        return name

    def find(self, name: object, *others: str) -> str:
        """The full name of a policy on offer, or one of the `others`."""
        return one_of("policy", find_version(str(name), self.names), [*self.names, *others])

    def menu(self) -> Json:
        return {
            "policies": self.names,
            "levels": self._levels,
            "given_policies": self.given,
            "tags": self._tags,
        }

    def threads(self) -> dict[str, PolicyThread]:
        """The policies for one table. Only a user's own are shared, since they cannot be copied."""
        return self._threads(self._seed)

    def advisers(self) -> dict[str, PolicyThread]:
        """The same for hints and replays. Without a seed they take 0, as `hearts review` does."""
        return self._threads(self._seed or 0)

    def _threads(self, seed: int | None) -> dict[str, PolicyThread]:
        return {
            name: self._shared.get(name)
            or PolicyThread(name, partial(make_policy, name, seed), seed)
            for name in self.names
        }
