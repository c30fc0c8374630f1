"""What PettingZoo's two forms share: the agents, their spaces and their `info`."""

from typing import Any

import gymnasium
from gymnasium import spaces

from hearts_env.common.errors import BadValue, unknown
from hearts_env.engine.cards import CARDS
from hearts_env.envs.one_table import OneTableEnv, observation_space
from hearts_env.envs.seating import AGENTS
from hearts_env.envs.settings import Kind, Settings, takes_settings
from hearts_env.render import RENDER_METADATA


class PettingZooBase(OneTableEnv):
    """Agents `player_0` to `player_3`, less the seats given to `opponents`."""

    metadata = {"name": "hearts_v0", "is_parallelizable": False, **RENDER_METADATA}  # noqa: RUF012

    @takes_settings(Kind.ONE_TABLE)
    def __init__(self, **keywords: Any) -> None:
        super().__init__(Settings(**keywords))
        self._seats = {AGENTS[seat]: seat for seat in self._table.lineup.callers_seats}
        self.possible_agents = list(self._seats)
        self.agents: list[str] = []
        self.observation_spaces = {
            agent: observation_space(self._table.encoder.space, self._flat) for agent in self._seats
        }
        self.action_spaces = {agent: spaces.Discrete(CARDS) for agent in self._seats}

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[self._known(agent)]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[self._known(agent)]

    def render(self) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn("render() does nothing, because no render_mode was given.")
        return super().render()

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
