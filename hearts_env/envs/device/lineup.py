"""A line-up's copy on a device."""

from typing import Any

import numpy as np

from hearts_env.bots.levels import choosers_of
from hearts_env.compiler.memory import OwnsArrays
from hearts_env.envs.device.backends import Backend
from hearts_env.envs.device.networks import DeviceNetwork
from hearts_env.envs.simulator.kernels import advance
from hearts_env.envs.simulator.lineup import Lineup
from hearts_env.game.view import Views
from hearts_env.policies.levels import CompiledBot


class DeviceLineup(OwnsArrays):
    """It serves for as long as the same players keep their places, whatever their weights."""

    def __init__(self, lineup: Lineup, backend: Backend, example: Views) -> None:
        self.players = lineup.players
        self.bots = backend.upload(lineup.bots)
        self.sampling_weights = backend.upload(lineup.sampling_weights)
        self.tallies = backend.upload(np.zeros_like(lineup.tallies))
        # Set once another has taken its place. A CUDA graph may still read these arrays then.
        self.retired = backend.upload(np.zeros(1, np.int64))
        self.networks = {
            place: DeviceNetwork(member.policy, backend, example)
            for place, member in lineup.players.items()
            if not isinstance(member.policy, CompiledBot)
        }
        self.links = _links(lineup.bots)
        self._levels = lineup.bots[["level"]].astype([("level", np.int64)])

    def fits(self, lineup: Lineup) -> bool:
        same_shape = self.sampling_weights.shape == lineup.sampling_weights.shape
        return same_shape and self.players == lineup.players

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"links": None}  # which are compiled code

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.links = _links(self._levels)


def _links(bots: Any) -> tuple[Any, ...]:
    return advance, *choosers_of(bots)
