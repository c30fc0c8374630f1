"""Stable-Baselines3: a native `VecEnv`, and the way back from a model."""

import functools
import time
import warnings
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from hearts_env.common.errors import BadType, BadValue, missing_extra
from hearts_env.encoders import EncoderSpec, make_encoder
from hearts_env.envs.settings import EnvAdapter, Kind, lists_keywords
from hearts_env.envs.vector import HeartsVectorEnv
from hearts_env.integrations.models import ModelPolicy, not_a_model
from hearts_env.policies import Policy

try:
    import cloudpickle
    from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
    from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
    from stable_baselines3.common.base_class import BaseAlgorithm
    from stable_baselines3.common.policies import BasePolicy
    from stable_baselines3.common.vec_env import VecEnv, VecNormalize
    from torch import Tensor, nn
except ModuleNotFoundError as error:
    raise missing_extra("Stable-Baselines3", "sb3") from error

from hearts_env.integrations.networks import CardNetwork, ValueNetwork

__all__ = ["CardPolicy", "HeartsVecEnv", "as_policy"]

_PER_TABLE_METHODS = ("action_masks", "state", "render")  # each gives a row for each table


@lists_keywords(Kind.VECTOR, "autoreset_mode")
class HeartsVecEnv(EnvAdapter, VecEnv):
    """An SB3 `VecEnv` whose tables step in one native call, with the learner in seat 0.

    Train with `MaskablePPO`, and evaluate with `sb3_contrib`'s maskable `evaluate_policy`. Plain
    `PPO` and the plain `evaluate_policy` ignore masks, so they forfeit and get one warning. The
    environment plays with the very `Pool` that you pass, and `set_attr` is refused.

    Args:
        num_envs: The number of tables.
        flat: Whether an observation is a bare array, which `"MlpPolicy"` and `CardPolicy` read.
        opponents: One policy for seats 1 to 3, or a list `[left, across, right]`. The default is
            `"intermediate"`.
        **keywords: The shared keywords, which `Settings` describes, except `autoreset_mode`.

    Raises:
        ValueError: A keyword has a value that it cannot take. Give a `device` to the model.

    Examples:
        >>> from hearts_env.integrations.sb3 import HeartsVecEnv
        >>> HeartsVecEnv(8, opponents="random").reset().shape
        (8, 512)
    """

    def __init__(self, num_envs: int, *, flat: bool = True, **keywords: Any) -> None:
        if keywords.get("device") is not None:
            raise BadValue("Stable-Baselines3 takes NumPy arrays. Give device=... to its model.")
        env = HeartsVectorEnv(num_envs, flat=flat, autoreset_mode="SameStep", **keywords)
        self._wrap(env)
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.metadata["render_fps"] = env.metadata["render_fps"]
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)
        self._began = time.monotonic()

    def reset(self) -> Any:
        if any(options != self._options[0] for options in self._options):
            raise BadValue("All tables take the same options: give set_options() one dict.")
        # One seed for all tables: with seed + table, runs seeded 0 and 1 would share their deals.
        observation, info = self._env.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._lengths[:] = 0, 0
        self.reset_infos = [_info_at(info, row) for row in range(self.num_envs)]
        return observation

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, NDArray[Any], NDArray[Any], list[dict[str, Any]]]:
        observation, rewards, terminated, truncated, info = self._env.step(self._actions)
        done = terminated | truncated
        self._returns += rewards
        self._lengths += 1
        infos = [_info_at(info, row) for row in range(self.num_envs)]
        for row in np.flatnonzero(done).tolist():
            self.reset_infos[row] = infos[row]
            infos[row] = _info_at(info["final_info"], row) | {
                "terminal_observation": info["final_obs"][row],
                "TimeLimit.truncated": bool(truncated[row]),
                "episode": {  # as SB3's Monitor reports it, for the training log
                    "r": float(self._returns[row]),
                    "l": int(self._lengths[row]),
                    "t": time.monotonic() - self._began,
                },
            }
        self._returns[done], self._lengths[done] = 0, 0
        return observation, rewards.astype(np.float32), done, infos

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list:
        if method_name not in _PER_TABLE_METHODS:
            raise AttributeError(
                f"The tables answer {', '.join(_PER_TABLE_METHODS)}, not {method_name}."
            )
        answers = getattr(self._env, method_name)(*args, **kwargs)
        return [None if answers is None else answers[row] for row in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        single = f"single_{attr_name}"  # a table's space, not the batch's
        value = getattr(self._env, single if hasattr(self._env, single) else attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise AttributeError(
            f"{attr_name} cannot be set: make a new HeartsVecEnv with keywords. To change "
            "opponents while it runs, pass opponents=Pool({...}) and change the pool."
        )

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return self.env_method("render")

    def close(self) -> None:
        self._env.close()


def _info_at(info: dict[str, Any], row: int) -> dict[str, Any]:
    return {
        "action_mask": info["action_mask"][row],
        "score": int(info["score"][row]),
        "illegal_action": bool(info["illegal_action"][row]),
    }


class CardPolicy(MaskableActorCriticPolicy):
    """`CardNetwork` and `ValueNetwork` as a policy for `MaskablePPO`, in place of `"MlpPolicy"`.

    Give it its observations raw, with `norm_obs=False` in any `VecNormalize`, since it reads some
    columns by their exact values. Set `encoder` and `width` in the model's `policy_kwargs`.

    Args:
        *args: What SB3 passes to any policy.
        encoder: The environment's encoder.
        width: The width of both networks.
        **kwargs: The keywords of `MaskableActorCriticPolicy`.

    Raises:
        ValueError: The environment's observations are not flat rows of that encoder.

    Examples:
        >>> from sb3_contrib import MaskablePPO
        >>> from hearts_env.integrations.sb3 import CardPolicy, HeartsVecEnv
        >>> env = HeartsVecEnv(8, encoder="cards")
        >>> model = MaskablePPO(CardPolicy, env, n_steps=8, policy_kwargs={"encoder": "cards"})
        >>> model.learn(64).num_timesteps
        64
    """

    def __init__(self, *args: Any, encoder: str = "compact", width: int = 64, **kwargs: Any):
        self._settings: dict[str, Any] = {"encoder": encoder, "width": width}
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Any) -> None:
        self.mlp_extractor: Any = _PassThrough()
        self.action_net: Any = CardNetwork(**self._settings)
        self.value_net: Any = ValueNetwork(**self._settings)
        wanted = make_encoder(self._settings["encoder"]).space.shape
        given = self.observation_space.shape
        if given != wanted:
            raise BadValue(
                f"CardPolicy takes flat observations of shape {wanted}, not {given or 'a dict'}. "
                "Give the environment flat=True, and name its encoder in policy_kwargs."
            )
        settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | self._settings


class _PassThrough(nn.Module):
    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return features, features

    def forward_actor(self, features: Tensor) -> Tensor:
        return features

    forward_critic = forward_actor


def as_policy(
    model: BaseAlgorithm | BasePolicy,
    encoder: EncoderSpec = "compact",
    *,
    normalizer: VecNormalize | None = None,
    temperature: float = 0,
    seed: int | None = 0,
    name: str | None = None,
) -> Policy:
    """Make a policy of a Stable-Baselines3 model.

    SB3 saves a model and its `VecNormalize` apart, and without the normalizer a loaded model is
    shown raw observations and plays worse. This warns of that if the last observations that the
    model saved were scaled. It cannot warn for a bare policy, nor for a model that was loaded with
    an environment, since `load(path, env)` discards those observations unless you pass
    `force_reset=False`.

    Args:
        model: An actor-critic, `DQN` or `QRDQN` model, or its policy.
        encoder: The encoder that it was trained with.
        normalizer: A `VecNormalize` to put observations through, such as
            `VecNormalize.load(path, env)`. By default it is the model's own, if it has one.
        temperature: At 0 it plays its best legal card. Above 0 it draws, as `ScoringPolicy` says.
        seed: Decides those draws.
        name: What results call the policy. By default it is the model's class.

    Returns:
        A `ScoringPolicy`, which follows the model as it trains.

    Raises:
        TypeError: It is not a model of SB3's, or it is `RecurrentPPO`, whose hidden state is not
            carried. The `history` and `tokens` encoders hold all that a seat has seen in the hand.
        ValueError: The model does not fit the encoder.

    Examples:
        >>> from sb3_contrib import MaskablePPO
        >>> from hearts_env.integrations.sb3 import HeartsVecEnv, as_policy
        >>> as_policy(MaskablePPO("MlpPolicy", HeartsVecEnv(8))).name
        'MaskablePPO'
    """
    network: Any = model.policy if isinstance(model, BaseAlgorithm) else model
    if not isinstance(network, BasePolicy):
        raise not_a_model("a Stable-Baselines3 model", model)
    if isinstance(network, RecurrentActorCriticPolicy):
        raise BadType(
            "RecurrentPPO needs a hidden state carried from move to move, and a policy is given "
            "each view alone. Train without recurrence on encoder='history' or 'tokens', which "
            "hold all that a seat has seen in the hand."
        )
    if not isinstance(normalizer, VecNormalize | None):
        raise BadType(
            f"normalizer must be a VecNormalize, not {normalizer!r:.60}. "
            "Open a saved one with VecNormalize.load(path, env)."
        )
    if normalizer is None and isinstance(model, BaseAlgorithm):
        normalizer = model.get_vec_normalize_env()
        if normalizer is None and _was_normalized(model):
            warnings.warn(
                "This model was trained through a VecNormalize, and will be shown raw "
                "observations. Pass normalizer=VecNormalize.load(path, env).",
                stacklevel=2,
            )
    score = functools.partial(_card_scores, normalizer)
    name = name or type(model).__name__
    return _CopyablePolicy(
        network, score, encoder, name, temperature, seed, network.observation_space
    )


class _CopyablePolicy(ModelPolicy):
    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        # SB3 keeps its last distribution, gradients and all, which PyTorch refuses to deep-copy.
        return cloudpickle.loads(cloudpickle.dumps(self))


def _was_normalized(model: BaseAlgorithm) -> bool:
    """A saved model has no record of its `VecNormalize`, beyond the last observations it saw."""
    seen: Any = model._last_obs
    # Loading with an environment drops those. `_last_original_obs` stays, but it is set even by a
    # `VecNormalize` that scales only rewards.
    if seen is None:
        return False
    space: Any = model.observation_space
    if isinstance(space, spaces.Dict):
        seen, space = seen["observation"], space["observation"]
    return bool((seen < space.low).any())


def _card_scores(normalizer: Any, network: Any, seen: Any, mask: NDArray[np.bool_]) -> Tensor:
    if isinstance(network.observation_space, spaces.Dict):
        seen = {"observation": seen, "action_mask": mask.astype(np.int8)}
    seen, _ = network.obs_to_tensor(seen if normalizer is None else normalizer.normalize_obs(seen))
    if hasattr(network, "q_net"):
        return network.q_net(seen)
    if hasattr(network, "quantile_net"):
        return network.quantile_net(seen).mean(dim=1)
    return network.get_distribution(seen).distribution.logits
