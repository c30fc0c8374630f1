"""A run's record of what was played since the last update."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Generator, Tensor

from hearts_baselines.config import Config
from hearts_baselines.run.maths import draw_by_size, from_seat
from hearts_baselines.run.tables import ModelInputs
from hearts_env.common.errors import BadValue
from hearts_env.common.machine import check_memory
from hearts_env.engine.cards import SEATS

BYTES_BESIDES = 200  # what an update holds for each step, besides its `ModelInputs`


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

    def take(self, rows: Tensor) -> "Steps":
        return Steps(
            ModelInputs._make(field.index_select(0, rows) for field in self.decisions),
            *(tensor.index_select(0, rows) for tensor in self[1:]),
        )

    def minibatches(
        self, config: Config, rng: Generator, keep: float = 1, sizes: Tensor | None = None
    ) -> Iterator["Steps"]:
        """All of one size, so each epoch may leave out a few rows at random.

        With `keep` below 1, that share of the rows is drawn by `sizes` to stand for them all.
        """
        steps, rows = self, torch.arange(len(self.action), device=self.action.device)
        if keep < 1:
            sizes = self.weight if sizes is None else sizes
            rows, weights = draw_by_size(sizes, math.ceil(keep * len(rows)), rng)
            steps = self._replace(weight=weights)
        count = math.ceil(len(rows) / config.minibatch)
        for _ in range(config.epochs):
            order = torch.randperm(len(rows), generator=rng, device=rows.device)
            yield from map(steps.take, rows[order[len(rows) % count :]].view(count, -1))


class Rollout:
    """Tensors of (horizon, tables, ...) that every update fills again. Seats count from North."""

    def __init__(self, config: Config, example: ModelInputs) -> None:
        step_bytes = sum(field[:1].nbytes for field in example) + BYTES_BESIDES
        if example.seat.is_cpu:
            table_bytes = math.ceil(config.horizon * step_bytes * 1.5)
            check_memory(config.tables * config.workers, table_bytes)
        # The tables write each observation straight into its place, and one more after the last.
        room = (config.horizon + 1, config.tables)
        try:
            stored = [field.new_empty(room + field.shape[1:]) for field in example]
        except torch.OutOfMemoryError:
            raise BadValue(
                f"{config.tables:,} tables need {math.prod(room) * step_bytes / 2**30:,.1f} GiB of "
                "the GPU's memory, which it does not have free. Use fewer, as in --set tables=4096."
            ) from None
        self._decisions = ModelInputs._make(field[:-1] for field in stored)
        self.next_observation = stored[0][1:]
        self._cards = torch.empty_like(self._decisions.seat)
        self._chances = torch.empty_like(self._cards, dtype=torch.float32)
        self.values = self._chances.new_empty((*self._cards.shape, SEATS))
        self.rewards = torch.empty_like(self.values)
        self.done = torch.empty_like(self._cards, dtype=torch.bool)

    def store(
        self, move: int, decisions: ModelInputs, cards: Tensor, chances: Tensor, values: Tensor
    ) -> None:
        for stored, field in zip(self._decisions, decisions, strict=True):
            stored[move] = field  # which copies nothing if it is already there
        self._cards[move], self.values[move] = cards, values
        self._chances[move] = chances.gather(1, cards[:, None])[:, 0]

    def steps(self, returns: Tensor) -> Steps:
        seat = self._decisions.seat
        values, returns = from_seat(self.values, seat), from_seat(returns, seat)
        columns = self._cards, self._chances, values, returns, torch.ones_like(self._chances)
        return Steps(
            ModelInputs._make(field.flatten(0, 1) for field in self._decisions),
            *(column.flatten(0, 1) for column in columns),
        )
