"""A run's record of what was played since the last update."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Generator, Tensor

from hearts_baselines.config import Config
from hearts_baselines.run.maths import draw_by_size, from_seat
from hearts_baselines.run.tables import Memory, ModelInputs
from hearts_env.common.errors import BadValue
from hearts_env.common.machine import check_memory
from hearts_env.engine.cards import SEATS

BYTES_BESIDES = 200  # what an update holds for each step, besides its `ModelInputs`
TINY = 1e-6
VALUE_SHARE, EVEN_SHARE = 0.3, 0.05  # in `_gradient_sizes`, where the policy's term weighs 1


class Steps(NamedTuple):
    """One row a decision. Values and returns are for the mover, left, across and right."""

    decisions: ModelInputs
    action: Tensor  # (n,)
    probability: Tensor  # (n,), with which the action was drawn
    values: Tensor  # (n, 4)
    returns: Tensor  # (n, 4)
    weight: Tensor  # (n,), in a mean over the rows; 1 unless they have been thinned

    @property
    def advantage(self) -> Tensor:
        """(n,): the mover's return less its value."""
        return (self.returns - self.values)[:, 0]

    def spread(self) -> Tensor:
        """The root mean square of the advantages, and never 0."""
        return self.advantage.square().mean().sqrt() + TINY

    def log_ratio(self, log_chances: Tensor) -> Tensor:
        """(n,): the logarithm of each card's chance now, over its chance when it was played."""
        return log_chances.gather(1, self.action[:, None])[:, 0] - self.probability.log()

    def mean(self, by_row: Tensor) -> Tensor:
        """Weighted, so that a minibatch stands for all the steps."""
        return (by_row * self.weight).mean()

    def minibatches(self, config: Config, rng: Generator, keep: float = 1) -> Iterator["Steps"]:
        """All of one size, so each epoch may leave out a few sequences at random.

        A sequence is one row, or with memory all of a table's. With `keep` below 1, that share of
        them is drawn to stand for them all, by the likely sizes of their gradients.
        """
        steps, moves = self, self._moves()
        chosen = torch.arange(len(self.action) // moves, device=self.action.device)
        if keep < 1:
            sizes = self._gradient_sizes().view(moves, -1).sum(0).sqrt()
            chosen, weights = draw_by_size(sizes, math.ceil(keep * len(chosen)), rng)
            steps = self._replace(weight=weights.repeat(moves))
        count = math.ceil(len(chosen) / max(config.minibatch // moves, 1))
        for _ in range(config.epochs):
            order = torch.randperm(len(chosen), generator=rng, device=chosen.device)
            yield from map(steps.take, chosen[order[len(chosen) % count :]].view(count, -1))

    def take(self, sequences: Tensor) -> "Steps":
        firsts = torch.arange(self._moves(), device=sequences.device)[:, None]
        rows = (firsts * (len(self.action) // self._moves()) + sequences).flatten()
        memory = tuple(part.index_select(0, sequences) for part in self.decisions.memory)
        return Steps(
            self.decisions.map(lambda field: field.index_select(0, rows), memory),
            *(tensor.index_select(0, rows) for tensor in self[1:]),
        )

    def _moves(self) -> int:
        """In each sequence."""
        memory = self.decisions.memory
        return len(self.action) // len(memory[0]) if memory else 1

    def _gradient_sizes(self) -> Tensor:
        """Squared, and estimated. A card that was near certain or did as expected gives little."""
        errors = (self.returns - self.values).square()
        policy, value = errors[:, 0] * (1 - self.probability).square(), errors.mean(1)
        policy, value = (part / (part.mean() + TINY**2) for part in (policy, value))
        return policy + VALUE_SHARE * value + EVEN_SHARE


class Rollout:
    """Tensors of (horizon, tables, ...) that every update fills again. Seats count from North."""

    def __init__(self, config: Config, example: ModelInputs) -> None:
        step_bytes = sum(field[:1].nbytes for field in example.columns) + BYTES_BESIDES
        if example.seat.is_cpu:
            table_bytes = math.ceil(config.horizon * step_bytes * 1.5)
            check_memory(config.tables * config.workers, table_bytes)
        # The tables write each observation straight into its place, and one more after the last.
        room = (config.horizon + 1, config.tables)
        try:
            stored = example.map(lambda field: field.new_empty(room + field.shape[1:]))
        except torch.OutOfMemoryError:
            raise BadValue(
                f"{config.tables:,} tables need {math.prod(room) * step_bytes / 2**30:,.1f} GiB of "
                "the GPU's memory, which it does not have free. Use fewer, as in --set tables=4096."
            ) from None
        self._decisions = stored.map(lambda field: field[:-1])
        self._memory: Memory = ()
        self.next_observation = stored.observation[1:]
        self._cards = torch.empty_like(self._decisions.seat)
        self._chances = torch.empty_like(self._cards, dtype=torch.float32)
        self.values = self._chances.new_empty((*self._cards.shape, SEATS))
        self.rewards = torch.empty_like(self.values)
        self.done = torch.empty_like(self._cards, dtype=torch.bool)

    def store(
        self, move: int, decisions: ModelInputs, cards: Tensor, chances: Tensor, values: Tensor
    ) -> None:
        if move == 0:
            self._memory = tuple(part.clone() for part in decisions.memory)
        for stored, field in zip(self._decisions.columns, decisions.columns, strict=True):
            stored[move] = field  # which copies nothing if it is already there
        self._cards[move], self.values[move] = cards, values
        self._chances[move] = chances.gather(1, cards[:, None])[:, 0]

    def steps(self, returns: Tensor) -> Steps:
        seat = self._decisions.seat
        values, returns = from_seat(self.values, seat), from_seat(returns, seat)
        columns = self._cards, self._chances, values, returns, torch.ones_like(self._chances)
        return Steps(
            self._decisions.map(lambda field: field.flatten(0, 1), self._memory),
            *(column.flatten(0, 1) for column in columns),
        )
