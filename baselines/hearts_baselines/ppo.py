"""Masked PPO, with a critic that sees all four hands."""

import dataclasses
import os
from pathlib import Path

from torch import Tensor

from hearts_baselines.config import AUTO, Config, check_type, number, positive
from hearts_baselines.run.maths import anneal, clipped_objective, entropy, lambda_returns, sample
from hearts_baselines.run.model import ActorCritic
from hearts_baselines.run.rollouts import Steps
from hearts_baselines.run.run import open_run

TINY = 1e-6
VALUE_SHARE, EVEN_SHARE = 0.3, 0.05  # in `_gradient_sizes`, where the policy's term weighs 1


@dataclasses.dataclass(frozen=True, kw_only=True)
class PPOConfig(Config):
    DEFAULTS = Config.DEFAULTS | {"entropy_start": 0.06, "entropy_end": 0.01, "keep": 0.7}
    DEFAULTS_ON_A_GPU = Config.DEFAULTS_ON_A_GPU | {
        "entropy_start": 0.05,
        "entropy_end": 0.005,
        "keep": 0.5,
    }
    # Thinning would bias an auxiliary loss or batch statistics, which are not weighted.
    DEFAULTS_FOR_YOUR_NETWORK = Config.DEFAULTS_FOR_YOUR_NETWORK | {"keep": 1}
    DEFAULTS_FROM_A_START = Config.DEFAULTS_FROM_A_START | {
        "entropy_start": 0.01,
        "entropy_end": 0.002,
    }

    clip: float = 0.2
    entropy_start: float = AUTO
    entropy_end: float = AUTO
    value_weight: float = 0.5
    keep: float = AUTO  # the share of steps to learn from; those that teach most are likeliest

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("clip", "entropy_start", "entropy_end", "value_weight"):
            if getattr(self, name) is not None or name not in self.DEFAULTS:
                number(name, getattr(self, name))
        if self.keep is not None:
            positive("keep", self.keep, most=1)


def train(
    config: PPOConfig, out: str | os.PathLike[str], *, resume: bool = False, overwrite: bool = False
) -> Path:
    """Train until the budget is spent, and return the path of the checkpoint in `out`."""
    check_type(config, PPOConfig)
    with open_run("ppo", train, config, out, resume, overwrite) as run:
        config = run.config  # with every default chosen
        model, tables, rollout = run.model, run.tables, run.rollout
        descend = run.optimizer.minimising(_loss)
        while (progress := run.progress) < 1:
            rng = run.seed_update()
            assess = model.for_acting()

            # Collect: play `horizon` cards at every table, each drawn from the policy.
            for move in range(config.horizon):
                decisions = tables.decisions()
                scores, values = assess(decisions)
                chances = scores.softmax(1)
                cards = sample(chances, decisions.action_mask, rng)
                rollout.store(move, decisions, cards, chances, values)
                outcome = tables.play(cards, out=rollout.next_observation[move])
                rollout.rewards[move], rollout.done[move] = outcome

            # Returns, for all four seats. The critic stands in for what is left unplayed.
            _, last = assess(tables.decisions())
            steps = rollout.steps(
                lambda_returns(rollout.rewards, rollout.values, last, rollout.done, tables.decay)
            )

            # Learn. The losses are in units of the advantages' spread, whatever the reward's scale.
            spread = (steps.returns - steps.values)[:, 0].square().mean().sqrt() + TINY
            bonus = spread.new_full((), anneal(config.entropy_start, config.entropy_end, progress))
            for batch in steps.minibatches(config, rng, config.keep, _gradient_sizes(steps)):
                run.metrics.note(descend(progress, config, model, batch, spread, bonus))

            run.finish_update()
    return run.folder.policy


def _loss(
    config: PPOConfig, model: ActorCritic, batch: Steps, spread: Tensor, entropy_bonus: Tensor
) -> tuple[Tensor, dict[str, Tensor]]:
    """What to minimise, and figures for the log."""
    scores, predicted, auxiliary = model(batch.decisions, batch.action)
    log_chances = scores.log_softmax(1)
    log_ratio = log_chances.gather(1, batch.action[:, None])[:, 0] - batch.probability.log()
    advantage = (batch.returns - batch.values)[:, 0] / spread
    gain = batch.mean(clipped_objective(log_ratio, advantage, config.clip))
    mean_entropy = batch.mean(entropy(log_chances))
    value_error = batch.mean((predicted - batch.returns).square().mean(1))
    loss = config.value_weight * value_error / spread**2 - gain
    loss = loss - entropy_bonus * mean_entropy + sum(auxiliary.values())
    kl = batch.mean(log_ratio.detach().square()) / 2
    return loss, {"value_error": value_error, "entropy": mean_entropy, "kl": kl, **auxiliary}


def _gradient_sizes(steps: Steps) -> Tensor:
    """An estimate for each step. A card that was near certain, or did as expected, gives little."""
    errors = (steps.returns - steps.values).square()
    policy, value = errors[:, 0] * (1 - steps.probability).square(), errors.mean(1)
    policy, value = (part / (part.mean() + TINY**2) for part in (policy, value))
    return (policy + VALUE_SHARE * value + EVEN_SHARE).sqrt()
