"""The bots' weights, read from one file for each version into records that kernels can name."""

import tomllib
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from hearts_env.engine.state import Records

Weights: TypeAlias = Any  # one WEIGHTS record, or one section of it

WEIGHTS_FILES = [Path(__file__).with_name(f"weights-v{version}.toml") for version in range(2)]
_VERSIONS = [tomllib.loads(file.read_text(encoding="utf-8")) for file in WEIGHTS_FILES]

# The newest `advanced` has every consideration. One that another bot's file lacks weighs zero.
WEIGHTS = np.dtype(
    [
        (section, [(name, "f8", np.shape(weight)) for name, weight in weights.items()])
        for section, weights in _VERSIONS[-1]["advanced"].items()
    ]
)


def weights_of(level: str, version: int) -> Records:
    record = np.zeros(1, WEIGHTS)
    for section, weights in _VERSIONS[version].get(level, {}).items():
        for name, weight in weights.items():
            record[section][name] = weight
    return record
