"""The PettingZoo parallel form: every agent is heard from at each step, and one of them moves."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from hearts_env.envs.aec import HeartsAECEnv
from hearts_env.errors import IllegalAction
from hearts_env.game import Game

ByAgent = dict[str, Any]


class HeartsParallelEnv(ParallelEnv):
    """Takes the AEC env's keywords. Only the action of the agent with `info["to_move"]` is read.

    PettingZoo's own converter names the mover in a string that is missing after a reset and at
    the end, which libraries that store `info` in arrays cannot take.
    """

    metadata = HeartsAECEnv.metadata

    def __init__(self, **keywords: Any) -> None:
        self._env = env = HeartsAECEnv(**keywords)
        self.possible_agents = env.possible_agents
        self.agents: list[str] = []
        self.observation_spaces, self.action_spaces = env.observation_spaces, env.action_spaces
        self.state_space, self.render_mode = env.state_space, env.render_mode

    def observation_space(self, agent: str) -> spaces.Space:
        return self._env.observation_space(agent)

    def action_space(self, agent: str) -> spaces.Space:
        return self._env.action_space(agent)

    @property
    def game(self) -> Game:
        """A copy of the game being played."""
        return self._env.game

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        self._env.reset(seed, options)
        self.agents = self.possible_agents[:]
        return self._observations(), self._infos()

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        env = self._env
        if not self.agents:
            raise RuntimeError("No episode is being played: call reset() first.")
        mover = env.agent_selection
        if not isinstance(actions, Mapping) or mover not in actions:
            raise IllegalAction(f"The actions must be a dict with a card for {mover}, the mover.")
        env.step(actions[mover])
        if env.terminations[mover] or env.truncations[mover]:
            self.agents = []
        ends = dict(env.terminations), dict(env.truncations)
        return self._observations(), dict(env.rewards), *ends, self._infos()

    def _observations(self) -> ByAgent:
        return {agent: self._env.observe(agent) for agent in self.possible_agents}

    def _infos(self) -> ByAgent:
        mover = self._env.agent_selection if self.agents else None
        return {
            agent: {**info, "to_move": agent == mover} for agent, info in self._env.infos.items()
        }

    def state(self) -> NDArray[np.float32]:
        """All four hands, for a central critic. No actor may be shown this."""
        return self._env.state()

    def render(self) -> Any:
        return self._env.render()
