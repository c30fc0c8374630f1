"""Thousands of games in one native call."""

from collections.abc import Mapping
from typing import Any

from gymnasium import spaces

from hearts_env.common.errors import true_or_false, whole_number
from hearts_env.compiler.memory import clone
from hearts_env.encoders.central import encode_states
from hearts_env.encoders.seats import bitboards, seat_features
from hearts_env.envs.device import make_simulator
from hearts_env.envs.settings import (
    FixedKeywords,
    Kind,
    ReadOnly,
    Settings,
    lists_keywords,
    takes_settings,
)
from hearts_env.envs.simulator.steps import Step
from hearts_env.game.game import seed_episodes
from hearts_env.game.games import Games, games_at
from hearts_env.game.view import Views


@lists_keywords(Kind.TABLES)
class Tables(FixedKeywords):
    """Many tables that step in one native call. It is the fastest environment.

    You play every seat that `opponents` leaves, one card at each table in each step. A finished
    table deals again at once. A table's games depend only on the seed and its place in the batch.

    With a `device`, the tables keep their games there, and take and give PyTorch tensors. The same
    seed and cards give the same games on every device, and kernels run on PyTorch's current stream.
    `reset`, `views` and `games` copy the tables to the host, so keep them out of an inner loop. A
    device runs every built-in encoder, `random`, the levels, `mixed`, `expert`, checkpoints without
    memory, and a pool of those. A seated network plays the same cards as on the host, unless two
    scores differ only by rounding. One that is on another device is copied when it is seated, so
    keep it on the tables' device if they should follow its changing weights.

    Args:
        n: The number of tables.
        seed: Decides the deals. With None they are random, unless `reset` is given a seed.
        device: None for NumPy arrays, or `"cpu"`, `"cuda"`, `"cuda:1"` or a `torch.device` for
            tensors there. A GPU needs the `cuda` extra.
        **keywords: `threads` and the other shared keywords, which `Settings` describes.

    Raises:
        ValueError: A keyword has a value that it cannot take, or the tables cannot fit in memory.
        TypeError: A keyword is unknown.
        UnsupportedOnDevice: An opponent or the encoder cannot run on the device.

    Examples:
        >>> from hearts_env import Tables
        >>> tables = Tables(8, seed=0, opponents="beginner")
        >>> step = tables.reset()
        >>> step = tables.step(step.action_mask.argmax(axis=1))
        >>> step.observation.shape, step.rewards.shape
        ((8, 512), (8, 4))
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
        """Begin a new episode at every table.

        Every environment takes these options:

        - `deal` and `direction` fix the first hand at every table, as they do in `Game`.
        - `game` starts every table from a copy of that position.
        - `games` gives a position for each table, as `Games` or a list.

        A position is the cards, the plays so far and the match totals. The opponents move from
        there until it is your turn. The keys and a match's later deals come from the environment's
        seed, and the episode is followed by a fresh deal, so reset again to train on positions
        alone.

        The first reward covers the whole hand, including the tricks taken before the position. With
        `dense`, the first trick that ends also pays for the earlier ones. Whatever is earned before
        your first turn is paid at the first step. A match's earlier hands are never paid for,
        though they count towards the scores and `reward="win"`.

        An episode may end before your first turn, if your seats have no card left or `skip_forced`
        plays them all. The step returned then reports it with `done`, its rewards and its scores,
        and that table is dealt again. A reset in PettingZoo or Gymnasium cannot return a reward, so
        they refuse such a game.

        Args:
            seed: Begins that seed's series of deals. With None, the series goes on.
            options: A dict of the options above. An unknown one is ignored with a warning, unless
                it looks like a misspelling.

        Returns:
            The first `Step`.

        Raises:
            ValueError: A game is over, or its rules or its kind of episode differ from the tables'.
                Nothing has changed.
        """
        seed = None if seed is None else whole_number("seed", seed, 0)
        return self.simulator.reset(seed, options, redeal=True)

    def step(self, actions: Any, *, out: Step | None = None, check: bool = True) -> Step:
        """Play one card at each table, and let the opponents move until it is your turn again.

        On a device, a step with `check=False` does not wait for the GPU, and can be captured in a
        CUDA graph. Make each call once before you capture it, so that its kernels are loaded. A
        captured graph follows a pool's new weights after `Tables.check`. If you add or remove a
        member, or change a weight to or from zero, capture it again: a graph that is out of date
        moves no table, and `check` then raises an error.

        Args:
            actions: An `(n,)` array of cards, or a tensor on the tables' device.
            out: An earlier step to overwrite, so that none is allocated. Each of its arrays must be
                contiguous, with the shape, type and device that a step gave it. A run of rows from
                a larger buffer will do.
            check: Whether to wait and look for illegal cards. With False, which needs
                `Tables.capturable`, a table that is given one stays as it was and earns nothing,
                while the others move. NumPy's tables always check.

        Returns:
            The next `Step`, in fresh arrays unless `out` is given.

        Raises:
            IllegalAction: A card is not legal. No table has changed.
        """
        simulator = self.simulator.dealt()
        if check is True or true_or_false("check", check) or self._device is None:
            return simulator.step(simulator.legal_cards(actions), redeal=True, out=out)
        return simulator.step_unchecked(actions, out)

    def check(self) -> None:
        """Wait for the device, and bring the results of pools up to date.

        Raises:
            IllegalAction: An unchecked step had an illegal card since the last check. The message
                names the table and the card.
        """
        if self._device is not None:
            self.simulator.check()

    @property
    def capturable(self) -> bool:
        """Whether `check=False` can be used now: the tables are on a device and seat no network."""
        return self._device is not None and self.simulator.is_capturable()

    def views(self) -> Views:
        """Take a snapshot of what the seat to move knows at each table.

        Returns:
            `Views` with a row for each table, as `Policy.act` takes.
        """
        return self.simulator.dealt().views()

    def games(self) -> Games:
        """Copy each table's game. It holds all four hands, so no actor may be given it.

        Returns:
            `Games` with a row for each table.
        """
        return games_at(clone(self.simulator.dealt().tables), self.rules)

    def state(self) -> Any:
        """Encode each table with all four hands, for a critic only.

        Returns:
            The central state, of shape `(n, 697)`.
        """
        return self.simulator.dealt().encode(encode_states)

    def seat_features(self) -> Any:
        """Sum up how each seat stands with all the cards face up, for a critic only.

        Returns:
            The seat features of the mover, left, across and right, of shape `(n, 4, 60)`.
        """
        return self.simulator.dealt().encode(seat_features)

    def bitboards(self) -> Any:
        """Give the four hands as integers with a bit for each card, for a critic only.

        A card that has been picked to pass counts with its receiver.

        Returns:
            The cards of the mover, left, across and right, as `int64` of shape `(n, 4)`.
        """
        return self.simulator.dealt().encode(bitboards)
