"""Each seat's own transitions, for self-play in any framework."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hearts_env.common.errors import whole_number
from hearts_env.common.machine import check_memory
from hearts_env.compiler.memory import OwnsArrays
from hearts_env.encoders import make_encoder
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.envs.settings import (
    FixedKeywords,
    Kind,
    ReadOnly,
    Settings,
    lists_keywords,
    takes_settings,
)
from hearts_env.envs.simulator.simulator import BYTES_A_TABLE
from hearts_env.envs.simulator.steps import Step
from hearts_env.envs.tables import Tables

NO_DECISION = -1
# The peak is when every hand ends at once, and each seat's transition has two observations.
STEPS_HELD = 6 * SEATS
OTHER_FIELDS_BYTES = 256  # the mask, reward and so on that go with each observation


class Transitions(NamedTuple):
    """The transitions that one step of a `Collector` completed, as a named tuple.

    There is a row for each seat that has come to its next turn or to the end of its episode, so
    their number, `m`, varies. A field has the shape `(m,)` unless it says otherwise.

    Attributes:
        observation: What the seat saw, of shape `(m, *space.shape)`.
        action_mask: Its legal cards then, of shape `(m, 52)`.
        action: The card that it chose.
        reward: All that it earned from then until its next turn or the end.
        next_observation: What the same seat sees next. Where `done`, it is the finished game.
        next_action_mask: Its legal cards at that turn, or zeros where `done`.
        done: Whether the episode ended. Each episode ends once for each seat.
        truncated: Whether it ended because the match reached `max_hands`.
        table: The seat's table.
        seat: The seat, from 0 to 3.
        index: `steps since reset * n + table` for this decision. Use it to find your own stored
            values and log-probabilities.
        next_index: The `index` of the seat's next decision, or −1 where `done`.
    """

    observation: NDArray[Any]
    action_mask: NDArray[np.int8]
    action: NDArray[np.int64]
    reward: NDArray[np.float32]
    next_observation: NDArray[Any]
    next_action_mask: NDArray[np.int8]
    done: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    table: NDArray[np.int64]
    seat: NDArray[np.int64]
    index: NDArray[np.int64]  # type: ignore[assignment]
    next_index: NDArray[np.int64]


@lists_keywords(Kind.TABLES)
class Collector(OwnsArrays, FixedKeywords):
    """`Tables` whose play is sorted into each seat's own transitions, for self-play.

    A seat's reward and next observation arrive several steps after its action. The collector
    returns each transition once it is complete.

    Args:
        n: The number of tables.
        seed: Decides the deals. With None they are random, unless `reset` is given a seed.
        **keywords: `threads` and the other shared keywords, which `Settings` describes.

    Attributes:
        tables: The `Tables` inside, for their `views` and `state`. Do not step them yourself.

    Raises:
        ValueError: A keyword has a value that it cannot take, or the tables cannot fit in memory.
        TypeError: A keyword is unknown.

    Examples:
        >>> from hearts_env import Collector
        >>> collector = Collector(8, seed=0)
        >>> step, ended = collector.reset(options={"direction": "hold"}), 0
        >>> for _ in range(52):
        ...     step, transitions = collector.step(step.action_mask.argmax(axis=1))
        ...     ended += int(transitions.done.sum())
        >>> ended  # four seats at each table
        32
    """

    seed = ReadOnly("seed")

    @takes_settings(Kind.TABLES)
    def __init__(self, n: int, seed: int | None = None, threads: int = 1, **keywords: Any) -> None:
        keywords["encoder"] = make_encoder(keywords.get("encoder", Settings.encoder))
        space = keywords["encoder"].space
        size = BYTES_A_TABLE + STEPS_HELD * (space.low.nbytes + OTHER_FIELDS_BYTES)
        check_memory(whole_number("The number of tables", n, 1), size)
        self.tables = Tables(n, seed, threads, **keywords)
        self._keywords = self.tables._keywords
        # Each seat's latest decision, waiting for its outcome.
        self._observation = np.zeros((n, SEATS, *space.shape), space.dtype)
        self._mask = np.zeros((n, SEATS, CARDS), np.int8)
        self._action = np.zeros((n, SEATS), np.int64)
        self._reward = np.zeros((n, SEATS), np.float32)
        self._index = np.full((n, SEATS), NO_DECISION, np.int64)
        self._rows = np.arange(n, dtype=np.int64)
        self._seat = np.zeros(n, np.int64)
        self._steps = 0

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Step:
        """Begin new episodes. Decisions that still await their outcome are dropped.

        In an episode from a position, a seat that has no decision left gets no transition, and its
        reward is in the step's `rewards` alone.

        Args:
            seed: Begins that seed's series of deals. With None, the series goes on.
            options: A deal or positions to start from, as in `Tables.reset`.

        Returns:
            The first `Step`.
        """
        step = self.tables.reset(seed, options)
        self._index[:], self._reward[:] = NO_DECISION, 0
        self._steps = 0
        self._remember(step)
        return step

    def step(self, actions: ArrayLike) -> tuple[Step, Transitions]:
        """Play one card at each table.

        Args:
            actions: An `(n,)` array of cards.

        Returns:
            The next `Step`, and the `Transitions` that are now complete.

        Raises:
            IllegalAction: A card is not legal. No table has changed.
        """
        simulator = self.tables.simulator.dealt()
        cards = simulator.legal_cards(actions)
        step, final_seen = simulator.step_with_final_observations(cards)
        self._action[self._rows, self._seat] = cards
        self._reward += step.rewards
        self._steps += 1
        transitions = self._complete(step, final_seen)
        self._remember(step)
        return step, transitions

    def _remember(self, step: Step) -> None:
        self._seat = step.seat.copy()
        movers = self._rows, self._seat
        self._observation[movers], self._mask[movers] = step.observation, step.action_mask
        self._index[movers] = self._steps * len(self._rows) + self._rows

    def _complete(self, step: Step, final_seen: NDArray[Any]) -> Transitions:
        due = step.done[:, None] | (step.seat[:, None] == np.arange(SEATS))
        places = table, seat = np.nonzero(due & (self._index != NO_DECISION))
        done = step.done[table]
        next_observation, next_mask = step.observation[table], step.action_mask[table]
        if done.any():
            ended = self._index[step.done][:, self.tables.simulator.lineup.callers_seats]
            next_observation[done], next_mask[done] = final_seen[ended.ravel() != NO_DECISION], 0
        transitions = Transitions(
            observation=self._observation[places],
            action_mask=self._mask[places],
            action=self._action[places],
            reward=self._reward[places],
            next_observation=next_observation,
            next_action_mask=next_mask,
            done=done,
            truncated=step.truncated[table],
            table=table,
            seat=seat,
            index=self._index[places],
            next_index=np.where(done, NO_DECISION, self._steps * len(self._rows) + table),
        )
        self._index[places], self._reward[places] = NO_DECISION, 0
        self._reward[step.done] = 0  # opponents' seats, which nobody collects
        return transitions
