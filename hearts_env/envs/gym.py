"""The Gymnasium environment: the learner in seat 0, against three opponents."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.envs.one_table import OneTableEnv, observation_space
from hearts_env.envs.seating import Opponents, seat_opponents
from hearts_env.envs.settings import Kind, Settings, lists_keywords, takes_settings
from hearts_env.envs.simulator.single import Observed
from hearts_env.policies import Policy
from hearts_env.render import RENDER_METADATA

LEARNER = 0
DEFAULT_OPPONENTS = "intermediate"


def seat_around_learner(opponents: Opponents) -> dict[int, Policy]:
    seated = seat_opponents(opponents)
    if seated.keys() != set(range(1, SEATS)):
        raise BadValue(
            "The learner sits in seat 0, so opponents must fill seats 1 to 3: "
            "give one policy, or [left, across, right]."
        )
    return seated


@lists_keywords(Kind.ONE_TABLE)
class HeartsEnv(OneTableEnv, gymnasium.Env):
    """One learner in seat 0 against three opponents: `gymnasium.make("hearts_env:Hearts-v0")`.

    The actions, observations and `info` are those of `hearts_v0.env`, and `info` always has the
    `action_mask` too. `reset` takes the options of `Tables.reset`. Its masks also reach
    `MaskablePPO` through Stable-Baselines3's `make_vec_env` and `SubprocVecEnv`.

    Args:
        opponents: One policy for seats 1 to 3, or a list `[left, across, right]`. The default is
            `"intermediate"`.
        **keywords: The shared keywords, which `Settings` describes.

    Raises:
        ValueError: A keyword has a value that it cannot take, or `opponents` leaves a seat empty.
        TypeError: A keyword is unknown.

    Examples:
        >>> import gymnasium
        >>> env = gymnasium.make("hearts_env:Hearts-v0", opponents="beginner")
        >>> observation, info = env.reset(seed=0)
        >>> observation, reward, *_, info = env.step(info["action_mask"].argmax())
        >>> observation["observation"].shape, sorted(info)
        ((512,), ['action_mask', 'illegal_action', 'score'])
    """

    metadata = RENDER_METADATA.copy()
    _not_reset = ResetNeeded

    @takes_settings(Kind.ONE_TABLE)
    def __init__(self, *, opponents: Opponents = DEFAULT_OPPONENTS, **keywords: Any) -> None:
        super().__init__(Settings(opponents=seat_around_learner(opponents), **keywords))
        self.observation_space = observation_space(self._table.encoder.space, self._flat)
        self.action_space = spaces.Discrete(CARDS)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        (observed,) = self._table.deal(seed, options, (LEARNER,))
        super().reset(seed=None if seed is None else int(seed))
        return self._present(observed)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        table = self._table.dealt(ResetNeeded)
        if not table.legal:
            raise ResetNeeded("The episode is over: call reset() to play again.")
        rewards, (observed,) = table.play_and_observe(action, (LEARNER,))
        observation, info = self._present(observed)
        reward = rewards[LEARNER] if rewards else 0.0
        return observation, reward, table.terminated, table.truncated, info

    def _present(self, observed: Observed) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observation, mask = observed
        info = {
            "action_mask": mask.copy(),
            "score": int(self._table.scores()[LEARNER]),
            "illegal_action": self._table.offender == LEARNER,
        }
        shown = observation if self._flat else {"observation": observation, "action_mask": mask}
        return shown, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Give the legal cards, as Stable-Baselines3's `MaskablePPO` asks for them.

        Returns:
            A bool array of shape `(52,)`.
        """
        return self._table.dealt(ResetNeeded).mask(LEARNER).astype(np.bool_)
