"""A weighted pool of opponents, which can change while tables run."""

import contextlib
import dataclasses
import math
import numbers
import sys
import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearts_env.bots.drawing import SAMPLING_WEIGHT, draw_players
from hearts_env.common.errors import BadType, BadValue, checks_keywords, one_of
from hearts_env.common.names import ByName
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import SEATS
from hearts_env.engine.randomness import checked_seed, random_key
from hearts_env.game.view import View, Views
from hearts_env.policies.making import PolicySpec, make_policy
from hearts_env.policies.names import parse_policy, pool_text
from hearts_env.policies.protocol import (
    EPISODE_HOOK,
    HAND_HOOK,
    BuiltIn,
    Policy,
    States,
    ask,
    forget,
    has_hooks,
    has_memory,
    may_remember,
    on_turn,
    tell,
)

SEATS_REMEMBERED = 1 << 17  # by `act`, which may not be told when an episode ends
LONGEST_NAME = 200
MARGIN_UNIT = 6  # margins are whole sixths, as the caller has one, two or three seats
_LOCK = threading.RLock()  # one thread may change a pool while others step its tables


class MemberResult(NamedTuple):
    """How one member of a `Pool` has done in environments.

    Attributes:
        episodes: How many times it has finished an episode in a seat. Two seats at one table count
            twice.
        edge: Its mean points a hand minus those of your seats at the same tables. It is positive
            where you are ahead, and NaN before its first episode.
    """

    episodes: int
    edge: float


@dataclasses.dataclass(eq=False)
class Member:
    """A policy that takes seats, and a count of its episodes, hands and margin there."""

    policy: Policy
    label: str = ""  # how the pool's name spells it, with its version
    tally: list[int] = dataclasses.field(default_factory=lambda: [0, 0, 0])


class Weights(Mapping[str, float]):
    """Each member's weight. A change that would leave nobody to draw is refused."""

    def __init__(self, weights: dict[str, Any], aliases: Mapping[str, str]) -> None:
        self._weights = _checked(weights)
        self._aliases = aliases  # the pool keeps these up to date
        self.changes = 0  # tables watch this count

    def update(self, changes: Mapping[str, float]) -> None:
        """Change several weights at once, or none of them."""
        with _LOCK:
            known = {self._member(name): each for name, each in dict(changes).items()}
            self._replace(self._weights | known)

    def _member(self, name: str) -> str:
        return one_of("member", ByName(self._weights, self._aliases).key(str(name)), self)

    def _replace(self, weights: dict[str, Any]) -> None:
        self._weights = _checked(weights)
        self.changes += 1

    def __setitem__(self, name: str, weight: float) -> None:
        self.update({name: weight})

    def __getitem__(self, name: str) -> float:
        return ByName(self._weights, self._aliases)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)

    def __repr__(self) -> str:
        return repr(self._weights)


