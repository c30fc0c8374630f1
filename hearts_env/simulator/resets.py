"""What a reset's seed and options do to tables."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hearts_env.engine.moves import NEW_EPISODE
from hearts_env.engine.state import Records
from hearts_env.errors import near_match, unknown
from hearts_env.game import seed_episodes, start_rigged
from hearts_env.rules import Rules
from hearts_env.simulator.kernels import TAKE_SEATS

Seeds: TypeAlias = int | Sequence[int | None] | None  # for all the tables, or one for each
Options: TypeAlias = Mapping[str, Any] | None

_OPTIONS = ("deal", "direction")


def prepare(
    tables: Records, rules: Rules, seed: Seeds, options: Options, rows: NDArray[np.int64] | None
) -> int:
    """Make some rows, or all of them, ready to play. Returns the command that starts them."""
    if not isinstance(options, Mapping | None):
        raise TypeError(f"options must be a dict, not {options!r:.40}.")
    deal, direction = _read_options(options) if options else (None, None)
    chosen = range(len(tables)) if rows is None else rows.tolist()
    # Unseeded tables draw their luck only now, so that copies made before a reset differ.
    unseeded = not tables["deal_stream"][0]
    if isinstance(seed, Sequence):
        for row in chosen:
            if seed[row] is not None or unseeded:
                seed_episodes(tables[row : row + 1], seed[row])
    elif rows is None and (seed is not None or unseeded):
        seed_episodes(tables, seed)
    elif seed is not None:
        for row in chosen:
            seed_episodes(tables[row : row + 1], seed, first_number=row)
    tables["rewards"][slice(None) if rows is None else rows] = 0
    if deal is None and direction is None:
        return NEW_EPISODE
    for row in chosen:
        start_rigged(tables[row : row + 1], rules, deal, direction)
    return TAKE_SEATS


def _read_options(options: Mapping[str, Any]) -> tuple[Any, ...]:
    for name in options.keys() - _OPTIONS:
        if near_match(name, _OPTIONS):
            raise ValueError(unknown("reset option", name, _OPTIONS))
        # Wrappers and PettingZoo's own tests pass options of their own.
        warnings.warn(f"{unknown('reset option', name, _OPTIONS)} It is ignored.", stacklevel=5)
    return tuple(map(options.get, _OPTIONS))
