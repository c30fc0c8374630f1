"""The PettingZoo parallel form: every agent sends an action, and only the mover's counts."""

from collections.abc import Mapping
from typing import Any

from pettingzoo import ParallelEnv

from hearts_env.common.errors import IllegalAction
from hearts_env.engine.cards import SEATS
from hearts_env.envs.agents import PettingZooBase
from hearts_env.envs.seating import AGENTS
from hearts_env.envs.settings import Kind, lists_keywords
from hearts_env.envs.simulator.single import Observed

ByAgent = dict[str, Any]


@lists_keywords(Kind.ONE_TABLE)
class HeartsParallelEnv(PettingZooBase, ParallelEnv):  # type: ignore[misc]
    """Hearts in PettingZoo's parallel API, where only the mover's action is read.

    The mover is the agent whose `info["to_move"]` is true. The agents, observations and the rest of
    `info` are those of `hearts_v0.env`. PettingZoo's own converter names the mover in a string that
    is missing after a reset and at the end, which libraries that store `info` in arrays cannot
    take.

    Args:
        **keywords: The shared keywords, which `Settings` describes.

    Raises:
        ValueError: A keyword has a value that it cannot take.
        TypeError: A keyword is unknown.

    Examples:
        >>> from hearts_env import hearts_v0
        >>> env = hearts_v0.parallel_env()
        >>> seen, infos = env.reset(seed=0, options={"direction": "left"})
        >>> actions = {agent: seen[agent]["action_mask"].argmax() for agent in env.agents}
        >>> seen, rewards, terminated, truncated, infos = env.step(actions)
        >>> [agent for agent in env.agents if infos[agent]["to_move"]]
        ['player_0']
    """

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        return self._present(self._table.deal(seed, options, [*self._seats.values()]))

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        table = self._table
        if not table.legal:
            raise RuntimeError("No episode is being played: call reset() first.")
        mover = AGENTS[table.turn]
        if not isinstance(actions, Mapping) or mover not in actions:
            raise IllegalAction(f"The actions must be a dict with a card for {mover}, the mover.")
        rewards, observed = table.play_and_observe(actions[mover], [*self._seats.values()])
        observations, infos = self._present(observed)
        return (
            observations,
            {agent: (rewards or [0.0] * SEATS)[seat] for agent, seat in self._seats.items()},
            dict.fromkeys(self._seats, table.terminated),
            dict.fromkeys(self._seats, table.truncated),
            infos,
        )

    def _present(self, observed: list[Observed]) -> tuple[ByAgent, ByAgent]:
        table, infos = self._table, self._infos()
        self.agents = self.possible_agents[:] if table.legal else []
        if self.render_mode == "human":
            self.render()
        observations = {}
        for (agent, seat), (seen, mask) in zip(self._seats.items(), observed, strict=True):
            observations[agent] = seen if self._flat else {"observation": seen, "action_mask": mask}
            infos[agent]["to_move"] = bool(table.legal) and seat == table.turn
        return observations, infos
