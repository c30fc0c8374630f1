"""The PettingZoo environment. Its checks are built in, because wrappers cost more than a step."""

from collections.abc import Mapping
from typing import Any

from pettingzoo import AECEnv
from pettingzoo.utils.env import AECIterable

from hearts_env.common.errors import BadValue
from hearts_env.envs.agents import PettingZooBase
from hearts_env.envs.seating import AGENTS
from hearts_env.envs.settings import Kind, lists_keywords


class _AgentIterable(AECIterable):
    """PettingZoo's iterable, as a generator, which is quicker than its iterator class."""

    def __iter__(self) -> Any:
        env, left = self.env, self.max_iter
        while env.agents and left > 0:
            left -= 1
            yield env.agent_selection


@lists_keywords(Kind.ONE_TABLE)
class HeartsAECEnv(PettingZooBase, AECEnv):  # type: ignore[misc]
    """Hearts in PettingZoo's turn-based (AEC) API. `hearts_v0.raw_env` is the same class.

    In PettingZoo's registry, both forms have the id `hearts_env/hearts-v0`. The agents are
    `player_0` to `player_3`, less the seats given to `opponents`. An action is a card's number. An
    observation is `{"observation": array, "action_mask": int8[52]}`, in fresh arrays that you may
    keep. Read rewards from `last()`, since a hand pays all four seats at once, mostly on another
    seat's move. `reset` takes the options of `Tables.reset`.

    `info` has the seat's `score` over the finished hands, and `illegal_action`, which says whether
    it forfeited. A forfeited hand adds nothing to `score`, so leave forfeits out of any average of
    it.

    Args:
        **keywords: The shared keywords, which `Settings` describes.

    Raises:
        ValueError: A keyword has a value that it cannot take.
        TypeError: A keyword is unknown.

    Examples:
        >>> from hearts_env import hearts_v0
        >>> env = hearts_v0.env(opponents={"player_1": "beginner"})
        >>> env.reset(seed=0)
        >>> for agent in env.agent_iter():
        ...     observation, reward, terminated, truncated, info = env.last()
        ...     env.step(None if terminated or truncated else observation["action_mask"].argmax())
        >>> env.possible_agents, env.game.over
        (['player_0', 'player_2', 'player_3'], True)
    """

    agent_selection: str

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        self._table.deal(seed, options)
        self.agents = self.possible_agents[:]
        self._last_step_paid = False
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._refresh()
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Any:
        table, seat = self._table, self._seats.get(agent)
        if seat is None or not table.started:
            self._known(agent)
            table.dealt()
        observation, mask = table.observe(seat)  # type: ignore[arg-type]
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
        self._table.dealt()
        return _AgentIterable(self, max_iter)

    def step(self, action: Any) -> None:
        table = self._table
        if not table.legal:
            self._leave(action)
            return
        rewards = table.play(action)
        self._cumulative_rewards[self.agent_selection] = 0.0
        if self._last_step_paid:
            self.rewards, self._last_step_paid = dict.fromkeys(self.agents, 0.0), False
        if rewards is not None:
            self.rewards = {agent: rewards[seat] for agent, seat in self._seats.items()}
            self._last_step_paid = True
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
        self.infos = self._infos()

    def _leave(self, action: Any) -> None:
        """After the end, each agent takes one step with None to leave."""
        self._check_in_episode()
        if action is not None:
            raise BadValue(
                f"The episode is over, so the only action for {self.agent_selection} is None. "
                "Call reset() to play again."
            )
        self._was_dead_step(None)

    def _check_in_episode(self) -> None:
        self._table.dealt()
        if not self.agents:
            raise RuntimeError("The episode is over: call reset() to play again.")
