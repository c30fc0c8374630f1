"""The tables that a run plays at, in tensors on the run's device."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from hearts_baselines.config import Config
from hearts_baselines.run.budget import Stopwatch
from hearts_baselines.run.maths import win_shares
from hearts_env import Policy, Tables
from hearts_env.engine.cards import SEATS
from hearts_env.envs.device import UnsupportedOnDevice

CPU = torch.device("cpu")
TRIAL_MOVES = 37  # enough to reach the play of a hand, and unlike any of a network's sizes

# Each part of a network's state, as (tables, 4, ...). There are none if it has no memory.
Memory = tuple[Tensor, ...]


class ModelInputs(NamedTuple):
    """Moments at which a seat must choose. A network's `forward` sees the first two fields only.

    With `memory`, the rows are consecutive moves at its tables, one move after another.
    """

    observation: Tensor
    action_mask: Tensor  # bool
    seat: Tensor
    seat_features: Tensor
    hands: Tensor  # bitboards from the mover round, or no columns if none is wanted
    begins_episode: Tensor  # bool
    memory: Memory = ()  # before the first of the moves

    @property
    def columns(self) -> tuple[Tensor, ...]:
        """The fields that have a row for each decision."""
        return self[:-1]

    def map(self, change: Callable[[Tensor], Tensor], memory: Memory = ()) -> "ModelInputs":
        return ModelInputs._make([*map(change, self.columns), memory])


class _HostTables:
    """NumPy's `Tables` in tensors. Unlike those on a device, they take any opponent and encoder."""

    capturable = False

    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def reset(self, seed: int) -> Any:
        step: Any = self._tables.reset(seed)
        return step._make(map(torch.from_numpy, step))

    def step(self, actions: Tensor, *, out: Any, check: bool) -> Any:
        self._tables.step(actions.numpy(), out=out._make(field.numpy() for field in out))
        return out

    def check(self) -> None:
        """Each step has raised already."""

    def seat_features(self) -> Tensor:
        return torch.from_numpy(self._tables.seat_features())

    def bitboards(self) -> Tensor:
        return torch.from_numpy(self._tables.bitboards())


def open_tables(n: int, device: torch.device, **keywords: Any) -> Any:
    if device == CPU:
        return _HostTables(Tables(n, **keywords))
    try:
        return Tables(n, device=device, **keywords)
    except UnsupportedOnDevice as error:
        raise UnsupportedOnDevice(f"{error} In a run, that is --device cpu.") from None


@dataclasses.dataclass
class _Group:
    """The tables that play one game of the run's mix."""

    tables: Any
    step: Any  # the last one, which the next overwrites
    rows: slice
    win_bonus: float


class TrainingTables:
    """A seed, the cards `played` since and the `memory` are all it takes to restore these."""

    def __init__(
        self,
        n: int,
        config: Config,
        encoder: Any,
        watch: Stopwatch,
        device: torch.device = CPU,
        with_hands: bool = True,
        memory: Memory = (),
    ) -> None:
        self.memory = memory
        self._n, self._config, self._encoder = n, config, encoder
        self._watch, self._device, self._with_hands = watch, device, with_hands

    def deal(self, opponents: dict[int, Policy], seed: int, played: Iterable[Tensor] = ()) -> None:
        """Start every table afresh, then replay `played`."""
        config, self._groups, first = self._config, [], 0
        seating = {"opponents": opponents, "encoder": self._encoder, "skip_forced": True}
        for index, (n, game) in enumerate(config.games(self._n)):
            if n:
                tables = open_tables(n, self._device, **seating, **game)
                rows = slice(first, first + n)
                win_bonus = config.win_bonus if game["episode"] == config.episode else 0
                self._groups.append(_Group(tables, tables.reset(seed + index), rows, win_bonus))
                first += n
        # λ for one move, since `trace` is for each time round the table.
        self.decay = config.trace ** (1 / (SEATS - len(opponents)))
        self._observation = self._latest("observation")
        self._begins = torch.ones(self._n, dtype=torch.bool, device=self._device)
        self._played = [torch.empty((0, self._n), dtype=torch.int8, device=self._device)]
        for cards in played:
            self.play(cards.to(self._device, torch.int64), self.memory)
        self.check()

    @property
    def played(self) -> Tensor:
        """(moves, tables), on the host."""
        return torch.cat(self._played).cpu()

    def decisions(self) -> ModelInputs:
        """The one now due at each table. It is good until the next `play`."""
        tables, seat = [group.tables for group in self._groups], self._latest("seat")
        no_hands = seat.new_empty((self._n, 0))
        return ModelInputs(
            self._observation,
            self._latest("action_mask").bool(),
            seat,
            _joined([each.seat_features() for each in tables]),
            _joined([each.bitboards() for each in tables]) if self._with_hands else no_hands,
            self._begins,
            self.memory,
        )

    def play(
        self, cards: Tensor, memory: Memory, out: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Each seat's reward, and whether the episode ended.

        `memory` is what the network gave with its scores. `out` takes the next observations.
        """
        for part, after in zip(self.memory, memory, strict=True):
            part.copy_(after)
        self._watch.charge("acting")
        for group in self._groups:
            step = group.step if out is None else group.step._replace(observation=out[group.rows])
            # A step against networks must wait for the device, to learn where they are to move.
            must_wait = not group.tables.capturable
            group.step = group.tables.step(cards[group.rows], out=step, check=must_wait)
        self._observation = self._latest("observation") if out is None else out
        self._watch.charge("environment")
        self._played.append(cards[None].to(torch.int8))
        self._begins = self._latest("done")
        return _joined([self._rewards(group) for group in self._groups]), self._begins

    def check(self) -> None:
        """Raise `IllegalAction` if any card was refused. It waits for the device."""
        for group in self._groups:
            group.tables.check()

    def _latest(self, field: str) -> Tensor:
        return _joined([getattr(group.step, field) for group in self._groups])

    def _rewards(self, group: _Group) -> Tensor:
        step = group.step
        if not group.win_bonus:
            return step.rewards
        partners = step.scores.roll(2, 1) if self._config.reward == "team" else 0
        # Less the even share, so that values stay centred on 0.
        bonus = group.win_bonus * (win_shares(step.scores + partners) - 1 / SEATS)
        return step.rewards + bonus * step.done[:, None]


def _joined(tensors: list[Tensor]) -> Tensor:
    return tensors[0] if len(tensors) == 1 else torch.cat(tensors)


def trial_decisions(config: Config, encoder: Any, device: torch.device = CPU) -> ModelInputs:
    """A small batch from both the pass and the play, to try a network on."""
    table, seen = TrainingTables(1, config, encoder, Stopwatch()), []
    table.deal({}, seed=0)
    for _ in range(TRIAL_MOVES):
        seen.append(table.decisions().map(torch.clone))
        table.play(seen[-1].action_mask.byte().argmax(1), ())
    columns = zip(*(each.columns for each in seen), strict=True)
    return ModelInputs._make([*(torch.cat(column).to(device) for column in columns), ()])
