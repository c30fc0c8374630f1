"""Change a pool of opponents inside RLlib's runners.

RLlib copies its configuration, so even a runner in your own process has a copy of the pool. With no
remote runners, pass `local_env_runner=True`. A runner that RLlib restarts after a failure begins
again from the pool in the configuration, so send your changes anew at each iteration.
"""

import os

# Left alone, Ray listens on the machine's network address. It reads this when it is imported.
if "RAY_ADDRESS" not in os.environ:
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # loopback only, on Linux too

from ray.rllib.algorithms.ppo import PPOConfig

from hearts_env import Pool
from hearts_env.integrations.rllib import self_play

config = self_play(PPOConfig(), opponents=Pool({"beginner": 1, "intermediate": 0}))
config = config.env_runners(num_env_runners=1, num_envs_per_env_runner=2)
ppo = config.training(train_batch_size_per_learner=128, num_epochs=1).build_algo()


def each_pool(call):
    def in_runner(runner):
        return [call(pool) for pool in {env.unwrapped.opponents for env in runner.env.envs}]

    answers = ppo.env_runner_group.foreach_env_runner(in_runner, local_env_runner=False)
    return [answer for runner in answers for answer in runner]


each_pool(lambda pool: pool.weights.update({"beginner": 0, "intermediate": 1}))
ppo.train()
assert all(each_pool(lambda pool: pool.results["intermediate"].episodes > 0))
ppo.stop()
