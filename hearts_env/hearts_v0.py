"""Hearts for PettingZoo: `env`, also named `raw_env`, is turn-based, and `parallel_env` is not."""

import pettingzoo

from hearts_env.envs.aec import HeartsAECEnv
from hearts_env.envs.parallel import HeartsParallelEnv

__all__ = ["env", "parallel_env", "raw_env"]

# The environment makes its own checks, so `env` has no wrappers to add.
env = raw_env = HeartsAECEnv
parallel_env = HeartsParallelEnv

if hasattr(pettingzoo, "register"):  # from PettingZoo 1.27
    pettingzoo.register("aec", "hearts_env/hearts-v0", f"{__name__}:env")
    pettingzoo.register("parallel", "hearts_env/hearts-v0", f"{__name__}:parallel_env")
