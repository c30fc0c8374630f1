"""Any network, with the mask and the critic that the trainers put round it."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from hearts_baselines.run.compiling import Compiler
from hearts_baselines.run.critic import Critic
from hearts_baselines.run.maths import by_seat, mask_scores
from hearts_baselines.run.tables import ModelInputs
from hearts_env.engine.cards import CARDS

RunActor = Callable[[Tensor, Tensor], tuple[Tensor, Tensor | None]]
Assess = Callable[[ModelInputs], tuple[Tensor, Tensor]]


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
        self._compiled: Assess | None = None

    def compile_acting(self, compiler: Compiler) -> None:
        compiled = compiler.compile(self.assess)

        def assess(decisions: ModelInputs) -> tuple[Tensor, Tensor]:
            compiler.begin_step()
            with torch.no_grad():
                scores, values = compiled(decisions)
            return scores.clone(), values.clone()  # which outlive a CUDA graph's next replay

        self._compiled = assess

    def for_acting(self) -> Assess:
        """`assess` until the weights next change, by the fastest way that there is."""
        actor: Any = self.actor
        is_plain = self.device.type == "cpu" and not self.bf16 and torch.get_num_threads() == 1
        if is_plain and hasattr(actor, "for_acting") and (fast := actor.for_acting()):
            return functools.partial(self.assess, run_actor=fast)
        return self._compiled or self.assess

    def assess(
        self, decisions: ModelInputs, run_actor: RunActor | None = None
    ) -> tuple[Tensor, Tensor]:
        """(n, 52) masked scores, and (n, 4) values for North, East, South and West."""
        with torch.no_grad(), self.autocast():
            scores, values = self._scores_and_values(decisions, run_actor)
        return scores, by_seat(values, decisions.seat)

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
            scores = as_played + (scores - scores.detach())
        return scores, values, auxiliary

    def auxiliary_losses(self, decisions: ModelInputs, action: Tensor) -> dict[str, Tensor]:
        actor: Any = self.actor
        if not hasattr(actor, "auxiliary_loss"):
            return {}
        others = decisions.hands[:, 1:, None]
        hidden_hands = (others >> torch.arange(CARDS, device=self.device) & 1).float()
        return actor.auxiliary_loss(AuxiliaryBatch(*self.inputs(decisions), action, hidden_hands))

    def inputs(self, decisions: ModelInputs) -> tuple[Tensor, Tensor]:
        """All that the actor's `forward` is ever given."""
        seen = decisions.observation
        return seen.float() if seen.is_floating_point() else seen, decisions.action_mask

    def run_actor(self, observation: Tensor, mask: Tensor) -> tuple[Tensor, Tensor | None]:
        """Its raw scores, and the output of the layer that it shares with the critic, if any."""
        actor: Any = self.actor
        if hasattr(actor, "scores_and_shared"):  # ours, since a hook cannot be traced whole
            return actor.scores_and_shared(observation)
        if (layer := getattr(actor, "shared_with_critic", None)) is None:
            return actor(observation, mask), None
        outputs = []
        with actor.get_submodule(layer).register_forward_hook(
            lambda _layer, _inputs, output: outputs.append(output)
        ):
            return actor(observation, mask), outputs[-1].flatten(1)

    def autocast(self) -> contextlib.AbstractContextManager[Any]:
        if not self.bf16:
            return contextlib.nullcontext()
        return torch.autocast(self.device.type, torch.bfloat16)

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
        return mask_scores(scores, mask), self.critic(decisions.seat_features, shared)
