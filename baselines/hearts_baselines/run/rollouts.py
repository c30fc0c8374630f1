"""The tables that a run plays at, and its record of what was played since the last update."""

import dataclasses
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hearts_baselines.config import Config
from hearts_baselines.run.budget import Stopwatch
from hearts_baselines.run.maths import Floats, draw_by_size, from_seat, win_shares
from hearts_env import Policy, Tables
from hearts_env.common.machine import check_memory
from hearts_env.engine.cards import SEATS

BYTES_BESIDES = 200  # what an update holds for each step, besides its `ModelInputs`
TRIAL_MOVES = 37  # enough to reach the play of a hand, and unlike any of a network's sizes


class ModelInputs(NamedTuple):
    """Moments at which a seat must choose. A network's `forward` sees the first two fields only."""

    observation: NDArray[Any]
    action_mask: NDArray[np.int8]
    seat: NDArray[np.int64]
    seat_features: Floats
    hands: NDArray[np.int64]  # bitboards from the mover round, or no columns if none is wanted


@dataclasses.dataclass
class _Group:
    """The tables that play one game of the run's mix."""

    tables: Tables
    step: Any  # the last one
    rows: slice


class TrainingTables:
    """A seed and the cards `played` since are all it takes to restore these tables."""

    def __init__(
        self, n: int, config: Config, encoder: Any, watch: Stopwatch, with_hands: bool = True
    ) -> None:
        self._n, self._config, self._encoder, self._watch = n, config, encoder, watch
        self._with_hands = with_hands

    def deal(
        self, opponents: dict[int, Policy], seed: int, played: Iterable[NDArray[np.int8]] = ()
    ) -> None:
        """Start every table afresh, then replay `played`."""
        config, self._groups, first = self._config, [], 0
        for index, (n, game) in enumerate(config.games(self._n)):
            if n:
                tables = Tables(
                    n, opponents=opponents, encoder=self._encoder, skip_forced=True, **game
                )
                rows, first = slice(first, first + n), first + n
                self._groups.append(_Group(tables, tables.reset(seed + index), rows))
        # λ for one move, since `trace` is for each time round the table.
        self.decay = config.trace ** (1 / (SEATS - len(opponents)))
        self._observation = self._latest("observation")
        self._played: list[NDArray[np.int8]] = []
        for cards in played:
            self.play(cards)

    @property
    def played(self) -> NDArray[np.int8]:
        """(moves, tables)."""
        return np.array(self._played, np.int8).reshape(-1, self._n)

    def decisions(self) -> ModelInputs:
        """The one now due at each table."""
        tables = [group.tables for group in self._groups]
        no_hands = np.empty((self._n, 0), np.int64)
        return ModelInputs(
            self._observation,
            self._latest("action_mask"),
            self._latest("seat"),
            _joined([each.seat_features() for each in tables]),
            _joined([each.bitboards() for each in tables]) if self._with_hands else no_hands,
        )

    def play(self, cards: NDArray[Any], out: Any = None) -> tuple[Floats, NDArray[np.bool_]]:
        """Each seat's reward, and whether the episode ended. `out` takes the next observations."""
        self._watch.charge("acting")
        for group in self._groups:
            reused = None if out is None else group.step._replace(observation=out[group.rows])
            group.step = group.tables.step(cards[group.rows], out=reused)
        self._observation = self._latest("observation") if out is None else out
        self._watch.charge("environment")
        self._played.append(cards.astype(np.int8))
        return _joined([self._rewards(group) for group in self._groups]), self._latest("done")

    def _latest(self, field: str) -> NDArray[Any]:
        return _joined([getattr(group.step, field) for group in self._groups])

    def _rewards(self, group: _Group) -> Floats:
        config, step = self._config, group.step
        if not config.win_bonus or group.tables.episode != config.episode:
            return step.rewards
        partners = np.roll(step.scores, 2, axis=1) if config.reward == "team" else 0
        # Less the even share, so that values stay centred on 0.
        bonus = config.win_bonus * (win_shares(step.scores + partners) - 1 / SEATS)
        return step.rewards + bonus * step.done[:, None]


