"""Masked PPO, with a critic that sees all four hands."""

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
    clipped_objective,
    entropy,
    lambda_returns,
    open_run,
    sample,
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class PPOConfig(Config):
    """The settings of `Config`, and PPO's own.

    Attributes:
        clip: How far a card's chance may move, as a share, before the move gains nothing more.
        entropy_start: The first entropy bonus, in units of the advantages' spread: 0.06, or 0.05 on
            a GPU, or 0.01 with `start_from`.
        entropy_end: The last one: 0.01, or 0.005 on a GPU, or 0.002 with `start_from`.
        value_weight: The weight of the critic's loss.
        keep: The share of steps to learn from: 0.7, or 0.5 on a GPU, or 1 for `gru` and your own
            network. `Steps.minibatches` says how they are drawn.

    Examples:
        >>> from hearts_baselines.ppo import PPOConfig
        >>> PPOConfig(minutes=5, against="league", clip=0.1).clip
        0.1
    """

    DEFAULTS = Config.DEFAULTS | {"entropy_start": 0.06, "entropy_end": 0.01, "keep": 0.7}
    DEFAULTS_ON_A_GPU = Config.DEFAULTS_ON_A_GPU | {
        "entropy_start": 0.05,
        "entropy_end": 0.005,
        "keep": 0.5,
    }
    DEFAULTS_FOR_WHOLE_BATCHES = Config.DEFAULTS_FOR_WHOLE_BATCHES | {"keep": 1}
    DEFAULTS_FROM_A_START = Config.DEFAULTS_FROM_A_START | {
        "entropy_start": 0.01,
        "entropy_end": 0.002,
    }

    clip: float = 0.2
    entropy_start: float = AUTO
    entropy_end: float = AUTO
    value_weight: float = 0.5
    keep: float = AUTO

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_numbers("clip", "entropy_start", "entropy_end", "value_weight")
        self.check_numbers("keep", most=1, may_be_zero=False)


def train(
    config: PPOConfig,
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
        >>> from hearts_baselines import ppo
        >>> config = ppo.PPOConfig(steps=256, tables=8, width=16, evaluations=0)
        >>> ppo.train(config, "run").name
        'policy.safetensors'
    """
    with open_run(train, config, out, resume, overwrite, on_update) as run:
        config = run.config  # with every default chosen
        model, tables, rollout = run.model, run.tables, run.rollout
        descend = run.optimizer.minimising(_loss)
        while (progress := run.progress) < 1:
            rng = run.seed_update()
            assess = model.for_acting()

            # Collect: play `horizon` cards at every table, each drawn from the policy.
            for move in range(config.horizon):
                decisions = tables.decisions()
                scores, values, memory = assess(decisions)
                chances = scores.softmax(1)
                cards = sample(chances, decisions.action_mask, rng)
                rollout.store(move, decisions, cards, chances, values)
                outcome = tables.play(cards, memory, out=rollout.next_observation[move])
                rollout.rewards[move], rollout.done[move] = outcome

            # Returns, for all four seats. The critic stands in for what is left unplayed.
            _, last, _ = assess(tables.decisions())
            steps = rollout.steps(
                lambda_returns(rollout.rewards, rollout.values, last, rollout.done, tables.decay)
            )

            # Learn. The losses are in units of the advantages' spread, whatever the reward's scale.
            spread = steps.spread()
            bonus = spread.new_full((), anneal(config.entropy_start, config.entropy_end, progress))
            for batch in steps.minibatches(config, rng, config.keep):
                run.metrics.note(descend(progress, config, model, batch, spread, bonus))

            run.finish_update()
    return run.folder.policy


def _loss(
    config: PPOConfig, model: ActorCritic, batch: Steps, spread: Tensor, entropy_bonus: Tensor
) -> tuple[Tensor, dict[str, Tensor]]:
    """What to minimise, and figures for the log."""
    scores, predicted, auxiliary = model(batch.decisions, batch.action)
    log_chances = scores.log_softmax(1)
    log_ratio = batch.log_ratio(log_chances)
    gain = batch.mean(clipped_objective(log_ratio, batch.advantage / spread, config.clip))
    mean_entropy = batch.mean(entropy(log_chances))
    value_error = batch.mean((predicted - batch.returns).square().mean(1))
    loss = config.value_weight * value_error / spread**2 - gain
    loss = loss - entropy_bonus * mean_entropy + sum(auxiliary.values())
    kl = batch.mean(log_ratio.detach().square()) / 2
    return loss, {"value_error": value_error, "entropy": mean_entropy, "kl": kl, **auxiliary}
