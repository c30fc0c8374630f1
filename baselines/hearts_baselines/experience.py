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
from hearts_baselines.stopwatch import Stopwatch
from hearts_env import Policy, Tables
from hearts_env.engine.cards import SEATS
from hearts_env.engine.scoring import win_shares
from hearts_env.machine import check_memory

BYTES_BESIDES = 400  # what a rollout holds for each decision, besides what the actor saw

Behaviour = Callable[[Tensor], Tensor]  # from (n, 52) scores to the chance of playing each card


class Rollout(NamedTuple):
    """One row a decision. Values and returns are for the mover, left, across and right."""

    decisions: Decisions
    action: Tensor  # (n, 1)
    probability: Tensor  # (n,), with which the action was drawn
    values: Tensor  # (n, 4)
    returns: Tensor  # (n, 4)
    weight: Tensor  # (n,), in a mean over the rows; 1 unless the rollout has been thinned

    def mean(self, by_row: Tensor) -> Tensor:
        return (by_row * self.weight).mean()

    def take(self, rows: NDArray[np.int64]) -> "Rollout":
        index = torch.from_numpy(rows).to(self.action.device)
        return Rollout(
            Decisions._make(field.take(rows, axis=0) for field in self.decisions),
            *(tensor.index_select(0, index) for tensor in self[1:]),
        )


class Experience:
    """A seed and the cards `played` since are all it takes to restore the tables."""

    def __init__(
        self,
        config: Config,
        model: ActorCritic,
        encoder: Any,
        opponents: dict[int, Policy],
        watch: Stopwatch,
    ) -> None:
        self._model, self._horizon, self._watch = model, config.horizon, watch
        self._decay = config.trace ** (1 / (SEATS - len(opponents)))
        self._win_bonus = config.win_bonus
        seen = POSITION.itemsize if config.network == "cards" else encoder.space.low.nbytes
        check_memory(config.tables, 2 * config.horizon * (seen + BYTES_BESIDES))
        self._tables = Tables(
            config.tables,
            opponents=opponents,
            rules=config.rules,
            episode=config.episode,
            encoder=encoder,
            reward=config.reward,
            dense=config.pays_densely,
            skip_forced=True,
        )
        self._played: list[NDArray[np.int8]] = []

    @property
    def played(self) -> NDArray[np.int8]:
        """(moves, tables)."""
        return np.array(self._played, np.int8).reshape(-1, len(self._tables))

    def deal(self, seed: int, played: Iterable[NDArray[np.int8]] = ()) -> None:
        """Start every table afresh, then replay `played`."""
        self._step, self._played = self._tables.reset(seed), []
        for cards in played:
            self._play(cards)

    def warm_up(self) -> None:
        """Call each kernel once, so that compiling is not charged to the run. Then `deal` again."""
        self.deal(0)
        self._play(self.look()[0].mask.argmax(1))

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
            moves.append((seat, cards, chance, values, self._rewards(), self._step.done))
        seat, cards, chance, values, rewards, done = map(np.stack, zip(*moves, strict=True))
        last = by_seat(self.look()[2], self._step.seat)
        all_values = np.concatenate([by_seat(values, seat), last[None]])
        returns = from_seat(lambda_returns(rewards, all_values, done, self._decay), seat)
        device = self._model.critic.output.weight.device
        rollout = Rollout(
            Decisions._make(map(_join, zip(*seen, strict=True))),
            *(
                torch.from_numpy(column).flatten(0, 1).to(device)
                for column in (cards[..., None], chance, values, returns, np.ones_like(chance))
            ),
        )
        self._watch.charge("acting")
        return rollout

    @torch.no_grad()
    def look(self) -> tuple[Decisions, Tensor, NDArray[np.float32]]:
        """The decision now due at each table, with the model's scores and values for it."""
        mask = self._step.action_mask
        positions = seen = self._model.actor.read(self._step.observation, mask)
        if seen.dtype != POSITION:
            positions = read_positions(self._tables.views().encode("compact"), mask)
        decisions = Decisions(seen, mask, positions, self._tables.bitboards())
        scores, values = (output.cpu() for output in self._model(decisions))
        if not (scores.sum() + values.sum()).isfinite():
            raise FloatingPointError("the network's outputs are no longer finite")
        return decisions, scores, values.numpy()

    def _rewards(self) -> NDArray[np.float32]:
        step = self._step
        if not self._win_bonus:
            return step.rewards
        # Less the even share, so that values stay centred on 0.
        bonus = self._win_bonus * (win_shares(step.scores).astype(np.float32) - 1 / SEATS)
        return step.rewards + bonus * step.done[:, None]

    def _play(self, cards: NDArray[Any]) -> None:
        self._watch.charge("acting")
        self._step = self._tables.step(cards)
        self._watch.charge("environment")
        self._played.append(cards.astype(np.int8))


def _join(arrays: tuple[NDArray[Any], ...]) -> NDArray[Any]:
    """Concatenate as bytes: NumPy copies records field by field, many times slower."""
    joined = np.concatenate([np.ascontiguousarray(array).view(np.uint8) for array in arrays])
    return joined.view(arrays[0].dtype)