def _joined(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def trial_decisions(config: Config, encoder: Any) -> ModelInputs:
    """A small batch from both the pass and the play, to try a network on."""
    table, seen = TrainingTables(1, config, encoder, Stopwatch()), []
    table.deal({}, seed=0)
    for _ in range(TRIAL_MOVES):
        seen.append(table.decisions())
        table.play(seen[-1].action_mask.argmax(1))
    return ModelInputs._make(map(np.concatenate, zip(*seen, strict=True)))


class Steps(NamedTuple):
    """One row a decision. Values and returns are for the mover, left, across and right."""

    decisions: ModelInputs
    action: Tensor  # (n,)
    probability: Tensor  # (n,), with which the action was drawn
    values: Tensor  # (n, 4)
    returns: Tensor  # (n, 4)
    weight: Tensor  # (n,), in a mean over the rows; 1 unless they have been thinned

    def mean(self, by_row: Tensor) -> Tensor:
        return (by_row * self.weight).mean()

    def take(self, rows: NDArray[np.int64]) -> "Steps":
        index = torch.from_numpy(rows).to(self.action.device)
        return Steps(
            ModelInputs._make(field.take(rows, axis=0) for field in self.decisions),
            *(tensor.index_select(0, index) for tensor in self[1:]),
        )

    def thin(self, sizes: Tensor, share: float, rng: np.random.Generator) -> "Steps":
        """A share of the rows, drawn by `sizes` and weighted to stand for them all."""
        rows, weights = draw_by_size(sizes.cpu().numpy(), math.ceil(share * len(sizes)), rng)
        return self.take(rows)._replace(weight=torch.from_numpy(weights).to(sizes))

    def minibatches(self, config: Config, rng: np.random.Generator) -> Iterator["Steps"]:
        size = len(self.action)
        for _ in range(config.epochs):
            parts = np.array_split(rng.permutation(size), math.ceil(size / config.minibatch))
            yield from map(self.take, parts)


class Rollout:
    """Arrays of (horizon, tables, ...) that every update fills again. Seats count from North."""

    def __init__(self, config: Config, example: ModelInputs, device: torch.device) -> None:
        step_bytes = sum(field[:1].nbytes for field in example) + BYTES_BESIDES
        check_memory(config.tables * config.workers, math.ceil(config.horizon * step_bytes * 1.5))
        shape, self._device = (config.horizon, config.tables), device
        # The tables write each observation straight into its place, and one more after the last.
        room = (config.horizon + 1, config.tables)
        stored = [np.empty(room + field.shape[1:], field.dtype) for field in example]
        self._decisions = [field[:-1] for field in stored]
        self.next_observation = stored[0][1:]
        self._cards, self._chances = np.empty(shape, np.int64), np.empty(shape, np.float32)
        self.values = np.empty((*shape, SEATS), np.float32)
        self.rewards, self.done = np.empty_like(self.values), np.empty(shape, np.bool_)

    def store(
        self,
        move: int,
        decisions: ModelInputs,
        cards: NDArray[Any],
        chances: Floats,
        values: Floats,
    ) -> None:
        for stored, field in zip(self._decisions, decisions, strict=True):
            stored[move] = field  # which copies nothing if it is already there
        self._cards[move], self.values[move] = cards, values
        self._chances[move] = chances[np.arange(len(cards)), cards]

    def steps(self, returns: Floats) -> Steps:
        seat = ModelInputs._make(self._decisions).seat
        values, returns = from_seat(self.values, seat), from_seat(returns, seat)
        columns = self._cards, self._chances, values, returns, np.ones_like(self._chances)
        return Steps(
            ModelInputs._make(
                field.reshape(seat.size, *field.shape[2:]) for field in self._decisions
            ),
            *(torch.from_numpy(column).flatten(0, 1).to(self._device) for column in columns),
        )
