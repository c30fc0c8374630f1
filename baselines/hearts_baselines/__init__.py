"""PyTorch baselines for hearts-env, and the names that a training method is written on.

Importing this package alone does not load PyTorch: each name is imported when it is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hearts_baselines.config import AUTO, Config, OnUpdate
    from hearts_baselines.run.maths import (
        anneal,
        clipped_objective,
        dueling_values,
        entropy,
        epsilon_greedy,
        lambda_returns,
        sample,
    )
    from hearts_baselines.run.model import ActorCritic
    from hearts_baselines.run.opening import open_run
    from hearts_baselines.run.rollouts import Steps

__all__ = [
    "AUTO",
    "ActorCritic",
    "Config",
    "OnUpdate",
    "Steps",
    "anneal",
    "clipped_objective",
    "dueling_values",
    "entropy",
    "epsilon_greedy",
    "lambda_returns",
    "open_run",
    "sample",
]

_MODULES = ("config", "run.maths", "run.model", "run.rollouts", "run.opening")  # lightest first


def __getattr__(name: str) -> Any:
    for module in _MODULES if name in __all__ else ():
        if name in (names := vars(importlib.import_module(f"{__name__}.{module}"))):
            return names[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
