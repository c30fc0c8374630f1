"""Clone the parallel environment with SuperSuit, so that each clone has deals of its own.

SuperSuit's observation wrappers refuse a `Dict`, so pass `flat=True` and read the mask from `info`.

`concat_vec_envs_v1` clones an environment by pickling it, and a pickled Hearts environment plays on
exactly as the original would. Clones of an environment that has been reset therefore all deal the
same cards, unless the vector environment's own reset is given a seed. Space the seeds of separate
runs by at least the number of clones, or the runs share their deals.

With `base_class="stable_baselines3"` the reset takes no seed, so clone an environment that has
never been reset. Each clone then draws a seed of its own.
"""

import supersuit

from hearts_env import hearts_v0

seats = supersuit.pettingzoo_env_to_vec_env_v1(hearts_v0.parallel_env(flat=True))
envs = supersuit.concat_vec_envs_v1(seats, 8)
observations, infos = envs.reset(seed=0)  # clone i gets seed 0 + i
assert len({hand.tobytes() for hand in observations}) == 8 * 4
