"""The PettingZoo environment. Its checks are built in, because wrappers cost more than a step."""

from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv
from pettingzoo.utils.env import AECIterable

from hearts_env.encoders import EncoderSpec
from hearts_env.encoders.central import state_space
from hearts_env.engine.cards import CARDS
from hearts_env.envs.conventions import RENDER_FPS, checked_render_mode, observation_space
from hearts_env.envs.seating import AGENTS, Opponents, seat_opponents
from hearts_env.envs.single import SingleTable
from hearts_env.errors import checks_keywords, true_or_false, unknown
from hearts_env.game import Game
from hearts_env.render import RENDER_MODES, render_game
from hearts_env.rules import RulesSpec

NOT_RESET = "The game has not been dealt yet: call reset() first."


class _Turns(AECIterable):
    """PettingZoo's iterable, as a generator, which is quicker than its iterator class."""

    def __iter__(self) -> Any:
        env, left = self.env, self.max_iter
        while env.agents and left > 0:
            left -= 1
            yield env.agent_selection


class HeartsAECEnv(AECEnv):
    """Agents `player_0` to `player_3`, less the seats given to `opponents`."""

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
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
        super().__init__()
        seated = seat_opponents(opponents)
        self._table = SingleTable(
            seated, encoder, on_illegal, rules=rules, episode=episode, reward=reward, dense=dense
        )
        self._flat = true_or_false("flat", flat)
        self.render_mode = checked_render_mode(render_mode)
        self._seats = {agent: seat for seat, agent in enumerate(AGENTS) if seat not in seated}
        self.possible_agents = list(self._seats)
        self.observation_spaces = {
            agent: observation_space(self._table.encoder.space, flat) for agent in self._seats
        }
        self.action_spaces = {agent: spaces.Discrete(CARDS) for agent in self._seats}
        self.state_space = state_space()
        self._rewards_showing = False
        self.agent_selection: str

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[self._known(agent)]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[self._known(agent)]

    @property
    def game(self) -> Game:
        """A copy of the game being played."""
        return self._dealt().game()

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        self._table.reset(seed, options)
        self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._refresh()
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Any:
        table, seat = self._table, self._seats.get(agent)
        if seat is None or not table.started:
            self._known(agent)
            raise RuntimeError(NOT_RESET)
        observation, mask = table.observe(seat)
        return observation if self._flat else {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._table.legal:
            self._check_in_episode()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._dealt()
        return _Turns(self, max_iter)

    def step(self, action: Any) -> None:
        table = self._table
        if not table.legal:
            self._leave(action)
            return
        rewards = table.play(action)
        self._cumulative_rewards[self.agent_selection] = 0.0
        if self._rewards_showing:
            self.rewards, self._rewards_showing = dict.fromkeys(self.agents, 0.0), False
        if rewards is not None:
            self.rewards = {agent: rewards[seat] for agent, seat in self._seats.items()}
            self._rewards_showing = True
            self._accumulate_rewards()
        if rewards is not None or self._flat:
            self._refresh()
        else:
            self.agent_selection = AGENTS[table.turn]
        if self.render_mode == "human":
            self.render()

    def _refresh(self) -> None:
        table = self._table
        self.agent_selection = AGENTS[table.turn] if table.legal else self.agents[0]
        self.terminations = dict.fromkeys(self.agents, table.terminated)
        self.truncations = dict.fromkeys(self.agents, table.truncated)
        scores, offender = table.scores().tolist(), table.offender
        self.infos = {
            agent: {"score": scores[seat], "illegal_action": seat == offender}
            for agent, seat in self._seats.items()
        }
        if self._flat:
            for agent, seat in self._seats.items():
                self.infos[agent]["action_mask"] = table.mask(seat)

    def _leave(self, action: Any) -> None:
        """After the end, each agent takes one step with None to leave."""
        self._check_in_episode()
        if action is not None:
            raise ValueError(
                f"The episode is over, so the only action for {self.agent_selection} is None. "
                "Call reset() to play again."
            )
        self._was_dead_step(None)

    def state(self) -> NDArray[np.float32]:
        """All four hands, for a central critic. No actor may be shown this."""
        return self._dealt().state()

    def render(self) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn("render() does nothing, because no render_mode was given.")
            return None
        return render_game(self.game, self.render_mode)

    def close(self) -> None:
        """There is no window or file to close."""

    def _known(self, agent: str) -> str:
        if agent not in self._seats:
            raise ValueError(unknown("agent", agent, self._seats))
        return agent

    def _dealt(self) -> SingleTable:
        if not self._table.started:
            raise RuntimeError(NOT_RESET)
        return self._table

    def _check_in_episode(self) -> None:
        self._dealt()
        if not self.agents:
            raise RuntimeError("The episode is over: call reset() to play again.")
