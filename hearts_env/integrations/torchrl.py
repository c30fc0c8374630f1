"""TorchRL: a batched environment against bots, and a collector for self-play."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.errors import BadType, BadValue, missing_extra, whole_number
from hearts_env.encoders import EncoderSpec
from hearts_env.engine.cards import CARDS
from hearts_env.engine.randomness import checked_seed
from hearts_env.envs.collector import Transitions
from hearts_env.envs.device import UnsupportedOnDevice
from hearts_env.envs.settings import EnvAdapter, Kind, lists_keywords
from hearts_env.envs.vector import HeartsVectorEnv
from hearts_env.integrations.learners import NumberedCollector
from hearts_env.integrations.models import ModelPolicy, not_a_model, tensor_for
from hearts_env.policies import Policy

try:
    import torch
    from tensordict import TensorDict
    from tensordict.nn import TensorDictModule, TensorDictModuleBase
    from torchrl.data import Binary, Bounded, Categorical, Composite, Unbounded
    from torchrl.envs import EnvBase, ExplorationType, set_exploration_type
    from torchrl.modules import MaskedCategorical, ProbabilisticActor
except ModuleNotFoundError as error:
    raise missing_extra("TorchRL", "torchrl") from error

__all__ = ["HeartsEnv", "SelfPlayCollector", "as_policy", "masked_actor"]


@lists_keywords(Kind.VECTOR, "flat", "autoreset_mode")
class HeartsEnv(EnvAdapter, EnvBase):
    """A TorchRL `EnvBase` of batch size `n`, with the learner in seat 0 against opponents.

    Its keys are `observation` and `action_mask`. At the end of an episode the mask is all true,
    because `MaskedCategorical` cannot take an empty one. Add TorchRL's `ActionMask` transform if
    you use its random actions. A `"_step"` mask moves only the tables that it picks, and a
    `"_reset"` mask resets only those. After `set_seed`, each table takes the seed at its own next
    reset.

    Args:
        n: The number of tables.
        seed: Decides the deals. With None they are random.
        device: A PyTorch device for the tables to step on. If an opponent or the encoder needs
            Python, they step on the CPU and their tensors are moved, with a warning if that is to a
            GPU.
        opponents: One policy for seats 1 to 3, or a list `[left, across, right]`. The default is
            `"intermediate"`.
        **keywords: The shared keywords, which `Settings` describes, except `flat` and
            `autoreset_mode`.

    Examples:
        >>> from hearts_env.integrations.torchrl import HeartsEnv
        >>> HeartsEnv(8, seed=0, opponents="beginner").reset()["action_mask"].shape
        torch.Size([8, 52])
    """

    def __init__(self, n: int, seed: int | None = None, **keywords: Any) -> None:
        device = keywords.pop("device", None)
        env = _vector_env(n, None if device is None else torch.device(device), keywords)
        super().__init__(device="cpu" if device is None else device, batch_size=(n,))
        self._wrap(env)
        self._set_seed(seed)
        space: Any = env.observation_space
        low, high = torch.as_tensor(space.low), torch.as_tensor(space.high)
        self.observation_spec = Composite(
            observation=Bounded(low, high, low.shape, dtype=low.dtype),
            action_mask=Binary(CARDS, (n, CARDS), dtype=torch.bool),
            shape=(n,),
        )
        self.action_spec = Categorical(CARDS, (n,))
        self.reward_spec = Unbounded((n, 1))
        flag = Categorical(2, (n, 1), dtype=torch.bool)
        self.done_spec = Composite(done=flag, terminated=flag, truncated=flag, shape=(n,))

    def _set_seed(self, seed: int | None) -> None:
        """Each table takes the seed at its own next reset."""
        self._next_seed = seed if seed is None else checked_seed(seed)
        self._awaits_seed = np.full(self._env.num_envs, seed is not None)

    def _reset(
        self, tensordict: Any = None, options: Any = None, seed: int | None = None, **kwargs: Any
    ) -> TensorDict:
        chosen = seeded = self._chosen(tensordict, "_reset")
        if seed is None:
            seed = self._next_seed
            seeded = chosen & self._awaits_seed
        for its_seed, mask in ((seed, seeded), (None, chosen & ~seeded)):
            if mask.any() or not chosen.any():
                with_mask = {**(options or {}), "reset_mask": mask}
                observation, _ = self._env.reset(seed=its_seed, options=with_mask, **kwargs)
                self._awaits_seed &= ~mask
        return _observed(observation, self._env.action_masks()).to(self.device)

    def _step(self, tensordict: Any) -> TensorDict:
        moving = self._chosen(tensordict, "_step")
        actions = tensordict["action"].to(self._env.device or "cpu")
        seen, reward, ended, cut, info = self._env.step(actions, mask=moving)
        outcome = _outcome(seen, info["action_mask"], reward, ended | cut, cut).to(self.device)
        if not moving.all():  # as in TorchRL's batched environments, the others keep their flags
            for key in self.done_keys:
                outcome[key][~moving] = tensordict.get(key, outcome[key])[~moving]
        return outcome

    def _chosen(self, tensordict: Any, key: str) -> NDArray[np.bool_]:
        mask = None if tensordict is None else tensordict.get(key, None)
        if mask is None:
            return np.ones(self._env.num_envs, np.bool_)
        return mask.flatten().cpu().numpy()


def _vector_env(n: int, device: torch.device | None, keywords: dict[str, Any]) -> HeartsVectorEnv:
    """Tables on `device` if they can run there. To TorchRL it says only where tensors must be."""
    make = partial(HeartsVectorEnv, n, flat=True, autoreset_mode="NextStep", **keywords)
    try:
        return make(device=device)
    except UnsupportedOnDevice as error:
        if device is not None and device.type == "cuda":
            warnings.warn(f"{error} The tables will step on the CPU.", stacklevel=4)
        return make()


def _observed(observation: Any, mask: Any) -> TensorDict:
    # No card is legal once an episode is over, but `MaskedCategorical` cannot take an empty mask.
    legal = (mask != 0) | ~mask.any(axis=1, keepdims=True)
    return TensorDict({"observation": observation, "action_mask": legal}, len(mask))


def _outcome(observation: Any, mask: Any, reward: Any, done: Any, truncated: Any) -> TensorDict:
    columns = {
        "reward": torch.as_tensor(reward, dtype=torch.float32),
        "done": done,
        "terminated": done & ~truncated,
        "truncated": truncated,
    }
    return _observed(observation, mask).update({key: columns[key][:, None] for key in columns})


@lists_keywords(Kind.TABLES, "skip_forced")
class SelfPlayCollector(EnvAdapter):
    """An iterator of TorchRL batches from self-play, in which each row is one seat's trajectory.

    A batch has the shape `(seats, time)`, so TorchRL's estimators and losses apply unchanged. In
    TorchRL's PettingZoo wrapper, three seats' rewards land on rows that are masked out. A seat that
    is ahead of the others keeps its spare steps for the next batch, with the log-probabilities that
    they were chosen under. An illegal card raises `IllegalAction`.

    Args:
        actor: Plays every seat that `opponents` leaves. `masked_actor` makes one.
        n: The number of tables.
        seed: Decides the deals. With None they are random.
        frames_per_batch: The steps in a batch, which must be a multiple of the learning seats.
        total_frames: The steps after which to stop, or −1 for no end.
        **keywords: The keywords of `Collector`, which `Settings` describes, except `skip_forced`.

    Raises:
        ValueError: `frames_per_batch` is not such a multiple, or `skip_forced` is given.

    Examples:
        >>> from hearts_env.integrations.networks import CardNetwork
        >>> from hearts_env.integrations.torchrl import SelfPlayCollector, masked_actor
        >>> next(SelfPlayCollector(masked_actor(CardNetwork()), 2, frames_per_batch=32)).shape
        torch.Size([8, 4])
    """

    def __init__(
        self,
        actor: TensorDictModuleBase,
        n: int,
        seed: int | None = None,
        *,
        frames_per_batch: int,
        total_frames: int = -1,
        **keywords: Any,
    ) -> None:
        if keywords.get("skip_forced"):
            raise BadValue("skip_forced would let some seats' rows fall ever further behind.")
        self._actor = actor
        advice = "Have the actor read 'action_mask', as masked_actor(network) does."
        self._wrap(NumberedCollector(n, seed, advice, **keywords))
        rows = self._env.count
        self._length, spare = divmod(whole_number("frames_per_batch", frames_per_batch, 1), rows)
        if spare:
            raise BadValue(f"frames_per_batch must be a multiple of the {rows} learning seats.")
        endless = whole_number("total_frames", total_frames, -1) == -1
        self._frames_left = np.inf if endless else total_frames
        self._step = self._env.reset()
        self._steps = 0
        self._decisions: list[TensorDict] = []  # what the actor wrote, and is yet to be handed out
        self._outcomes: list[TensorDict] = []
        self._waiting = np.zeros(rows, np.int64)  # outcomes, by row

    def __iter__(self) -> Iterator[TensorDict]:
        return self  # a generator would end for good if an opponent or the encoder raised

    def __next__(self) -> TensorDict:
        if self._frames_left <= 0:
            raise StopIteration
        while self._waiting.min() < self._length:
            self._play()
        self._frames_left -= self._length * len(self._waiting)
        return self._take_batch()

    def _play(self) -> None:
        seen = _observed(self._step.observation, self._step.action_mask)
        with torch.no_grad(), set_exploration_type(ExplorationType.RANDOM):
            decision = self._actor(seen.apply(lambda value: tensor_for(self._actor, value))).cpu()
        self._step, made = self._env.step(decision["action"])
        decision["index"] = self._steps * len(decision) + torch.arange(len(decision))
        self._steps += 1
        self._decisions.append(decision)
        self._outcomes.append(self._labelled(made))
        self._waiting[self._env.learner_of(made)] += 1

    def _labelled(self, made: Transitions) -> TensorDict:
        after = made.next_observation, made.next_action_mask, made.reward, made.done, made.truncated
        labels = {"row": self._env.learner_of(made), "index": made.index, "seat": made.seat}
        return TensorDict({"next": _outcome(*after), **labels}, len(made.seat))

    def _take_batch(self) -> TensorDict:
        """Each row's oldest transitions. A seat that is ahead keeps the rest for the next batch."""
        outcomes, decisions = TensorDict.cat(self._outcomes), TensorDict.cat(self._decisions)
        starts = np.cumsum(self._waiting) - self._waiting
        taken = outcomes["row"].argsort(stable=True)[starts[:, None] + np.arange(self._length)]
        chosen = torch.searchsorted(decisions["index"], outcomes["index"][taken])
        self._outcomes, self._decisions = [_without(outcomes, taken)], [_without(decisions, chosen)]
        self._waiting -= self._length
        batch = decisions[chosen].update(outcomes[taken]).exclude("row", "index")
        return batch.refine_names(None, "time")


