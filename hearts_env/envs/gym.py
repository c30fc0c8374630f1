"""The Gymnasium environment: the learner in seat 0, against three opponents."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from hearts_env.encoders import EncoderSpec
from hearts_env.encoders.central import state_space
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.envs.conventions import RENDER_FPS, checked_render_mode, observation_space
from hearts_env.envs.seating import Opponents, seat_opponents
from hearts_env.envs.single import SingleTable
from hearts_env.errors import checks_keywords, true_or_false, whole_number
from hearts_env.game import Game
from hearts_env.policies import Policy
from hearts_env.render import RENDER_MODES, render_game
from hearts_env.rules import RulesSpec

LEARNER = 0


def seat_around_learner(opponents: Opponents) -> dict[int, Policy]:
    seated = seat_opponents(opponents)
    if seated.keys() != set(range(1, SEATS)):
        raise ValueError(
            "The learner sits in seat 0, so opponents must fill seats 1 to 3: "
            "give one policy, or [left, across, right]."
        )
    return seated


class HeartsEnv(gymnasium.Env):
    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
    }

    @checks_keywords
    def __init__(
        self,
        *,
        opponents: Opponents = "intermediate",
        rules: RulesSpec = "standard",
        episode: str = "hand",
        encoder: EncoderSpec = "compact",
        reward: str = "relative",
        dense: bool = False,
        on_illegal: str = "forfeit",
        flat: bool = False,
        render_mode: str | None = None,
    ) -> None:
        seated = seat_around_learner(opponents)
        self._table = SingleTable(
            seated, encoder, on_illegal, rules=rules, episode=episode, reward=reward, dense=dense
        )
        self._flat = true_or_false("flat", flat)
        self.render_mode = checked_render_mode(render_mode)
        self.observation_space = observation_space(self._table.encoder.space, flat)
        self.action_space = spaces.Discrete(CARDS)
        self.state_space = state_space()

    @property
    def game(self) -> Game:
        """A copy of the game being played."""
        return self._dealt().game()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._table.reset(seed, options)
        super().reset(seed=None if seed is None else whole_number("seed", seed, 0))
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        table = self._dealt()
        if not table.legal:
            raise ResetNeeded("The episode is over: call reset() to play again.")
        rewards = table.play(action)
        observation, info = self._observe()
        reward = rewards[LEARNER] if rewards else 0.0
        return observation, reward, table.terminated, table.truncated, info

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observation, mask = self._table.observe(LEARNER)
        info = {
            "action_mask": mask.copy(),
            "score": int(self._table.scores()[LEARNER]),
            "illegal_action": self._table.offender == LEARNER,
        }
        shown = observation if self._flat else {"observation": observation, "action_mask": mask}
        return shown, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal cards, as Stable-Baselines3's `MaskablePPO` asks for them."""
        return self._dealt().mask(LEARNER).astype(np.bool_)

    def state(self) -> NDArray[np.float32]:
        """All four hands, for a central critic. No actor may be shown this."""
        return self._dealt().state()

    def render(self) -> Any:
        return None if self.render_mode is None else render_game(self.game, self.render_mode)

    def _dealt(self) -> SingleTable:
        if not self._table.started:
            raise ResetNeeded("The game has not been dealt yet: call reset() first.")
        return self._table
