"""Everyone who can take a seat at a simulator's tables, in the form that kernels read."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from hearts_env.bots.drawing import SAMPLING_WEIGHT
from hearts_env.bots.levels import BOT, NO_BOT, link_levels
from hearts_env.compiler.linking import link
from hearts_env.compiler.memory import OwnsArrays, Rows
from hearts_env.engine.cards import SEATS
from hearts_env.engine.state import CALLER
from hearts_env.envs.simulator.kernels import advance
from hearts_env.policies import Policy, Pool
from hearts_env.policies.levels import CompiledBot
from hearts_env.policies.pool import Member, sampling_weights_of


class Lineup(OwnsArrays):
    """A table knows each seat's player by its place in `players`, drawn as the episode begins.

    A fixed opponent is a pool with one member. `bots` holds the players that kernels can run.
    """

    def __init__(self, opponents: Mapping[int, Policy], tables: Rows) -> None:
        self.opponents = dict(opponents)
        self.callers_seats = [seat for seat in range(SEATS) if seat not in opponents]
        self.pools = [policy for policy in opponents.values() if isinstance(policy, Pool)]
        fixed = {id(policy): Member(policy) for policy in opponents.values()}
        self._fixed = {seat: fixed[id(policy)] for seat, policy in opponents.items()}
        self.players: dict[int, Member] = {}
        self._arrange(tables)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        _link(self.bots)

    def is_behind(self) -> bool:
        """Whether a pool has changed since the line-up was arranged."""
        return self.changes != [pool.weights.changes for pool in self.pools]

    def follow_pools(self, tables: Rows) -> bool:
        """Take in any change to a pool, and say whether there was one."""
        if changed := self.is_behind():
            self._arrange(tables)
        return changed

    def publish_tallies(self) -> None:
        if self.pools:
            for place, added in enumerate(self.tallies.tolist()):
                if added[0]:
                    tally = self.players[place].tally
                    tally[:] = map(sum, zip(tally, added, strict=True))
            self.tallies[:] = 0

    def _arrange(self, tables: Rows) -> None:
        changes = [pool.weights.changes for pool in self.pools]
        draws = {seat: self._sampling_weights(seat) for seat in self.opponents}
        candidates = dict.fromkeys(m for members, _ in draws.values() for m in members)
        # A member keeps its place while it is seated anywhere, even after it leaves its pool.
        seated = set(np.unique(tables["players"]).tolist()) if self.players else ()
        players = {p: m for p, m in self.players.items() if p in seated or m in candidates}
        places = {member: place for place, member in players.items()}
        free = (place for place in itertools.count(CALLER + 1) if place not in players)
        places |= {member: next(free) for member in candidates if member not in places}

        bots = np.zeros(max(places.values(), default=CALLER) + 1, BOT)
        bots["level"] = NO_BOT
        for member, place in places.items():
            if isinstance(member.policy, CompiledBot):
                # As bytes, since NumPy would copy thousands of weights one by one.
                bots[place : place + 1].view(np.uint8)[:] = member.policy.packed.view(np.uint8)
        _link(bots)
        weights = np.zeros((SEATS, max(len(candidates), 1)), SAMPLING_WEIGHT)
        weights["player"], weights["cumulative"] = CALLER, 1
        for seat, (members, its_weights) in draws.items():
            weights[seat, : len(members)] = its_weights
            weights["player"][seat, : len(members)] = [places[member] for member in members]

        self.players = {place: member for member, place in places.items()}
        self.bots, self.sampling_weights = bots, weights
        self.changes = changes
        self.tallies = np.zeros((len(bots), 3), np.int64)
        self.all_compiled = all(isinstance(member.policy, CompiledBot) for member in places)

    def _sampling_weights(self, seat: int) -> tuple[list[Member], Rows]:
        if isinstance(pool := self.opponents[seat], Pool):
            return sampling_weights_of(pool)
        return [self._fixed[seat]], np.ones(1, SAMPLING_WEIGHT)


def _link(bots: Rows) -> None:
    link_levels(bots)  # first, so that a child process can compile `advance` meanwhile
    link(advance)
