"""The bots' weights, read from one file for each version into records that kernels can name."""

import tomllib
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from hearts_env.bots.stages import STAGES
from hearts_env.compiler.memory import Rows

Weights: TypeAlias = Any  # a WEIGHTS record or a section of it, whose fields the files name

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
