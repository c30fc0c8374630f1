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
    """An update's decisions, or a minibatch of them, with one row for each.

    Attributes:
        decisions: What the networks are given, such as `observation` and `action_mask`.
        action: (n,), the card that was played.
        probability: (n,), the chance with which it was drawn.
        values: (n, 4), the critic's at the time, for the mover, left, across and right.
        returns: (n, 4), for the same seats.
        weight: (n,), of each row in a mean. It is 1 unless the rows have been thinned.

    Examples:
        >>> from hearts_baselines import open_run, ppo
        >>> config = ppo.PPOConfig(steps=8, tables=8, horizon=1, width=16, evaluations=0)
        >>> with open_run(ppo.train, config, "run") as run:
        ...     decisions = run.tables.decisions()
        ...     scores, values, _ = run.model.for_acting()(decisions)
        ...     run.rollout.store(0, decisions, scores.argmax(1), scores.softmax(1), values)
        ...     steps = run.rollout.steps(returns=values[None] + 1)
        >>> steps.advantage.round()
        tensor([1., 1., 1., 1., 1., 1., 1., 1.])
    """

    decisions: ModelInputs
    action: Tensor
    probability: Tensor
    values: Tensor
    returns: Tensor
    weight: Tensor

    @property
    def advantage(self) -> Tensor:
        """The mover's return less its value, of shape (n,)."""
        return (self.returns - self.values)[:, 0]

    def spread(self) -> Tensor:
        """The scale of the advantages.

        Returns:
            Their root mean square, which is never 0.
        """
        return self.advantage.square().mean().sqrt() + TINY

    def log_ratio(self, log_chances: Tensor) -> Tensor:
        """Compare each played card's chance now with its chance when it was played.

        Args:
            log_chances: (n, 52), the logarithms of the chances now.

        Returns:
            (n,), the logarithm of the new chance over the old.
        """
        return log_chances.gather(1, self.action[:, None])[:, 0] - self.probability.log()

    def mean(self, by_row: Tensor) -> Tensor:
        """Average over the rows by their weights, so that a minibatch stands for all the steps.

        Args:
            by_row: (n,), a value for each row.

        Returns:
            A scalar.
        """
        return (by_row * self.weight).mean()

    def minibatches(self, config: Config, rng: Generator, keep: float = 1) -> Iterator["Steps"]:
        """Shuffle the steps into minibatches. With memory, each holds all the moves of its tables.

        Args:
            config: It gives `minibatch` and `epochs`.
            rng: The update's generator.
            keep: The share of the steps, or of the tables, to learn from. They are drawn by the
                likely sizes of their gradients, and weighted so that `mean` is unbiased. An
                auxiliary loss and batch statistics are not weighted.

        Yields:
            Minibatches of one size, so each epoch may leave out a few steps at random.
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
        """Make a minibatch of your own.

        Args:
            sequences: The numbers of some rows, or with memory of some tables.

        Returns:
            Their steps.
        """
        firsts = torch.arange(self._moves(), device=sequences.device)[:, None]
        rows = (firsts * (len(self.action) // self._moves()) + sequences).flatten()
        memory = tuple(part.index_select(0, sequences) for part in self.decisions.memory)
        return Steps(
            self.decisions.map(lambda field: field.index_select(0, rows), memory),
            *(tensor.index_select(0, rows) for tensor in self[1:]),
        )

    def _moves(self) -> int:
        """In each sequence, which is one row, or with memory all of a table's."""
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
