"""Who plays the seats that the learner does not, in each stage of a run."""

import contextlib
from collections.abc import Iterator
from typing import Any

from torch import Tensor

from hearts_baselines.config import LEAGUE, SELF, Config, number
from hearts_env import Policy, Pool, make_policy
from hearts_env.policies import PolicySpec
from hearts_env.policies.names import parse_policy, pool_text
from hearts_env.policies.pytorch import NetworkPolicy

OTHER_PAIR, OTHER_THREE = (1, 3), (1, 2, 3)
PAST = "past"  # in a pool's name, the learner's own snapshots


class Opponents:
    """Makes every stage's policy at once, so that a bad one fails before training begins."""

    def __init__(self, config: Config, learner: NetworkPolicy) -> None:
        self._config, self._learner = config, learner
        self._snapshots: list[NetworkPolicy] = []
        specs, self._past_weights = zip(*map(_split_past, config.stages), strict=True)
        self._policies: list[Any] = [
            None if spec == SELF else make_policy(spec, config.seed) for spec in specs
        ]

    def players(self) -> dict[str, Policy]:
        """Every stage's policy, or its members if it is a pool, each under a description."""
        return {
            f"the opponent {name}" + (f" in stage {stage}" if stage > 1 else ""): player
            for stage, policy in enumerate(self._policies, 1)
            if policy is not None
            for name, player in _players(policy.name, policy)
        }

    def seats(self, stage: int) -> dict[int, Policy]:
        """The opponents for tables that are about to be dealt afresh."""
        policy = self._policies[stage]
        in_league = self._config.stages[stage] == LEAGUE
        if weight := self._past_weights[stage]:
            each = weight if in_league else weight / len(self._snapshots)
            policy = self._with_snapshots(policy, each)
        in_pairs = in_league or self._config.reward == "team"
        return (
            {} if policy is None else dict.fromkeys(OTHER_PAIR if in_pairs else OTHER_THREE, policy)
        )

    def add_snapshot(self) -> None:
        """Freeze the learner as it is now, in place of the oldest snapshot if there is no room."""
        if any(self._past_weights):
            self._snapshots.append(self._learner.snapshot())
            del self._snapshots[: -self._config.snapshots]

    @contextlib.contextmanager
    def replaying(self) -> Iterator[None]:
        """Episodes that a resumed run plays again have been counted in a pool's results already."""
        with contextlib.ExitStack() as stack:
            for policy in self._policies:
                if isinstance(policy, Pool):
                    stack.enter_context(policy.uncounted())
            yield

    @property
    def state(self) -> dict[str, Tensor]:
        """The snapshots' live tensors: copy into them to restore a run."""
        return {
            f"{index}.{name}": tensor
            for index, snapshot in enumerate(self._snapshots)
            for name, tensor in snapshot.actor.state_dict().items()
        }

    def _with_snapshots(self, pool: Pool | None, weight: float) -> Pool:
        for index, snapshot in enumerate(self._snapshots):
            snapshot.name = f"{PAST}, {index}"  # no name in a pool's text can hold a comma
        snapshots = [snapshot.fastest() for snapshot in self._snapshots]
        if pool is None:
            return Pool(dict.fromkeys(snapshots, weight), self._config.seed)
        for member in snapshots:
            if member.name in pool.weights:
                pool.remove(member.name)
            pool.add(member, weight)
        return pool


def _players(name: str, policy: Policy) -> Iterator[tuple[str, Policy]]:
    if isinstance(policy, Pool):
        for member in zip(policy.weights, policy.parts(), strict=True):
            yield from _players(*member)
    else:
        yield name, policy


def _split_past(spec: PolicySpec) -> tuple[PolicySpec, float]:
    """The opponents other than snapshots, or `SELF` if there are none, and the past's weight."""
    if spec == LEAGUE:
        return "pool:mixed-v0=1", 1
    members = parse_policy(spec).members if isinstance(spec, str) else ()
    others = [(str(name), weight) for name, weight in members if name.text != PAST]
    if len(others) == len(members):
        return spec, 0
    past = next(weight for name, weight in members if name.text == PAST)
    if number(f"The weight of {PAST!r}", past) and not any(weight for _, weight in others):
        return SELF, past  # a pool cannot begin with weights that are all zero
    return pool_text(others), past
