"""Any network, with the mask and the critic that the trainers put round it."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from hearts_baselines.run.critic import Critic
from hearts_baselines.run.maths import Floats, by_seat, mask_scores
from hearts_baselines.run.rollouts import ModelInputs
from hearts_env.engine.cards import CARDS

RunActor = Callable[[Tensor, Tensor], tuple[Tensor, Tensor | None]]


class AuxiliaryBatch(NamedTuple):
    """What a network's `auxiliary_loss` is given."""

    observation: Tensor
    action_mask: Tensor  # (n, 52) bool
    action: Tensor  # (n,)
    hidden_hands: Tensor  # (n, 3, 52) float, 1 for each card of left, across and right


class ActorCritic(nn.Module):
    """The actor rests in evaluation mode, so that is the mode in which it always plays."""

    critic: Critic
    trains_differently = False  # whether training mode changes the actor, as dropout does

    def __init__(self, actor: nn.Module, device: torch.device, bf16: bool) -> None:
        super().__init__()
        self.actor, self.device, self.bf16 = actor.to(device), device, bf16

    def for_acting(self) -> Callable[[ModelInputs], tuple[Tensor, Floats]]:
        """`assess` until the weights next change, by the actor's own fast way if it has one."""
        actor: Any = self.actor
        is_plain = self.device.type == "cpu" and not self.bf16 and torch.get_num_threads() == 1
        fast = actor.for_acting() if is_plain and hasattr(actor, "for_acting") else None
        return functools.partial(self.assess, run_actor=fast)

    @torch.no_grad()
    def assess(
        self, decisions: ModelInputs, run_actor: RunActor | None = None
    ) -> tuple[Tensor, Floats]:
        """(n, 52) masked scores, and (n, 4) values for North, East, South and West."""
        with self.autocast():
            scores, values = self._scores_and_values(decisions, run_actor)
        if not (scores.sum() + values.sum()).isfinite():
            raise FloatingPointError("the network's outputs are no longer finite")
        return scores.cpu(), by_seat(values.cpu().numpy(), decisions.seat)

    def forward(
        self, decisions: ModelInputs, action: Tensor
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """To learn from: masked scores, values from the mover round, and auxiliary losses."""
        as_played = self.assess(decisions)[0] if self.trains_differently else None
        with self.autocast(), self.in_training_mode():
            scores, values = self._scores_and_values(decisions)
            auxiliary = self.auxiliary_losses(decisions, action)
        if as_played is not None:
            # The gradient passes through dropout and batch statistics, but the scores are those
            # that the network plays by. PPO would else take their noise for a change of policy.
            scores = as_played.to(scores) + (scores - scores.detach())
        return scores, values, auxiliary

    def auxiliary_losses(self, decisions: ModelInputs, action: Tensor) -> dict[str, Tensor]:
        actor: Any = self.actor
        if not hasattr(actor, "auxiliary_loss"):
            return {}
        others = self._tensor(decisions.hands[:, 1:, None])
        hidden_hands = (others >> torch.arange(CARDS, device=self.device) & 1).float()
        return actor.auxiliary_loss(AuxiliaryBatch(*self.inputs(decisions), action, hidden_hands))

    def inputs(self, decisions: ModelInputs) -> tuple[Tensor, Tensor]:
        """All that the actor's `forward` is ever given."""
        return self._tensor(decisions.observation), self._tensor(decisions.action_mask).bool()

    def run_actor(self, observation: Tensor, mask: Tensor) -> tuple[Tensor, Tensor | None]:
        """Its raw scores, and the output of the layer that it shares with the critic, if any."""
        if (layer := getattr(self.actor, "shared_with_critic", None)) is None:
            return self.actor(observation, mask), None
        outputs = []
        with self.actor.get_submodule(layer).register_forward_hook(
            lambda _layer, _inputs, output: outputs.append(output)
        ):
            return self.actor(observation, mask), outputs[-1].flatten(1)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    @contextlib.contextmanager
    def in_training_mode(self) -> Iterator[None]:
        self.actor.train()
        try:
            yield
        finally:
            self.actor.eval()

    def _scores_and_values(
        self, decisions: ModelInputs, run_actor: RunActor | None = None
    ) -> tuple[Tensor, Tensor]:
        observation, mask = self.inputs(decisions)
        scores, shared = (run_actor or self.run_actor)(observation, mask)
        return mask_scores(scores, mask), self.critic(self._tensor(decisions.seat_features), shared)

    def _tensor(self, array: NDArray[np.generic]) -> Tensor:
        dtype = torch.float32 if array.dtype.kind == "f" else None
        return torch.from_numpy(array).to(self.device, dtype)
