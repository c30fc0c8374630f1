"""Masked PPO, with a critic that sees all four hands."""

import dataclasses
import os
from pathlib import Path

from torch import Tensor

from hearts_baselines.config import Config, number
from hearts_baselines.experience import Rollout
from hearts_baselines.maths import anneal, clipped_objective, entropy
from hearts_baselines.run import Run

TINY = 1e-6
VALUE_SHARE, EVEN_SHARE = 0.3, 0.05  # of a step's claim to be kept, beside the policy's 1


@dataclasses.dataclass(frozen=True, kw_only=True)
class PPOConfig(Config):
    clip: float = 0.2
    entropy_start: float = 0.06
    entropy_end: float = 0.01
    value_weight: float = 0.5
    keep: float = 1.0  # the share of steps to learn from; those that teach most are likeliest

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("clip", "entropy_start", "entropy_end", "value_weight"):
            number(name, getattr(self, name))
        if number("keep", self.keep, most=1) == 0:
            raise ValueError("keep must be more than 0.")


def train(
    config: PPOConfig, out: str | os.PathLike[str], *, resume: bool = False, overwrite: bool = False
) -> Path:
    """Train until the budget is spent, and return the path of the checkpoint in `out`."""
    if not isinstance(config, PPOConfig):
        raise TypeError(f"ppo.train needs a PPOConfig, not a {type(config).__name__}.")
    with Run("ppo", config, Path(out), resume, overwrite) as run:
        for progress in run.updates():
            rollout = run.collect(_by_softmax)
            # Both losses are in units of the advantages' spread, whatever the reward's scale.
            spread = (rollout.returns - rollout.values)[:, 0].square().mean().sqrt() + TINY
            entropy_weight = anneal(config.entropy_start, config.entropy_end, progress)
            if config.keep < 1:
                rollout = run.thin(rollout, _gradient_sizes(rollout), config.keep)

            for batch in run.minibatches(rollout):
                scores, values = run.model(batch.decisions)
                log_chances = scores.log_softmax(1)
                log_ratio = log_chances.gather(1, batch.action)[:, 0] - batch.probability.log()
                advantage = (batch.returns - batch.values)[:, 0] / spread

                gain = batch.mean(clipped_objective(log_ratio, advantage, config.clip))
                mean_entropy = batch.mean(entropy(log_chances))
                value_error = batch.mean((values - batch.returns).square().mean(1))
                value_loss = config.value_weight * value_error / spread**2
                run.descend(
                    value_loss - gain - entropy_weight * mean_entropy,
                    value_error=value_error,
                    entropy=mean_entropy,
                    kl=batch.mean(log_ratio.detach().square()) / 2,
                )
    return run.folder.policy


def _gradient_sizes(rollout: Rollout) -> Tensor:
    """Roughly. A card that was all but certain, or did as expected, teaches the actor little."""
    errors = (rollout.returns - rollout.values).square()
    policy, value = errors[:, 0] * (1 - rollout.probability).square(), errors.mean(1)
    policy, value = (part / (part.mean() + TINY**2) for part in (policy, value))
    return (policy + VALUE_SHARE * value + EVEN_SHARE).sqrt()


def _by_softmax(scores: Tensor) -> Tensor:
    return scores.softmax(1)
