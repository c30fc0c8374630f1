"""RLlib: a turn-based multi-agent environment and a module that obeys masks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue, missing_extra, one_of
from hearts_env.encoders import EncoderSpec
from hearts_env.engine.cards import CARDS
from hearts_env.engine.randomness import checked_seed, random_key
from hearts_env.envs.settings import EnvAdapter, Kind, lists_keywords
from hearts_env.hearts_v0 import parallel_env
from hearts_env.integrations.models import ModelPolicy, not_a_model, tensor_for
from hearts_env.policies import Policy

try:
    from ray.rllib.algorithms import Algorithm, AlgorithmConfig
    from ray.rllib.core import Columns
    from ray.rllib.core.rl_module import MultiRLModule, RLModule, RLModuleSpec
    from ray.rllib.core.rl_module.apis import ValueFunctionAPI
    from ray.rllib.core.rl_module.torch import TorchRLModule
    from ray.rllib.env import EnvContext, MultiAgentEnv
    from torch import Tensor
except ModuleNotFoundError as error:
    raise missing_extra("RLlib", "rllib") from error

from hearts_env.integrations.networks import CardNetwork, ValueNetwork, masked

__all__ = ["HeartsMultiAgentEnv", "MaskedModule", "as_policy", "self_play"]

ByAgent = dict[str, Any]

SHARED_MODULE = "hearts"
CHECK_SEED = 42  # RLlib tries out every environment with this seed and empty options


@lists_keywords(Kind.ONE_TABLE, "flat")
class HeartsMultiAgentEnv(EnvAdapter, MultiAgentEnv):
    """Hearts as RLlib's turn-based `MultiAgentEnv`, for your own mapping of seats to modules.

    Until the end, only the mover observes. An observation has the keys `observations` and
    `action_mask`. RLlib's seeds overlap between runners, and its start-up check seeds every
    environment with 42. Each table gets its own deals in both cases.

    Args:
        config: A dict of the keywords of `hearts_v0.env`, except `flat`.

    Examples:
        >>> from hearts_env.integrations.rllib import HeartsMultiAgentEnv
        >>> env = HeartsMultiAgentEnv({"opponents": "beginner"})
        >>> observations, infos = env.reset(seed=0)
        >>> sorted(observations["player_0"])
        ['action_mask', 'observations']
    """

    def __init__(self, config: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        # Unlike the AEC env, it moves and observes in one call, which succeeds or fails whole.
        self._wrap(env := parallel_env(**config or {}, flat=False))
        self._runner = getattr(config, "worker_index", 0)
        self._made_by_rllib = isinstance(config, EnvContext)
        self._being_checked = False
        self.possible_agents, self.agents = env.possible_agents[:], env.possible_agents[:]
        self.observation_spaces = {agent: self._space(agent) for agent in self.agents}
        self.action_spaces = env.action_spaces

    def _space(self, agent: str) -> spaces.Dict:
        encoded: Any = self._env.observation_space(agent)
        mask = spaces.Box(0, 1, (CARDS,), np.float32)
        return spaces.Dict(observations=encoded["observation"], action_mask=mask)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        # RLlib seeds table t of runner r with seed + r + t, and its check leaves them all at 42.
        # Taken as they come, either would have the tables deal one another's cards.
        checking = self._made_by_rllib and (seed, options) == (CHECK_SEED, {})
        if seed is not None or self._being_checked:
            seed = checked_seed(seed)
            seed = abs(random_key(seed, f"runner {self._runner}")) if self._runner else seed
        reports = self._for_observers(*self._env.reset(seed, options))
        self._being_checked = checking
        return reports

    def step(self, action_dict: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if self._being_checked:  # the check ignores masks, and must not use up the one warning
            game = self._env.game
            action_dict = {f"player_{game.turn}": game.legal_cards()[0]}
        seen, earned, terminated, truncated, infos = self._env.step(action_dict)
        observations, infos = self._for_observers(seen, infos)
        # RLlib keeps what a waiting seat earns until that seat's next observation.
        rewards = {
            agent: reward
            for agent, reward in earned.items()
            if reward or agent in (*action_dict, *observations)
        }
        keys = [*observations, "__all__"]
        terminated = dict.fromkeys(keys, any(terminated.values()))
        truncated = dict.fromkeys(keys, any(truncated.values()))
        return observations, rewards, terminated, truncated, infos

    def _for_observers(self, seen: ByAgent, infos: ByAgent) -> tuple[ByAgent, ByAgent]:
        """The observations and infos for the mover, or at the end for every agent."""
        observers = [agent for agent, info in infos.items() if info.pop("to_move")] or self.agents
        observations = {agent: _observed(**seen[agent]) for agent in observers}
        return observations, {agent: infos[agent] for agent in observers}

    def render(self) -> Any:
        return self._env.render()


def _observed(observation: NDArray[Any], action_mask: NDArray[Any]) -> dict[str, NDArray[Any]]:
    return {"observations": observation, "action_mask": action_mask.astype(np.float32)}


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """An `RLModule` with an actor that obeys masks and a critic, as PPO needs.

    In `model_config`, `actor` and `critic` may each be a function that makes a plain PyTorch
    module, with 52 outputs or one. `encoder` is for the defaults, `CardNetwork` and `ValueNetwork`.

    Examples:
        >>> from hearts_env.integrations.rllib import HeartsMultiAgentEnv, MaskedModule
        >>> env = HeartsMultiAgentEnv()
        >>> module = MaskedModule(
        ...     observation_space=env.observation_spaces["player_0"],
        ...     action_space=env.action_spaces["player_0"],
        ... )
        >>> type(module.actor).__name__
        'CardNetwork'
    """

    def setup(self) -> None:
        settings = self.model_config or {}
        encoder = settings.get("encoder", "compact")
        self.actor = settings["actor"]() if "actor" in settings else CardNetwork(encoder)
        self.critic = settings["critic"]() if "critic" in settings else ValueNetwork(encoder)

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Tensor]:
        seen = batch[Columns.OBS]
        logits = masked(self.actor(seen["observations"]), seen["action_mask"])
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Tensor:
        return self.critic(batch[Columns.OBS]["observations"]).squeeze(-1)


@lists_keywords(Kind.ONE_TABLE, "flat")
def self_play(config: AlgorithmConfig, **keywords: Any) -> AlgorithmConfig:
    """Set up an algorithm to train one `MaskedModule` in every seat that `opponents` leaves.

    The module's id is `"hearts"`. RLlib copies its configuration, so even a runner in your own
    process has a copy of any `Pool`. For a cluster, name opponents and encoders by string, and put
    any checkpoint at the same path on every node.

    Args:
        config: An algorithm's configuration, such as `PPOConfig()`.
        **keywords: The keywords of `hearts_v0.env`, except `flat`.

    Returns:
        The same configuration, with its environment and module set.

    Raises:
        ValueError: A keyword has a value that it cannot take. It fails here, not in a runner.

    Examples:
        >>> from ray.rllib.algorithms.ppo import PPOConfig
        >>> from hearts_env.integrations.rllib import self_play
        >>> self_play(PPOConfig(), dense=True).env_config
        {'dense': True}
    """
    HeartsMultiAgentEnv(keywords)  # a bad keyword fails here, not in a remote runner
    return (
        config.environment(HeartsMultiAgentEnv, env_config=keywords)
        .multi_agent(policies={SHARED_MODULE}, policy_mapping_fn=_shared_module)
        .rl_module(
            rl_module_spec=RLModuleSpec(MaskedModule),
            model_config={"encoder": keywords.get("encoder", "compact")},
        )
    )


def _shared_module(agent: str, episode: Any, **kwargs: Any) -> str:
    return SHARED_MODULE


def as_policy(
    model: Algorithm | RLModule,
    encoder: EncoderSpec = "compact",
    module_id: str = SHARED_MODULE,
    *,
    temperature: float = 0,
    seed: int | None = 0,
    name: str | None = None,
) -> Policy:
    """Make a policy of an RLlib algorithm or module.

    Args:
        model: An algorithm, or a PyTorch `RLModule`.
        encoder: The encoder that it was trained with.
        module_id: Which module to play, where there are several.
        temperature: At 0 it plays its best legal card. Above 0 it draws, as `ScoringPolicy` says.
        seed: Decides those draws.
        name: What results call the policy. By default it is the model's class.

    Returns:
        A `ScoringPolicy`, which follows the model as it trains.

    Raises:
        ValueError: The model does not fit the encoder, or the algorithm has its own env-to-module
            connector, which the policy would bypass.
        TypeError: It is not a model of RLlib's.

    Examples:
        >>> from hearts_env.integrations.rllib import HeartsMultiAgentEnv, MaskedModule, as_policy
        >>> env = HeartsMultiAgentEnv()
        >>> module = MaskedModule(
        ...     observation_space=env.observation_spaces["player_0"],
        ...     action_space=env.action_spaces["player_0"],
        ... )
        >>> as_policy(module).name
        'MaskedModule'
    """
    module = model
    if isinstance(model, Algorithm):
        if model.config._env_to_module_connector is not None:
            raise BadValue(
                "The algorithm changes observations in a connector, which this policy would miss. "
                "Do that work in an encoder or in the module."
            )
        module = model.get_module(one_of("module_id", module_id, model.config.policies))
    elif isinstance(model, MultiRLModule):
        module = model[one_of("module_id", module_id, model.keys())]
    if not isinstance(module, TorchRLModule):
        raise not_a_model("an RLlib algorithm or PyTorch RLModule", model)
    space = module.observation_space
    space = space["observations"] if isinstance(space, spaces.Dict) else space
    name = name or type(model).__name__
    return ModelPolicy(module, _card_scores, encoder, name, temperature, seed, space)


def _card_scores(module: Any, observation: NDArray[Any], mask: NDArray[np.bool_]) -> Tensor:
    seen = {key: tensor_for(module, x) for key, x in _observed(observation, mask).items()}
    return module.forward_inference({Columns.OBS: seen})[Columns.ACTION_DIST_INPUTS]
