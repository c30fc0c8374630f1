"""Hearts for PettingZoo. docs/environments.md lists the keywords."""

from typing import Any

from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

from hearts_env.envs.aec import HeartsAECEnv

__all__ = ["env", "parallel_env", "raw_env"]

# The environment makes its own checks, so `env` has no wrappers to add.
env = raw_env = HeartsAECEnv


def parallel_env(**keywords: Any) -> ParallelEnv:
    """The parallel form, in which only the action of the agent to move is used."""
    return turn_based_aec_to_parallel(env(**keywords))
