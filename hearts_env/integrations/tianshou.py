"""Tianshou: a collector that gives each seat its own trajectory, and networks that take masks."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue, missing_extra
from hearts_env.encoders import EncoderSpec
from hearts_env.engine.cards import CARDS
from hearts_env.envs.collector import Transitions
from hearts_env.envs.settings import EnvAdapter, Kind, lists_keywords
from hearts_env.integrations.learners import NumberedCollector
from hearts_env.integrations.models import ModelPolicy, not_a_model, tensor_for
from hearts_env.policies import Policy

try:
    import tianshou.algorithm.algorithm_base as base
    import torch
    from tianshou.data import Batch, CollectStats, VectorReplayBuffer, to_numpy
    from tianshou.data.collector import BaseCollector
    from torch import Tensor, nn
except ModuleNotFoundError as error:
    raise missing_extra("Tianshou", "tianshou") from error

from hearts_env.integrations.networks import masked

__all__ = ["Actor", "Critic", "HeartsCollector", "as_policy"]

DEFAULT_BUFFER_SIZE = 32_768
_MASK_ADVICE = "Wrap the network in hearts_env.integrations.tianshou.Actor, which reads obs.mask."


class _Collector(NumberedCollector):
    """As much of a vector environment as `BaseCollector` asks for."""

    action_space = spaces.Discrete(CARDS)

    def __len__(self) -> int:
        return len(self.tables)

    def close(self) -> None:
        """There is nothing to close."""


@lists_keywords(Kind.TABLES)
class HeartsCollector(EnvAdapter, BaseCollector):
    """A Tianshou collector that stores each seat's own trajectory, by self-play or against bots.

    Tianshou's multi-agent collector trains a seat only on the steps where it acted, which drops the
    end-of-hand reward for three seats in four. This replaces both it and the vector environment.
    Observations have the keys `obs` and `mask`.

    A step is stored when its seat next moves, so up to three steps a table are chosen before an
    update and stored after it. An illegal card raises `IllegalAction`. Recurrent policies are
    refused, but the `history` and `tokens` encoders hold all that a seat has seen in the hand.

    Args:
        policy: An algorithm or its policy.
        n: The number of tables.
        seed: Decides the deals. With None they are random.
        buffer: A `VectorReplayBuffer` with one part for each learning seat, so `4 * n` in
            self-play. The default holds at least 32,768 steps.
        exploration_noise: Whether to add the policy's exploration noise.
        **keywords: The keywords of `Collector`, which `Settings` describes.

    Raises:
        ValueError: The buffer has too few parts, or a collection would overwrite its own steps.

    Examples:
        >>> from gymnasium.spaces import Discrete
        >>> from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
        >>> from hearts_env.integrations.networks import CardNetwork
        >>> from hearts_env.integrations.tianshou import Actor, HeartsCollector
        >>> policy = DiscreteActorPolicy(actor=Actor(CardNetwork()), action_space=Discrete(52))
        >>> HeartsCollector(policy, 2, seed=0).collect(n_episode=8).n_collected_episodes
        8
    """

    def __init__(
        self,
        policy: base.Policy | base.Algorithm,
        n: int,
        seed: int | None = None,
        *,
        buffer: VectorReplayBuffer | None = None,
        exploration_noise: bool = False,
        **keywords: Any,
    ) -> None:
        self._wrap(tables := _Collector(n, seed, _MASK_ADVICE, **keywords))
        if buffer is None:
            buffer = VectorReplayBuffer(max(DEFAULT_BUFFER_SIZE, 32 * tables.count), tables.count)
        if getattr(buffer, "buffer_num", 1) < tables.count:
            raise BadValue(
                f"Each learning seat needs its own part of the buffer, and {n} tables have "
                f"{tables.count}: pass VectorReplayBuffer(size, {tables.count})."
            )
        super().__init__(policy, tables, buffer, exploration_noise)
        self.reset_env()

    def reset_env(self, gym_reset_kwargs: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self._step = self._env.reset(**gym_reset_kwargs or {})
        return _observed(self._step.observation, self._step.action_mask), Batch()

    def _collect(
        self,
        n_step: int | None = None,
        n_episode: int | None = None,
        random: bool = False,
        render: float | None = None,
        gym_reset_kwargs: dict[str, Any] | None = None,
    ) -> CollectStats:
        if render:
            raise BadValue("HeartsCollector cannot render. Use hearts_env:Hearts-v0 to watch.")
        count = self._env.count
        # Each seat has a share of the episodes, as the first to finish would be the short ones.
        episodes_left = np.full(count, np.inf)
        if n_episode:
            episodes_left = n_episode // count + (np.arange(count) < n_episode % count)
        added = np.zeros(count, np.int64)
        returns, lengths = [], []
        while episodes_left.any() and not (n_step and added.sum() >= n_step):
            self._step, made = self._env.step(self._cards(random))
            wanted = episodes_left[self._env.learner_of(made)] > 0
            made = Transitions._make(column[wanted] for column in made)
            if not len(parts := self._env.learner_of(made)):
                continue
            added[parts] += 1
            episodes_left[parts] -= made.done
            self._check_room(added.max())
            _, earned, length, _ = self.buffer.add(_rollout(made), buffer_ids=parts)
            self.collect_step += len(parts)
            self.collect_episode += int(made.done.sum())
            returns.extend(earned[made.done])
            lengths.extend(length[made.done])
        if n_episode:
            self.reset_env(gym_reset_kwargs)
        return CollectStats.with_autogenerated_stats(
            np.array(returns), np.array(lengths), len(returns), int(added.sum())
        )

    def _cards(self, random: bool) -> NDArray[np.int64]:
        mask = self._step.action_mask
        if random:  # from NumPy's global generator, like Tianshou's own exploration
            return np.where(mask, np.random.random(mask.shape), -1).argmax(axis=1)
        batch = Batch(obs=_observed(self._step.observation, mask), info=Batch())
        with torch.no_grad():
            result = self.policy(batch)
        if result.get("state") is not None:
            raise BadValue("HeartsCollector keeps no hidden state: try encoder='history'.")
        cards = to_numpy(result.act)
        return self.policy.add_exploration_noise(cards, batch) if self.exploration_noise else cards

    def _check_room(self, most_added: int) -> None:
        if most_added > self.buffer.maxsize // self.buffer.buffer_num:
            raise BadValue(
                f"The buffer of {self.buffer.maxsize:,} steps would overwrite some of this "
                f"collection. Pass a larger buffer=VectorReplayBuffer(size, {self._env.count})."
            )


def _observed(observation: NDArray[Any], mask: NDArray[Any]) -> Batch:
    return Batch(obs=observation, mask=mask.astype(np.bool_))


def _rollout(made: Transitions) -> Batch:
    return Batch(
        obs=_observed(made.observation, made.action_mask),
        act=made.action,
        rew=made.reward,
        terminated=made.done & ~made.truncated,
        truncated=made.truncated,
        obs_next=_observed(made.next_observation, made.next_action_mask),
        info=Batch(table=made.table, seat=made.seat),
    )


class Critic(nn.Module):
    """A Tianshou critic, which gives a plain module the observation without its mask.

    Args:
        network: A module that maps observations to values of shape `(n, 1)`.

    Examples:
        >>> import torch
        >>> from tianshou.data import Batch
        >>> from hearts_env.integrations.tianshou import Critic
        >>> Critic(torch.nn.Linear(512, 1))(Batch(obs=torch.zeros(8, 512))).shape
        torch.Size([8, 1])
    """

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, obs: Any) -> Tensor:
        return self.network(tensor_for(self, obs.obs))


class Actor(nn.Module):
    """A Tianshou actor that masks a plain module's outputs. It is also a Q-learner's `model`.

    Args:
        network: A module that maps observations to scores of shape `(n, 52)`.

    Examples:
        >>> import torch
        >>> from tianshou.data import Batch
        >>> from hearts_env.integrations.tianshou import Actor
        >>> seen = Batch(obs=torch.zeros(8, 512), mask=torch.ones(8, 52))
        >>> logits, state = Actor(torch.nn.Linear(512, 52))(seen)
        >>> logits.shape
        torch.Size([8, 52])
    """

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, obs: Any, state: Any = None, info: Any = None) -> tuple[Tensor, None]:
        if not isinstance(obs, Batch):  # a Q-learning policy holds the mask back to apply itself
            return self.network(tensor_for(self, obs)), None
        return masked(self.network(tensor_for(self, obs.obs)), tensor_for(self, obs.mask)), None


def as_policy(
    model: base.Policy | base.Algorithm,
    encoder: EncoderSpec = "compact",
    *,
    temperature: float = 0,
    seed: int | None = 0,
    name: str | None = None,
) -> Policy:
    """Make a policy of a Tianshou algorithm.

    Args:
        model: An algorithm or its policy.
        encoder: The encoder that it was trained with.
        temperature: At 0 it plays its best legal card. Above 0 it draws, as `ScoringPolicy` says.
        seed: Decides those draws.
        name: What results call the policy. By default it is the model's class.

    Returns:
        A `ScoringPolicy`, which follows the model as it trains.

    Raises:
        TypeError: It is not a model of Tianshou's.
        ValueError: The model does not fit the encoder.

    Examples:
        >>> from gymnasium.spaces import Discrete
        >>> from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
        >>> from hearts_env.integrations.networks import CardNetwork
        >>> from hearts_env.integrations.tianshou import Actor, as_policy
        >>> policy = DiscreteActorPolicy(actor=Actor(CardNetwork()), action_space=Discrete(52))
        >>> as_policy(policy, name="mine").name
        'mine'
    """
    player = model.policy if isinstance(model, base.Algorithm) else model
    if not isinstance(player, base.Policy):
        raise not_a_model("a Tianshou algorithm or policy", model)
    name = name or type(model).__name__
    return ModelPolicy(player, _card_scores, encoder, name, temperature, seed)


def _card_scores(player: Any, observation: NDArray[Any], mask: NDArray[np.bool_]) -> Tensor:
    result = player(Batch(obs=_observed(observation, mask), info=Batch()))
    if "dist" in result:  # whose `result.logits` may be probabilities
        return result.dist.logits
    # Distributional Q-learners give many numbers for each card.
    return player.compute_q_value(result.logits, None) if result.logits.ndim > 2 else result.logits
