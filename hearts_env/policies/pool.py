"""A weighted pool of opponents, which can change while tables run."""

import dataclasses
import math
import numbers
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearts_env.bots.lottery import TICKET, draw_players
from hearts_env.engine.cards import SEATS
from hearts_env.engine.chance import checked_seed, stream
from hearts_env.engine.state import Records
from hearts_env.errors import checks_keywords, one_of
from hearts_env.policies.protocol import BuiltIn, Policy, ask, may_remember, on_turn
from hearts_env.policies.registry import PolicySpec, make_policy
from hearts_env.view import View, Views

SEATS_REMEMBERED = 1 << 17  # by `act`, which is not told when an episode ends
LONGEST_NAME = 200
MARGIN_UNIT = 6  # margins are whole sixths, as the caller has one, two or three seats


class MemberResult(NamedTuple):
    episodes: int
    edge: float  # its mean points a hand minus the caller's; NaN before its first episode


@dataclasses.dataclass(eq=False)
class Member:
    """A policy that takes seats, and a count of its episodes, hands and margin there."""

    policy: Policy
    tally: list[int] = dataclasses.field(default_factory=lambda: [0, 0, 0])


class Weights(Mapping[str, float]):
    """Each member's weight. A change that would leave nobody to draw is refused."""

    def __init__(self, weights: dict[str, Any]) -> None:
        self._weights = _checked(weights)
        self.changes = 0  # tables watch this count

    def update(self, changes: Mapping[str, float]) -> None:
        """Change several weights at once, or none of them."""
        known = {one_of("member", name, self): weight for name, weight in dict(changes).items()}
        self.replace(self._weights | known)

    def replace(self, weights: dict[str, Any]) -> None:
        self._weights = _checked(weights)
        self.changes += 1

    def __setitem__(self, name: str, weight: float) -> None:
        self.update({name: weight})

    def __getitem__(self, name: str) -> float:
        return self._weights[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)

    def __repr__(self) -> str:
        return repr(self._weights)


class Pool(BuiltIn):
    """Draws a member for each seat and episode. `members` maps policies to their weights.

    A member is known by the text that named it, or else by its policy's name.
    """

    @checks_keywords
    def __init__(self, members: Mapping[PolicySpec, float], seed: int | None = 0) -> None:
        if not isinstance(members, Mapping):
            raise TypeError(
                "A pool takes a dict from policies to weights, such as "
                f"{{'advanced': 1, 'expert': 3}}, not {members!r:.40}."
            )
        self._seed = checked_seed(seed)
        self._members: dict[str, Member] = {}
        for spec in members:
            self._members |= self._newcomer(spec, None)
        self._weights = Weights(dict(zip(self._members, members.values(), strict=True)))
        self._seated: OrderedDict[int, Member] = OrderedDict()
        self.clear_results()

    @property
    def name(self) -> str:
        spelt = ",".join(f"{name}={weight:g}" for name, weight in self._weights.items())
        short = len(spelt) <= LONGEST_NAME
        return self._name or (f"pool:{spelt}" if short else f"pool of {len(self._weights)}")

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    def add(self, policy: PolicySpec, weight: float = 1, name: str | None = None) -> None:
        """Let a policy be drawn, from each table's next episode."""
        newcomer = self._newcomer(policy, name)
        self._weights.replace({**self._weights, **dict.fromkeys(newcomer, weight)})
        self._members |= newcomer
        self._tallies |= {name: member.tally for name, member in newcomer.items()}

    def remove(self, name: str) -> None:
        """Draw a member no more. It finishes the episodes that it is playing."""
        one_of("member", name, self._members)
        self._weights.replace({n: weight for n, weight in self._weights.items() if n != name})
        del self._members[name]

    @property
    def weights(self) -> Weights:
        """By name. Set an item, or call `update`, to change them from each table's next episode."""
        return self._weights

    @property
    def results(self) -> dict[str, MemberResult]:
        """By name, over the episodes that each member has finished in an environment."""
        return {
            name: MemberResult(episodes, margin / MARGIN_UNIT / hands if hands else math.nan)
            for name, (episodes, hands, margin) in self._tallies.items()
        }

    def clear_results(self) -> None:
        """Count from zero again, and forget the members that have been removed."""
        for member in self._members.values():
            member.tally = [0, 0, 0]
        self._tallies = {name: member.tally for name, member in self._members.items()}

    def act(self, views: Iterable[View]) -> NDArray[np.int64]:
        """Tables do not call this: they seat the members themselves."""
        views = on_turn(views)
        members = self._members_for(views)
        cards = np.empty(len(views), np.int64)
        for member in dict.fromkeys(members):
            rows = np.flatnonzero([each is member for each in members])
            cards[rows] = ask(member.policy, views[rows])
        return cards

    def _members_for(self, views: Views) -> list[Member]:
        """A fresh draw at a seat's first decision, and after that whoever was drawn then."""
        candidates, tickets = lottery(self)
        packed, drawn = views.packed, np.empty(len(views), np.int64)
        draw_players(tickets, packed, drawn)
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

    def _newcomer(self, spec: PolicySpec, name: str | None) -> dict[str, Member]:
        policy = make_policy(spec, self._seed)
        if name is None:
            name = spec if isinstance(spec, str) else policy.name
        if not isinstance(name, str):
            raise TypeError(f"A member's name must be text, not {name!r:.40}.")
        if name in self._members:
            raise ValueError(
                f"The pool already has a member named {name!r}. Give each a name of its own, "
                "as in pool.add(policy, name=...)."
            )
        if self in _pools_in(policy):
            raise ValueError(f"A pool cannot be a member of itself, as {name!r} would make it.")
        self.batch_size = min(self.batch_size, policy.batch_size)
        self.remembers |= may_remember(policy)
        return {name: Member(policy)}


