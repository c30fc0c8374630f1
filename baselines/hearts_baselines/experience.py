"""Playing many tables with the network being trained, and scoring what it did."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hearts_baselines.config import Config
from hearts_baselines.features.position import POSITION, read_positions
from hearts_baselines.maths import by_seat, from_seat, lambda_returns, sample
from hearts_baselines.networks import ActorCritic, Decisions
from hearts_env import Policy, Tables
from hearts_env.engine.cards import SEATS

Behaviour = Callable[[Tensor], Tensor]  # from (n, 52) scores to the chance of playing each card


class Rollout(NamedTuple):
    """One row a decision. Values and returns are for the mover, left, across and right."""

    decisions: Decisions
    action: Tensor  # (n, 1)
    probability: Tensor  # (n,), with which the action was drawn
    values: Tensor  # (n, 4)
    returns: Tensor  # (n, 4)

    def take(self, rows: NDArray[np.int64]) -> "Rollout":
        decisions, *tensors = self
        index = torch.from_numpy(rows).to(self.action.device)
        return Rollout(
            Decisions(*(field.take(rows, axis=0) for field in self.decisions)),
            *(tensor.index_select(0, index) for tensor in tensors),  # type: ignore[attr-defined]
        )


class Experience:
    """A seed and `actions`, the cards played since, are all it takes to restore the tables."""

    def __init__(
        self, config: Config, model: ActorCritic, encoder: Any, opponents: dict[int, Policy]
    ) -> None:
        self._model, self._horizon = model, config.horizon
        self._decay = config.trace ** (1 / (SEATS - len(opponents)))
        self._tables = Tables(
            config.tables,
            opponents=opponents,
            rules=config.rules,
            episode=config.episode,
            encoder=encoder,
            reward=config.reward,
            dense=bool(config.dense),
            skip_forced=True,
        )
        self.actions: list[NDArray[np.int8]] = []

    def deal(self, seed: int, actions: Iterable[NDArray[np.int8]] = ()) -> None:
        """Start every table afresh, then replay `actions`."""
        self._step, self.actions = self._tables.reset(seed), []
        for cards in actions:
            self._play(cards)

    def collect(self, behaviour: Behaviour, rng: np.random.Generator) -> Rollout:
        """Play `horizon` cards at every table. The critic stands in for what is left unplayed."""
        seen, moves = [], []
        for _ in range(self._horizon):
            decisions, scores, values = self.look()
            chances, seat = behaviour(scores).numpy(), self._step.seat
            cards = sample(chances, rng)
            self._play(cards)
            chance = chances[np.arange(len(cards)), cards]
            seen.append(decisions)
            moves.append((seat, cards, chance, values, self._step.rewards, self._step.done))
        seat, cards, chance, values, rewards, done = map(np.stack, zip(*moves, strict=True))
        last = by_seat(self.look()[2], self._step.seat)
        all_values = np.concatenate([by_seat(values, seat), last[None]])
        returns = from_seat(lambda_returns(rewards, all_values, done, self._decay), seat)
        device = self._model.critic.output.weight.device
        return Rollout(
            Decisions(*map(_join, zip(*seen, strict=True))),
            *(
                torch.from_numpy(column).flatten(0, 1).to(device)
                for column in (cards[..., None], chance, values, returns)
            ),
        )

    @torch.no_grad()
    def look(self) -> tuple[Decisions, Tensor, NDArray[np.float32]]:
        """The decision now due at each table, with the model's scores and values for it."""
        mask = self._step.action_mask
        positions = seen = self._model.actor.read(self._step.observation, mask)
        if seen.dtype != POSITION:
            positions = read_positions(self._tables.views().encode("compact"), mask)
        decisions = Decisions(seen, mask, positions, self._tables.hands())
        scores, values = (output.cpu() for output in self._model(decisions))
        if not (scores.sum() + values.sum()).isfinite():
            raise FloatingPointError("the network's outputs are no longer finite")
        return decisions, scores, values.numpy()

    def _play(self, cards: NDArray[Any]) -> None:
        self._step = self._tables.step(cards)
        self.actions.append(cards.astype(np.int8))


def _join(arrays: tuple[NDArray[Any], ...]) -> NDArray[Any]:
    """Concatenate as bytes: NumPy copies records field by field, many times slower."""
    joined = np.concatenate([np.ascontiguousarray(array).view(np.uint8) for array in arrays])
    return joined.view(arrays[0].dtype)
