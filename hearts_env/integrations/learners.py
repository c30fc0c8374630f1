"""The collector with its learning seats numbered, for libraries that keep a row for each."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hearts_env.common.errors import IllegalAction
from hearts_env.envs.collector import Collector, Transitions
from hearts_env.envs.simulator.steps import Step


class NumberedCollector(Collector):
    """`mask_advice` tells a learner that plays an illegal card how its library takes masks."""

    def __init__(self, n: int, seed: int | None, mask_advice: str, /, **keywords: Any) -> None:
        super().__init__(n, seed, **keywords)
        self.mask_advice = mask_advice
        self._seats = self.tables.simulator.lineup.callers_seats
        self.count = n * len(self._seats)

    def learner_of(self, transitions: Transitions) -> NDArray[np.int64]:
        """Whose each transition is, from 0 to `count`: by table, then by seat."""
        return transitions.table * len(self._seats) + np.searchsorted(self._seats, transitions.seat)

    def step(self, actions: ArrayLike) -> tuple[Step, Transitions]:
        try:
            return super().step(actions)
        except IllegalAction as error:
            if error.__cause__ is not None:  # not the learner's card, but an opponent's
                raise
            raise IllegalAction(f"{error} {self.mask_advice}") from None
