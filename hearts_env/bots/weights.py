"""The bots' weights, read from weights.toml into records that kernels can name."""

import tomllib
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from hearts_env.engine.state import Records

Weights: TypeAlias = Any  # one WEIGHTS record, or one section of it

WEIGHTS_FILE = Path(__file__).with_name("weights.toml")
_LEVELS = tomllib.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))

# `advanced` has every consideration. Those that `intermediate` lacks are never read for it.
WEIGHTS = np.dtype(
    [
        (section, [(name, "f8", np.shape(weight)) for name, weight in weights.items()])
        for section, weights in _LEVELS["advanced"].items()
    ]
)


def weights_of(level: str) -> Records:
    record = np.zeros(1, WEIGHTS)
    for section, weights in _LEVELS[level].items():
        for name, weight in weights.items():
            record[section][name] = weight
    return record
