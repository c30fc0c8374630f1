"""Masked, dueling Q-learning on fresh λ-returns, with no replay buffer or target network.

With `trace=1` the targets are plain returns as far as the horizon, which is Deep Monte Carlo.
"""

import dataclasses
import os
from pathlib import Path

from torch import Tensor

from hearts_baselines import (
    AUTO,
    ActorCritic,
    Config,
    OnUpdate,
    Steps,
    anneal,
    dueling_values,
    epsilon_greedy,
    lambda_returns,
    open_run,
    sample,
)

# The actor's scores are in points, and rewards in 26ths. This keeps both near unit size.
REWARD_PER_SCORE = 1 / 26


@dataclasses.dataclass(frozen=True, kw_only=True)
class DQNConfig(Config):
    """The settings of `Config`, and DQN's own.

    Attributes:
        epsilon_start: The first share of cards that are played at random: 0.3, or 0.03 with
            `start_from`.
        epsilon_end: The last share: 0.03, or 0.01 with `start_from`.

    Examples:
        >>> from hearts_baselines.dqn import DQNConfig
        >>> DQNConfig(minutes=5, trace=1).trace  # Deep Monte Carlo
        1
    """

    DEFAULTS = Config.DEFAULTS | {"epsilon_start": 0.3, "epsilon_end": 0.03}
    DEFAULTS_FROM_A_START = Config.DEFAULTS_FROM_A_START | {
        "epsilon_start": 0.03,
        "epsilon_end": 0.01,
    }

    epsilon_start: float = AUTO
    epsilon_end: float = AUTO

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_numbers("epsilon_start", "epsilon_end", most=1)


def train(
    config: DQNConfig,
    out: str | os.PathLike[str],
    *,
    resume: bool = False,
    overwrite: bool = False,
    on_update: OnUpdate | None = None,
) -> Path:
    """Train until the budget is spent.

    Args:
        config: The settings.
        out: The run's folder.
        resume: Whether to carry on the run in `out`.
        overwrite: Whether to replace the run in `out`.
        on_update: Called with the log's row after each update. `False` stops the run.

    Returns:
        The path of the checkpoint.

    Examples:
        >>> from hearts_baselines import dqn
        >>> config = dqn.DQNConfig(steps=256, tables=8, width=16, evaluations=0)
        >>> dqn.train(config, "run").name
        'policy.safetensors'
    """
    with open_run(train, config, out, resume, overwrite, on_update) as run:
        config = run.config  # with every default chosen
        model, tables, rollout = run.model, run.tables, run.rollout
        descend = run.optimizer.minimising(_loss)
        while (progress := run.progress) < 1:
            rng = run.seed_update()
            assess = model.for_acting()

            # Collect: play `horizon` cards at every table, most of them the best by their scores.
            epsilon = anneal(config.epsilon_start, config.epsilon_end, progress)
            for move in range(config.horizon):
                decisions = tables.decisions()
                scores, values, memory = assess(decisions)
                chances = epsilon_greedy(scores, epsilon)
                cards = sample(chances, decisions.action_mask, rng)
                rollout.store(move, decisions, cards, chances, values)
                outcome = tables.play(cards, memory, out=rollout.next_observation[move])
                rollout.rewards[move], rollout.done[move] = outcome

            # Returns, for all four seats. The critic stands in for what is left unplayed.
            _, last, _ = assess(tables.decisions())
            steps = rollout.steps(
                lambda_returns(rollout.rewards, rollout.values, last, rollout.done, tables.decay)
            )

            # Learn.
            for batch in steps.minibatches(config, rng):
                run.metrics.note(descend(progress, model, batch))

            run.finish_update()
    return run.folder.policy


def _loss(model: ActorCritic, batch: Steps) -> tuple[Tensor, dict[str, Tensor]]:
    """What to minimise, and figures for the log.

    The critic, which sees all hands, gives the value of the best card. The actor gives how far
    each card falls short of it, so it alone decides the play.
    """
    scores, best, auxiliary = model(batch.decisions, batch.action)
    predicted = dueling_values(best, scores * REWARD_PER_SCORE, batch.action)
    value_error = (predicted - batch.returns).square().mean()
    loss = value_error / REWARD_PER_SCORE + sum(auxiliary.values())
    return loss, {"value_error": value_error, **auxiliary}
