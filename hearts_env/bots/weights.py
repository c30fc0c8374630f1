"""The bots' weights, read from one file for each version into records that kernels can name."""

import tomllib
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from hearts_env.compiler.decorators import helper
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import PENALTY_CARDS, QUEEN_OF_SPADES, SEATS
from hearts_env.engine.scoring import can_shoot
from hearts_env.engine.state import SeatView

Weights: TypeAlias = Any  # a WEIGHTS record or a section of it, whose fields the files name

# The stages of a hand, for which `advanced` may have different weights.
NO_POINTS, RIVALS_MOON, OWN_MOON, NO_MOON = range(4)  # who alone may still shoot
QUEEN_OUT, QUEEN_HELD, QUEEN_PLAYED = range(3)
STAGES = (NO_MOON + 1, QUEEN_PLAYED + 1)

WEIGHTS_FILES = [Path(__file__).with_name(f"weights-v{version}.toml") for version in range(2)]
_VERSIONS = [tomllib.loads(file.read_text(encoding="utf-8")) for file in WEIGHTS_FILES]


def _own_shape(weight: Any) -> tuple[int, ...]:
    """A weight is a number or a list. Or it is a table, with a number for each stage of a hand."""
    return () if np.shape(weight) == STAGES else np.shape(weight)


# The newest `advanced` has every consideration. One that another bot's file lacks weighs zero.
WEIGHTS = np.dtype(
    [
        (section, [(name, "f8", _own_shape(weight)) for name, weight in weights.items()])
        for section, weights in _VERSIONS[-1]["advanced"].items()
    ]
)


def pack(sections: dict[str, dict[str, Any]]) -> Rows:
    """One WEIGHTS record for each stage of a hand."""
    records = np.zeros(STAGES, WEIGHTS)
    for section, weights in sections.items():
        for name, weight in weights.items():
            records[section][name] = weight
    return records.ravel()


def weights_of(level: str, version: int) -> Rows:
    return pack(_VERSIONS[version].get(level, {}))


@helper
def moon_stage(view: SeatView) -> int:
    stage = NO_MOON
    for seat in range(SEATS):
        if can_shoot(view, seat):
            stage = OWN_MOON if seat == view.seat else RIVALS_MOON
    return stage if view.gone & ~view.trick & PENALTY_CARDS else NO_POINTS


@helper
def stage_of(view: SeatView) -> int:
    """A place in a table of shape `STAGES`, counted row by row."""
    held, played = view.hand & QUEEN_OF_SPADES != 0, view.gone & QUEEN_OF_SPADES != 0
    return STAGES[1] * moon_stage(view) + QUEEN_HELD * held + QUEEN_PLAYED * played
