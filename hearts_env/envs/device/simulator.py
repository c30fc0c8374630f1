"""Tables that live on a device, and take and give tensors."""

import contextlib
from collections.abc import Iterator
from itertools import starmap
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hearts_env.common.errors import BadType, IllegalAction
from hearts_env.compiler.memory import OwnsArrays, Rows
from hearts_env.encoders import BuiltInEncoder, make_encoder
from hearts_env.encoders.kernels import CriticEncoder, encode_views
from hearts_env.engine.cards import CARDS
from hearts_env.engine.moves import NEW_EPISODE, WAIT
from hearts_env.engine.state import CALLER, TABLE
from hearts_env.envs.device import UnsupportedOnDevice
from hearts_env.envs.device.backends import TORCH_DTYPES, Backend, Gpu
from hearts_env.envs.device.kernels import OLD_GRAPH, admit_cards
from hearts_env.envs.device.lineup import DeviceLineup
from hearts_env.envs.device.networks import check_opponent
from hearts_env.envs.device.self_check import check_once
from hearts_env.envs.device.tensors import TensorFormat, checked_actions
from hearts_env.envs.settings import Settings
from hearts_env.envs.simulator import resets
from hearts_env.envs.simulator.kernels import (
    advance_tables,
    report_tables,
    show_tables,
    step_tables,
    tally_players,
)
from hearts_env.envs.simulator.simulator import EnvSimulator
from hearts_env.envs.simulator.steps import Step, StepFormat
from hearts_env.game.cards import Card, action_array
from hearts_env.game.view import Views
from hearts_env.policies import Pool
from hearts_env.policies.pool import MARGIN_UNIT, sampling_weights_of

_INT64 = np.dtype(np.int64)
_LEGAL = TABLE.fields["legal"][1] // _INT64.itemsize  # type: ignore[index]  # its place in words


