"""The PettingZoo parallel form: every agent is heard from at each step, and one of them moves."""

from collections.abc import Mapping
from typing import Any

from pettingzoo import ParallelEnv

from hearts_env.common.errors import IllegalAction
from hearts_env.engine.cards import SEATS
from hearts_env.envs.agents import AgentsAtATable
from hearts_env.envs.seating import AGENTS
from hearts_env.envs.simulator.single import Sight

ByAgent = dict[str, Any]


class HeartsParallelEnv(AgentsAtATable, ParallelEnv):  # type: ignore[misc]
    """Takes the AEC env's keywords. Only the action of the agent with `info["to_move"]` is read.

    PettingZoo's own converter names the mover in a string that is missing after a reset and at
    the end, which libraries that store `info` in arrays cannot take.
    """

    def __init__(self, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.agents: list[str] = []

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
        rewards, sights = table.play_and_observe(actions[mover], [*self._seats.values()])
        observations, infos = self._present(sights)
        return (
            observations,
            {agent: (rewards or [0.0] * SEATS)[seat] for agent, seat in self._seats.items()},
            dict.fromkeys(self._seats, table.terminated),
            dict.fromkeys(self._seats, table.truncated),
            infos,
        )

    def _present(self, sights: list[Sight]) -> tuple[ByAgent, ByAgent]:
        table, infos = self._table, self._infos()
        self.agents = self.possible_agents[:] if table.legal else []
        if self.render_mode == "human":
            self.render()
        observations = {}
        for (agent, seat), (seen, mask) in zip(self._seats.items(), sights, strict=True):
            observations[agent] = seen if self._flat else {"observation": seen, "action_mask": mask}
            infos[agent]["to_move"] = bool(table.legal) and seat == table.turn
        return observations, infos
