"""What PettingZoo's two forms share: the keywords, the agents and what each is told."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue, checks_keywords, true_or_false, unknown
from hearts_env.encoders import EncoderSpec
from hearts_env.encoders.central import state_space
from hearts_env.engine.cards import CARDS
from hearts_env.envs.conventions import RENDER_FPS, checked_render_mode, observation_space
from hearts_env.envs.seating import AGENTS, Opponents, seat_opponents
from hearts_env.envs.settings import FixedKeywords
from hearts_env.envs.simulator.single import SingleTable
from hearts_env.game.game import Game
from hearts_env.game.rules import RulesSpec
from hearts_env.render import RENDER_MODES, render_game


class AgentsAtATable(FixedKeywords):
    """Agents `player_0` to `player_3`, less the seats given to `opponents`."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": "hearts_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }

    @checks_keywords
    def __init__(
        self,
        *,
        opponents: Opponents = None,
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
        seated = seat_opponents(opponents)
        self._table = SingleTable(seated, on_illegal, rules=rules, encoder=encoder, **settings)
        self._fix_keywords(self._table, on_illegal=on_illegal, flat=flat, **settings)
        self._flat = true_or_false("flat", flat)
        self.render_mode = checked_render_mode(render_mode)
        self._seats = {agent: seat for seat, agent in enumerate(AGENTS) if seat not in seated}
        self.possible_agents = list(self._seats)
        self.observation_spaces = {
            agent: observation_space(self._table.encoder.space, flat) for agent in self._seats
        }
        self.action_spaces = {agent: spaces.Discrete(CARDS) for agent in self._seats}
        self.state_space = state_space()

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[self._known(agent)]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[self._known(agent)]

    @property
    def game(self) -> Game:
        """A copy of the game being played."""
        return self._table.dealt().game()

    def state(self) -> NDArray[np.float32]:
        """All four hands, for a central critic. No actor may be shown this."""
        return self._table.dealt().state()

    def render(self) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn("render() does nothing, because no render_mode was given.")
            return None
        return render_game(self.game, self.render_mode)

    def close(self) -> None:
        """There is no window or file to close."""

    def _known(self, agent: str) -> str:
        if agent not in self._seats:
            raise BadValue(unknown("agent", agent, self._seats))
        return agent

    def _infos(self) -> dict[str, dict[str, Any]]:
        table = self._table
        scores, offender = table.scores().tolist(), table.offender
        infos: dict[str, dict[str, Any]] = {
            agent: {"score": scores[seat], "illegal_action": seat == offender}
            for agent, seat in self._seats.items()
        }
        if self._flat:
            for agent, seat in self._seats.items():
                infos[agent]["action_mask"] = table.mask(seat)
        return infos
