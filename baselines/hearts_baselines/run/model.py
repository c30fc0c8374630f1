"""Any network, with the mask and the critic that the trainers put round it."""

# PyTorch cannot trace the annotations of a nested function, so they are left unevaluated.
from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from hearts_baselines.run.compiling import Compiler
from hearts_baselines.run.critic import Critic
from hearts_baselines.run.maths import by_seat, mask_scores
from hearts_baselines.run.memory import unroll
from hearts_baselines.run.tables import Memory, ModelInputs
from hearts_env.engine.cards import CARDS
from hearts_env.networks import states
from hearts_env.networks.actors import Gru
from hearts_env.networks.states import State
from hearts_env.policies.pytorch import copy_network

FastActor = Callable[[Tensor, Tensor], tuple[Tensor, Tensor | None]]
Assess = Callable[[ModelInputs], tuple[Tensor, Tensor, Memory]]
Losses = dict[str, Tensor]


class AuxiliaryBatch(NamedTuple):
    """What a network's `auxiliary_loss` is given."""

    observation: Tensor
    action_mask: Tensor  # (n, 52) bool
    action: Tensor  # (n,)
    hidden_hands: Tensor  # (n, 3, 52) float, 1 for each card of left, across and right


class _Played(NamedTuple):
    scores: Tensor  # not yet masked
    shared: Tensor | None  # with the critic
    memory: Memory
    auxiliary: Losses


class ActorCritic(nn.Module):
    """A run's two networks, which `open_run` makes as `run.model`.

    The actor sees one seat's observation, and rests in evaluation mode. The critic sees all four
    hands, and values all four seats. An actor of your own may have these parts:

    - `forward(observation, action_mask)` returns (n, 52) scores. It gets floats as `float32`, and
      integers in the encoder's own type, so `planes` arrives as `uint8`.
    - `initial_state(n)` gives it memory, and `forward` then takes a state too and returns `scores,
      state`. A minibatch is then whole tables, and `forward` is called for each of their moves. The
      gradient goes back along each seat's own decisions, as far as the start of the update.
    - `auxiliary_loss(batch)` returns a dict of scalar tensors, each of which is added to the loss
      and logged under its name. It is called straight after `forward`, so it may use what that
      kept. The batch has `observation`, `action_mask`, `action` and `hidden_hands`, which is
      (n, 3, 52) with 1.0 for each card of left, across and right. A card that has been picked to
      pass counts with its receiver.
    - `shared_with_critic` names a submodule whose output the critic also reads and trains. Ours
      share their last hidden layer.
    - `for_acting()` returns a faster way to play with the present weights, or `None`. That is a
      function from `forward`'s arguments to the scores and the shared output, or `None` for the
      latter. It is used in fp32 on one CPU thread, for a network without memory.

    With dropout or batch norm, the gradient comes from training mode and the scores from evaluation
    mode, which costs one more forward pass. Buffers in the `state_dict()` are saved, and each
    worker takes the first one's after an update. Frozen and unused parameters stay as they are.

    An actor is tried on one batch before the run's folder changes. It is refused for a wrong
    signature or shape, for NaN, for rows that see each other, and for a state that it hides on
    `self`. The last two could show one seat another's cards.

    Args:
        actor: The network that plays.
        device: Where both networks are.
        bf16: Whether they run under autocast.

    Examples:
        >>> from hearts_baselines import open_run, ppo
        >>> config = ppo.PPOConfig(steps=256, tables=8, width=16, evaluations=0)
        >>> with open_run(ppo.train, config, "run") as run:
        ...     scores, values, memory = run.model.for_acting()(run.tables.decisions())
        >>> tuple(scores.shape), tuple(values.shape), memory
        ((8, 52), (8, 4), ())
    """

    critic: Critic
    trains_differently = False  # whether training mode changes the actor, as dropout does

    def __init__(self, actor: nn.Module, device: torch.device, bf16: bool) -> None:
        super().__init__()
        self.actor, self.device, self.bf16 = actor.to(device), device, bf16
        self._compiled: Assess | None = None

    def compile_acting(self, compiler: Compiler) -> None:
        compiled = compiler.compile(self.assess)

        def assess(decisions: ModelInputs) -> tuple[Tensor, Tensor, Memory]:
            compiler.begin_step()
            with torch.no_grad():
                scores, values, memory = compiled(decisions)
            # Copies, which outlive a CUDA graph's next replay.
            return scores.clone(), values.clone(), tuple(part.clone() for part in memory)

        self._compiled = assess

    def for_acting(self) -> Assess:
        """The fastest way to play, until the weights next change.

        Returns:
            A function from `run.tables.decisions()` to (n, 52) masked scores, (n, 4) values from
            North round, and the memory to give to `run.tables.play`. It takes no gradient.
        """
        actor: Any = self.actor
        is_plain = self.device.type == "cpu" and not self.bf16 and torch.get_num_threads() == 1
        offers = hasattr(actor, "for_acting") and not states.is_recurrent(actor)
        if is_plain and offers and (fast := actor.for_acting()):
            return functools.partial(self.assess, fast=fast)
        return self._compiled or self.assess

    def assess(
        self, decisions: ModelInputs, fast: FastActor | None = None
    ) -> tuple[Tensor, Tensor, Memory]:
        """(n, 52) masked scores, (n, 4) values from North round, and the memory afterwards."""
        with torch.no_grad(), self.autocast():
            if fast:
                played = _Played(*fast(*inputs_of(decisions)), (), {})
            else:
                played = _play(self.actor, decisions)
            values = self.critic(decisions.seat_features, played.shared)
        scores = mask_scores(played.scores, decisions.action_mask)
        return scores, by_seat(values, decisions.seat), played.memory

    def forward(self, decisions: ModelInputs, action: Tensor) -> tuple[Tensor, Tensor, Losses]:
        """Run both networks on a minibatch, to learn from it.

        Args:
            decisions: The minibatch's `decisions`.
            action: Its `action`, for the auxiliary losses.

        Returns:
            The (n, 52) masked scores, the (n, 4) values of the mover, left, across and right, and
            the auxiliary losses by name.
        """
        as_played = self.scores_of(self.actor, decisions) if self.trains_differently else None
        with self.autocast(), self.in_training_mode():
            played = _play(self.actor, decisions, action)
            scores = mask_scores(played.scores, decisions.action_mask)
            values = self.critic(decisions.seat_features, played.shared)
        if as_played is not None:
            # The gradient passes through dropout and batch statistics, but the scores are those
            # that the network plays by. PPO would else take their noise for a change of policy.
            scores = as_played + (scores - scores.detach())
        return scores, values, played.auxiliary

    def copy_actor(self) -> nn.Module:
        """Copy the actor as it is now, for a magnet or a target network.

        Returns:
            A module that takes no gradient.
        """
        return copy_network(self.actor).requires_grad_(False)

    def scores_of(self, actor: nn.Module, decisions: ModelInputs) -> Tensor:
        """Score decisions by a copy of the actor, with no gradient.

        Args:
            actor: The copy. If it has memory, it starts from the learner's.
            decisions: A minibatch's `decisions`.

        Returns:
            The (n, 52) masked scores.
        """
        with torch.no_grad(), self.autocast():
            return mask_scores(_play(actor, decisions).scores, decisions.action_mask)

    def autocast(self) -> contextlib.AbstractContextManager[Any]:
        """The run's precision, for a module of your own.

        Returns:
            A context manager, which does nothing in fp32.
        """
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


