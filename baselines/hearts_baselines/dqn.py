"""Masked, dueling Q-learning on fresh λ-returns, with no replay buffer or target network.

With `trace=1` the targets are plain returns as far as the horizon, which is Deep Monte Carlo.
"""

import dataclasses
import functools
import os
from pathlib import Path

from torch import Tensor

from hearts_baselines.config import Config, number
from hearts_baselines.maths import anneal, dueling_values, epsilon_greedy
from hearts_baselines.run import Run

# The actor's scores are in points, and rewards in 26ths. This keeps both near unit size.
REWARD_PER_SCORE = 1 / 26


@dataclasses.dataclass(frozen=True, kw_only=True)
class DQNConfig(Config):
    epsilon_start: float = 0.3
    epsilon_end: float = 0.03

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("epsilon_start", "epsilon_end"):
            number(name, getattr(self, name), most=1)


def train(
    config: DQNConfig, out: str | os.PathLike[str], *, resume: bool = False, overwrite: bool = False
) -> Path:
    """Train until the budget is spent, and return the path of the checkpoint in `out`."""
    if not isinstance(config, DQNConfig):
        raise TypeError(f"dqn.train needs a DQNConfig, not a {type(config).__name__}.")
    with Run("dqn", config, Path(out), resume, overwrite) as run:
        for progress in run.updates():
            epsilon = anneal(config.epsilon_start, config.epsilon_end, progress)
            rollout = run.collect(functools.partial(epsilon_greedy, epsilon=epsilon))

            for batch in run.minibatches(rollout):
                # The critic, which sees all hands, gives the value of the best card. The actor
                # gives how far each card falls short of it, so it alone decides the play.
                scores, values = run.model(batch.decisions)
                predicted = dueling_values(values, scores * REWARD_PER_SCORE, batch.action)
                error: Tensor = (predicted - batch.returns).square().mean()
                run.descend(error / REWARD_PER_SCORE, value_error=error)
    return run.folder.policy