class Pool(BuiltIn):
    """A policy that draws one of its members for each seat and episode.

    It can change while tables run, and it keeps results for each member, so it is what a league is
    built from. A change takes effect as each table deals its next episode, and a seat keeps its
    member to the end of the episode, even one that has been removed. Several environments may share
    a pool, and one thread may change it while others step them. A library that runs environments in
    other processes gives each a copy, which is that environment's `opponents`.

    The draw is a hash of the pool's seed and the `View.key`, so it repeats whatever the number of
    tables or threads. Nothing tells the learner which member it faces. `random`, the levels and
    `mixed` play inside the simulator, and every other member is asked once for all the tables that
    wait for it. A member is told only of the hands that it played itself.

    As a name, a pool is `pool:intermediate=1,advanced=3`. A member is written as it would be alone
    and is followed by `=WEIGHT`, which is 1 if it is left out. So `pool:search:worlds=8=3,beginner`
    gives `search:worlds=8` the weight 3. A pool within a pool stands in brackets, as in
    `pool:(pool:random,beginner)=1,advanced=3`.

    A pool that is a member of another, or whose `act` you call yourself, keeps no results. It
    remembers who plays each of the 131,072 seats that it was last asked about.

    Args:
        members: A dict from policies, in any form that `make_policy` takes, to their weights. A
            member is known by the text that named it, or else by its policy's name. `advanced` and
            `advanced-v1` are one member, and either spelling finds it.
        seed: Decides the draws. Members that are given by name get the same seed.

    Raises:
        ValueError: A member is named twice, a weight is negative or not finite, or no weight is
            above zero. A later change that would do the same is refused and changes nothing.
        TypeError: `members` is not a dict.

    Examples:
        >>> from hearts_env import Pool, Tables
        >>> pool = Pool({"random": 1, "beginner": 3})
        >>> tables = Tables(8, seed=0, opponents=pool)
        >>> pool.weights["random"] = 0
        >>> step = tables.reset(options={"direction": "hold"})
        >>> for _ in range(13):
        ...     step = tables.step(step.action_mask.argmax(axis=1))
        >>> pool.results["beginner"].episodes
        24
    """

    hooks_needed = False

    @checks_keywords
    def __init__(self, members: Mapping[PolicySpec, float], seed: int | None = 0) -> None:
        if not isinstance(members, Mapping):
            raise BadType(
                "A pool takes a dict from policies to weights, such as "
                f"{{'advanced': 1, 'expert': 3}}, not {members!r:.40}."
            )
        self._seed = checked_seed(seed)
        self._members: dict[str, Member] = {}
        self._tallies: dict[str, list[int]] = {}
        self._aliases: dict[str, str] = {}  # from a member's name with its version to its name
        for spec in members:
            self._admit(*self._newcomer(spec, make_policy(spec, self._seed)))
        weights = dict(zip(self._members, members.values(), strict=True))
        self._weights = Weights(weights, self._aliases)
        self._seated: OrderedDict[int, Member] = OrderedDict()

    @property
    def name(self) -> str:
        """The pool as a name, with each member's version and weight, unless another is set."""
        with _LOCK:
            text = pool_text((self._members[n].label, w) for n, w in self._weights.items())
        return self._name or (
            text if len(text) <= LONGEST_NAME else f"pool of {len(self._members)}"
        )

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    def add(self, policy: PolicySpec, weight: float = 1, name: str | None = None) -> None:
        """Add a member, which can be drawn from each table's next episode.

        Args:
            policy: Anything that `make_policy` takes.
            weight: Its weight. A member of weight 0 stays in the pool and is not drawn.
            name: What to call it in `weights` and `results`.

        Raises:
            ValueError: A member already has that name, or the weight cannot be used.
        """
        made = make_policy(policy, self._seed)
        with _LOCK:
            name, member = self._newcomer(policy, made, name)
            self._weights._replace({**self._weights, name: weight})
            self._admit(name, member)

    def remove(self, name: str) -> None:
        """Draw a member no more. It finishes the episodes that it is playing.

        Args:
            name: The member's name.

        Raises:
            ValueError: There is no such member, or none would be left to draw.
        """
        with _LOCK:
            name = self._weights._member(name)
            self._weights._replace({n: each for n, each in self._weights.items() if n != name})
            self._members = {n: each for n, each in self._members.items() if n != name}

    @property
    def weights(self) -> Weights:
        """The weights by name. Set an item to change one, or call `update` to change several."""
        return self._weights

    @property
    def results(self) -> dict[str, MemberResult]:
        """A dict from each member's name to its `MemberResult`.

        Environments add to the results, but the arena and playouts do not. Forfeited episodes are
        left out, as are those that a reset abandons and the hands that were over before an episode
        began from a position. A removed member's results stay until `Pool.clear_results`, or until
        a new member takes its name.

        These figures are for choosing weights. They come from ordinary deals, at tables shared with
        other members, so use `evaluate` for a figure that you will report.
        """
        results = {
            name: MemberResult(episodes, margin / MARGIN_UNIT / hands if hands else math.nan)
            for name, (episodes, hands, margin) in self._tallies.items()
        }
        return ByName(results, self._aliases)

    def clear_results(self) -> None:
        """Count from zero again, and forget the members that have been removed."""
        with _LOCK:
            for member in self._members.values():
                member.tally = [0, 0, 0]
            self._tallies = {name: member.tally for name, member in self._members.items()}

    @contextlib.contextmanager
    def uncounted(self) -> Iterator[None]:
        """Leave out of the results every episode that ends inside a `with` block.

        Yields:
            Nothing. Use it as `with pool.uncounted():`.
        """
        before = [(tally, tally.copy()) for tally in self._tallies.values()]
        try:
            yield
        finally:
            for tally, counts in before:
                tally[:] = counts

    def act(self, views: Iterable[View]) -> NDArray[np.int64]:
        """Tables do not call this: they seat the members themselves."""
        views = on_turn(views)
        cards = np.empty(len(views), np.int64)
        for policy, rows in self._shares(views):
            cards[rows] = ask(policy, views[rows])
        return cards

    def act_from(self, views: Views, states: States) -> NDArray[np.int64]:
        cards = np.empty(len(views), np.int64)
        for policy, rows in self._shares(views):
            its_states = states[rows]
            cards[rows] = ask(policy, views[rows], states=its_states)
            states[rows] = its_states
        return cards

    def hand_over(self, views: Iterable[View]) -> None:
        """Tell the member that played each seat."""
        self._tell(HAND_HOOK, Views.of(views))

    def episode_over(self, views: Iterable[View]) -> None:
        """Tell the member that played each seat."""
        self._tell(EPISODE_HOOK, Views.of(views))

    def forget(self, views: Iterable[View]) -> None:
        views = Views.of(views)
        for policy, rows in self._shares(views):
            forget(policy, views[rows])

    def _tell(self, hook: str, views: Views) -> None:
        for policy, rows in self._shares(views):
            tell(policy, hook, views[rows])

    def _shares(self, views: Views) -> Iterator[tuple[Policy, NDArray[np.int64]]]:
        """Each member that plays some of these seats, and their rows."""
        with _LOCK:
            members = self._members_for(views)
        for member in dict.fromkeys(members):
            yield member.policy, np.flatnonzero([each is member for each in members])

    def parts(self) -> list[Policy]:
        return [member.policy for member in self._members.values()]

    def _members_for(self, views: Views) -> list[Member]:
        """A fresh draw at a seat's first decision, and after that whoever was drawn then."""
        candidates, sampling_weights = sampling_weights_of(self)
        packed = views.packed
        drawn = np.empty(len(views), np.int64)
        draw_players(sampling_weights, packed, drawn)
        moved = packed["passed"] | packed["played"][np.arange(len(views)), packed["seat"]]
        begun = (moved | packed["hand_index"]) != 0
        members = []
        for key, place, kept in zip(packed["key"].tolist(), drawn.tolist(), begun, strict=True):
            before = self._seated.pop(key, None)
            self._seated[key] = before if kept and before else candidates[place]
            members.append(self._seated[key])
        while len(self._seated) > max(SEATS_REMEMBERED, SEATS * len(views)):
            self._seated.popitem(last=False)
        return members

    def _newcomer(
        self, spec: PolicySpec, policy: Policy, name: str | None = None
    ) -> tuple[str, Member]:
        """A member and what to call it, once it is known that it may join."""
        if name is None and isinstance(spec, str):
            name, label = spec, str(parse_policy(spec))
        else:
            name = label = policy.name if name is None else name
        if not isinstance(name, str):
            raise BadType(f"A member's name must be text, not {name!r:.40}.")
        for taken, member in self._members.items():
            if name == taken or label == member.label:
                meaning = f", which is also {label}" * (name != taken)
                raise BadValue(
                    f"The pool already has a member named {taken!r}{meaning}. Give each a name of "
                    "its own, as in pool.add(policy, name=...)."
                )
        if self in _pools_in(policy):
            raise BadValue(f"A pool cannot be a member of itself, as {name!r} would make it.")
        return name, Member(policy, label)

    def _admit(self, name: str, member: Member) -> None:
        """The dicts are replaced and not changed, since another thread may be reading them."""
        self._members = self._members | {name: member}
        self._tallies = self._tallies | {name: member.tally}
        for stale in [label for label, key in self._aliases.items() if key == name]:
            del self._aliases[stale]
        self._aliases[member.label] = name
        self.batch_size = min(self.batch_size, member.policy.batch_size)
        self.remembers |= may_remember(member.policy)
        self.has_memory |= has_memory(member.policy)
        self.hooks_needed |= has_hooks(member.policy)