class DeviceSimulator(OwnsArrays):
    """Launches the kernels of `EnvSimulator` on a device's copy of the tables.

    It keeps one of those for the rest: seeds, options, views and the drawing of pools.
    """

    def __init__(self, n: int, settings: Settings, backend: Backend) -> None:
        self.encoder = make_encoder(settings.encoder)
        if not isinstance(self.encoder, BuiltInEncoder):
            raise UnsupportedOnDevice(
                f"The encoder {self.encoder.label} cannot run on a device, because it runs in "
                "Python. Use a built-in encoder, or device=None."
            )
        _check_opponents(settings)
        self._n, self._settings, self._backend = n, settings, backend
        self.device = backend.device
        self._host = EnvSimulator(n, settings)
        self.lineup = self._host.lineup
        self._format = StepFormat(n, self.encoder.space)
        self._out_format = TensorFormat(self._format, self.device)
        self._tables = backend.empty((n,), TABLE)
        self._finished = backend.empty((n if self.lineup.pools else 0,), TABLE)
        self._starts = backend.upload(self._host.starts)
        self._moves = backend.empty((n,), _INT64)
        # What `admit_cards` refused: in this step, and in unchecked steps since the last check.
        self._refused_now, self._refused_unchecked = self._zeros(1), self._zeros(1)
        self._no_refusals, self._refusals = self._zeros(0, 2), self._zeros(n, 2)
        self._seated, self._changes = self._upload_lineup(), self.lineup.changes
        self._captured: set[DeviceLineup] = set()  # kept alive for the graphs that read them

    def __len__(self) -> int:
        return self._n

    def dealt(self, error: type[Exception] = RuntimeError) -> Self:
        self._host.dealt(error)
        return self

    @property
    def tables(self) -> Rows:
        """The host's copy, brought up to date. Until the first reset, it is the only copy."""
        return self._on_host().tables

    def memory(self) -> Tensor:
        """The bytes of the device's copy."""
        return self._backend.bytes_of(self._tables)

    def views(self) -> Views:
        return self._on_host().views()

    def why_illegal(self, row: int, action: Any) -> str:
        return self._on_host().why_illegal(row, action)

    def reset(
        self,
        seed: resets.Seeds,
        options: resets.Options,
        rows: NDArray[np.int64] | None = None,
        redeal: bool = False,
    ) -> Step:
        if rows is not None and seed is None and not options:
            # A vector env's caller may ask for this at every step, so it stays on the device.
            moves = np.full(self._n, WAIT, np.int64)
            moves[rows] = NEW_EPISODE
            return self.step(self._backend.upload(moves), redeal=False)
        self._follow_pools()
        self._publish_tallies()
        step = self._on_host().reset(seed, options, rows, redeal)
        self._backend.write(self._tables, self._host.tables)
        return Step._make(self._backend.tensor(self._backend.upload(array)) for array in step)

    def legal_cards(self, actions: Any) -> Any:
        """The moves for `step`, or `IllegalAction` unless each action is legal at its table."""
        cards = self._cards(actions)
        self._admit(cards, self._refused_now, self._no_refusals)
        if self._backend.read(self._refused_now)[0]:
            self._backend.bytes_of(self._refused_now).zero_()
            self._on_host().legal_cards(self.to_numpy(cards))  # which raises, and says why
        return self._moves

    def step(self, moves: Any, redeal: bool, out: Step | None = None) -> Step:
        """Apply legal cards or commands. Without `redeal`, a finished table stays as it is."""
        step, arrays = self._output(out)
        if self.lineup.pools:
            self._follow_pools()
        self._step(moves, redeal, arrays)
        if self.lineup.pools:
            self._publish_tallies()
        return step

    def step_with_final_observations(self, moves: Tensor) -> tuple[Step, Tensor]:
        """A step that deals again, and seat 0's last observations of the episodes that ended."""
        step, arrays = self._output(None)
        self._follow_pools()
        with self._all_or_nothing():
            self._step(moves, False, arrays)
            if len(final_seen := step.observation[step.done]):
                dealt, arrays = self._output(None)
                self._step(torch.where(step.done, NEW_EPISODE, WAIT), False, arrays)
                step = Step(*dealt[:3], *step[3:])
        self._publish_tallies()
        return step, final_seen

    def is_capturable(self) -> bool:
        if self.lineup.pools and not self._backend.is_capturing():
            self._follow_pools()
        return not self._seated.networks

    def step_unchecked(self, actions: Any, out: Step | None) -> Step:
        """A step that reads nothing back from the device, unless a pool has just changed."""
        if not self.is_capturable():
            raise UnsupportedOnDevice(
                "check=False cannot be used while a network is an opponent, since the host must "
                "wait to learn which tables need its card. Step with check=True."
            )
        if not isinstance(actions, Tensor):
            raise BadType(f"With check=False, the actions must be a tensor on {self.device}.")
        step, arrays = self._output(out)
        if self._backend.is_capturing():
            self._captured.add(self._seated)
        self._admit(self._cards(actions), self._refused_unchecked, self._refusals)
        self._step(self._moves, True, arrays)
        return step

    def check(self) -> None:
        backend = self._backend
        self._publish_tallies()
        if not (count := int(backend.read(self._refused_unchecked)[0])):
            self._follow_pools()
            return
        refusals = backend.read(self._refusals).copy()
        backend.bytes_of(self._refused_unchecked).zero_()
        backend.bytes_of(self._refusals).zero_()
        if (refusals[:, 0] == OLD_GRAPH).any():
            raise RuntimeError(
                "A CUDA graph was replayed after a pool's members had changed, and its steps moved "
                "no table. Capture it again."
            )
        row = int(refusals[:, 0].argmax())
        action = int(refusals[row, 1])
        fault = f"{Card(action)} was not legal" if 0 <= action < CARDS else f"{action} is no card"
        raise IllegalAction(
            f"Table {row}: {fault}, so the table sat out an unchecked step. Bad actions since the "
            f"last check: {count:,}."
        )

    def encode(self, encoder: CriticEncoder) -> Tensor:
        out = self._backend.empty((self._n, encoder.size), encoder.element)
        self._backend.launch(encode_views, (), (self._tables, encoder.layout, out))
        return self._backend.tensor(out).view(self._n, *encoder.shape)

    # The vector env works through these.

    def action_array(self, actions: Any) -> Tensor:
        return self._cards(actions).clone()

    def legal_bitboards(self) -> Tensor:
        return self.memory().view(torch.int64).view(self._n, -1)[:, _LEGAL].clone()

    def new_array(self, values: Any, dtype: Any = None) -> Tensor:
        kind = None if dtype is None else TORCH_DTYPES[np.dtype(dtype)]
        return torch.as_tensor(values, device=self.device).to(dtype=kind, copy=True)

    def to_numpy(self, values: Any) -> NDArray[Any]:
        return values.numpy(force=True) if isinstance(values, Tensor) else np.asarray(values)

    def _on_host(self) -> EnvSimulator:
        if self._host.started:
            self._host.tables.view(np.uint8)[:] = self._backend.read(self._tables).view(np.uint8)
        return self._host

    def _zeros(self, *shape: int) -> Any:
        return self._backend.upload(np.zeros(shape, np.int64))

    def _cards(self, actions: Any) -> Tensor:
        if isinstance(actions, Tensor):
            return checked_actions(actions, self._n, self.device)
        return self.new_array(action_array(actions, self._n))

    def _admit(self, cards: Tensor, count: Any, refusals: Any) -> None:
        rows = self._tables, refusals, self._backend.array(cards), self._moves
        self._backend.launch(admit_cards, (self._seated.retired, count), rows)

    def _output(self, out: Step | None) -> tuple[Any, tuple[Any, ...]]:
        """A step's tensors, and the same memory as kernels take it."""
        if out is not None:
            return out, tuple(map(self._backend.array, self._out_format.checked(out)))
        arrays = tuple(starmap(self._backend.empty, self._format.arrays))
        return Step._make(map(self._backend.tensor, arrays)), arrays

    def _step(self, moves: Any, redeal: bool, arrays: tuple[Any, ...]) -> None:
        backend, seated = self._backend, self._seated
        if isinstance(moves, Tensor):
            moves = backend.array(moves)
        if seated.networks:
            self._step_in_parts(moves, redeal, arrays)
        else:
            shared = seated.bots, seated.sampling_weights, self._starts, self.encoder.layout, redeal
            rows = self._tables, self._finished, moves, *arrays
            backend.launch(step_tables, shared, rows, seated.links)
        if self.lineup.pools:
            done = Step._make(arrays).done
            backend.launch(tally_players, (MARGIN_UNIT, seated.tallies), (self._finished, done))

    def _step_in_parts(self, moves: Any, redeal: bool, arrays: tuple[Any, ...]) -> None:
        """The same step as `step_tables`, with the networks asked in between."""
        backend = self._backend
        # New arrays, so that a failure leaves the caller's as they were.
        outcome = tuple(starmap(backend.empty, self._format.arrays[3:]))
        _, _, done, _ = map(backend.tensor, outcome)
        with self._all_or_nothing():
            self._advance(moves)
            backend.launch(report_tables, (), (self._tables, self._finished, moves, *outcome))
            if redeal:
                self._advance(backend.array(torch.where(done, NEW_EPISODE, WAIT)))
        backend.launch(show_tables, (self.encoder.layout,), (self._tables, *arrays[:3]))
        for array, values in zip(arrays[3:], outcome, strict=True):
            backend.tensor(array).copy_(backend.tensor(values))

    def _advance(self, moves: Any) -> None:
        """Apply the moves, then play the opponents until the caller is needed at every table."""
        backend, seated = self._backend, self._seated
        shared = seated.bots, seated.sampling_weights, self._starts
        array = backend.empty((self._n,), _INT64)
        awaited = backend.tensor(array)
        while True:
            backend.launch(advance_tables, shared, (self._tables, moves, array), seated.links)
            counts = awaited.bincount().tolist()
            if counts[CALLER] == self._n:
                return
            cards = torch.full_like(awaited, WAIT)
            for player, places in enumerate(awaited.argsort(stable=True).split(counts)):
                if player != CALLER and len(places):
                    network = seated.networks[player]
                    cards[places] = network.act(self._tables, places)
            moves = backend.array(cards)

    @contextlib.contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Undo the block if it fails, as a network may make it."""
        arrays = (self._tables, self._seated.tallies) if self._seated.networks else ()
        saved = [(each, each.clone()) for each in map(self._backend.bytes_of, arrays)]
        try:
            yield
        except BaseException:
            for memory, before in saved:
                memory.copy_(before)
            raise

    def _publish_tallies(self) -> None:
        if self.lineup.pools and (tallies := self._backend.read(self._seated.tallies)).any():
            self.lineup.tallies[:] = tallies
            self._backend.bytes_of(self._seated.tallies).zero_()
            self.lineup.publish_tallies()

    def _follow_pools(self) -> None:
        """Take in any change to a pool. A change of weights alone reaches captured graphs too."""
        lineup, backend = self.lineup, self._backend
        if lineup.is_behind():
            _check_opponents(self._settings)
            self._publish_tallies()
            lineup.follow_pools(self.tables)
        if self._changes == lineup.changes:
            return
        if self._seated.fits(lineup):
            backend.write(self._seated.sampling_weights, lineup.sampling_weights)
        else:
            old, self._seated = self._seated, self._upload_lineup()
            backend.write(old.retired, np.ones(1, np.int64))
        self._changes = lineup.changes

    def _upload_lineup(self) -> DeviceLineup:
        if isinstance(self._backend, Gpu):
            check_once(type(self), self._settings, self.lineup, self._backend)
        return DeviceLineup(self.lineup, self._backend, self._host.views([0]))


def _check_opponents(settings: Settings) -> None:
    for policy in settings.seated.values():
        if isinstance(policy, Pool):
            for member in sampling_weights_of(policy)[0]:
                check_opponent(member.policy)
        else:
            check_opponent(policy)
