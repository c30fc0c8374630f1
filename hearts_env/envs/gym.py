"""The Gymnasium environment: the learner in seat 0, against three opponents."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue, checks_keywords, true_or_false
from hearts_env.encoders import EncoderSpec
from hearts_env.encoders.central import state_space
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.envs.conventions import RENDER_FPS, checked_render_mode, observation_space
from hearts_env.envs.seating import Opponents, seat_opponents
from hearts_env.envs.settings import FixedKeywords
from hearts_env.envs.simulator.single import Sight, SingleTable
from hearts_env.game.game import Game
from hearts_env.game.rules import RulesSpec
from hearts_env.policies import Policy
from hearts_env.render import RENDER_MODES, render_game

LEARNER = 0


def seat_around_learner(opponents: Opponents) -> dict[int, Policy]:
    seated = seat_opponents(opponents)
    if seated.keys() != set(range(1, SEATS)):
        raise BadValue(
            "The learner sits in seat 0, so opponents must fill seats 1 to 3: "
            "give one policy, or [left, across, right]."
        )
    return seated


class HeartsEnv(FixedKeywords, gymnasium.Env):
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
        settings: dict[str, Any] = {"episode": episode, "reward": reward, "dense": dense}
        seated = seat_around_learner(opponents)
        self._table = SingleTable(seated, on_illegal, rules=rules, encoder=encoder, **settings)
        self._fix_keywords(self._table, on_illegal=on_illegal, flat=flat, **settings)
        self._flat = true_or_false("flat", flat)
        self.render_mode = checked_render_mode(render_mode)
        self.observation_space = observation_space(self._table.encoder.space, flat)
        self.action_space = spaces.Discrete(CARDS)
        self.state_space = state_space()

    @property
    def game(self) -> Game:
        """A copy of the game being played."""
        return self._table.dealt(ResetNeeded).game()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        (sight,) = self._table.deal(seed, options, (LEARNER,))
        super().reset(seed=None if seed is None else int(seed))
        return self._present(sight)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        table = self._table.dealt(ResetNeeded)
        if not table.legal:
            raise ResetNeeded("The episode is over: call reset() to play again.")
        rewards, (sight,) = table.play_and_observe(action, (LEARNER,))
        observation, info = self._present(sight)
        reward = rewards[LEARNER] if rewards else 0.0
        return observation, reward, table.terminated, table.truncated, info

    def _present(self, sight: Sight) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observation, mask = sight
        info = {
            "action_mask": mask.copy(),
            "score": int(self._table.scores()[LEARNER]),
            "illegal_action": self._table.offender == LEARNER,
        }
        shown = observation if self._flat else {"observation": observation, "action_mask": mask}
        return shown, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal cards, as Stable-Baselines3's `MaskablePPO` asks for them."""
        return self._table.dealt(ResetNeeded).mask(LEARNER).astype(np.bool_)

    def state(self) -> NDArray[np.float32]:
        """All four hands, for a central critic. No actor may be shown this."""
        return self._table.dealt(ResetNeeded).state()

    def render(self) -> Any:
        return None if self.render_mode is None else render_game(self.game, self.render_mode)