def inputs_of(decisions: ModelInputs) -> tuple[Tensor, Tensor]:
    """All that the actor's `forward` is ever given, besides its own state."""
    seen = decisions.observation
    return seen.float() if seen.is_floating_point() else seen, decisions.action_mask


def run_actor(
    actor: Any, observation: Tensor, mask: Tensor, state: State = ()
) -> tuple[Tensor, Tensor | None, State]:
    """Its raw scores, the output of any layer that it shares with the critic, and its state."""
    if hasattr(actor, "scores_and_shared"):  # ours, since a hook cannot be traced whole
        scores, shared = actor.scores_and_shared(observation)
        return scores, shared, ()
    if isinstance(actor, Gru):
        hidden = actor.embed(observation)
        after = actor.cell(hidden, *state)
        return *actor.read_out(hidden, after), (after,)
    outputs: list[Tensor] = []
    with contextlib.ExitStack() as stack:
        if (name := getattr(actor, "shared_with_critic", None)) is not None:
            layer = actor.get_submodule(name)
            stack.enter_context(layer.register_forward_hook(lambda *call: outputs.append(call[-1])))
        if state:
            scores, *parts = states.step(actor, observation, mask, *state)
        else:
            scores, parts = actor(observation, mask), []
    return scores, None if name is None else outputs[-1].flatten(1), tuple(parts)


def auxiliary_losses(
    actor: Any, observation: Tensor, mask: Tensor, action: Tensor, hands: Tensor
) -> Losses:
    if not hasattr(actor, "auxiliary_loss"):
        return {}
    hidden_hands = (hands[:, 1:, None] >> torch.arange(CARDS, device=hands.device) & 1).float()
    return actor.auxiliary_loss(AuxiliaryBatch(observation, mask, action, hidden_hands))


def _play(actor: nn.Module, decisions: ModelInputs, action: Tensor | None = None) -> _Played:
    """The auxiliary losses are found only if there is an `action`."""
    if isinstance(actor, Gru):
        return _play_gru(actor, decisions)

    def step(state: State, observation: Tensor, mask: Tensor, *truth: Tensor) -> tuple[Any, State]:
        scores, shared, state = run_actor(actor, observation, mask, state)
        losses = auxiliary_losses(actor, observation, mask, *truth) if truth else {}
        return _Played(scores, shared, (), losses), state

    inputs = *inputs_of(decisions), *(() if action is None else (action, decisions.hands))
    if not decisions.memory:
        return step((), *inputs)[0]
    moves, memory = unroll(actor, decisions, step, *inputs)
    scores, shared, _, losses = zip(*moves, strict=True)
    names = dict.fromkeys(name for each in losses for name in each)
    means: dict[str, Any] = {
        name: sum(each.get(name, 0) for each in losses) / len(moves) for name in names
    }
    return _Played(
        torch.cat(scores), None if shared[0] is None else torch.cat(shared), memory, means
    )


def _play_gru(actor: Gru, decisions: ModelInputs) -> _Played:
    """Only the cell is run move by move."""

    def step(state: State, hidden: Tensor) -> tuple[Tensor, State]:
        after = actor.cell(hidden, *state)
        return after, (after,)

    hidden = actor.embed(inputs_of(decisions)[0])
    recalled, memory = unroll(actor, decisions, step, hidden)
    return _Played(*actor.read_out(hidden, torch.cat(recalled)), memory, {})
