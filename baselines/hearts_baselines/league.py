"""The opponents of `--against league`."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from hearts_baselines.policy import NetworkPolicy
from hearts_env import Policy, make_policy
from hearts_env.policies import on_turn

SNAPSHOTS = 4
BOTS = "mixed"


class League(Policy):
    """For each seat and episode, draws evenly from the bots and the learner's last snapshots."""

    def __init__(self, learner: NetworkPolicy, seed: int) -> None:
        self._learner, self._bots = learner, make_policy(BOTS, seed)
        self._snapshots: list[NetworkPolicy] = []

    def add_snapshot(self) -> None:
        """Freeze the learner as it is now, in place of the oldest snapshot if there is no room."""
        snapshot = copy.copy(self._learner)
        snapshot.actor = copy.deepcopy(self._learner.actor)
        self._snapshots = [*self._snapshots, snapshot][-SNAPSHOTS:]

    @property
    def state(self) -> dict[str, Tensor]:
        """The snapshots' live tensors: copy into them to restore a run."""
        return {
            f"{index}.{name}": tensor
            for index, snapshot in enumerate(self._snapshots)
            for name, tensor in snapshot.actor.state_dict().items()
        }

    def act(self, views: Any) -> NDArray[np.int64]:
        views = on_turn(views)
        members = [self._bots, *self._snapshots]
        # A key is random, and lasts for one seat's episode. Its low bits may serve the bots.
        drawn = (views.packed["key"] >> 32) % len(members)
        cards = np.empty(len(views), np.int64)
        for index in np.unique(drawn):
            rows = np.flatnonzero(drawn == index)
            cards[rows] = members[index].act(views[rows])
        return cards
