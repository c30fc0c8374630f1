"""Thousands of games in one native call."""

from collections.abc import Mapping
from typing import Any

from gymnasium import spaces

from hearts_env.common.errors import true_or_false, whole_number
from hearts_env.compiler.memory import clone
from hearts_env.encoders.central import encode_states
from hearts_env.encoders.seats import bitboards, seat_features
from hearts_env.envs.device import make_simulator
from hearts_env.envs.settings import FixedKeywords, Kind, ReadOnly, Settings, takes_settings
from hearts_env.envs.simulator.steps import Step
from hearts_env.game.game import seed_episodes
from hearts_env.game.games import Games, games_at
from hearts_env.game.view import Views


class Tables(FixedKeywords):
    """`n` tables, each waiting for the caller's card. A finished table deals again at once.

    The caller plays every seat that `opponents` leaves. With `skip_forced`, a seat that has only
    one legal card plays it without being asked.

    They take and give NumPy arrays, or with a `device` such as "cuda", tensors on that device.
    """

    seed = ReadOnly("seed")  # the one that they were made with
    device = ReadOnly("device")

    @takes_settings(Kind.TABLES)
    def __init__(
        self,
        n: int,
        seed: int | None = None,
        threads: int = 1,
        *,
        device: Any = None,
        **keywords: Any,
    ) -> None:
        n = whole_number("The number of tables", n, 1)
        settings = Settings(threads=threads, **keywords)
        self.simulator = make_simulator(n, settings, device)  # internal, like views' `packed`
        self._device = self.simulator.device
        self._keywords = settings.attributes(Kind.TABLES) | {"seed": seed, "device": self._device}
        if seed is not None:
            seed_episodes(self.simulator.tables, seed)

    def __len__(self) -> int:
        return len(self.simulator)

    @property
    def observation_space(self) -> spaces.Box:
        """The space of one row of `step.observation`."""
        return self.simulator.encoder.space

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Step:
        """Begin a new episode everywhere.

        `options` may give all a `deal` and a `direction`, or a `game` to play on from, or give
        `games`, one for each table.
        """
        seed = None if seed is None else whole_number("seed", seed, 0)
        return self.simulator.reset(seed, options, redeal=True)

    def step(self, actions: Any, *, out: Step | None = None, check: bool = True) -> Step:
        """Play one card at each table, or raise `IllegalAction` and change none of them.

        The arrays returned are fresh, unless `out` gives an earlier step to overwrite.

        On a device, `check=False` does not wait for the GPU, and can be captured in a CUDA graph.
        A table that is given a bad card then sits the step out, and `check()` reports it. This
        needs `capturable` to be true. NumPy's tables have nothing to wait for, and always check.
        """
        simulator = self.simulator.dealt()
        if check is True or true_or_false("check", check) or self._device is None:
            return simulator.step(simulator.legal_cards(actions), redeal=True, out=out)
        return simulator.step_unchecked(actions, out)

    def check(self) -> None:
        """Wait for the device, and raise `IllegalAction` if an unchecked step had a bad card.

        It also brings the results of pools up to date.
        """
        if self._device is not None:
            self.simulator.check()

    @property
    def capturable(self) -> bool:
        """Whether `check=False` can be used now: they are on a device, and seat no network."""
        return self._device is not None and self.simulator.is_capturable()

    def views(self) -> Views:
        """What the seat to move knows at each table."""
        return self.simulator.dealt().views()

    def games(self) -> Games:
        """A copy of each table's game. It holds all four hands, so no actor may be given it."""
        return games_at(clone(self.simulator.dealt().tables), self.rules)

    def state(self) -> Any:
        """Each table with all four hands, as the AEC env's `state()`. For critics only."""
        return self.simulator.dealt().encode(encode_states)

    def seat_features(self) -> Any:
        """(n, 4, 60): how the mover, left, across and right stand. For critics only."""
        return self.simulator.dealt().encode(seat_features)

    def bitboards(self) -> Any:
        """(n, 4) of int64: the mover's cards, then left's, across's and right's.

        For critics only. A card that has been picked to pass counts with its receiver.
        """
        return self.simulator.dealt().encode(bitboards)