def _without(rows: TensorDict, places: torch.Tensor) -> TensorDict:
    return rows[torch.ones(len(rows), dtype=torch.bool).index_fill(0, places.flatten(), False)]


def masked_actor(network: torch.nn.Module) -> ProbabilisticActor:
    """Make a TorchRL actor that samples legal cards from a plain module's logits.

    Args:
        network: A module that maps observations to logits of shape `(n, 52)`.

    Returns:
        A `ProbabilisticActor` that reads `observation` and `action_mask`.

    Examples:
        >>> from hearts_env.integrations.networks import CardNetwork
        >>> from hearts_env.integrations.torchrl import HeartsEnv, masked_actor
        >>> masked_actor(CardNetwork())(HeartsEnv(8).reset())["action"].shape
        torch.Size([8])
    """
    return ProbabilisticActor(
        TensorDictModule(network, in_keys=["observation"], out_keys=["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )


def as_policy(
    actor: TensorDictModuleBase,
    encoder: EncoderSpec = "compact",
    *,
    temperature: float = 0,
    seed: int | None = 0,
    name: str | None = None,
) -> Policy:
    """Make a policy of a TorchRL actor.

    Args:
        actor: An actor that writes `logits`, `probs` or `action_value`.
        encoder: The encoder that it was trained with.
        temperature: At 0 it plays its best legal card. Above 0 it draws, as `ScoringPolicy` says.
        seed: Decides those draws.
        name: What results call the policy. By default it is the actor's class.

    Returns:
        A `ScoringPolicy`, which follows the actor as it trains.

    Raises:
        TypeError: It is not such an actor.
        ValueError: The actor does not fit the encoder.

    Examples:
        >>> from hearts_env.integrations.networks import CardNetwork
        >>> from hearts_env.integrations.torchrl import as_policy, masked_actor
        >>> as_policy(masked_actor(CardNetwork())).name
        'ProbabilisticActor'
    """
    if not isinstance(actor, TensorDictModuleBase):
        raise not_a_model("a TorchRL actor", actor)
    name = name or type(actor).__name__
    return ModelPolicy(actor, _card_scores, encoder, name, temperature, seed)


def _card_scores(actor: Any, observation: NDArray[Any], mask: NDArray[np.bool_]) -> torch.Tensor:
    seen = _observed(observation, mask).apply(lambda value: tensor_for(actor, value))
    with set_exploration_type(ExplorationType.DETERMINISTIC):
        written = actor(seen)
    for key in ("action_value", "logits", "probs"):
        if key in written:
            return written[key].log() if key == "probs" else written[key]
    raise BadType("The actor must write 'action_value', 'logits' or 'probs' for the cards.")