def lottery(pool: Pool) -> tuple[list[Member], Records]:
    """The members that can be drawn now, and tickets that give their places in that list."""
    names = [name for name, weight in pool.weights.items() if weight]
    weights = np.array([pool.weights[name] for name in names], np.float64)
    sums = (weights / weights.max()).cumsum()
    tickets = np.zeros(len(names), TICKET)
    tickets["player"], tickets["up_to"] = range(len(names)), sums / sums[-1]
    tickets["noise"] = stream(pool._seed, "pool")
    return [pool._members[name] for name in names], tickets


def parse_pool(text: str, seed: int) -> Pool:
    """From what follows `pool:` in a name such as `pool:advanced=1,expert=3`."""
    weights: dict[str, float] = {}
    for part in filter(None, map(str.strip, text.split(","))):
        name, weight = map(str.strip, part.rsplit("=", 1)) if "=" in part else (part, "1")
        if name in weights:
            raise ValueError(f"The pool names {name!r} twice.")
        try:
            weights[name] = float(weight)
        except ValueError:
            raise ValueError(f"The weight of {name!r} must be a number, not {weight!r}.") from None
    return Pool(weights, seed)


def _pools_in(policy: Policy) -> Iterator[Pool]:
    if isinstance(policy, Pool):
        yield policy
        for member in policy._members.values():
            yield from _pools_in(member.policy)


def _checked(weights: dict[str, Any]) -> dict[str, float]:
    if not weights:
        raise ValueError("A pool cannot be empty: it needs at least one member.")
    for name, weight in weights.items():
        is_number = isinstance(weight, numbers.Real) and not isinstance(weight, bool)
        if not (is_number and 0 <= weight < math.inf):
            raise ValueError(
                f"The weight of {name!r} must be a finite number of at least 0, not {weight!r:.40}."
            )
    if not any(weights.values()):
        raise ValueError(f"The weights of {', '.join(weights)} cannot all be zero.")
    return {name: float(weight) for name, weight in weights.items()}