def sampling_weights_of(pool: Pool) -> tuple[list[Member], Rows]:
    """The members that can be drawn now, and their sampling weights in that order."""
    with _LOCK:
        drawn = {pool._members[name]: weight for name, weight in pool.weights.items() if weight}
    weights = np.array([*drawn.values()], np.float64)
    sums = (weights / weights.max()).cumsum()
    sampling_weights = np.zeros(len(drawn), SAMPLING_WEIGHT)
    sampling_weights["player"] = range(len(drawn))
    sampling_weights["cumulative"] = sums / sums[-1]
    # A pool within this one sees the same keys and seed, so the number of pools sets them apart.
    purpose = " of ".join("pool" for _ in _pools_in(pool))
    sampling_weights["rng_key"] = random_key(pool._seed, purpose)
    return [*drawn], sampling_weights


def _pools_in(policy: Policy) -> Iterator[Pool]:
    if isinstance(policy, Pool):
        yield policy
        for member in policy._members.values():
            yield from _pools_in(member.policy)


def _checked(weights: dict[str, Any]) -> dict[str, float]:
    if not weights:
        raise BadValue("A pool cannot be empty: it needs at least one member.")
    for name, weight in weights.items():
        is_number = isinstance(weight, numbers.Real) and not isinstance(weight, bool)
        if not (is_number and 0 <= weight <= sys.float_info.max):
            raise BadValue(
                f"The weight of {name!r} must be a finite number of at least 0, not {weight!r:.40}."
            )
    if not any(weights.values()):
        raise BadValue(f"The weights of {', '.join(weights)} cannot all be zero.")
    return {name: float(weight) for name, weight in weights.items()}
