"""Showing that a GPU runs the kernels as the CPU does, before they are first used there."""

import dataclasses
import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.compiler.cache import cached_bytes, fingerprint
from hearts_env.compiler.memory import clone
from hearts_env.compiler.ptx import DeviceArray
from hearts_env.encoders.central import encode_states
from hearts_env.encoders.seats import bitboards, seat_features
from hearts_env.envs.device.backends import Gpu
from hearts_env.envs.settings import Settings
from hearts_env.envs.simulator.lineup import Lineup
from hearts_env.policies import Pool
from hearts_env.policies.levels import CompiledBot

TABLES = 300  # not a whole number of blocks, so that some threads have no table
STEPS = 72  # more than a hand's worth


class SelfCheckFailed(RuntimeError):
    pass


class _ComparingGpu(Gpu):
    """Runs each kernel on the CPU too, on a copy of its arguments, and compares every array."""

    def __init__(self, gpu: Gpu) -> None:
        super().__init__(gpu.device)
        self._gpu = gpu

    def launch(self, kernel: Any, shared: tuple, rows: tuple, links: Sequence[Any] = ()) -> None:
        arguments = *shared, *rows
        copies = [clone(self.read(a)) if isinstance(a, DeviceArray) else a for a in arguments]
        kernel(*copies)
        self._gpu.launch(kernel, shared, rows, links)
        for place, (array, expected) in enumerate(zip(arguments, copies, strict=True)):
            if isinstance(array, DeviceArray) and not _same(self.read(array), expected):
                raise SelfCheckFailed(
                    f"{self._gpu.describe()} does not play as the CPU does, so tables will not run "
                    f"on it: the kernel {kernel.__name__} left other values in its argument "
                    f"{place}. Use device='cpu' or device=None, and please report this."
                )


def _same(array: NDArray[Any], other: NDArray[Any]) -> bool:
    if array.dtype.names:
        return array.tobytes() == other.tobytes()
    return np.array_equal(array, other)


def check_once(simulator_class: Any, settings: Settings, lineup: Lineup, gpu: Gpu) -> None:
    """Raise `SelfCheckFailed` if the kernels that these tables need go wrong on this GPU.

    A pass is kept in the cache, so the check is run again only if those kernels or the GPU change.
    """
    if isinstance(gpu, _ComparingGpu):  # these are the check's own tables
        return
    players = {_kind_of(member.policy): member.policy for member in lineup.players.values()}
    sources = fingerprint(inspect.getfile(simulator_class))
    encoder: Any = settings.encoder

    def play() -> bytes:
        opponents = dict.fromkeys(settings.seated, _pool_of([*players.values()])) if players else {}
        alike = dataclasses.replace(settings, opponents=opponents)
        _play(simulator_class(TABLES, alike, _ComparingGpu(gpu)))
        return b"passed"

    used = encoder.name, sorted(players), settings.start is None
    cached_bytes("self-check", f"{sources} {gpu.describe()} {used}", play)


def _kind_of(policy: Any) -> str:
    """Players of one kind need the same kernels."""
    if isinstance(policy, CompiledBot):
        return f"bot of level {policy.packed['level'][0]}"
    return f"network on {policy.encoder.name}"


def _pool_of(policies: list[Any]) -> Pool:
    pool = Pool({policies[0]: 1})
    for policy in policies[1:]:
        pool.add(policy, name=_kind_of(policy))
    return pool


def _play(simulator: Any) -> None:
    generator = np.random.default_rng(0)
    step = simulator.reset(0, None, redeal=True)
    for _ in range(STEPS):
        masks = simulator.to_numpy(step.action_mask)
        actions = (masks * (1 + generator.random(masks.shape))).argmax(axis=1)
        step = simulator.step(simulator.legal_cards(actions), redeal=True)
        for encoder in (encode_states, seat_features, bitboards):
            simulator.encode(encoder)
