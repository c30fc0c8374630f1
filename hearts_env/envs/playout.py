"""Playing games to the end of their hand, for `Games.playout`."""

import contextlib

import numpy as np

from hearts_env.common.errors import BadValue
from hearts_env.engine.cards import SEATS
from hearts_env.engine.randomness import checked_seed, random_key
from hearts_env.envs.simulator.kernels import TAKE_SEATS, begin_playouts, end_playouts
from hearts_env.envs.simulator.simulator import Simulator
from hearts_env.game.games import Games
from hearts_env.policies import PolicySpec, make_policies


def play_out(games: Games, policy: PolicySpec, seed: int | None, threads: int) -> None:
    specs = list(policy) if isinstance(policy, list | tuple) else [policy] * SEATS
    if len(specs) != SEATS:
        raise BadValue(f"Give one policy, or 4 starting with North's, not {len(specs)}.")
    rng_key = random_key(checked_seed(seed), "playout")
    keys = np.empty((len(games), SEATS), np.int64)
    seated = dict(enumerate(make_policies(specs)))
    simulator = Simulator(0, seated, games.rules, "hand", threads=threads)
    simulator.tables = games.packed  # which are played in place
    cannot_fail = simulator.lineup.all_compiled
    with contextlib.nullcontext() if cannot_fail else simulator.all_or_nothing():
        begin_playouts(games.packed, rng_key, keys)
        try:
            simulator.advance(np.full(len(games), TAKE_SEATS, np.int64))
        finally:
            end_playouts(games.packed, keys)
