"""Magnetic mirror descent (Sokota et al., 2023), with a uniform or a slowly moving magnet.

Each update improves the policy under two penalties: its KL divergence from the magnet, and from
the policy that played. The moving magnet is state of this method's own, which the run keeps.
"""

import dataclasses
import os
from pathlib import Path

import torch
from torch import Tensor, nn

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
class MMDConfig(Config):
    """The settings of `Config`, and MMD's own. Weights are in units of the advantages' spread.

    Attributes:
        magnet: `uniform`, or `moving` for a copy of the actor that follows it.
        magnet_rate: The share of the way to the actor's weights that it moves after each update.
        pull_start: The first weight of the divergence from the magnet, which is the paper's alpha:
            0.06, or 0.05 on a GPU, or 0.01 with `start_from`.
        pull_end: The last one: 0.01, or 0.005 on a GPU, or 0.002 with `start_from`.
        proximity: The weight of the divergence from the policy that played: the paper's 1 / eta.
        clip: How far a card's chance may move, as a share, before the move gains nothing more.
        value_weight: The weight of the critic's loss.
        keep: The share of steps to learn from: 0.7, or 0.5 on a GPU, or 1 for `gru` and your own
            network. `Steps.minibatches` says how they are drawn.

    Examples:
        >>> from hearts_baselines.mmd import MMDConfig
        >>> MMDConfig(minutes=5, magnet="moving").magnet_rate
        0.02
    """

    DEFAULTS = Config.DEFAULTS | {"pull_start": 0.06, "pull_end": 0.01, "keep": 0.7}
    DEFAULTS_ON_A_GPU = Config.DEFAULTS_ON_A_GPU | {
        "pull_start": 0.05,
        "pull_end": 0.005,
        "keep": 0.5,
    }
    DEFAULTS_FOR_WHOLE_BATCHES = Config.DEFAULTS_FOR_WHOLE_BATCHES | {"keep": 1}
    DEFAULTS_FROM_A_START = Config.DEFAULTS_FROM_A_START | {"pull_start": 0.01, "pull_end": 0.002}

    magnet: str = "uniform"
    magnet_rate: float = 0.02
    pull_start: float = AUTO
    pull_end: float = AUTO
    proximity: float = 0.1
    clip: float = 0.2
    value_weight: float = 0.5
    keep: float = AUTO

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_choice("magnet", ("uniform", "moving"))
        self.check_numbers("pull_start", "pull_end", "proximity", "clip", "value_weight")
        self.check_numbers("magnet_rate", most=1)
        self.check_numbers("keep", most=1, may_be_zero=False)


def train(
    config: MMDConfig,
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
        >>> from hearts_baselines import mmd
        >>> config = mmd.MMDConfig(steps=256, tables=8, width=16, evaluations=0)
        >>> mmd.train(config, "run").name
        'policy.safetensors'
    """
    with open_run(train, config, out, resume, overwrite, on_update) as run:
        config = run.config  # with every default chosen
        model, tables, rollout = run.model, run.tables, run.rollout
        magnet = run.keep("magnet", model.copy_actor()) if config.magnet == "moving" else None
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
            pull = spread.new_full((), anneal(config.pull_start, config.pull_end, progress))
            for batch in steps.minibatches(config, rng, config.keep):
                run.metrics.note(descend(progress, config, model, magnet, batch, spread, pull))

            if magnet is not None:
                _follow(magnet, model.actor, config.magnet_rate)
            run.finish_update()
    return run.folder.policy


def _loss(
    config: MMDConfig,
    model: ActorCritic,
    magnet: nn.Module | None,
    batch: Steps,
    spread: Tensor,
    pull: Tensor,
) -> tuple[Tensor, dict[str, Tensor]]:
    """What to minimise, and figures for the log."""
    if magnet is None:
        log_magnet = -batch.decisions.action_mask.sum(1, keepdim=True).log()
    else:
        log_magnet = model.scores_of(magnet, batch.decisions).log_softmax(1)
    scores, predicted, auxiliary = model(batch.decisions, batch.action)
    log_chances = scores.log_softmax(1)
    log_ratio = batch.log_ratio(log_chances)
    gain = batch.mean(clipped_objective(log_ratio, batch.advantage / spread, config.clip))
    magnet_kl = batch.mean((scores.softmax(1) * (log_chances - log_magnet)).sum(1))
    kl = batch.mean(log_ratio.exp() * (log_ratio - 1) + 1)  # estimated from the card played
    value_error = batch.mean((predicted - batch.returns).square().mean(1))
    loss = config.value_weight * value_error / spread**2 - gain
    loss = loss + pull * magnet_kl + config.proximity * kl + sum(auxiliary.values())
    figures = {"value_error": value_error, "entropy": batch.mean(entropy(log_chances.detach()))}
    return loss, {**figures, "kl": kl, "magnet_kl": magnet_kl, **auxiliary}


@torch.no_grad()
def _follow(magnet: nn.Module, actor: nn.Module, rate: float) -> None:
    for slow, fast in zip(magnet.parameters(), actor.parameters(), strict=True):
        slow.lerp_(fast, rate)
    for old, new in zip(magnet.buffers(), actor.buffers(), strict=True):
        old.copy_(new)
